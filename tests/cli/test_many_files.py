"""Several files, and long documents. The texts are model-written, and the model is random."""

import json
import random

import pytest
from toy_task import read_rows

from guided_fairseq import Summarizer
from guided_fairseq.text.sentences import split_sentences

FILES = {
    "a.txt": "The river flooded the main street on Monday. Forty shops had to close.",
    "b.md": "# Otters\n\nRare otters breed in the *marsh* each spring. Herons nest there too.",
    "more/c.html": "<p>The council will raise taxes by four percent. Retired people object.</p>",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "papers/more").mkdir(parents=True)
    for name, text in (FILES | {".hidden.txt": "No.", "~$lock.docx": ""}).items():
        (tmp_path / "papers" / name).write_text(text)
    return tmp_path / "papers"


def test_a_folder_gives_one_row_a_file(folder, gsum, small_bart):
    (folder / "map.png").write_bytes(b"")
    said = gsum("summarize", "papers", "--model", small_bart, "--output", "out.jsonl").err
    rows = read_rows(folder.parent / "out.jsonl")
    assert [row["id"] for row in rows] == [f"papers/{name}" for name in FILES]
    assert all(row["prediction"] for row in rows) and "papers/map.png" in said


def test_together_gives_one_summary_whose_evidence_names_the_files(folder, gsum, small_bart):
    flags = ["--together", "--words", 25, "--evidence", "--model", small_bart]
    row = json.loads(gsum("summarize", "papers", *flags).out)
    files = {file: each["sentence"] for each in row["evidence"] for file in each["files"]}
    assert list(files) == [f"papers/{name}" for name in FILES]
    assert all(said in gsum("read", file).out for file, said in files.items())


def test_unreadable_files_are_named_before_the_model_loads(folder, gsum):
    (folder / "cut.pdf").write_bytes(b"%PDF-1.7 and no more")
    (folder / "old.doc").write_bytes(b"")
    said = gsum("summarize", "papers", "--model", "none", "--output", "out.jsonl", status=2).err
    assert "cut.pdf is cut short" in said and "old.doc is an old Word file" in said
    assert list(folder.parent.iterdir()) == [folder]


def test_a_long_report_is_summarized_from_all_parts_in_order_and_without_repeats(small_bart):
    chance = random.Random(0)
    names = ["".join(chance.choices("bcdfglmnprst", k=6)) + "ion" for _ in range(400)]
    report = [
        "Inspectors found {} near {} and blamed {} for {}.".format(*chance.sample(names, 4))
        for _ in range(600)
    ]
    summary = Summarizer.from_pretrained(small_bart).summarize(" ".join(report), words=260)
    places = [report.index(each) for each in split_sentences(summary)]
    assert places == sorted(set(places))
    assert {place // 150 for place in places} == {0, 1, 2, 3}


def test_a_folders_files_come_in_the_order_that_people_count(tmp_path, gsum):
    names = ["a", "B", "part 2", "part 10"]
    for name in names:
        (tmp_path / f"{name}.txt").write_text(name)
    assert gsum("read", tmp_path).out.strip().split("\n\n") == names


@pytest.mark.parametrize(
    "flags",
    [["papers", "--output", "papers/a.txt"], ["a.jsonl", "--together", "--output", "a.jsonl"]],
)
def test_an_output_never_replaces_what_was_read(folder, gsum, flags):
    (folder.parent / "a.jsonl").write_text('{"text": "Rain."}\n{"text": "Sun."}\n')
    assert "would be lost" in gsum("summarize", *flags, "--model", "none", status=2).err
