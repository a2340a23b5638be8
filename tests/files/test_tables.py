"""Tables as people save them, and their own tables given back."""

import csv
import json
from datetime import date, datetime

import openpyxl
import pytest
from python_calamine import CalamineWorkbook
from toy_task import ROOT, read_rows, write_rows

from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.text.rows import Row

MODEL = ["--model", ROOT / "tests/stored/v1/guided_bart.pt", "--max-len", 3]
TEXTS = ["The café flooded.", "Rain fell, then hail."]
READ = "The café flooded.\n\nRain fell, then hail.\n"
OBJECTS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
JSON_LINES = "".join(f"{json.dumps(each)}\n" for each in OBJECTS)
TABS = f"id\ttext\r\n0\t{TEXTS[0]}\r\n1\t{TEXTS[1]}\r\n"
COMMAS = f'id,text\r\n0,{TEXTS[0]}\r\n1,"{TEXTS[1]}"\r\n'
SAVED = {
    "tabs.txt": TABS,
    "commas.txt": COMMAS,
    "mac.txt": TABS.replace("\n", ""),
    "lines.json": JSON_LINES,
    "array.jsonl": json.dumps(OBJECTS),
    "indented.jsonl": json.dumps(OBJECTS, indent=2),
    "columns.json": json.dumps({"id": [0, 1], "text": TEXTS}),
    "pandas.json": json.dumps({"text": dict(enumerate(TEXTS))}),
    "facts.csv": f"Title,Flood report\r\nDate,3 May\r\n\r\n{COMMAS}",
}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def cells(path):
    """As a reader that shares no code with our writer sees them."""
    return CalamineWorkbook.from_path(str(path)).get_sheet_by_index(0).to_python()


@pytest.mark.parametrize("name", SAVED)
def test_rows_are_found_whatever_the_name(tmp_path, gsum, name):
    (tmp_path / name).write_bytes(SAVED[name].encode())
    assert gsum("read", tmp_path / name).out == READ


def test_json_lines_on_standard_input_are_rows(command):
    assert command("gsum", "read", stdin=JSON_LINES).stdout == READ


def test_lists_that_may_be_columns_get_a_hint(tmp_path, gsum):
    (file := tmp_path / "a.json").write_text(json.dumps({"text": TEXTS}))
    assert "--input-format json-columns" in gsum("read", file).err
    assert gsum("read", file, "--input-format", "json-columns").out == READ


@pytest.mark.parametrize(
    ("name", "text", "encoding"), [("a.csv", COMMAS, "cp1252"), ("a.txt", TABS, "utf-16")]
)
def test_excels_encodings_are_read_under_the_flag(tmp_path, gsum, name, text, encoding):
    (file := tmp_path / name).write_bytes(text.encode(encoding))
    assert f"--encoding {encoding}" in gsum("read", file, status=2).err
    assert gsum("read", file, "--encoding", encoding).out == READ
    assert "such as cp1252" in gsum("read", file, "--encoding", "ansi-ish", status=2).err


def test_an_outlet_is_never_the_document(tmp_path, gsum):
    (file := tmp_path / "a.csv").write_text(
        "source,title,full_text\nCNN,River,The river rose fast."
    )
    assert "--source-field full_text" in gsum("summarize", file, *MODEL, status=2).err
    assert gsum("read", file, "--source-field", "full_text").out == "The river rose fast.\n"
    assert gsum("read", file, "--source-field", "source").out == "CNN\n"


def test_a_workbook_with_a_title_gaps_and_an_empty_sheet(tmp_path, gsum):
    rows = [
        ["Flood report"],
        [],
        [None, "ID", " Text "],
        [None, 1, TEXTS[0]],
        [],
        [None, 2, TEXTS[1]],
    ]
    assert gsum("read", workbook(tmp_path / "a.xlsx", Empty=[], News=rows)).out == READ


def test_one_of_several_sheets_must_be_named(tmp_path, gsum):
    file = workbook(tmp_path / "a.xlsx", May=[["text"], ["Rain."]], June=[["text"], ["Sun."]])
    assert "'May', 'June'. Name one with --sheet" in gsum("read", file, status=2).err
    assert gsum("read", file, "--sheet", "june").out == "Sun.\n"
    assert "no sheet 'July'" in gsum("read", file, "--sheet", "July", status=2).err


@pytest.mark.parametrize(
    "instructions",
    [
        [["How to fill this in"], ["Put one report in each row."], ["Do not rename a column."]],
        [["Title", "Storm reports"], ["Summary", "Collected in May"]],
        [["Column", "Meaning"], ["id", "Running number"], ["text", "The report"], ["x", "Unused"]],
    ],
)
def test_a_sheet_of_instructions_is_passed_by(tmp_path, gsum, instructions):
    reports = [["id", "text"], *enumerate(TEXTS)]
    file = workbook(tmp_path / "a.xlsx", **{"Read me": instructions, "Reports": reports})
    result = gsum("read", file)
    assert result.out == READ and "reading the sheet 'Reports'" in result.err


def test_a_formula_with_no_value_is_no_empty_cell(tmp_path, gsum):
    file = workbook(tmp_path / "a.xlsx", News=[["id", "text"], [1, '=CONCAT("a", "b")']])
    assert "cell B2" in gsum("read", file, status=2).err


