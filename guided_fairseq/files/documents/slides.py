"""PowerPoint's slides: each one's title, its text, tables and charts, and then its notes."""

from collections.abc import Iterator

import lxml.etree
import pptx
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel
from pptx.exc import PythonPptxError
from pptx.opc.package import Part as PackagePart
from pptx.slide import Slide

from guided_fairseq.document.blocks import Kind
from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.counting import counted
from guided_fairseq.files.documents.formulas import after_a_number, formula_text
from guided_fairseq.files.documents.parts import Part, document_from, named
from guided_fairseq.files.documents.tables import Cell, row_lines
from guided_fairseq.files.documents.word_boxes import box_in_font
from guided_fairseq.files.documents.word_styles import Element
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.office import office_archive, packed, text_parts
from guided_fairseq.text.bijoy import BIJOY_NOTE, is_bijoy_font
from guided_fairseq.text.typography import raised, row_line
from guided_fairseq.text.words import one_line

MAX_UNPACKED_BYTES = 128 * 2**20
_TITLES = ("title", "ctrTitle")
_FURNITURE = ("dt", "ftr", "hdr", "sldNum", "sldImg")
_BULLETED = ("body", "obj")
_COUNTING = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_AROUND = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_YES = ("1", "true")


def read_slides(file: InputFile) -> Document:
    parts, hidden, blank, fonts = list[Part](), [], [], set()
    with office_archive(file, "PowerPoint", MAX_UNPACKED_BYTES) as archive:
        try:
            slides = list(pptx.Presentation(packed(text_parts(archive))).slides)
        except PythonPptxError as error:
            raise ValueError from error
        # A damaged list can name one slide many times.
        for number, slide in enumerate({id(each.part): each for each in slides}.values(), 1):
            if slide.element.get("show", "1") not in _YES:
                hidden.append(number)
                continue
            own = [part._replace(slide=number) for part in _slide(slide) if part.text]
            if not own and slide.element.find(".//{*}pic") is not None:
                blank.append(number)
            fonts |= {font.get("typeface", "") for font in slide.element.iter("{*}latin")}
            parts += own
    gaps = _gap(hidden, "hidden, and not read") + _gap(blank, "only pictures, and not read")
    if any(map(is_bijoy_font, fonts)) and not any("া" in part.text for part in parts):
        gaps.append(BIJOY_NOTE)
    if not (document := document_from(parts, gaps)):
        raise InputError(f"{file} has no text. If its slides are pictures, save it as a PDF.")
    return document


def _gap(numbers: list[int], cause: str) -> list[str]:
    slides = "slides {} are" if len(numbers) > 1 else "slide {} is"
    return [f"{slides.format(named(numbers))} {cause}"] if numbers else []


def _slide(slide: Slide) -> Iterator[Part]:
    """After the title, in the order that PowerPoint calls the reading order."""
    for shape in sorted(_shapes(slide.element), key=lambda each: _role(each) not in _TITLES):
        if _role(shape) in _TITLES:
            yield Part(one_line(" ".join(part.text for part in _paragraphs(shape))), Kind.HEADING)
        elif (table := shape.find(".//{*}tbl")) is not None:
            yield from _table(table)
        elif (link := shape.find(".//{*}graphicData/{*}chart")) is not None:
            yield from _chart(_linked(slide.part, link, "id"))
        elif (link := shape.find(".//{*}graphicData/{*}relIds")) is not None:  # SmartArt
            for text in _linked(slide.part, link, "dm").iterfind(".//{*}pt/{*}t"):
                yield from _paragraphs(text, is_bulleted=True)
        else:
            yield from _paragraphs(shape, _role(shape) in _BULLETED)
    for shape in _shapes(slide.notes_slide.element) if slide.has_notes_slide else ():
        yield from _paragraphs(shape)


def _shapes(slide: Element) -> list[Element]:
    """Those in groups too. A fallback is a picture of a shape that older versions cannot show."""
    return [
        shape
        for shape in slide.iter("{*}sp", "{*}graphicFrame")
        if _role(shape) not in _FURNITURE
        and next(shape.iterancestors("{*}Fallback"), None) is None
        and not any(each.get("hidden") in _YES for each in shape.iterfind("*/{*}cNvPr"))
    ]


def _role(shape: Element) -> str | None:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type", "obj")


def _linked(slide: PackagePart, link: Element, name: str) -> Element:
    (target,) = (given for key, given in link.attrib.items() if key.endswith("}" + name))
    parser = lxml.etree.XMLParser(resolve_entities=False)
    return lxml.etree.fromstring(slide.related_part(target).blob, parser)


