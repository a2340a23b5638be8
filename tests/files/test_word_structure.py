"""Numbers, boxes, equations and tables in Word's own markup. The texts are model-written."""

import io
import zipfile

import pytest
from saved_documents import each, read, said

from guided_fairseq import InputError
from guided_fairseq.text.bijoy import BIJOY_NOTE

OFFICE = "http://schemas.openxmlformats.org"
NAMES = (
    f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:m="{OFFICE}/officeDocument/2006/math" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'
)


def word_file(body, numbering="", styles=""):
    parts = {"document": f"<w:body>{body}</w:body>", "numbering": numbering, "styles": styles}
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMES}>{content}</w:{name}>")
    return file.getvalue()


def tag(name, value):
    return f'<w:{name} w:val="{value}"/>'


def run(text, looks=""):
    return f'<w:r><w:rPr>{looks}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, looks=""):
    return f"<w:p><w:pPr>{looks}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def listed(list_id, depth=0):
    return f"<w:numPr>{tag('ilvl', depth)}{tag('numId', list_id)}</w:numPr>"


def level(depth, kind, pattern, more="", start=1):
    rules = tag("start", start) + tag("numFmt", kind) + tag("lvlText", pattern)
    return f'<w:lvl w:ilvl="{depth}">{rules}{more}</w:lvl>'


def numbering(*levels):
    """Lists 1 and 2 count together, and list 3 starts again."""
    again = f'<w:lvlOverride w:ilvl="0">{tag("startOverride", 1)}</w:lvlOverride>'
    return f'<w:abstractNum w:abstractNumId="7">{"".join(levels)}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{number}">{tag("abstractNumId", 7)}{again * (number == 3)}</w:num>'
        for number in (1, 2, 3)
    )


def style(name, content, kind="paragraph"):
    return f'<w:style w:type="{kind}" w:styleId="{name}">{content}</w:style>'


def test_clauses_have_the_numbers_that_word_shows(tmp_path):
    rules = numbering(
        level(0, "upperRoman", "Article %1.", start=3),
        level(1, "decimalZero", "%1.%2.", "<w:isLgl/>"),
        level(2, "lowerRoman", "%3."),
    )
    clauses = [
        (0, "Keys", "Article III."),
        (1, "The lodger shall not:", "3.1."),
        (2, "Copy a key, or", "i."),
        (2, "Lend one.", "ii."),
        (1, "A lost key costs £20.", "3.2."),
        (2, "It is paid at once.", "i."),
        (0, "Pets", "Article IV."),
        (1, "No dog is kept.", "4.1."),
    ]
    body = "".join(paragraph(text, listed(1, depth)) for depth, text, _ in clauses)
    document = read(tmp_path, "a.docx", word_file(body, rules))
    assert said(document) == [f"{number} {text}" for _, text, number in clauses]
    assert each(document, "lead_in")[2:4] == ["3.1. The lodger shall not:"] * 2


def test_a_list_counts_on_unless_it_is_restarted(tmp_path):
    deleted = paragraph(f"<w:del>{run('Gone')}</w:del>", listed(1) + "<w:rPr><w:del/></w:rPr>")
    body = (
        paragraph("Dig.", listed(1)) + deleted + paragraph("Rest.") + paragraph("Sow.", listed(2))
    )
    body += paragraph("Pick.", listed(3)) + paragraph("Eat.", listed(3))
    document = read(tmp_path, "a.docx", word_file(body, numbering(level(0, "upperLetter", "%1)"))))
    assert said(document) == ["A) Dig.", "Rest.", "B) Sow.", "A) Pick.", "B) Eat."]