def test_a_workbook_comes_back_with_the_summaries_beside_it(tmp_path, gsum):
    rows = [
        ["Code", "Day", "At", "Price", "Paid", "text"],
        ["007", date(2026, 5, 3), datetime(2026, 5, 3, 9, 30), 4.5, True, TEXTS[0]],
        ["12345678901234567890", date(2026, 6, 1), datetime(2026, 6, 1, 8), -2, False, TEXTS[1]],
    ]
    file, output = workbook(tmp_path / "a.xlsx", News=rows), tmp_path / "out.xlsx"
    gsum("summarize", file, *MODEL, "--output", output)
    assert [row[:6] for row in cells(output)] == rows
    summaries = gsum("summarize", file, *MODEL).out.splitlines()
    assert [row[6] for row in cells(output)] == ["prediction", *summaries]


def test_the_users_text_is_neither_a_workbooks_formula_nor_guarded(tmp_path, gsum):
    rows = [{"=name": "=1+1", "zip": "01234", "change": "-5", "text": "@SUM(A1) rose."}]
    file = write_rows(tmp_path / "a.jsonl", rows)
    gsum("summarize", file, *MODEL, "--output", tmp_path / "out.xlsx")
    header, body = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(max_col=4)
    assert {name.value: cell.value for name, cell in zip(header, body, strict=True)} == rows[0]
    assert {cell.data_type for cell in (*header, *body)} == {"s"}
    gsum("summarize", file, *MODEL, "--output", tmp_path / "out.csv", "--keep-fields")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as table:
        header, body = csv.reader(table)
    assert header[:5] == ["=name", "zip", "change", "text", "prediction"]
    assert body[:4] == ["=1+1", "01234", "-5", "@SUM(A1) rose."]


def test_a_text_too_long_for_a_cell_is_refused_and_not_cut(tmp_path, gsum):
    file = write_rows(tmp_path / "a.jsonl", [{"text": "Rain fell. " * 3000}])
    said = gsum("summarize", file, "--model", "none", "--output", tmp_path / "o.xlsx", status=2).err
    assert "line 1" in said and "32,767" in said


def test_a_number_too_large_for_a_float_stays_valid_json(tmp_path, gsum):
    (file := tmp_path / "a.jsonl").write_text('{"text": "Rain fell.", "size": 1e999, "x": NaN}')
    gsum("guide", "sentences", file, "--output", tmp_path / "out.jsonl")
    row = json.loads((tmp_path / "out.jsonl").read_text(), parse_constant=pytest.fail)
    assert (row["size"], row["x"]) == ("1e999", None)


def test_a_row_over_the_limit_is_named_before_the_model_loads(tmp_path, gsum):
    rows = [{"text": "Rain."}] * 300 + [{"text": "Rain fell. " * 200_000}]
    file = write_rows(tmp_path / "a.jsonl", rows)
    assert "line 301" in gsum("summarize", file, "--long", "--model", "none", status=2).err


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_second_run_on_one_output_is_refused(tmp_path, command, flags):
    file, output = write_rows(tmp_path / "a.jsonl", OBJECTS), tmp_path / "out.jsonl"
    with RowWriter(output, "guidance") as first:
        first.write(Row("a"), "one")
        second = command("gsum", "guide", "sentences", file, "--output", output, *flags, status=2)
        first.write(Row("b"), "two")
    assert "Another run is writing" in second.stderr
    assert read_rows(output) == [{"guidance": "one"}, {"guidance": "two"}]
    assert sorted(tmp_path.iterdir()) == [file, output]


def test_a_full_disk_names_the_file(tmp_path, gsum):
    file = write_rows(tmp_path / "a.jsonl", OBJECTS)
    said = gsum("guide", "sentences", file, "--output", "/dev/full", status=2).err
    assert "Cannot write /dev/full: No space left" in said


def test_a_row_that_says_article_is_no_header(tmp_path, gsum):
    (file := tmp_path / "a.csv").write_text(
        f',text,kind\n0,{TEXTS[0]},article\n1,"{TEXTS[1]}",post'
    )
    assert gsum("read", file).out == READ


def test_merged_cells_postcodes_and_accents_come_back(tmp_path, gsum):
    rows = [["Region", "Zip", "text"], ["North", 12345678, TEXTS[0]], [None, None, TEXTS[1]]]
    book = openpyxl.load_workbook(file := workbook(tmp_path / "a.xlsx", News=rows))
    book.active.merge_cells("A2:A3")
    book.active["B2"].number_format = r"00000\-0000"
    book.save(file)
    gsum("summarize", file, *MODEL, "--output", output := tmp_path / "out.csv", "--keep-fields")
    assert [row[:3] for row in csv.reader(output.read_text("utf-8").splitlines())] == [
        ["\ufeffRegion", "Zip", "text"],
        ["North", "01234-5678", TEXTS[0]],
        ["North", "", TEXTS[1]],
    ]


def test_the_users_own_evidence_column_is_kept(tmp_path, gsum):
    file = workbook(tmp_path / "a.xlsx", News=[["text", "Evidence"], [TEXTS[0], "Exhibit A"]])
    for output in (tmp_path / "once.xlsx", tmp_path / "twice.xlsx"):
        gsum("summarize", file, *MODEL, "--evidence", "--output", output)
        header, body = cells(file := output)
        assert header[1:4] == ["Evidence", "prediction", "prediction_evidence"]
        assert body[1] == "Exhibit A"
