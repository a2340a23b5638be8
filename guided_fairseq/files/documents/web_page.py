"""A saved page's article, without its menus, advertisements and comments."""

import logging
from copy import deepcopy
from itertools import pairwise

import lxml.etree
import trafilatura

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.blocks import parse, text_of
from guided_fairseq.files.input_file import InputFile

MAX_PAGE_BYTES = 64 * 2**20  # a page that was saved whole has its pictures inside
_AS_HTML = {"head": "h2", "item": "li", "list": "ul", "quote": "blockquote", "lb": "br"}
_AS_HTML |= {"row": "tr", "cell": "td"}
_FURNITURE = (
    "//nav | //footer | //aside | //noscript | //button | //select | //*[@hidden]"
    " | //*[contains(translate(@style, ' ', ''), 'display:none')]"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo'] | /html/body/header"
)
# A report that was saved as HTML has none of these, and all of it is the article.
_SIGNS_OF_A_SITE = (
    "//nav | //aside | //form | //iframe | //button | //script[@src] | //*[@role]"
    " | //a[@href][not(starts-with(@href, '#') or ancestor::p or ancestor::td)]"
)
_ENTRY = "article[not(.//a[@href][not(ancestor::p)])]"  # of a live blog; a teaser has a link
_SHORT_PAGE = 1000  # characters; in less, the extractor cannot tell an article by its size

logging.getLogger("trafilatura").addHandler(logging.NullHandler())


def read_web_page(file: InputFile) -> Document:
    root = parse(file.text(MAX_PAGE_BYTES), file)
    text = "" if root is None else _all_but_furniture(deepcopy(root))
    if root is not None and (
        not text or (len(text) > _SHORT_PAGE and root.xpath(_SIGNS_OF_A_SITE))
    ):
        headings = {text_of(deepcopy(each)) for each in root.xpath("//h1 | //h2 | //h3 | //h4")}
        text = _with_headings(_article(root), text, headings) or text
    if not text:
        raise InputError(
            f"{file} has no text. If scripts fill the page in, save it from a browser as a "
            "complete page or as a PDF."
        )
    return Document(text)


def _with_headings(article: str, whole: str, headings: set[str]) -> str:
    """The extractor drops some. One that stood right above a part of the article belongs to it."""
    blocks = article.split("\n\n")
    lost = headings - set(blocks)
    above = {block: head for head, block in pairwise(whole.split("\n\n")) if head in lost}
    for _ in ("a subheading", "its heading"):
        blocks = [each for block in blocks for each in (above.pop(block, ""), block) if each]
    return "\n\n".join(blocks)


def _all_but_furniture(root: lxml.etree._Element) -> str:
    for element in root.xpath(_FURNITURE):
        if element.getparent() is not None and element.find(".//h1") is None:
            element.drop_tree()
    main = root.xpath("//main")
    return text_of(main[0] if len(main) == 1 else root)


def _article(root: lxml.etree._Element) -> str:
    for element in root.xpath("//p//time | //p//label | //li//time | //td//time"):
        element.tag = "span"  # else it is cut out of its sentence
    for parent in root.xpath(f"//*[count({_ENTRY}) > 1]"):
        for entry in parent.xpath(_ENTRY):
            entry.tag = "div"  # else only the first is read
    found = trafilatura.bare_extraction(root, include_comments=False)
    if found is None or isinstance(found, dict):
        return ""
    for element in found.body.iter():
        element.tag = _AS_HTML.get(element.tag, element.tag)
    return text_of(found.body)
