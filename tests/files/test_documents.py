"""PDF, Word, web pages, Markdown and subtitles. Other libraries write the files, or people did."""

import gzip
import http.server
import io
import re
import statistics
import threading
import zipfile
from collections import Counter

import docx
import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph
from toy_task import ROOT

from guided_fairseq import InputError, find_evidence, read_document
from guided_fairseq.files.documents import word
from guided_fairseq.files.documents.pdf import reading as pdf
from guided_fairseq.text.sentences import split_sentences

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
PARAGRAPHS = list(filter(None, ARTICLE.split("\n")))
SHORT = ["Flood report", "The river rose & fell.", "Nobody was hurt.", "Sandbags", "Pumps"]
PAGE = """<!DOCTYPE html><html><head><title>Town</title><style>p {color: red}</style></head><body>
<nav><a href="/">Home</a> <a href="/news">News</a></nav><h1>Flood report</h1>
<p>The <b>river</b> rose &amp;
fell. Nobody was hurt.</p><script>alert("Buy now.")</script><ul><li>Sandbags<li>Pumps</ul>
<footer>All rights reserved.</footer></body></html>"""
MARKDOWN = """---
title: Notes
---
# Flood report

The **river** rose & [fell](https://example.org/a).
Nobody was hurt. ![](map.png)

```python
print("code")
```

* Sandbags
* Pumps
"""
TURNS = ["Ann: We open in May, if the roof is done.", "Bob: That is late."]
VTT = """WEBVTT

NOTE made by a recorder

1
00:00:01.000 --> 00:00:03.000 align:start
<v Ann>We open in <i>May</i>,</v>

00:00:03.000 --> 00:00:05.000
<v Ann>if the roof is done.</v>

00:00:05.000 --> 00:00:06.000
<v Bob>That is late.</v>
"""
SRT = """1
00:00:01,000 --> 00:00:03,000
Ann: We open in <i>May</i>,
if the roof is done.

2
00:00:05,000 --> 00:00:06,000
{\\an8}Bob: That is late.
"""


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def sentences(path, **options):
    return split_sentences(read_document(path, **options))


def typeset(paragraphs, columns=1):
    """On small pages, each with a running header and its number."""

    def decorate(canvas, document):
        canvas.setFont("Helvetica", 8)
        canvas.drawString(40, 275, "Annual report of the town")
        canvas.drawCentredString(250, 15, str(document.page))

    width = 420 / columns
    frames = [Frame(40 + width * at, 40, width - 10, 220) for at in range(columns)]
    document = BaseDocTemplate(file := io.BytesIO(), pagesize=(500, 300), invariant=True)
    document.addPageTemplates(PageTemplate(frames=frames, onPage=decorate))
    style = getSampleStyleSheet()["BodyText"]
    document.build([Paragraph(each, style) for each in paragraphs])
    return file.getvalue()


def drawn(*pages, **options):
    canvas = Canvas(file := io.BytesIO(), invariant=True, **options)
    for text in pages:
        canvas.drawString(60, 500, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def word_file():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft for the council"
    document.add_heading(SHORT[0])
    document.add_paragraph(" ".join(SHORT[1:3]))
    for item in SHORT[3:]:
        document.add_paragraph(item, "List Bullet")
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.html", PAGE, SHORT),
        ("a.MD", MARKDOWN, SHORT),
        ("a.vtt", VTT, TURNS),
        ("a.srt", SRT, TURNS),
        ("page.txt", PAGE, SHORT),
        ("captions", VTT, TURNS),
    ],
    ids=lambda value: value if len(value) < 9 and isinstance(value, str) else "",
)
def test_markup_is_left_out_however_the_file_was_saved(tmp_path, name, text, expected):
    for end in ("\n", "\r\n", "\r", " \n"):
        content = "\ufeff" + f"\n{text}\n\n".replace("\n", end)
        assert sentences(saved(tmp_path, name, content)) == expected
    assert sentences(saved(tmp_path, f"{name}.gz", gzip.compress(text.encode()))) == expected
    assert sentences(saved(tmp_path, name, text.encode("utf-16")), encoding="utf-16") == expected


def test_a_word_file_gives_its_body(tmp_path):
    assert sentences(saved(tmp_path, "a.docx", word_file())) == SHORT


@pytest.mark.parametrize("columns", [1, 2])
def test_a_pdf_gives_its_sentences_across_columns_and_pages(tmp_path, columns):
    text = read_document(saved(tmp_path, "a.pdf", typeset(PARAGRAPHS * 2, columns)))
    assert split_sentences(text) == split_sentences(ARTICLE) * 2
    assert text.origins[-1].page >= 3


