"""Turns plain HTML into parts. Word files, Markdown, mail and web pages all come through here."""

from collections.abc import Iterator

import lxml.etree
import lxml.html
import regex
from lxml.html import HtmlElement

from guided_fairseq.document.blocks import Kind
from guided_fairseq.document.kinds import is_title
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.html_marks import whole_number, write_marks
from guided_fairseq.files.documents.parts import Part
from guided_fairseq.files.documents.tables import Cell, row_lines
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.text.typography import TICKED, UNTICKED
from guided_fairseq.text.words import one_line

MAX_DEPTH = 1000
HIDDEN = "//*[@hidden] | //*[contains(translate(@style, ' ', ''), 'display:none')]"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = frozenset(
    """address article aside blockquote caption dd details div dl dt fieldset figcaption figure
    footer form header hr legend li main ol p pre section summary table td th tr ul""".split()  # noqa: SIM905
).union(_HEADINGS)
_UNSEEN = ("head", "script", "style", "template", "svg", "iframe", "object")
_NOT_SAID = ("del", "s", "strike", "rt", "rp")  # what is struck out, and how to pronounce a word
_END_OF_PAGE = regex.compile(r"(?i)</(?:body|html)\s*>")  # a browser shows what follows it too
_ROWS = "tr | thead/tr | tbody/tr | tfoot/tr"
_LONG_CELL = 400  # characters; in a page, one that is longer and has no heading is an article
_WRITTEN_ROW = "data-row"
_LINE = "\1"
_CONTROL = regex.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")
_TICKED_BOX = regex.compile("[☑🗹🗷⌧]\ufe0f?")
_BESIDE_A_BOX = regex.compile(rf"(?<=[{TICKED}{UNTICKED}])(?=\w)|(?<=\w)(?=[{TICKED}{UNTICKED}])")
_BOX_AFTER_ITS_LABEL = regex.compile(rf"([^{TICKED}{UNTICKED}]+) ([{TICKED}{UNTICKED}])")


