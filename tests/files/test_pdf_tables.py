"""Each value of a PDF's table stays with its heading. The texts are model-written."""

import random
import textwrap

import pytest
from reportlab.platypus import Paragraph, Table
from sample_pdfs import blocks, painted, printed, read, typeset, write

BEFORE = "The growers sent in these figures at the end of the season, and we have not checked them."
AFTER = "Next year they will be asked to weigh the crop before it is washed and packed for sale."
HEAD = ["Orchard", "Pests seen", "Picked", "Lost"]
WRAPPED = "Codling moth on the older trees along the southern wall"
ROWS = [
    ["Hill End", WRAPPED, "1,240", "35"],
    ["Mill Lane", "", "", "410"],
    ["Long Acre", "Aphids", "980", ""],
]
EXPECTED = [
    f"Orchard: Hill End; Pests seen: {WRAPPED}; Picked: 1,240; Lost: 35",
    "Orchard: Mill Lane; Lost: 410",
    "Orchard: Long Acre; Pests seen: Aphids; Picked: 980",
]
ALL = (0, 0), (-1, -1)
STYLES = {
    "grid": [("GRID", *ALL, 0.5, "black")],
    "open sides": [("INNERGRID", *ALL, 0.5, "black")],
    "lines across": [("LINEBELOW", *ALL, 0.5, "black")],
    "lines down": [("LINEAFTER", *ALL, 0.5, "black"), ("LINEBELOW", (0, 0), (-1, 0), 1, "black")],
    "no lines": [],
}


def table(rows, style, **options):
    cells = [[Paragraph(cell) if len(cell) > 20 else cell for cell in row] for row in rows]
    return Table(cells, colWidths=95, style=style, **options)


