"""A row of units under the header is no document. The texts are model-written."""

import csv

import pytest
from toy_task import ROOT

from guided_fairseq.files.row_file import RowFile

HEADER = "Ticket,Opened,Depth,Text\n"
BELOW = "K-17,2026-03-02,1.5,The cellar filled with water.\nK-204,2026-03-09,12,A drain burst.\n"


@pytest.mark.parametrize(
    ("first", "is_units"),
    [
        ("code,YYYY-MM-DD,m,free text", True),
        (",,(cm),", True),
        ("Nr.,Datum,m3,Freitext", True),
        ("-,-,0-20,[at most 500 words]", True),
        (",,,words", True),
        ("K-9,2026-03-01,2,Pump broken", False),
        ("K-9,unknown,n/a,Pump broken", False),
        ("K-9,,,", False),
        ("none,unknown,n/a,The pump broke.", False),
    ],
)
def test_units_are_told_from_a_short_document(tmp_path, first, is_units):
    (file := tmp_path / "a.csv").write_text(f"{HEADER}{first}\n{BELOW}")
    document = "" if is_units else first.split(",")[-1]
    found = [(row.source, row.is_units) for row in RowFile(file)]
    assert found[0] == (document, is_units)
    assert found[1:] == [("The cellar filled with water.", False), ("A drain burst.", False)]


def test_among_short_documents_none_is_taken_for_units(tmp_path):
    (file := tmp_path / "a.csv").write_text("floor,text\nground,Door jams\n1,Lamp out\n2,Tap drips")
    assert [row.source for row in RowFile(file)] == ["Door jams", "Lamp out", "Tap drips"]


def test_it_comes_back_with_a_note_and_no_summary(tmp_path, gsum):
    (file := tmp_path / "a.csv").write_text(f"{HEADER}code,day,metres,free text\n{BELOW}")
    model = ["--model", ROOT / "tests/stored/v1/guided_bart.pt", "--max-len", 3]
    output = tmp_path / "out.csv"
    said = gsum("summarize", file, *model, "--keep-fields", "--output", output).err
    units, *rows = csv.DictReader(output.read_text().splitlines())
    assert (units["Text"], units["prediction"], len(rows)) == ("free text", "", 2)
    assert "units" in units["notes"] and "a.csv, line 2: This row seems" in said
    assert gsum("guide", "sentences", file).out.splitlines()[:2] == ["", rows[0]["Text"]]
