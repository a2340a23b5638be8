"""A Word file's body, as it reads with its tracked changes accepted, and then its footnotes."""

import io

import lxml.etree
import mammoth
import regex

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.formulas import after_a_number, formula_text
from guided_fairseq.files.documents.html_blocks import parse, parts_of
from guided_fairseq.files.documents.parts import document_from
from guided_fairseq.files.documents.timed_turns import with_turns
from guided_fairseq.files.documents.word_boxes import write_answers
from guided_fairseq.files.documents.word_numbering import LEVELS, Numbering
from guided_fairseq.files.documents.word_styles import (
    Element,
    Styles,
    attribute,
    child,
    is_on,
    namespace,
    text_run,
    value,
)
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.office import office_archive, packed, text_parts
from guided_fairseq.text.bijoy import BIJOY_NOTE, is_bijoy_font

MAX_UNPACKED_BYTES = 64 * 2**20
# The marks of footnotes, and the links of a table of contents.
_NOT_TEXT = (
    "//a[starts-with(@href, '#footnote-') or starts-with(@href, '#endnote-')"
    " or starts-with(@href, '#_Toc') and normalize-space() = normalize-space(..)]"
)
_UNREAD = {
    "altChunk": "an inserted file was not read, and saving it in Word will mend that",
    "control": "its ActiveX controls were not read, so it is not known which boxes are ticked",
}
_HEADING_STYLE = regex.compile(r"(?i)title|heading ?\d?")
_CLAUSE = regex.compile(r"^.{120}|(?:[.,;:]|\b(?:and|or))\s*$")
# Each heading and item is given one of these styles, whatever its own is called.
_STYLE_MAP = "p.ReadHeading => h2:fresh\n" + "\n".join(
    f"p.ReadItem{depth} => li[aria-level='{depth}']:fresh" for depth in range(1, LEVELS + 1)
)


def read_word(file: InputFile) -> Document:
    with office_archive(file, "Word", MAX_UNPACKED_BYTES) as archive:
        plain, gaps = _made_plain(archive)
        html = mammoth.convert_to_html(
            plain,
            style_map=_STYLE_MAP,
            convert_image=lambda image: [],
            include_embedded_style_map=False,
            external_file_access=False,
        ).value
    # Mammoth lists the footnotes, but their marks are left out, and so are their numbers.
    root = parse(regex.sub(r'<ol>(?=<li id="(?:foot|end)note-)', "<ul>", html), file)
    for link in root.xpath(_NOT_TEXT) if root is not None else ():
        link.drop_tree()
    for note in root.xpath("//li[@id]") if root is not None else ():
        note.tag = "div"
    if not (document := document_from(with_turns(parts_of(root)), gaps)):
        raise InputError(f"{file} has no text. If it holds scanned pages, run OCR on them first.")
    return document


def _made_plain(archive: io.BytesIO) -> tuple[io.BytesIO, list[str]]:
    """Mammoth leaves out whatever it does not know, so that is put in terms that it does."""
    parser = lxml.etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True)
    parts, gaps = text_parts(archive), list[str]()
    roots = {
        name: lxml.etree.fromstring(content, parser)
        for name, content in parts.items()
        if name.startswith("word/")
        and name.endswith(".xml")
        and "glossary/" not in name
        and content
    }
    by_tag = {lxml.etree.QName(root).localname: root for root in roots.values()}
    styles = Styles(roots.get("word/styles.xml", by_tag.get("styles")))
    for name, root in roots.items():
        if lxml.etree.QName(root).localname in ("document", "footnotes", "endnotes"):
            gaps += [gap for tag, gap in _UNREAD.items() if root.find(f".//{{*}}{tag}") is not None]
            gaps += [BIJOY_NOTE] * _is_set_in_bijoy(root, styles)
            write_answers(root, styles)
            _simplify(root)
            _mark_paragraphs(root, styles, Numbering(by_tag.get("numbering"), styles))
            _mark_tables(root, styles)
            parts[name] = lxml.etree.tostring(root.getroottree())
    return packed(parts), list(dict.fromkeys(gaps))


def _is_set_in_bijoy(root: Element, styles: Styles) -> bool:
    """Text that was converted to Unicode often keeps the name of its old font."""
    latin = (text for text in root.iter("{*}t") if regex.search("[A-Za-z]{2}", text.text or ""))
    return any(map(is_bijoy_font, {styles.font(text.getparent()) for text in latin}))


