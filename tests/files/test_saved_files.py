"""One table as people save it gives every command's result for the clean one."""

import csv
import io
import json

import pytest
from toy_task import read_rows

from guided_fairseq.files import binarizing

HEADER = ["id", "source", "target", "prediction"]
ROWS = [
    [1, "The owl saw a cat, and fled.\nThe dog slept.", "The owl fled.", "An owl fled."],
    [2, "A ram met the yak; " + "it ran and " * 15_000 + "it hid.", "The ram hid.", "A ram."],
    [3, 'The hen said "no". The fox left.', "The fox left.", None],
]


def table(header=HEADER, rows=ROWS, **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | options).writerows([header, *rows])
    return text.getvalue()


SAVED = {
    "windows.csv": "\ufeff" + table(lineterminator="\r\n"),
    "semicolons.csv": table([" ID", "Source ", " TARGET ", "Prediction"], delimiter=";"),
    "titled.csv": "News of the day\n,,,\n" + table(rows=[ROWS[0], [], [""] * 4, *ROWS[1:], []]),
    "nulls.jsonl": "".join(json.dumps(dict(zip(HEADER, r, strict=True))) + "\r\n" for r in ROWS),
}


@pytest.fixture
def results(gsum, small_bart, tmp_path, monkeypatch):
    # fairseq-preprocess takes seconds to start, and gets only ids.
    def keep_ids(texts, size, scratch):
        for file, prefix in texts.items():
            file.rename(f"{prefix}.bin")

    monkeypatch.setattr(binarizing, "_run_preprocess", keep_ids)

    def run(name, file):
        output = tmp_path / "output"
        if name == "prepare":
            gsum(name, "--train", file, "--valid", file, "--tokenizer=words", "--output", output)
            return {each.name: each.read_bytes() for each in output.iterdir()}
        if name == "analyze":
            return gsum(name, f"ours={file}", "--output", output.with_suffix(".html")).out
        if name == "score":
            return gsum(name, file, "--json").out
        flags = ["sentences", file] if name == "guide" else [file, "--model", small_bart]
        gsum(name, *flags, "--output", output := output.with_suffix(".jsonl"))
        return [[str(value or "") for value in row.values()] for row in read_rows(output)]

    return run


@pytest.mark.parametrize("name", ["summarize", "guide", "prepare", "score", "analyze"])
def test_the_result_is_the_clean_files(results, tmp_path, name):
    (tmp_path / "clean.csv").write_text(table())
    assert (expected := results(name, tmp_path / "clean.csv"))
    for file, content in SAVED.items():
        (tmp_path / file).write_bytes(content.encode())
        assert results(name, tmp_path / file) == expected, file
