"""Documents whose text is easily lost, reordered or changed. The texts are model-written."""

import io
import textwrap

import docx
import pypdfium2
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, Table
from sample_pdfs import typeset
from toy_task import ROOT

from guided_fairseq import read_document
from guided_fairseq.text.sentences import split_sentences

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
PARAGRAPHS = list(filter(None, ARTICLE.split("\n")))
LONG = (
    "The council met on Monday to discuss the flood defences along the river, which were damaged "
    "in the storm of last winter and have not been repaired since."
)
LINES = textwrap.wrap(LONG, 60)


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_document(tmp_path / name)

    return read


def drawn(*pages, prepare=lambda canvas: None):
    """Each page is a list of lines, and each line its height, its size and its text."""
    canvas = Canvas(file := io.BytesIO(), pagesize=(700, 700), invariant=True)
    for lines in pages:
        prepare(canvas)
        for height, size, text in lines:
            canvas.setFont("Helvetica", size)
            canvas.drawString(60, height, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def body(lines):
    return [(400 - 13 * at, 11, line) for at, line in enumerate(lines)]


@pytest.mark.parametrize("shown", [0, 90, 180, 270])
@pytest.mark.parametrize("written", [0, 90, 180, 270])
def test_a_page_is_read_whichever_way_up(read, shown, written):
    def turn(canvas):
        canvas.translate(350, 350)
        canvas.rotate(written)
        canvas.translate(-350, -350)

    lines = [(670, 8, "Town | Annual report"), *body([*LINES, "It passed."])]
    pdf = pypdfium2.PdfDocument(drawn(lines, lines, prepare=turn))
    for page in pdf:
        page.set_rotation(shown)
    pdf.save(file := io.BytesIO())
    assert split_sentences(read("a.pdf", file.getvalue())) == [LONG, "It passed."] * 2


def test_a_raised_digit_never_joins_a_number(read):
    marked = "We saw 10<sup>6</sup> cells.<sup>12</sup> They give off CO<sub>2</sub> at night."
    expected = ["We saw 10⁶ cells.¹²", "They give off CO2 at night."]
    assert split_sentences(read("a.pdf", typeset(Paragraph(marked)))) == expected
    assert split_sentences(read("a.html", f"<p>{marked}")) == expected


def test_a_pdfs_table_keeps_its_head_rows_and_cells(read):
    rows = [["Task", "Owner", "State"]]
    rows += [[f"mend wall {number}", "Public works", "in progress"] for number in range(60)]
    text = read("a.pdf", typeset(Table(rows, repeatRows=1)))
    assert split_sentences(text) == [f"Task: {a}; Owner: {b}; State: {c}" for a, b, c in rows[1:]]


def test_a_narrow_justified_column_is_no_table(read):
    story = [Paragraph(each, ParagraphStyle("", alignment=TA_JUSTIFY)) for each in PARAGRAPHS]
    text = read("a.pdf", typeset(*story, pagesize=(290, 800)))
    assert text.split() == ARTICLE.split() and "row" not in {each.kind for each in text.origins}


def test_a_footnote_waits_for_the_end_of_the_sentence(read):
    text = read("a.pdf", drawn([*body(LINES[:2]), (70, 8, "See the minutes.")], body(LINES[2:])))
    assert split_sentences(text) == [LONG, "See the minutes."]
    assert [sentence.page for sentence in text.sentences] == [1, 1]


def test_a_watermark_is_left_out(read):
    def stamp(canvas):
        canvas.saveState()
        canvas.setFont("Helvetica", 60)
        canvas.rotate(45)
        canvas.drawString(300, 0, "DRAFT")
        canvas.restoreState()

    assert read("a.pdf", drawn(body(LINES[:2]), body(LINES[2:]), prepare=stamp)) == LONG


def test_a_forms_answers_follow_their_questions(read):
    def fill(canvas):
        canvas.acroForm.textfield(name="damage", value="The cellar flooded.", x=60, y=450)

    text = read("a.pdf", drawn([(500, 11, "What happened?"), (400, 11, "When?")], prepare=fill))
    assert split_sentences(text) == ["What happened?", "The cellar flooded.", "When?"]


@pytest.mark.parametrize(("feet", "kept"), [(["1", "2025"], ["2025"]), (["2024", "2025"], [])])
def test_a_large_number_is_a_pages_only_if_it_counts_on(read, feet, kept):
    pages = ([*body(["Rain fell."]), (40, 11, foot)] for foot in feet)
    assert split_sentences(read("a.pdf", drawn(*pages))) == ["Rain fell."] * 2 + kept


def run(text, looks=""):
    return f"<w:r><w:rPr>{looks}</w:rPr><w:t>{text}</w:t></w:r>"


def word_file(paragraph):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{paragraph}</w:p>"))
    document.save(file := io.BytesIO())
    return file.getvalue()


B = run("b")
IN_WORD = {
    "field": (f'<w:fldSimple w:instr="SEQ Table">{B}</w:fldSimple>', "abc"),
    "link to a heading": (f'<w:hyperlink w:anchor="_Toc1">{B}</w:hyperlink>', "abc"),
    "formula": ("<m:oMath><m:r><m:t>b</m:t></m:r></m:oMath>", "abc"),
    "ruby": (f"<w:r><w:ruby><w:rt>{B}</w:rt><w:rubyBase>{B}</w:rubyBase></w:ruby></w:r>", "abc"),
    "tracked": (f"<w:del>{run('x')}</w:del><w:ins>{B}</w:ins>", "abc"),
    "hidden": (run("x", "<w:vanish/>") + run("b", '<w:vanish w:val="0"/>'), "abc"),
    "struck": (run("x", "<w:strike/>"), "ac"),
    "page break": ('<w:r><w:br w:type="page"/></w:r>', "a\nc"),
    "box": (
        f"<w:r><w:drawing><w:txbxContent><w:p>{B}</w:p></w:txbxContent></w:drawing></w:r>",
        "ac\n\nb",
    ),
}


@pytest.mark.parametrize("name", IN_WORD)
def test_a_word_file_reads_as_it_is_shown(read, name):
    middle, expected = IN_WORD[name]
    assert read("a.docx", word_file(run("a") + middle + run("c"))) == expected


def test_a_file_within_a_word_file_is_named_as_unread(read):
    assert "inserted file" in read("a.docx", word_file(f"{B}<w:altChunk/>")).gaps[0]


@pytest.mark.parametrize("menu", ["", '<nav><a href="/">Home</a></nav>'])
@pytest.mark.parametrize("part", ["section", "article"])
def test_a_page_in_parts_is_read_whole_with_its_headings(read, menu, part):
    halves = {"Before": PARAGRAPHS[:4], "After": PARAGRAPHS[4:]}
    page = "".join(
        f"<{part}><h2>{k}</h2><p>{'<p>'.join(v)}</p></{part}>" for k, v in halves.items()
    )
    expected = ["Report", "Before", *halves["Before"], "After", *halves["After"]]
    assert read("a.html", f"<body>{menu}<h1>Report</h1>{page}").split("\n\n") == expected


def test_a_page_reads_as_it_is_shown(read):
    last = "<p>On <time>3 May</time> it cost <del>five</del> six.</p>"
    page = f"<nav>Home</nav><article><p>{'<p>'.join(PARAGRAPHS)}</p>{last}</article>"
    assert read("a.html", page).endswith("On 3 May it cost six.")
    page = '<html><p>One.<b style="display: none">No.</b></p></html><p>Two.'
    assert read("a.html", page) == "One.\n\nTwo."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Give a <title> or <s> tag.\n\nUse List<String>.", None),
        ("[Ann]: Hello.\n\n[^1]: Ibid.", None),
        (
            "---\nNote: read this.\n\nIt rose.\n\n---\nIt fell.",
            "Note: read this.\n\nIt rose.\n\nIt fell.",
        ),
        ("It rose.\n\n```\nIt fell.", "It rose.\n\nIt fell."),
        ("It cost ~~five~~ <b>six</b>, [he][1] said.\n\n[1]: a.html", "It cost six, he said."),
    ],
)
def test_markdown_loses_no_prose(read, text, expected):
    assert read("a.md", text) == (expected or text)