def test_evidence_names_the_page(tmp_path):
    file = saved(tmp_path, "a.pdf", drawn("The river rose.", "Otters breed in the marsh."))
    (found,) = find_evidence(read_document(file), "Otters breed in the marsh.")
    assert (found.sources, found.pages) == ([2], [2])


def test_read_gives_the_numbers_that_highlight_takes(tmp_path, gsum):
    printed = gsum("read", saved(tmp_path, "a.html", PAGE), "--numbered").out
    assert printed.splitlines() == [f"{n}\t{text}" for n, text in enumerate(SHORT, 1)]


def test_nothing_is_fetched_from_an_address_in_a_file(tmp_path):
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a"
        page = (
            f'<!DOCTYPE html SYSTEM "{url}"><link rel="stylesheet" href="{url}"><img src="{url}">'
            f'<iframe src="{url}"></iframe><article><p>{"<p>".join(PARAGRAPHS)}</article>'
        )
        assert sentences(saved(tmp_path, "a.html", page)) == split_sentences(ARTICLE)
        assert sentences(saved(tmp_path, "a.md", f"Rain fell. ![]({url})")) == ["Rain fell."]
        server.shutdown()
    assert not asked


def zipped(**parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


BAD = {
    "locked.pdf": (lambda: drawn("Rain.", encrypt="secret"), "locked with a password"),
    "cut.pdf": (lambda: typeset(PARAGRAPHS)[:-900], "cut short"),
    "page.pdf": (lambda: PAGE, "not a PDF"),
    "empty.pdf": (lambda: b"", "is empty"),
    "old.doc": (lambda: b"\xd0\xcf\x11\xe0", r"old Word file.*\.docx"),
    "renamed.docx": (lambda: b"\xd0\xcf\x11\xe0", "old format"),
    "cut.docx": (lambda: word_file()[:-900], "cut short"),
    "archive.docx": (lambda: zipped(notes="Rain."), "not a file of Word"),
    "a.rtf": (lambda: r"{\rtf1 Rain.}", r"an RTF file.*\.docx"),
    "rtf.txt": (lambda: r"{\rtf1 Rain.}", "an RTF file"),
    "app.html": (lambda: "<html><script>draw()</script></html>", "no text.*scripts"),
    "deep.html": (lambda: "<div>" * 2000 + "Rain.", "nested"),
    "deep.md": (lambda: ">" * 200 + " Rain.", "nested"),
    "times.srt": (lambda: SRT.replace("00:00:05,000", "five"), "not valid times|not SRT"),
    "prose.vtt": (lambda: "Rain fell.", "not WebVTT"),
    "latin.html": (lambda: "<meta charset=utf-8><p>Café</p>".encode("cp1252"), "encoding"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_cause(tmp_path, gsum, name):
    content, cause = BAD[name]
    said = gsum("read", saved(tmp_path, name, content()), status=2)
    assert re.search(f"{name}.*({cause})", said.err) and not said.out


def test_the_limits_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 2)
    monkeypatch.setattr(word, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="has 3 pages, and the limit is 2"):
        read_document(saved(tmp_path, "a.pdf", drawn("One.", "Two.", "Three.")))
    with pytest.raises(InputError, match=r"unpacked.*over the limit"):
        read_document(saved(tmp_path, "a.docx", word_file()))


def f1(text, expected):
    ours, theirs = (
        Counter(zip(*(re.findall(r"\w+", each)[at:] for at in range(4)), strict=False))
        for each in (text, expected.read_text(encoding="utf-8"))
    )
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def with_headings_once(document):
    """People marked a table's cells, and we repeat its headings in each row."""
    return " ".join(
        re.sub(r"(^|; )[^;:]+: ", " ", each.text) if each.block.kind == "row" else each.text
        for each in document.sentences
    )


@pytest.mark.slow
def test_real_pages_are_read_as_people_marked_them(data):
    pages = sorted(data.glob("documents/pages/*.html.gz"))
    texts = (with_headings_once(read_document(page)) for page in pages)
    scores = [
        f1(text, page.with_name(f"{page.name[:2]}.txt"))
        for text, page in zip(texts, pages, strict=True)
    ]
    assert statistics.fmean(scores) > 0.96


def test_real_documents(data, gsum):
    folder = data / "documents"
    assert f1(read_document(folder / "five-pages.pdf"), folder / "five-pages.expected.md") > 0.92
    assert "password" in gsum("read", folder / "password.pdf", status=2).err
    assert not re.search(r"-->|<v|\d\d:\d\d:", read_document(folder / "meeting.vtt"))