def parse(html: str, file: InputFile, *, has_layout: bool = False) -> HtmlElement | None:
    """None if there is not one element. The parser fetches nothing.

    Numbers, tick boxes and the rows of tables are written out as text. `has_layout` says that a
    table may be there only to place things, as in a web page or a mail.
    """
    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = lxml.etree.fromstring(_END_OF_PAGE.sub("", html).encode(errors="replace"), parser)
    if root is None:
        return None
    depth = 0
    for event, _ in lxml.etree.iterwalk(root, ("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_DEPTH:
            raise InputError(
                f"{file}: its parts are nested more than {MAX_DEPTH:,} deep. Save it as text."
            )
    # lxml reads these, but refuses to be given them back.
    for text in root.xpath("//text()"):
        if (clean := _CONTROL.sub(" ", text)) != text:
            setattr(text.getparent(), "tail" if text.is_tail else "text", clean)
    lxml.etree.strip_elements(root, *_NOT_SAID, with_tail=False)
    write_marks(root)
    for table in root.xpath("//table[not(.//table)]"):
        if not _is_layout(table, has_layout):
            _write_rows(table)
    return root


def parts_of(root: HtmlElement | None) -> list[Part]:
    """Its headings, paragraphs, items and rows."""
    if root is None:
        return []
    lxml.etree.strip_elements(root, *_UNSEEN, with_tail=False)
    return [part for part in _parts(root) if part.text]


def _parts(root: HtmlElement) -> Iterator[Part]:
    within, pieces, code, is_bold, bold = [Part("")], list[str](), 0, True, 0
    for event, element in lxml.etree.iterwalk(root, ("start", "end")):
        tag, step = element.tag, 1 if event == "start" else -1
        if tag in _BLOCKS:
            if pieces:
                yield _finished(within[-1], "".join(pieces), is_bold)
            pieces, is_bold = [], True
            within = [*within, _entered(within[-1], element)] if step > 0 else within[:-1]
        elif tag == "br":
            pieces.append(_LINE)
        code += step * (tag == "pre")
        bold += step * (tag in ("b", "strong"))
        if text := element.text if step > 0 else element.tail if element is not root else None:
            pieces.append(text.replace("\n", _LINE) if code else text)
            is_bold &= bool(bold) or text.isspace()
    yield _finished(within[-1], "".join(pieces), is_bold)


def _entered(outer: Part, element: HtmlElement) -> Part:
    """What the text within the element is."""
    if element.tag in _HEADINGS:
        return outer._replace(kind=Kind.HEADING)
    if element.tag == "li":
        depth = whole_number(element.get("aria-level"), outer.depth + 1)
        return outer._replace(kind=Kind.ITEM, depth=depth)
    if element.get(_WRITTEN_ROW):
        return outer._replace(kind=Kind.ROW)
    # Mail programs mark a quotation so. A bare one only indents.
    is_quotation = element.get("type") == "cite" or "quote" in element.get("class", "")
    is_quoted = element.tag == "blockquote" and is_quotation
    return outer._replace(quoted=outer.quoted + 1) if is_quoted else outer


def _finished(part: Part, text: str, is_bold: bool) -> Part:
    lines = filter(None, map(_line, text.split(_LINE)))
    text = (" " if part.kind == Kind.HEADING else "\n").join(lines)
    if part.kind != Kind.ROW:
        text = "\n".join(map(_box_first, text.split("\n")))
    if is_bold and part.kind is None and "\n" not in text and is_title(text):
        return part._replace(text=text, kind=Kind.HEADING)  # as most people make one
    return part._replace(text=text)


def _line(text: str) -> str:
    """Every tick box is one of two signs, with a space between it and its label."""
    text = _TICKED_BOX.sub(TICKED, text.replace("\u00ad", ""))
    return one_line(_BESIDE_A_BOX.sub(" ", text))


def _box_first(line: str) -> str:
    late = _BOX_AFTER_ITS_LABEL.fullmatch(line)
    return f"{late[2]} {late[1].rstrip(':')}" if late else line


def _is_layout(table: HtmlElement, may_be: bool) -> bool:
    rows = table.xpath(_ROWS)
    if table.get("role") == "presentation" or all(len(row) < 2 for row in rows):
        return True
    if table.find(".//th") is not None:
        return False
    cells = [cell for row in rows for cell in row]
    is_long = any(len(one_line(cell.text_content())) > _LONG_CELL for cell in cells)
    has_headings = next(table.iter(*_HEADINGS), None) is not None
    if len(rows) == 1:
        return is_long or has_headings
    is_a_signature = len(rows) <= 3 and table.xpath(".//td[.//img][not(normalize-space())]")
    return may_be and bool(
        is_a_signature or has_headings or (is_long and not all(map(_stands_out, rows[0])))
    )


def _write_rows(table: HtmlElement) -> None:
    """Each row becomes one cell, which an extractor of articles can then only keep or drop."""
    is_a_menu = 2 * len(table.xpath(".//td[.//a[@href]]")) > len(table.xpath(".//td"))
    for hidden in table.xpath(HIDDEN.replace("//", ".//")):
        hidden.clear(keep_tail=True)
    rows = sorted(table.xpath(_ROWS), key=lambda row: row.getparent().tag == "tfoot")
    is_head = [row.getparent().tag == "thead" or _is_all_headings(row) for row in rows]
    cells = [[_cell(each, len(rows)) for each in row.iterchildren("td", "th")] for row in rows]
    head = cells[: [*is_head, False].index(False)]
    lines = list(row_lines(cells, sum(any(cell.text for cell in row) for row in head)))
    for each in (cell for row in rows for cell in list(row.iterchildren("td", "th"))):
        each.drop_tree()
    for line in lines:
        row = lxml.etree.SubElement(table, "tr")
        cell = lxml.etree.SubElement(row, "td", {_WRITTEN_ROW: "true"})
        (lxml.etree.SubElement(cell, "a", href="#") if is_a_menu else cell).text = line


def _is_all_headings(row: HtmlElement) -> bool:
    """But for an empty corner."""
    return not row.xpath("td[preceding-sibling::* or normalize-space()]")


def _cell(cell: HtmlElement, most_rows: int) -> Cell:
    return Cell(
        one_line(_joined(parts_of(cell))),
        across=whole_number(cell.get("colspan"), 1),
        down=whole_number(cell.get("rowspan"), 1) or most_rows,
        stands_out=_stands_out(cell),
    )


def _joined(parts: list[Part]) -> str:
    """The items of a list within a cell would otherwise run into each other."""
    texts = [part.text for part in parts]
    for at, part in enumerate(parts[:-1]):
        texts[at] += "," * (part.kind == Kind.ITEM and part.text[-1].isalnum())
    return " ".join(texts)


def _stands_out(cell: HtmlElement) -> bool:
    plain = cell.xpath(".//text()[normalize-space()][not(ancestor::b or ancestor::strong)]")
    return cell.tag == "th" or not plain
