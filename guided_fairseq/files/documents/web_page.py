"""A saved page's article, without its menus, advertisements and comments."""

import logging
from copy import deepcopy

import lxml.etree
import trafilatura

from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.blocks import parse, text_of
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.text.document import Document

MAX_PAGE_BYTES = 64 * 2**20  # a page that was saved whole has its pictures inside
_AS_HTML = {"head": "h2", "item": "li", "list": "ul", "quote": "blockquote", "lb": "br"}
_AS_HTML |= {"row": "tr", "cell": "td"}
_FURNITURE = (
    "//nav | //footer | //aside | //noscript | //button | //select | //*[@hidden]"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo'] | /html/body/header"
)
_SHORT_PAGE = 1000  # characters; in less, the extractor cannot tell an article by its size

logging.getLogger("trafilatura").addHandler(logging.NullHandler())


def read_web_page(file: InputFile) -> Document:
    root = parse(file.text(MAX_PAGE_BYTES), file)
    text = "" if root is None else _all_but_furniture(deepcopy(root))
    if len(text) > _SHORT_PAGE or (root is not None and not text):
        text = _article(root) or text
    if not text:
        raise InputError(
            f"{file} has no text. If scripts fill the page in, save it from a browser as a "
            "complete page or as a PDF."
        )
    return Document(text)


def _all_but_furniture(root: lxml.etree._Element) -> str:
    for element in root.xpath(_FURNITURE):
        if element.getparent() is not None and element.find(".//h1") is None:
            element.drop_tree()
    main = root.xpath("//main")
    return text_of(main[0] if len(main) == 1 else root)


def _article(root: lxml.etree._Element) -> str:
    found = trafilatura.bare_extraction(root, include_comments=False)
    if found is None or isinstance(found, dict):
        return ""
    for element in found.body.iter():
        element.tag = _AS_HTML.get(element.tag, element.tag)
    return text_of(found.body)
