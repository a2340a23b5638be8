"""What stands in a PDF's margins, and text from right to left. The texts are model-written."""

import json
import re
import textwrap

import pytest
from sample_pdfs import blocks, painted, printed, read, write

PROSE = (
    "The tenant says that the boiler failed in the first week of January and that 3 letters went "
    "unanswered. The landlord replies that an engineer called twice and found nobody at home, and "
    "that the flat was never without hot water for more than 2 days. "
) * 4
LINES = textwrap.wrap(PROSE, 70)


@pytest.mark.parametrize("every", [1, 5])
@pytest.mark.parametrize("x", [70, 500], ids=["left", "right"])
@pytest.mark.parametrize("is_with_its_line", [False, True])
def test_line_numbers_are_left_out(tmp_path, every, x, is_with_its_line):
    def paint(canvas, lines, first):
        if not is_with_its_line:
            write(canvas, lines, step=20)
        for at, line in enumerate(lines):
            if (first + at) % every == 0:
                canvas.drawRightString(x, 700 - 20 * at, str(first + at))
            if is_with_its_line:
                canvas.drawString(90, 700 - 20 * at, line)

    pdf = painted(lambda c: paint(c, LINES[:13], 92), lambda c: paint(c, LINES[13:], 105))
    assert read(pdf, tmp_path).split() == PROSE.split()


def test_a_pleadings_numbers_need_no_line_beside_them(tmp_path):
    def paint(canvas):
        write(canvas, map(str, range(1, 29)), left=50, top=760, step=24)
        write(canvas, ["The claim is denied in full.", "Costs are reserved for now."], step=48)

    assert not re.search(r"\d", read(painted(paint), tmp_path))


def test_the_numbers_of_items_and_paragraphs_are_kept(tmp_path):
    def paint(canvas):
        for number in range(1, 5):
            canvas.drawString(60, 760 - 60 * number, str(number))
            write(canvas, [LINES[0], "and that is all."], top=760 - 60 * number)

    expected = [f"{number} {LINES[0]} and that is all." for number in range(1, 5)]
    assert blocks(painted(paint), tmp_path) == expected


@pytest.mark.parametrize(
    ("line", "heights"),
    [
        ("No leak was found.", [760] * 3),
        ("No leak was found.", [110] * 3),
        ("Result: passed", [725] * 3),
        ("Result: passed", [80, 120, 150]),
    ],
)
def test_a_line_of_the_body_is_kept_though_it_recurs(tmp_path, line, heights):
    def page(number):
        def paint(canvas):
            canvas.drawString(90, 805, "Gas safety record")
            canvas.drawString(90, heights[number], line)
            write(
                canvas, [f"Flat {'ABC'[number]} has a boiler in its {n}." for n in "xyz"], step=22
            )
            canvas.drawString(90, 30, "Do not copy this record.")

        return paint

    text = read(painted(*map(page, range(3))), tmp_path)
    assert text.count(line) == 3 and "record" not in text


@pytest.mark.slow
def test_arabic_and_hebrew_are_in_reading_order(tmp_path, missing):
    lines = [
        "وصل العمال إلى الميناء، ولا يزال الإصلاح مستمرا منذ 2021 في الأحواض الآن.",
        "قال المدير إن ملف PDF report لا يحتوي على علامات.",
        "הנמל נסגר למשך 12 ימים.",
    ]
    fonts = ["DejaVu Sans", "Noto Naskh Arabic"]
    page = "".join(f"<p dir=rtl style='font-family: {f}'>{line}" for f in fonts for line in lines)
    assert read(printed(page, tmp_path, missing), tmp_path).split() == " ".join(lines * 2).split()


def test_a_ligature_keeps_the_order_of_its_letters(tmp_path):
    """One glyph stands for two letters, as Word and LibreOffice write it."""
    glyphs = {"a": "س", "b": "لا", "c": "م", "d": "ا", "e": "لأ"}
    pairs = "".join(f"<{ord(k):x}> <{v.encode('utf-16-be').hex()}> " for k, v in glyphs.items())
    letters = f"1 begincodespacerange <00> <ff> endcodespacerange 5 beginbfchar {pairs} endbfchar"
    parts = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 5 0 R "
        "/Resources << /Font << /F 4 0 R >> >> >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 6 0 R >>",
        *(
            f"<< /Length {len(each)} >> stream\n{each}\nendstream"
            for each in ("BT /F 12 Tf 50 100 Td (ced cba b) Tj ET", letters)
        ),
    ]
    body = "".join(f"{number} 0 obj {part} endobj\n" for number, part in enumerate(parts, 1))
    pdf = f"%PDF-1.4\n{body}trailer << /Root 1 0 R >>\n%%EOF"
    assert read(pdf.encode(), tmp_path) == "لا سلام الأم"


@pytest.mark.parametrize("name", ["tick-boxes.pdf", "empty-cells.pdf", "line-numbers.pdf"])
def test_real_cases(data, gsum, name):
    cases = json.loads((data / "cases/reading.json").read_text("utf-8"))
    (case,) = (each for each in cases if each["file"] == name)
    text = gsum("read", data / "cases" / name).out
    assert all(re.search(pattern, text) for pattern in case["must"])
    assert not any(re.search(pattern, text) for pattern in case["must_not"])
