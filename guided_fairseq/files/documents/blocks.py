"""Turns plain HTML into paragraphs. Word files, Markdown and web pages all come through here."""

from collections.abc import Iterable, Iterator

import lxml.etree
import lxml.html
import regex

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.text.typography import CELL, raised
from guided_fairseq.text.words import one_line

MAX_DEPTH = 1000
_BLOCKS = frozenset(
    """address article aside blockquote caption dd details div dl dt figcaption figure footer h1 h2
    h3 h4 h5 h6 header hr li main ol p pre section summary table tr ul""".split()  # noqa: SIM905
)
_UNSEEN = ("head", "script", "style", "template", "svg", "iframe", "object")
_NOT_SAID = ("del", "s", "strike", "rt", "rp")  # what is struck out, and how to pronounce a word
_END_OF_PAGE = regex.compile(r"(?i)</(?:body|html)\s*>")  # a browser shows what follows it too
_SHORT_CELL = 80  # characters; a row of longer ones is a page's layout, and not one record
_BREAK, _LINE, _CELL = "\0\1\2"


def parse(html: str, file: InputFile) -> lxml.etree._Element | None:
    """None if there is not one element. The parser fetches nothing."""
    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = lxml.etree.fromstring(_END_OF_PAGE.sub("", html).encode(), parser)
    if root is None:
        return None
    depth = 0
    for event, _ in lxml.etree.iterwalk(root, ("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_DEPTH:
            raise InputError(
                f"{file}: its parts are nested more than {MAX_DEPTH:,} deep. Save it as text."
            )
    lxml.etree.strip_elements(root, *_NOT_SAID, with_tail=False)
    for mark in root.xpath("//sup"):
        if len(said := mark.text_content()) < 20 and "[" not in said:
            for part in mark.iter():
                part.text = part.text and raised(part.text)
    return root


def text_of(root: lxml.etree._Element | None) -> str:
    """Headings, paragraphs, items and a table's rows, with an empty line between them."""
    if root is None:
        return ""
    lxml.etree.strip_elements(root, *_UNSEEN, with_tail=False)
    return as_paragraphs("".join(_pieces(root)).split(_BREAK))


def as_paragraphs(blocks: Iterable[str]) -> str:
    texts = ("\n".join(filter(None, map(_row, block.split(_LINE)))) for block in blocks)
    return "\n\n".join(filter(None, texts))


def _row(line: str) -> str:
    """An empty cell between others is kept, so that each value stays in its column."""
    cells = line.replace("\u00ad", "").split(_CELL)
    filled = [at for at, cell in enumerate(cells) if cell.strip()]
    return one_line(CELL.join(cells[filled[0] : filled[-1] + 1])) if filled else ""


def _pieces(root: lxml.etree._Element) -> Iterator[str]:
    record, code = None, 0
    for event, element in lxml.etree.iterwalk(root, ("start", "end")):
        tag, is_start = element.tag, event == "start"
        if tag in _BLOCKS or tag in ("td", "th"):
            yield _BREAK if record is None else _CELL if is_start and tag in ("td", "th") else " "
        elif tag == "br":
            yield _LINE if record is None else " "
        if element is record:
            record = None
            yield _BREAK
        elif is_start and record is None and tag == "tr" and _is_record(element):
            record = element
        code += (tag == "pre") * (1 if is_start else -1)
        text = (element.text if is_start else element.tail) or ""
        yield text.replace("\n", _LINE) if code else text


def _is_record(row: lxml.etree._Element) -> bool:
    if next(row.iterdescendants("tr"), None) is not None:
        return False
    return all(len("".join(cell.itertext())) <= _SHORT_CELL for cell in row)
