"""A table that is written back in its own format keeps every cell. The texts are model-written."""

import csv
import io
import json
import re
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from guided_fairseq.files.row_file import RowFile
from guided_fairseq.files.row_writer import RowWriter

OURS = "It rained."
PIECES = [*" \t\n\r,;|\"'=+-@0é\u2028", "\r\n", "ab", "007", "+44 20", "-3,5", "<r>", "</r>"]
OWN_NAMES = ["Prediction", "prediction", "gsum_prediction", "evidence", "notes", "guidance_used"]

texts = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
headings = st.sampled_from(["", " Tel. ", "=Sum", "Comment", "Weight\n(kg)", *OWN_NAMES]) | texts
numbers = st.integers(-(10**15), 10**15) | st.integers(-9999, 9999).map(lambda n: n / 100)
days = st.dates(date(1901, 1, 1), date(2100, 1, 1))


@st.composite
def tables(draw, cells):
    """A header and its rows, with the documents in any column."""
    header = draw(st.lists(headings, min_size=1, max_size=4).filter(names_each_role_once))
    rows = draw(st.lists(st.tuples(*[cells] * len(header)).map(list), min_size=1, max_size=4))
    at = draw(st.integers(0, len(header)))
    header.insert(at, draw(st.sampled_from(["text", " Text ", "TEXT"])))
    for row in rows:
        row.insert(at, f"{draw(texts)}The river rose. It fell again.")
    return [header, *rows]


def names_each_role_once(header):
    return [name.casefold() for name in header].count("prediction") < 2


def written_back(file, output=None):
    output = output or file.with_stem("out")
    rows = RowFile(file, names={"source": "text"})
    with RowWriter(output, "prediction", table=rows, keep_fields=True) as writer:
        for row in rows:
            writer.write(row, OURS, evidence=[1], notes="A note")
    assert [row.prediction for row in RowFile(output, names={"source": "text"})] == [OURS] * len(
        rows
    )
    return output


def assert_kept(table, written):
    assert len(written) == len(table)
    for at, (name, *cells) in enumerate(zip(*table, strict=True)):
        is_to_be_filled = name == "prediction" and set(cells) == {""}
        assert is_to_be_filled or [row[at] for row in written] == [name, *cells]


@settings(max_examples=120)
@given(
    tables(texts), st.sampled_from(",;|\t"), st.sampled_from(["\r\n", "\n", "\r"]), st.booleans()
)
def test_delimited_text(tmp_path_factory, table, separator, line_end, quotes_all):
    lines = []
    for row in table:
        quoting = csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL
        csv.writer(line := io.StringIO(), delimiter=separator, quoting=quoting).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + line_end)
    file = tmp_path_factory.getbasetemp() / ("in.tsv" if separator == "\t" else "in.csv")
    file.write_bytes("".join(lines).encode())
    # A cell's own tabs and line ends can make a file that is just as well one with no quoting.
    body = list(
        filter(str.strip, re.split("\r|\n" if line_end == "\r" else "\n", "".join(lines[1:])))
    )
    is_even = {line.count("\t") for line in body} == {len(table[0]) - 1}
    assume(not (separator == "\t" and is_even and any(line.count('"') % 2 for line in body)))
    with written_back(file).open(encoding="utf-8", newline="") as output:
        assert_kept(table, list(csv.reader(output, delimiter=separator)))


@settings(max_examples=25)
@given(tables(texts | numbers | days | st.booleans()))
@example([["text", 2025], ["The river rose.", " a\rb "], ["It fell.", "<r>a & b</r>"]])
def test_a_workbook(tmp_path_factory, table):
    def cells(path):
        return CalamineWorkbook.from_path(str(path)).get_sheet_by_name("May").to_python()

    file = tmp_path_factory.getbasetemp() / "in.xlsx"
    options = {"strings_to_formulas": False, "default_date_format": "d/m/yyyy"}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet("May")
        for number, row in enumerate(table):
            for column, cell in enumerate(row):
                if str(cell).startswith("<r>") and cell.endswith("</r>"):
                    sheet.write_rich_string(number, column, cell[0], cell[1], cell[2:])
                else:
                    sheet.write(number, column, cell)
    columns = [column for column in zip(*table, strict=True) if set(column) != {""}]
    assert_kept(list(zip(*columns, strict=True)), cells(written_back(file)))


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda values: st.lists(values, max_size=2) | st.dictionaries(texts, values, max_size=2),
    max_leaves=3,
)
json_rows = st.tuples(
    st.dictionaries(texts | st.sampled_from(["evidence", "Notes"]), json_values, max_size=3),
    st.dictionaries(st.sampled_from(OWN_NAMES), texts.filter(bool), max_size=3),
).map(lambda parts: {"Text": " The river rose. "} | parts[0] | parts[1])


@settings(max_examples=50)
@given(st.lists(json_rows, min_size=1, max_size=3))
def test_json_lines_as_their_own_output(tmp_path_factory, rows):
    file = tmp_path_factory.getbasetemp() / "in.jsonl"
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    written = map(json.loads, written_back(file, file).read_bytes().splitlines())
    for row, longer in zip(rows, written, strict=True):
        assert list(longer.items())[: len(row)] == list(row.items())


@pytest.mark.parametrize(
    ("name", "separator", "lines"),
    [
        ("a.csv", ";", [" Tel. ;Text;Change", "+44 20 7946 0000;  Prices fell, a bit.;-3,5 %"]),
        ("a.csv", ",", ["Tel, Text, Tel", "@desk, The lift stuck., =B2"]),
        ("a.tsv", "\t", ["n\ttext", '1\t"Stop," she said.', '2\tA 5" pipe burst.']),
    ],
)
def test_each_line_comes_back_with_our_cells_after_it(tmp_path, name, separator, lines):
    (file := tmp_path / name).write_bytes("\n".join(lines).encode())
    header, *rows = lines
    expected = [
        [header, "prediction", "evidence", "notes"],
        *([r, OURS, "[1]", "A note"] for r in rows),
    ]
    assert written_back(file).read_bytes().decode() == "".join(
        f"{separator.join(row)}\n" for row in expected
    )


def test_the_outputs_name_decides_between_tabs_and_commas(tmp_path):
    (file := tmp_path / "a.tsv").write_text("n\ttext\n1\tIt hailed.\n")
    commas = written_back(file, tmp_path / "b.csv")
    assert commas.read_text().startswith("n,text,prediction,")
    assert written_back(commas, tmp_path / "c.tsv").read_text().startswith("n\ttext\tprediction\t")


def test_only_our_text_is_guarded(tmp_path):
    (file := tmp_path / "a.csv").write_text("text\n=2+2 is the sum.\n")
    rows = RowFile(file)
    with RowWriter(tmp_path / "out.csv", "prediction", table=rows, keep_fields=True) as writer:
        writer.write(row := next(iter(rows)), row.source, notes="@all")
    assert (
        (tmp_path / "out.csv").read_text().endswith("\n=2+2 is the sum.,'=2+2 is the sum.,'@all\n")
    )


def test_a_workbooks_numbers_stay_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text", "Postcode", "Serial", "Seen"])
    book.active.append(row := ["It hailed.", 1067, 4_000_123_412_341_230, datetime(2026, 2, 1, 7)])
    book.active["B2"].number_format = "00000"
    book.save(tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(written_back(tmp_path / "a.xlsx")).active
    assert [cell.value for cell in sheet[2][:4]] == row and sheet["B2"].number_format == "00000"