def test_numbers_and_headings_come_through_styles(tmp_path):
    rules = numbering(level(0, "decimal", "%1"), level(1, "decimal", "%1.%2", tag("pStyle", "Sub")))
    in_a_list = f"<w:numPr>{tag('numId', 1)}</w:numPr>"
    styles = style("Kop", f"<w:pPr>{in_a_list}{tag('outlineLvl', 0)}</w:pPr>")
    styles += style("Sub", tag("basedOn", "Kop"))
    body = paragraph("Heating", tag("pStyle", "Kop"))
    body += paragraph("The boiler is serviced yearly.", tag("pStyle", "Sub"))
    body += paragraph("Annex", tag("pStyle", "Kop") + listed(0)) + paragraph("It is empty.")
    document = read(tmp_path, "a.docx", word_file(body, rules, styles))
    assert said(document)[:3] == ["1 Heating", "1.1 The boiler is serviced yearly.", "Annex"]
    assert each(document, "kind") == ["heading", "item", "heading", "paragraph"]
    assert each(document, "heading")[1::2] == ["1 Heating", "Annex"]


def field(data, code):
    begin = f'<w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar>'
    steps = begin, f"<w:instrText>{code}</w:instrText>", '<w:fldChar w:fldCharType="end"/>'
    return "".join(f"<w:r>{step}</w:r>" for step in steps)


def old_box(state):
    return field(f"<w:checkBox>{state}</w:checkBox>", "FORMCHECKBOX")


def control(state, sign):
    box = f'<w14:checkbox><w14:checked w14:val="{state}"/></w14:checkbox>'
    return f"<w:sdt><w:sdtPr>{box}</w:sdtPr><w:sdtContent>{run(sign)}</w:sdtContent></w:sdt>"


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


WINGDINGS = '<w:rFonts w:ascii="Wingdings"/>'
BOXES = {
    "form field": (old_box("<w:checked/>"), old_box(tag("default", 1) + tag("checked", 0))),
    "its default": (old_box(tag("default", 1)), old_box(tag("default", 0))),
    "content control": (control(1, "✔"), control(0, "○")),
    "symbol": (symbol("Wingdings", "F0FE"), symbol("Wingdings 2", "F0A3")),
    "letter": (run("þ", WINGDINGS), run("\uf0a8", WINGDINGS)),
    "typed": (run("☑"), run("☐")),
}


@pytest.mark.parametrize("kind", BOXES)
def test_every_kind_of_tick_box_stands_before_its_label(tmp_path, kind):
    ticked, unticked = BOXES[kind]
    body = paragraph(ticked + run("The alarm works.")) + paragraph(run("Gas was smelt") + unticked)
    document = read(tmp_path, "a.docx", word_file(body))
    assert said(document) == ["☒ The alarm works.", "☐ Gas was smelt"]


def test_a_box_as_a_bullet_and_a_choice_from_a_list(tmp_path):
    rules = numbering(level(0, "bullet", "\uf0a8", f"<w:rPr>{WINGDINGS}</w:rPr>"))
    choices = tag("result", 1) + tag("listEntry", "low") + tag("listEntry", "high")
    body = paragraph("Locks changed", listed(1))
    body += paragraph(run("Risk: ") + field(f"<w:ddList>{choices}</w:ddList>", "FORMDROPDOWN"))
    assert said(read(tmp_path, "a.docx", word_file(body, rules))) == [
        "☐ Locks changed",
        "Risk: high",
    ]


def math(name, **parts):
    within = (f"<m:{k}>{v if '<' in v else letters(v)}</m:{k}>" for k, v in parts.items())
    return f"<m:{name}><m:{name}Pr/>{''.join(within)}</m:{name}>"


def letters(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("before", "formula", "expected"),
    [
        ("Add ", math("f", num="2", den="3"), "Add 2/3"),
        ("Add 1", math("f", num="1", den="2"), "Add 1 1/2"),
        ("Add ", letters("1") + math("f", num="1", den="2"), "Add 1 1/2"),
        ("Add ", math("f", num="a+b", den=math("sSup", e="10", sup="3")), "Add (a+b)/10³"),
        ("Add ", letters("2") + math("d", e=math("rad", deg="", e="x-1")), "Add 2(√(x-1))"),
    ],
)
def test_an_equation_keeps_its_value(tmp_path, before, formula, expected):
    body = paragraph(f"{run(before)}<m:oMath>{formula}</m:oMath>")
    assert read(tmp_path, "a.docx", word_file(body)) == expected