def captions(*cues):
    times = [f"00:{at // 60:02}:{at % 60:02}.000" for at in range(len(cues) + 1)]
    return "WEBVTT\n\n" + "".join(
        f"{times[at]} --> {times[at + 1]}\n{cue}\n\n" for at, cue in enumerate(cues)
    )


def test_youtubes_rolling_captions_give_each_word_once(read):
    cues = [" \nso<00:00:00.500><c> today</c>", "so today\n ", "so today\nwe talk", "we talk\n "]
    assert read("a.vtt", captions(*cues, " \nbye now")) == "so today we talk bye now"


def test_captions_with_no_stops_or_pauses_are_not_one_sentence(read):
    said = [f"and then number {number} came along" for number in range(100)]
    sentences = split_sentences(read("a.vtt", captions(*said)))
    assert " ".join(sentences) == " ".join(said) and max(map(len, sentences)) < 300


def test_a_capital_shows_where_a_caption_left_out_its_stop(read):
    cues = ["We are in town", "And with me is Ann, who works in", "The Hague."]
    assert split_sentences(read("a.vtt", captions(*cues))) == [cues[0], " ".join(cues[1:])]


def test_a_zoom_name_may_be_any_text(read):
    cues = ["Ann: We open in May.", "bob's phone: That is late.", "+1 555 0100: Yes.", "Ann: No."]
    assert read("a.vtt", captions(*cues)).split("\n\n") == cues
