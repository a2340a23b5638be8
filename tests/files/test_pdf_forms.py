"""A PDF's tick boxes show whether they are ticked. The texts are model-written."""

from pathlib import Path

import pytest
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from sample_pdfs import blocks, painted, printed, read, write

LABELS = ["the tenant keeps a dog", "The meter was read.", "Keys were handed back"]
EXPECTED = [f"☐ {LABELS[0]}", f"☒ {LABELS[1]}", f"☐ {LABELS[2]}"]
SYMBOLS = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")


def field(canvas, x, y, is_ticked):
    canvas.acroForm.checkbox(name=f"{x} {y}", x=x, y=y, size=10, checked=is_ticked)


def radio(canvas, x, y, is_ticked):
    canvas.acroForm.radio(name=str(x), value=f"v{y}", x=x, y=y, size=10, selected=is_ticked)


def strokes(canvas, x, y, is_ticked):
    canvas.rect(x, y, 10, 10)
    if is_ticked:
        canvas.lines([(x + 2, y + 5, x + 4, y + 2), (x + 4, y + 2, x + 9, y + 9)])


def typed_cross(canvas, x, y, is_ticked):
    canvas.rect(x, y, 10, 10)
    canvas.drawString(x + 2, y + 1, "X" * is_ticked)


@pytest.mark.parametrize("x", [72, 400], ids=["before", "after"])
@pytest.mark.parametrize("box", [field, radio, strokes, typed_cross])
def test_a_box_comes_before_its_label(tmp_path, box, x):
    def paint(canvas):
        write(canvas, LABELS, step=16)
        for at in range(3):
            box(canvas, x, 698 - 16 * at, at == 1)

    assert blocks(painted(paint), tmp_path) == EXPECTED


@pytest.mark.parametrize(("boxes", "labels"), [((200, 260), (214, 274)), ((222, 278), (200, 260))])
def test_boxes_on_one_line_keep_their_own_labels(tmp_path, boxes, labels):
    def paint(canvas):
        canvas.drawString(90, 700, "Is the flat furnished?")
        for box, label, answer in zip(boxes, labels, ("Yes", "No"), strict=True):
            canvas.drawString(label, 700, answer)
            field(canvas, box, 698, answer == "No")

    assert read(painted(paint), tmp_path) == "Is the flat furnished? ☐ Yes ☒ No"


@pytest.mark.parametrize("is_ruled", [False, True])
def test_boxes_in_a_table_stay_under_their_headings(tmp_path, is_ruled):
    def paint(canvas):
        for x, heading in ((90, "Room"), (200, "Clean"), (280, "Damaged")):
            canvas.drawString(x, 700, heading)
        for y, room in ((680, "Kitchen"), (660, "Hall")):
            canvas.drawString(90, y, room)
            field(canvas, 205, y - 2, room == "Hall")
            field(canvas, 290, y - 2, room == "Kitchen")
        if is_ruled:
            canvas.grid([85, 195, 275, 350], [714, 694, 674, 654])

    expected = ["Room: Kitchen; Clean: ☐; Damaged: ☒", "Room: Hall; Clean: ☒; Damaged: ☐"]
    assert blocks(painted(paint), tmp_path) == expected


def test_boxes_that_are_letters(tmp_path, missing):
    registerFont(TTFont("Symbols", SYMBOLS if SYMBOLS.exists() else missing("DejaVu Sans")))

    def paint(canvas, marks):
        canvas.setFont("Symbols", 10)
        write(canvas, [mark + label for mark, label in zip(marks, LABELS, strict=True)])

    for marks in (["☐", "☑", "☐"], ["□ ", "☒ ", "□ "]):
        assert blocks(painted(lambda canvas, m=marks: paint(canvas, m)), tmp_path) == EXPECTED
    assert "☐" not in read(painted(lambda canvas: paint(canvas, ["❑ "] * 3)), tmp_path)


def test_a_charts_key_is_no_tick_box(tmp_path):
    def paint(canvas):
        write(canvas, ["Rent", "Heating"], step=16)
        for y, colour in ((698, "navy"), (682, "orange")):
            canvas.setFillColor(colour)
            canvas.rect(72, y, 10, 10, fill=1)

    assert blocks(painted(paint), tmp_path) == ["Rent", "Heating"]


def test_a_browsers_form_with_its_headings_and_items(tmp_path, missing):
    boxes = (f"<input type=checkbox {'checked' * (n == 1)}> {s}" for n, s in enumerate(LABELS))
    page = f"""<h1>End of tenancy</h1><p>We went through the flat together on the last day of June.
        <p><b>Left behind</b><ul><li>A ladder<li>two chairs</ul><p>{"<br>".join(boxes)}"""
    text = read(printed(page, tmp_path, missing), tmp_path)
    assert [(each.block.kind, each.text) for each in text.sentences] == [
        ("heading", "End of tenancy"),
        ("paragraph", "We went through the flat together on the last day of June."),
        ("heading", "Left behind"),
        *(("item", item) for item in ["A ladder", "two chairs", *EXPECTED]),
    ]