def cell(text, looks=""):
    return f"<w:tc><w:tcPr>{looks}</w:tcPr>{paragraph(text)}</w:tc>"


def table(*rows):
    cells = ("".join(text if "<w:t" in text else cell(text) for text in row) for row in rows)
    return (
        "<w:tbl>"
        + '<w:bookmarkStart w:name="b"/>'.join(f"<w:tr>{each}</w:tr>" for each in cells)
        + "</w:tbl>"
    )


def test_merged_skipped_and_empty_cells_keep_their_columns(tmp_path):
    first, again = tag("vMerge", "restart"), "<w:vMerge/>"
    body = table(
        [cell("Pool survey", tag("gridSpan", 3))],
        ["Pool", "Finding", "Owner"],
        ["Lido", "A tile is loose. It was taped.", cell("Caretaker", first)],
        ["Baths", "", cell("", again)],
        [f"<w:trPr>{tag('gridBefore', 1)}</w:trPr>", "No towels", "Laundry"],
    )
    document = read(tmp_path, "a.docx", word_file(body))
    assert said(document) == [
        "Pool survey",
        "Pool: Lido; Finding: A tile is loose. It was taped.; Owner: Caretaker",
        "Pool: Baths; Owner: Caretaker",
        "Finding: No towels; Owner: Laundry",
    ]
    assert set(each(document, "kind")) == {"row"}


def test_a_transcript_as_teams_saves_it(tmp_path):
    line = "<w:r><w:br/></w:r>"
    body = paragraph("Rota meeting") + paragraph("Ward Sister started transcription")
    for name, time, words in [("Ward Sister", "0:04", "Nights are short."), ("Porter", "0:09", "")]:
        head = line + run(f"{name}   ", "<w:b/>") + run(time)
        body += paragraph(head + line + run(words) + line + run("Ask me at 7:30."))
    document = read(tmp_path, "a.docx", word_file(body))
    assert document.split("\n\n") == [
        "Rota meeting",
        "Ward Sister: Nights are short. Ask me at 7:30.",
        "Porter: Ask me at 7:30.",
    ]
    assert each(document, "speaker") == [None, "Ward Sister", "Ward Sister", "Porter"]


@pytest.mark.parametrize(
    ("font", "text", "gaps"),
    [("SutonnyMJ", "XvKv kni", [BIJOY_NOTE]), ("SutonnyMJ", "ঢাকা", []), ("SutonnyOMJ", "Map", [])],
)
def test_a_bijoy_font_is_named_only_where_it_hides_bangla(tmp_path, font, text, gaps):
    looks = f'<w:rFonts w:ascii="{font}"/>'
    styles = style("Bangla", f"<w:rPr>{looks}</w:rPr>")
    for body in (paragraph(run(text, looks)), paragraph(text, tag("pStyle", "Bangla"))):
        assert read(tmp_path, "a.docx", word_file(body, styles=styles)).gaps == gaps


@pytest.mark.parametrize("name", ["a.docx", "a.pptx"])
@pytest.mark.parametrize(
    ("at", "value", "cause"),
    [
        (24, b"\0\0\0\xf0", "unpacked.*over the limit"),
        (8, b"\1", "password"),
        (10, b"\14", "damaged"),
    ],
)
def test_an_archive_is_refused_before_it_is_unpacked(tmp_path, name, at, value, cause):
    content = bytearray(word_file(paragraph("Rain.")))
    at += content.index(b"PK\1\2")  # the first part's size, flags or packing
    content[at : at + len(value)] = value
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, bytes(content))
