"""Tables, lists and boxes in HTML, Markdown and plain text. The texts are model-written."""

import json
import re

import pytest
from saved_documents import each, read, said
from toy_task import ROOT

from guided_fairseq import Document, InputError
from guided_fairseq.files.documents.plain_text import structured
from guided_fairseq.text.bijoy import BIJOY_NOTE

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8").strip()
IN_A_SITE = f"<nav><a href='/'>Home</a></nav><article><p>{ARTICLE}</p>{{}}<p>It is all.</article>"

TABLES = {
    "spans": (
        "<tr><th>Day<th>Room<th>Class<tr><td rowspan=2>Monday<td>Hall<td>Yoga<tr><td><td>Judo"
        "<tr><td>Friday<td colspan=2>Closed",
        [
            "Day: Monday; Room: Hall; Class: Yoga",
            "Day: Monday; Class: Judo",
            "Day: Friday; Room: Closed; Class: Closed",
        ],
    ),
    "two rows of headings": (
        "<tr><td rowspan=2>Shop<td colspan=2>2025<tr><td>May<td>June<tr><td>Quay<td>4<td>9",
        ["Shop: Quay; 2025 May: 4; 2025 June: 9"],
    ),
    "an empty corner": (
        "<tr><td><th>2024<th>2025<tr><th>Rent<td>£5. Late.<td>£6",
        ["Rent; 2024: £5. Late.; 2025: £6"],
    ),
    "two plain columns": (
        "<tr><td>Fruit<td>Crates<tr><td>Pears<td>12",
        ["Fruit: Pears; Crates: 12"],
    ),
    "a form": (
        "<tr><td>Applicant<td>Site Manager<tr><td>Start<td>3 May"
        "<tr><td>Trade<td>Roofs. No gutters.",
        ["Applicant: Site Manager", "Start: 3 May", "Trade: Roofs. No gutters."],
    ),
    "labels in pairs": (
        "<tr><th>Ship<td>Tern<th>Port<td>Leith<tr><th>Cargo<td>Salt<th>Crew<td>Nine",
        ["Ship: Tern; Port: Leith", "Cargo: Salt; Crew: Nine"],
    ),
    "no headings": (
        "<tr><td>Nails<td>40<td>£3<tr><td>Screws<td>60<td>£5",
        ["Nails; 40; £3", "Screws; 60; £5"],
    ),
    "boxes": (
        "<tr><td>Mould was seen<td><input type=checkbox><tr><td>Vents open<td>☑",
        ["☐ Mould was seen", "☒ Vents open"],
    ),
    "a list in a cell": (
        "<tr><th>Bag<th>Holds<tr><td>Red<td><ul><li>rope<li>map</ul>",
        ["Bag: Red; Holds: rope, map"],
    ),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("page", ["{}", IN_A_SITE], ids=["alone", "in a site"])
def test_each_row_stands_alone(tmp_path, name, page):
    rows, expected = TABLES[name]
    document = read(tmp_path, "a.html", page.format(f"<table>{rows}</table>"))
    assert [one.text for one in document.sentences if one.block.kind == "row"] == expected
    assert said(Document(str(document))) == said(document)


def test_a_table_that_lays_out_a_page_has_no_rows(tmp_path):
    page = f"<table><tr><td>Menu<td>News<tr><td>Links<td>{ARTICLE}</table>"
    assert said(read(tmp_path, "a.html", page))[3:] == said(Document(" ".join(ARTICLE.split())))


def test_a_merged_cell_cannot_fill_the_memory(tmp_path):
    page = f"<table><tr><th>A<th>B<tr><td rowspan=0>{'word ' * 20_000}{'<td>x<tr>' * 200}</table>"
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path, "a.html", page)


@pytest.mark.parametrize("page", ["{}", IN_A_SITE], ids=["alone", "in a site"])
def test_items_have_their_numbers_heading_and_lead_in(tmp_path, page):
    steps = (
        "<h2>Closing up</h2><p>It takes an hour. Each night:<ol start=3><li><p>Count the till."
        "<li value=7>Lock<ol type=a><li>the yard<li>the shop</ol></ol>"
    )
    items = [s for s in read(tmp_path, "a.html", page.format(steps)).sentences if s.block.lead_in]
    assert [(item.text, item.block.lead_in) for item in items] == [
        ("3. Count the till.", "Each night:"),
        ("7. Lock", "Each night:"),
        ("a. the yard", "7. Lock"),
        ("b. the shop", "7. Lock"),
    ]
    assert {(item.block.kind, item.block.heading) for item in items} == {("item", "Closing up")}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "* [X] Tyres checked\n* [ ] Brakes failed"),
        ("a.txt", "[x] Tyres checked\n[ ] Brakes failed"),
        (
            "a.html",
            "<p><input type=checkbox checked>Tyres checked<br><input type=radio>Brakes failed",
        ),
        (
            "a.html",
            "<div><label for=t>Tyres checked</label></div><div><input id=t type=CHECKBOX checked>"
            "</div><div><input type=checkbox><p>Brakes failed</div>",
        ),
    ],
)
def test_tick_boxes(tmp_path, name, text):
    assert said(read(tmp_path, name, text)) == ["☒ Tyres checked", "☐ Brakes failed"]


