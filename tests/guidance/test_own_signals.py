"""A user's own signal, as the manual prints it, through the real commands."""

import json
import sys

import pytest
from toy_task import ROOT, read_rows

from guided_fairseq.files.data_folder import MANIFEST

PAGE = (ROOT / "docs/guidance.md").read_text(encoding="utf-8")
CODE = PAGE.split("## Your own signal")[1].split("```python")[1].split("```")[0]
ROWS = [("In 2019, 40 boats sank.", "40 boats sank")]
MODEL = ROOT / "tests/stored/v1/guided_bart.pt"


@pytest.fixture
def file(tmp_path):
    """Named like a module of Python's own, which it must neither be taken for nor hide."""
    (tmp_path / "numbers.py").write_text(CODE)
    return tmp_path / "numbers.py"


def test_from_a_file_in_both_modes_and_beside_ours(guide, file):
    assert guide(f"{file}:Numbers", ROWS) == ["2019, 40"]
    assert guide(f"{file}:Numbers", ROWS, "--top", "numbers=1") == ["2019"]
    assert guide(f"{file}:Numbers,sentences", ROWS, "--oracle") == ["40\nIn 2019, 40 boats sank."]


def test_from_a_module_or_a_packages_entry_point(guide, gsum, tmp_path, monkeypatch, request):
    (tmp_path / "lab_signals.py").write_text(CODE)
    (package := tmp_path / "lab-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[guided_fairseq.signals]\nnumbers = lab_signals:Numbers\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: sys.modules.pop("lab_signals"))
    assert guide("lab_signals:Numbers", ROWS) == guide("numbers", ROWS) == ["2019, 40"]
    assert "retrieved, numbers" in gsum("guide", "number", "-", status=2).err


@pytest.mark.slow
def test_workers_find_the_file_again(guide, file):
    rows = [{"source": f"Room {number}."} for number in range(300)]
    assert guide(f"{file}:Numbers", rows, "--workers", 2) == list(map(str, range(300)))


def test_auto_and_prepare_take_it_and_its_output_opens_without_it(gsum, jsonl, file, tmp_path):
    rows, found, again = jsonl(ROWS), tmp_path / "found.jsonl", tmp_path / "again.jsonl"
    model = ["--model", MODEL, "--max-len", 4]
    gsum("summarize", "--raw", rows, "--auto", f"{file}:Numbers", *model, "--output", found)
    [row] = read_rows(found)
    assert (row["guidance"], row["guidance_kinds"]) == ("2019, 40", "custom:numbers")
    splits = ["--train", rows, "--valid", rows, "--tokenizer", "words"]
    gsum("prepare", *splits, "--guidance", f"{file}:Numbers", "--output", tmp_path / "bin")
    assert json.loads((tmp_path / "bin" / MANIFEST).read_text())["guidance"] == ["custom:numbers"]
    file.unlink()
    gsum("summarize", "--raw", found, *model, "--output", again)
    assert read_rows(again)[0]["prediction"] == row["prediction"]


def test_a_run_does_not_resume_under_changed_code(file):
    from guided_fairseq.guidance import Guide

    before = Guide(f"{file}:Numbers").settings
    assert Guide(f"{file}:Numbers").settings == before
    file.write_text(CODE.replace("10", "5"))
    assert Guide(f"{file}:Numbers").settings != before


FAULTY = """
class Half(Signal):
    def automatic(self, sources): return sources
class Short(Numbers):
    def automatic(self, sources): return []
class Lists(Numbers):
    def automatic(self, sources): return [["40"]]
"""


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("{}:Number", "has no class 'Number'"),
        ("{}:words", "has no class 'words'"),
        ("{}:Half", "must define the method oracle"),
        ("{}:Short", "a string for each of its 1 documents, but returned []"),
        ("{}:Lists", "but returned [['40']]"),
        ("{}:Numbers,absent.py:Numbers", "Two kinds of guidance have the name 'numbers'"),
        ("absent.py:Numbers", "absent.py is not a file"),
        ("absent:Numbers", "as in absent.py:CLASS"),
        (":Numbers", "neither a module's name nor a .py file"),
    ],
)
def test_mistakes_are_one_message(gsum, jsonl, file, kind, message):
    file.write_text(CODE + FAULTY)
    assert message in gsum("guide", kind.format(file), jsonl(ROWS), status=2).err
