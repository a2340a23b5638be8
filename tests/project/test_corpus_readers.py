"""The readers in preprocess/, on real files and on model-written ones in each layout."""

import json
import runpy
import shutil
import sys
from types import SimpleNamespace

import pytest
from corpus_layouts import SPLITS, WRITERS, article, articles, nitf, paper, write_corpus
from toy_task import ROOT, read_rows

from guided_fairseq.files.row_file import RowFile
from guided_fairseq.text.words import words


@pytest.fixture
def read(tmp_path, capsys, monkeypatch):
    """Runs a reader in this process, as Python runs a script."""
    monkeypatch.syspath_prepend(ROOT / "preprocess")

    def run(corpus, folder, *flags, status=0):
        script, output = ROOT / f"preprocess/{corpus}.py", tmp_path / "rows"
        monkeypatch.setattr(
            sys, "argv", list(map(str, [script, folder, "--output", output, *flags]))
        )
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(script), run_name="__main__")
        messages = capsys.readouterr().err
        assert stop.value.code == status, messages
        if status:
            assert not output.exists()
            return messages
        splits = {split: read_rows(output / f"{split}.jsonl") for split in SPLITS}
        return SimpleNamespace(
            splits=splits,
            rows={row["id"]: row for rows in splits.values() for row in rows},
            left_out={row["id"]: row["reason"] for row in read_rows(output / "left_out.jsonl")},
            messages=messages,
        )

    return run


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def texts(rows):
    return [(row["source"], row["target"]) for row in rows]


def joined(rows):
    return [("\n".join(row["source"]), "\n".join(row["target"])) for row in rows]


@pytest.mark.parametrize("corpus", WRITERS)
def test_each_layout_gives_its_rows_also_as_windows_saves_it(corpus, read, tmp_path):
    folder = write_corpus(corpus, tmp_path / "raw")
    found = read(corpus, folder)
    assert not found.left_out
    if corpus == "reddit":
        assert [len(rows) for rows in found.splits.values()] == [10, 1, 1]
        assert sorted(texts(found.rows.values())) == joined(map(article, range(12)))
    else:
        for split, rows in articles().items():
            assert texts(found.splits[split]) == joined(rows)
    for file in folder.rglob("*.*"):
        if file.suffix != ".tgz":
            file.write_text("\ufeff" + file.read_text() + "\n", "utf-8", newline="\r\n")
    assert read(corpus, folder).splits == found.splits


@pytest.mark.parametrize("corpus", [*WRITERS, "cnn_dm"])
def test_a_wrong_folder_is_named(corpus, read, tmp_path):
    assert f"{tmp_path / 'typo'} holds no" in read(corpus, tmp_path / "typo", status=2)


@pytest.mark.parametrize(
    ("corpus", "file", "cause"),
    [
        ("xsum", "*.json", "not valid JSON"),
        ("reddit", "*.json", "line 12: not valid JSON"),
        ("wikihow", "*.csv", "broken quoting"),
        ("nyt", "*.tgz", "cut short"),
        ("pubmed", "test.txt", "line 4: not valid JSON"),
    ],
)
def test_a_file_cut_short_writes_nothing(corpus, file, cause, read, tmp_path):
    path = min(write_corpus(corpus, tmp_path / "raw").rglob(file))
    path.write_bytes(path.read_bytes()[: -400 if corpus == "nyt" else -40])
    message = read(corpus, tmp_path / "raw", status=2)
    assert path.name in message
    assert cause in message


def test_cnn_stories_equal_the_hubs_export(data, read):
    found = read("cnn_dm", data / "raw/cnn")
    assert [len(rows) for rows in found.splits.values()] == [10, 10, 0]
    assert "Left out 1093: listed for test, but there is no such file." in found.messages
    shared = [row for row in RowFile(data / "raw/cnn/hub-export.csv") if row.id in found.rows]
    assert shared
    for theirs in shared:
        for role in ("source", "target"):
            # The export adds " ." to lines that have no full stop.
            assert words(found.rows[theirs.id][role]) == words(getattr(theirs, role))


