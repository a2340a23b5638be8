"""A saved page's article, without its menus, advertisements and comments."""

import logging
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise

import regex
import trafilatura
from lxml.html import HtmlElement
from w3lib.encoding import html_to_unicode

from guided_fairseq.document.blocks import Kind
from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.html_blocks import HIDDEN, parse, parts_of
from guided_fairseq.files.documents.parts import Part, document_from
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.text.bijoy import BIJOY_NOTE, is_bijoy_font
from guided_fairseq.text.typography import TICKED, UNTICKED

MAX_PAGE_BYTES = 64 * 2**20  # a page that was saved whole has its pictures inside
_AS_HTML = {"head": "h2", "item": "li", "list": "ul", "quote": "blockquote", "lb": "br"}
_AS_HTML |= {"row": "tr", "cell": "td"}
_FURNITURE = (
    f"//nav | //footer | //aside | //noscript | //button | //select | {HIDDEN}"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo'] | /html/body/header"
)
# A report that was saved as HTML has none of these, and all of it is the article.
_SIGNS_OF_A_SITE = (
    "//nav | //aside | //form | //iframe | //button | //script[@src] | //*[@role]"
    " | //a[@href][not(starts-with(@href, '#') or ancestor::p or ancestor::td)]"
)
_BOXES = f".//text()[contains(., '{TICKED}') or contains(., '{UNTICKED}')]"
_ENTRY = "article[not(.//a[@href][not(ancestor::p)])]"  # of a live blog; a teaser has a link
_SHORT_PAGE = 1000  # characters; in less, the extractor cannot tell an article by its size
_FIRST_FONT = regex.compile(r"(?i)(?<![\w-])font(?:-family)?\s*:([^;,{}]*)")

logging.getLogger("trafilatura").addHandler(logging.NullHandler())


def read_web_page(file: InputFile) -> Document:
    # As a browser chooses it. lxml would take UTF-8 that declares nothing for Latin-1.
    encoding = file.encoding or html_to_unicode(None, file.first_bytes(MAX_PAGE_BYTES))[0]
    root = parse(replace(file, encoding=encoding).text(MAX_PAGE_BYTES), file, has_layout=True)
    parts = [] if root is None else _all_but_furniture(deepcopy(root))
    gaps = [BIJOY_NOTE] if root is not None and _is_set_in_bijoy(root, parts) else []
    if root is not None and (not parts or _is_a_long_page_of_a_site(root, parts)):
        parts = _as_in_the_page(_article(root), parts) or parts
    if not (document := document_from(parts, gaps)):
        raise InputError(
            f"{file} has no text. If scripts fill the page in, save it from a browser as a "
            "complete page or as a PDF."
        )
    return document


def _is_a_long_page_of_a_site(root: HtmlElement, parts: list[Part]) -> bool:
    """A form has no article: its boxes are what it says."""
    forms = root.xpath(f"//form[not(ancestor::form)][count({_BOXES}) > 1]")
    size = sum(len(part.text) for part in parts)
    in_forms = sum(len(part.text) for form in forms for part in parts_of(deepcopy(form)))
    return size > max(_SHORT_PAGE, 4 * in_forms) and bool(root.xpath(_SIGNS_OF_A_SITE))


def _as_in_the_page(article: list[Part], whole: list[Part]) -> list[Part]:
    """The extractor loses kinds, and drops some headings. One right above a part belongs to it."""
    known, kept = {part.text: part for part in whole}, {part.text for part in article}
    above = {
        part.text: head
        for head, part in pairwise(whole)
        if head.kind == Kind.HEADING and head.text not in kept
    }
    parts = [known.get(part.text, part) for part in article]
    for _ in ("a subheading", "its heading"):
        parts = [each for part in parts for each in (above.pop(part.text, None), part) if each]
    return parts


def _all_but_furniture(root: HtmlElement) -> list[Part]:
    for element in root.xpath(_FURNITURE):
        if element.getparent() is not None and element.find(".//h1") is None:
            element.drop_tree()
    main = root.xpath("//main")
    return parts_of(main[0] if len(main) == 1 else root)


def _article(root: HtmlElement) -> list[Part]:
    in_a_sentence = "//p//time | //p//label | //li//time | //td//time"
    for element in root.xpath(f"{in_a_sentence} | //li//label[{_BOXES}]"):
        element.tag = "span"  # else it is cut out
    for parent in root.xpath(f"//*[count({_ENTRY}) > 1]"):
        for entry in parent.xpath(_ENTRY):
            entry.tag = "div"  # else only the first is read
    found = trafilatura.bare_extraction(root, include_comments=False)
    if found is None or isinstance(found, dict):
        return []
    for element in found.body.iter():
        element.tag = _AS_HTML.get(element.tag, element.tag)
    return parts_of(found.body)


def _is_set_in_bijoy(root: HtmlElement, parts: list[Part]) -> bool:
    """Text that was converted to Unicode often keeps the name of its old font."""
    styles = " ; ".join(root.xpath("//@style | //style/text()"))
    fonts = [*_FIRST_FONT.findall(styles), *root.xpath("//font/@face")]
    has_bangla = any(regex.search(r"\p{Bengali}", part.text) for part in parts)
    return not has_bangla and any(map(is_bijoy_font, fonts))