@pytest.mark.parametrize("upright", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("style", STYLES)
def test_empty_and_wrapped_cells_keep_their_columns(tmp_path, style, upright):
    looks = [*STYLES[style], ("VALIGN", *ALL, upright), ("ALIGN", (2, 1), (-1, -1), "RIGHT")]
    pdf = typeset(Paragraph(BEFORE), table([HEAD, *ROWS], looks), Paragraph(AFTER))
    assert blocks(pdf, tmp_path) == [BEFORE, *EXPECTED, AFTER]


def test_a_table_that_is_drawn_line_by_line(tmp_path):
    def paint(canvas):
        top = 700
        for row in [HEAD, *ROWS]:
            wrapped = [textwrap.wrap(cell, 22) for cell in row]
            for at in range(max(map(len, wrapped))):
                line = "".join("".join(cell[at : at + 1]).ljust(24) for cell in wrapped)
                canvas.setFont("Courier", 8)
                canvas.drawString(50, top := top - 10, line)

    assert blocks(painted(paint), tmp_path) == EXPECTED


def test_a_table_that_is_drawn_column_by_column(tmp_path):
    def paint(canvas):
        write(canvas, [BEFORE], top=730)
        for at, column in enumerate(zip(HEAD, *ROWS[1:], strict=True)):
            write(canvas, [*column, ["Low Field", "", "60", "5"][at]], left=90 + 100 * at)
        write(canvas, [AFTER], top=630)

    last = "Orchard: Low Field; Picked: 60; Lost: 5"
    assert blocks(painted(paint), tmp_path) == [BEFORE, *EXPECTED[1:], last, AFTER]


@pytest.mark.parametrize("repeats", [0, 1])
@pytest.mark.parametrize("style", STYLES)
def test_the_headings_hold_on_later_pages(tmp_path, style, repeats):
    rows = [[f"Plot {n}", "Scab" * (n % 2), str(n) * (n % 3 > 0), str(9 * n)] for n in range(25)]
    pdf = typeset(table([HEAD, *rows], STYLES[style], repeatRows=repeats), pagesize=(600, 380))
    text = read(pdf, tmp_path)
    named = ([f"{h}: {cell}" for h, cell in zip(HEAD, row, strict=True) if cell] for row in rows)
    assert text.split("\n\n") == list(map("; ".join, named))
    assert [(each.page, each.kind) for each in text.origins] == [(n, "row") for n in (1, 2, 3)]


def test_merged_cells_fill_their_rows_and_columns(tmp_path):
    rows = [
        ["Orchard", "Variety", "Tonnes", ""],
        ["", "", "Sold", "Stored"],
        ["Hill End", "Russet", "12", "4"],
        ["", "Pippin", "Not weighed", ""],
        ["Mill Lane", "", "", "7"],
    ]
    spans = [(0, 0, 0, 1), (1, 0, 1, 1), (2, 0, 3, 0), (0, 2, 0, 3), (2, 3, 3, 3)]
    looks = [*STYLES["grid"], *(("SPAN", span[:2], span[2:]) for span in spans)]
    assert blocks(typeset(table(rows, looks)), tmp_path) == [
        "Orchard: Hill End; Variety: Russet; Tonnes Sold: 12; Tonnes Stored: 4",
        "Orchard: Hill End; Variety: Pippin; Tonnes Sold: Not weighed; Tonnes Stored: Not weighed",
        "Orchard: Mill Lane; Tonnes Stored: 7",
    ]


def test_a_heading_over_two_columns_needs_no_lines(tmp_path):
    rows = [["Orchard", "Variety", "Tonnes", ""], ["", "", "Sold", "Kept"]]
    rows += [["Hill End", "Russet", "12", "4"], ["Mill Lane", "Pippin", "", "7"]]
    looks = [("SPAN", (2, 0), (3, 0)), ("ALIGN", (2, 0), (-1, -1), "CENTER")]
    assert blocks(typeset(table(rows, looks)), tmp_path) == [
        "Orchard: Hill End; Variety: Russet; Tonnes Sold: 12; Tonnes Kept: 4",
        "Orchard: Mill Lane; Variety: Pippin; Tonnes Kept: 7",
    ]


@pytest.mark.parametrize("style", ["grid", "no lines"])
def test_a_table_of_labels_and_values_has_no_head(tmp_path, style):
    rows = [["Grower", "Hill End Farm"], ["Visited:", "3 May"], ["Trees", "240"]]
    expected = ["Grower: Hill End Farm", "Visited: 3 May", "Trees: 240"]
    assert blocks(typeset(table(rows, STYLES[style])), tmp_path) == expected


def test_a_first_row_of_figures_is_no_head(tmp_path):
    pdf = typeset(table([["Pears", "12", "4"], ["Plums", "30", "8"]], []))
    assert blocks(pdf, tmp_path) == ["Pears; 12; 4", "Plums; 30; 8"]


def test_no_value_is_lost_moved_or_made_up(tmp_path):
    chance, words = random.Random(0), WRAPPED.lower().split()
    for _ in range(25):
        rows = [
            [
                f"Plot {number}",
                " ".join(chance.sample(words, chance.choice([0, 1, 8]))).capitalize(),
                chance.choice(["", "7", "1,500"]),
                chance.choice(["12", "Unknown"]),
            ]
            for number in range(chance.randint(2, 9))
        ]
        upright = ("VALIGN", *ALL, chance.choice(["TOP", "MIDDLE", "BOTTOM"]))
        pdf = typeset(table([HEAD, *rows], [*chance.choice(list(STYLES.values())), upright]))
        found = [dict(p.split(": ") for p in line.split("; ")) for line in blocks(pdf, tmp_path)]
        assert found == [{h: c for h, c in zip(HEAD, row, strict=True) if c} for row in rows]


def test_two_short_columns_of_prose_are_no_table(tmp_path):
    lines = textwrap.wrap(f"{BEFORE} {AFTER} " * 2, 45)

    def paint(canvas, own):
        write(canvas, own[:2], left=60)
        write(canvas, own[2:], left=310)

    pdf = painted(lambda canvas: paint(canvas, lines[:4]), lambda canvas: paint(canvas, lines[4:8]))
    assert read(pdf, tmp_path).split() == " ".join(lines[:8]).split()


@pytest.mark.slow
def test_a_browsers_tables(tmp_path, missing):
    body = f"""<tr><th>Orchard<th>Pests seen<th>Picked<th>Lost
        <tr><td rowspan=2>Hill End<td width=150>{WRAPPED}<td>1,240<td>35
        <tr><td>Wasps<td><td>8 <tr><td>Mill Lane<td><td><td>410"""
    looks = ["border: 1px solid", "border-bottom: 1px solid", "background: #eee"]
    page = "<style>table {border-collapse: collapse} td, th {padding: 3px 12px}</style>" + "".join(
        f"<style>#t{n} tr > * {{{each}}}</style><p>{BEFORE}<table id=t{n}>{body}</table>"
        for n, each in enumerate(looks)
    )
    expected = [BEFORE, EXPECTED[0], "Orchard: Hill End; Pests seen: Wasps; Lost: 8", EXPECTED[1]]
    assert blocks(printed(page, tmp_path, missing), tmp_path) == expected * 3