def _paragraphs(shape: Element, is_bulleted: bool = False) -> Iterator[Part]:
    counts = dict[int, tuple[dict, int]]()  # by depth: how its items are numbered, and the last
    for paragraph in shape.iter("{*}p"):
        if not (text := _text(paragraph)):
            continue
        looks = paragraph.find("{*}pPr")
        own = {} if looks is None else {lxml.etree.QName(each).localname: each for each in looks}
        depth = 1 + (0 if looks is None else int(looks.get("lvl", "0")))
        rule, last = counts.get(depth, ({}, 0))
        counts = {outer: count for outer, count in counts.items() if outer < depth}
        if (numbered := own.get("buAutoNum")) is not None:
            number = (
                last + 1 if rule == dict(numbered.attrib) else int(numbered.get("startAt", "1"))
            )
            counts[depth] = dict(numbered.attrib), number
            text = f"{_mark(number, numbered.get('type', ''))} {text}"
        elif "buChar" in own:
            font = own["buFont"].get("typeface", "") if "buFont" in own else ""
            box = box_in_font(own["buChar"].get("char", ""), font, is_bullet=True)
            text = f"{box} {text}" if box else text
        is_item = own.keys() & {"buAutoNum", "buChar"} or (is_bulleted and "buNone" not in own)
        yield Part(text, Kind.ITEM, depth) if is_item else Part(text)


def _mark(number: int, scheme: str) -> str:
    """A scheme's name is such as "alphaLcParenR"."""
    around = next((way for ending, way in _AROUND.items() if scheme.endswith(ending)), "{}.")
    return around.format(counted(number, _COUNTING.get(scheme[:7], "1")))


def _text(paragraph: Element) -> str:
    pieces = [""]
    for piece in paragraph:
        said, looks = piece.findtext("{*}t") or "", piece.find("{*}rPr")
        if (formula := piece.find(".//{*}oMath")) is not None:
            said = after_a_number(pieces[-1], formula_text(formula))
        elif piece.tag.endswith("}br"):
            said = " "  # people break a line to make it fit
        elif looks is not None and looks.get("strike", "noStrike") != "noStrike":
            said = ""
        elif looks is not None and not looks.get("baseline", "0").startswith(("0", "-")):
            said = raised(said)
        pieces.append(said)
    return one_line("".join(pieces))


def _table(table: Element) -> Iterator[Part]:
    rows = [
        [
            Cell(
                " ".join(part.text for part in _paragraphs(cell)),
                across=int(cell.get("gridSpan", "1")),
                down=int(cell.get("rowSpan", "1")),
            )
            for cell in row.iterfind("{*}tc")
            if cell.get("hMerge") not in _YES and cell.get("vMerge") not in _YES
        ]
        for row in table.iterfind("{*}tr")
    ]
    has_head = any(each.get("firstRow") in _YES for each in table.iterfind("{*}tblPr"))
    return (Part(line, Kind.ROW) for line in row_lines(rows, int(has_head)))


def _chart(chart: Element) -> Iterator[Part]:
    """Its title, and its figures as a table with a row for each category."""
    for title in chart.iterfind("{*}chart/{*}title"):
        yield from _paragraphs(title)
    names, categories, columns = [""], dict[str, str](), []
    for series in chart.iter("{*}ser"):
        names.append(series.findtext("{*}tx//{*}v") or "Value")
        categories = _points(series, "cat") | _points(series, "xVal") | categories
        columns.append(_points(series, "val") | _points(series, "yVal"))
    for at in dict.fromkeys(at for column in columns for at in column):
        cells = [column.get(at, "") for column in (categories, *columns)]
        yield Part(row_line(names, cells), Kind.ROW)


def _points(series: Element, axis: str) -> dict[str, str]:
    """By their place. A number is stored bare, with the format that it is shown in beside it."""
    format = series.findtext(f"{{*}}{axis}//{{*}}formatCode") or ""
    is_number = series.find(f"{{*}}{axis}//{{*}}numCache") is not None
    points = {
        point.get("idx", ""): one_line(point.findtext("{*}v") or "")
        for point in reversed(series.findall(f"{{*}}{axis}//{{*}}pt"))
    }
    return {
        at: _shown(said, format) if is_number else said for at, said in reversed(points.items())
    }


def _shown(number: str, format: str) -> str:
    try:
        if is_date_format(format):
            return from_excel(float(number)).isoformat().removesuffix("T00:00:00")
        return f"{100 * float(number):.12g}%" if "%" in format else f"{float(number):.12g}"
    except (ValueError, OverflowError):  # such as "#N/A"
        return number