def _simplify(root: Element) -> None:
    w = namespace(root)
    # A bookmark between rows would keep mammoth from merging cells.
    lxml.etree.strip_elements(root, f"{w}rt", f"{w}bookmarkStart", "{*}Choice")
    lxml.etree.strip_tags(
        root, *(w + tag for tag in ("fldSimple", "dir", "bdo", "ruby", "rubyBase"))
    )
    for element in list(root.iter(f"{w}br", f"{w}cr", f"{w}ptab")):
        element.tag = f"{w}tab" if element.tag == f"{w}ptab" else f"{w}br"
        element.attrib.clear()
    for hidden in root.findall(f".//{w}r/{w}rPr/{w}vanish"):
        if is_on(hidden):
            lxml.etree.strip_elements(hidden.getparent().getparent(), f"{w}t")
    for formula in root.findall(".//{*}oMath"):
        before = "" if (run := formula.getprevious()) is None else "".join(run.itertext())
        said = after_a_number(before, formula_text(formula))
        formula.getparent().replace(formula, text_run(said, root))
    lxml.etree.strip_tags(root, "{*}oMathPara")
    for box in root.findall(f".//{w}drawing//{w}txbxContent")[::-1]:
        box.tag = f"{w}customXml"
        next(box.iterancestors(f"{w}p")).addnext(box)


def _mark_paragraphs(root: Element, styles: Styles, numbering: Numbering) -> None:
    w = namespace(root)
    for paragraph in list(root.iter(f"{w}p")):
        if child(paragraph, "pPr/rPr/del") is not None:
            continue
        item, is_heading = numbering.next_item(paragraph), _is_a_heading(paragraph, styles)
        if not (item or is_heading):
            continue
        first = next((text for text in paragraph.iter(f"{w}t") if (text.text or "").strip()), None)
        if item and first is not None:
            first.getparent().addprevious(text_run(f"{item.mark} ", root))
        elif item and paragraph.getparent().tag == f"{w}tc":  # a column of nothing but numbers
            paragraph.append(text_run(item.mark, root))
        # Contracts set whole clauses in heading styles, to have them numbered.
        is_a_clause = _CLAUSE.search("".join(text.text or "" for text in paragraph.iter(f"{w}t")))
        style = (
            f"ReadItem{item.depth}" if item and (is_a_clause or not is_heading) else "ReadHeading"
        )
        if (old := child(paragraph, "pPr")) is not None:
            paragraph.remove(old)
        paragraph.insert(0, properties := paragraph.makeelement(f"{w}pPr"))
        lxml.etree.SubElement(properties, f"{w}pStyle", {f"{w}val": style})


def _is_a_heading(paragraph: Element, styles: Styles) -> bool:
    style_id = value(paragraph, "pPr/pStyle")
    names = [style_id, *(value(style, "name") for style in styles.chain(style_id))]
    is_in_the_outline = int(styles.of_paragraph(paragraph, "outlineLvl") or LEVELS) < LEVELS
    return is_in_the_outline or any(_HEADING_STYLE.fullmatch(name or "") for name in names)


def _mark_tables(root: Element, styles: Styles) -> None:
    w = namespace(root)
    for mark in root.findall(f".//{w}trPr/{w}tblHeader"):
        if not is_on(mark):
            mark.getparent().remove(mark)
    for skipped in root.findall(f".//{w}tr/{w}trPr/{w}gridBefore"):
        skipped.getparent().addnext(cell := root.makeelement(f"{w}tc"))
        properties = lxml.etree.SubElement(cell, f"{w}tcPr")
        lxml.etree.SubElement(properties, f"{w}gridSpan", {f"{w}val": attribute(skipped) or "1"})
        if attribute(skipped) == "0":
            cell.getparent().remove(cell)
    for table in root.iter(f"{w}tbl"):
        if (row := child(table, "tr")) is not None and _shows_a_head(table, styles):
            if (properties := child(row, "trPr")) is None:
                row.insert(0, properties := root.makeelement(f"{w}trPr"))
            lxml.etree.SubElement(properties, f"{w}tblHeader")


def _shows_a_head(table: Element, styles: Styles) -> bool:
    """Whether its style sets its first row apart."""
    chain = styles.chain(value(table, "tblPr/tblStyle"))
    parts = {attribute(each, "type") for style in chain for each in style.iter("{*}tblStylePr")}
    return "firstRow" in parts and value(table, "tblPr/tblLook", "firstRow") in ("1", "true")