def test_a_long_form_keeps_its_boxes(tmp_path):
    labels = [f"Room {number} of the east wing was found to be damp." for number in range(30)]
    boxes = "".join(f"<div><label><input type=checkbox>{label}</label></div>" for label in labels)
    document = read(tmp_path, "a.html", f"<h1>Survey</h1><form>{boxes}<button>Send</button></form>")
    assert said(document)[1:] == [f"☐ {label}" for label in labels]


@pytest.mark.parametrize(
    "fraction",
    ["<sup>5</sup>&frasl;<sub>8</sub>", "<math><mfrac><mn>5</mn> <mn>8</mn></mfrac></math>"],
)
def test_a_fraction_on_a_page(tmp_path, fraction):
    assert read(tmp_path, "a.html", f"<p>Cut 2{fraction} inches.") == "Cut 2 5/8 inches."


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.md", "Boat | Berth | Note\n--|--:|--\nTern | 4 | Sold. Gone.\nGull | | Laid up"),
        ("a.txt", "Boat\tBerth\tNote\nTern\t4\tSold. Gone.\nGull\t\tLaid up"),
        (
            "a.txt",
            "+--+--+--+\n| Boat | Berth | Note |\n+==+==+==+\n| Tern | 4 | Sold. Gone. |\n"
            "+--+--+--+\n| Gull | | Laid up |\n+--+--+--+",
        ),
    ],
)
def test_a_typed_table(tmp_path, name, table):
    document = read(tmp_path, name, f"Moorings\n\n{table}\n\nTwo are free.")
    rows = ["Boat: Tern; Berth: 4; Note: Sold. Gone.", "Boat: Gull; Note: Laid up"]
    assert said(document) == ["Moorings", *rows, "Two are free."]
    assert each(document, "kind") == ["heading", "row", "row", "paragraph"]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("<meta http-equiv=Content-Type content='text/html; charset=ISO-8859-1'>", "cp1252"),
        ("<?xml version='1.0' encoding='windows-1252'?>", "cp1252"),
        ("\ufeff<meta charset=utf-8>", "utf-16-be"),
        ("\ufeff", "utf-16-le"),
        ("", "utf-8"),
    ],
)
def test_a_page_is_read_in_its_own_encoding(tmp_path, head, encoding):
    text = "The crêpes cost €4 – that’s all."
    assert read(tmp_path, "a.htm", f"{head}<p>{text}".encode(encoding)) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", "<p style='font-family: \"SutonnyMJ\", serif'>XvKv kni"),
        ("a.html", "<font face=SutonnyMJ>XvKv kni</font>"),
        ("a.txt", "MZKvj XvKvq fvix e„wó n‡q‡Q| A‡bK iv¯Ív cvwb‡Z Wy‡e †M‡Q|"),
    ],
)
def test_bijoy_gets_a_note(tmp_path, name, text):
    assert read(tmp_path, name, text).gaps == [BIJOY_NOTE]


def test_daggers_of_footnotes_are_not_bijoy(tmp_path):
    assert not read(tmp_path, "a.txt", "†Adjusted for age. ‡Values are given per visit.").gaps


def test_the_shared_cases(data, gsum):
    cases = json.loads((data / "cases/reading.json").read_text(encoding="utf-8"))
    for case in (one for one in cases if not one["file"].endswith(".pdf")):
        printed = gsum("read", data / "cases" / case["file"]).out
        assert all(re.search(pattern, printed) for pattern in case["must"]), case
        assert not any(re.search(pattern, printed) for pattern in case["must_not"]), case


def test_cells_between_bars_need_no_rule():
    table = "Part | Name | Stock\nP-1 | Brass hinge | 40\nP-2 | Latch | 7\n"
    assert "Part: P-2; Name: Latch; Stock: 7" in structured(table).split("\n")
    log = "INFO | db | Started\nINFO | web | Ready on 80\nWARN | db | Slow"
    commands = "cat a | sort | uniq\nls | sort | head | wc\nps | grep a | wc"
    assert [structured(each) for each in (log, commands)] == [log, commands]


def test_columns_that_are_lined_up_with_spaces_are_a_table():
    table = (
        "Part   Name         Stock\n-------------------------\n"
        "P-1    Brass hinge     40\nP-2    Latch            7\nP-3    Door stop      112\n"
    )
    assert "Part: P-2; Name: Latch; Stock: 7" in structured(table).split("\n")
    unheaded = "09:00  Doors  Hall\n10:00  Talks  Hall\n12:00  Lunch  Yard\n14:00  Close  Gate"
    prose = "It  was  a cold day\nand  the wind  blew\nso we  all  went in\nto  sit  by the fire"
    assert [structured(each) for each in (unheaded, prose)] == [unheaded, prose]