def test_xsum(data, read, tmp_path):
    folder = write_corpus("xsum", tmp_path / "raw")
    files = folder / "bbc-summary-data"
    shutil.copy(data / "raw/xsum/10000983.summary", files / "1000.summary")
    (files / "1001.summary").rename(files / "77.summary")
    (files / "1002.summary").write_text("[SN]FIRST-SENTENCE[SN]\nA summary.\n\n[SN]RESTBODY[SN]\n")
    (files / "1003.summary").unlink()
    (files / "1003.data").write_text(
        "[XSUM]URL[XSUM]\n-\n[XSUM]INTRODUCTION[XSUM]\nA summary.\n"
        "[XSUM]RESTBODY[XSUM]\nShare this with\nEmail\nEmail was down.\n"
    )
    found = read("xsum", folder)
    real = found.rows["1000"]
    assert real["target"].startswith("It's being called") and "\n" not in real["target"]
    assert real["source"].startswith("Well, it's how") and real["source"].endswith('illnesses."')
    assert texts([found.rows["1003"]]) == [("Email was down.", "A summary.")]
    assert found.left_out == {
        "1001": "listed for train, but there is no such file",
        "1002": "has no text",
        "77": "in no split's list",
    }


def test_a_row_listed_for_two_splits_is_refused(read, tmp_path):
    folder = write_corpus("wikihow", tmp_path / "raw")
    append(folder / "all_test.txt", "HowtoStopaFloodsRise1000\n")
    assert "Rise1000 is listed for both train and test" in read("wikihow", folder, status=2)


def test_reddit_keeps_posts_with_a_tldr_and_splits_them_in_any_order(data, read, tmp_path):
    posts = [{"id": f"p{n}", "selftext_without_tldr": "text", "tldr": "gist"} for n in range(1000)]
    lines = [json.dumps(post) for post in posts]
    lines.append((data / "raw/reddit/tifu_one_record.jsonl").read_text().strip())
    held = []
    for order in (lines, lines[::-1]):
        (tmp_path / "tifu.json").write_text("\n".join(order))
        found = read("reddit", tmp_path)
        held.append([{row["id"] for row in rows} for rows in found.splits.values()])
    assert list(map(len, held[0])) == [970, 15, 15]
    assert held[0] == held[1]
    assert list(found.left_out) == ["1ghd5r"]
    assert "Left out 1: has no TL;DR" in found.messages


def test_wikihow(data, read, tmp_path):
    folder = write_corpus("wikihow", tmp_path / "raw")
    real = (data / "raw/wikihow/wikihowAll.csv").read_text().partition("\n")[2]
    others = (
        '"\nOnly a headline."\nA long headline.,How to Nod,Nod.\nSit.,How to Sit,Find a chair.\n'
    )
    append(folder / "wikihowAll.csv", f"{real}\n{others}")
    append(folder / "all_test.txt", "HowtoBeanOrganizedArtist1\nHowtoNod\nHowtoVanish\n")
    found = read("wikihow", folder)
    artist = found.splits["test"][-1]
    steps = artist["target"].split("\n")
    assert len(steps) == 8
    assert steps[2] == "Place loose supplies in large, clearly visible containers."
    assert "tucked out of the way.\nThis doesn't mean" in artist["source"]
    assert [reason.split()[1] for reason in found.left_out.values()] == [
        "no",
        "summary",
        "no",
        "for",
    ]
    assert list(found.left_out)[1:] == ["HowtoNod", "HowtoSit", "HowtoVanish"]


def test_nyt_is_chosen_as_by_kedzie_et_al(read, tmp_path):
    folder, row = write_corpus("nyt", tmp_path / "raw"), article(0)
    half = row["target"][:5]
    unpacked = {
        "1": nitf(row | {"id": "1"}, 1987, section="Paid Death Notices"),
        "2": nitf(row | {"id": "2", "source": row["source"][:5]}, 1987),
        "3": nitf(row | {"id": "3", "target": half}, 1987),
        "4": nitf(row | {"id": "4", "target": half}, 2007, teaser=row["target"][5:]),
        "5": nitf(row | {"id": "5", "target": []}, 1987, teaser=row["target"]),
        "1000": nitf(row, 2004),
    }
    for id, document in unpacked.items():
        (folder / f"{id}.xml").write_text(document)
    found = read("nyt", folder)
    assert sorted(found.left_out) == ["1", "1000", "2", "3"]
    assert len(set(found.left_out.values())) == 4
    assert found.splits["test"][0]["target"] == "\n".join(half)
    assert found.rows["5"]["target"] == "\n".join(row["target"])


def test_pubmed_reads_introductions_or_whole_articles(read, tmp_path):
    folder = write_corpus("pubmed", tmp_path / "raw")
    report = paper(article(0) | {"id": "PMC1"}, first_section="case report")
    append(folder / "pubmed-dataset/val.txt", json.dumps(report))
    assert read("pubmed", folder).left_out == {"PMC1": "no section is named introduction"}
    whole = read("pubmed", folder, "--whole-article", "--limit", 3)
    assert whole.rows["PMC1"]["source"].endswith("sandbags.\nwe measured the river .")
    assert "Left out 4: past --limit." in whole.messages
