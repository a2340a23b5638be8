"""Writes into a page's text what a browser draws: items' numbers, tick boxes and fractions."""

import regex
from lxml.html import HtmlElement

from guided_fairseq.files.documents.counting import counted
from guided_fairseq.files.documents.formulas import after_a_number, formula_text
from guided_fairseq.text.typography import TICKED, UNTICKED, raised

_LIST_STYLE = regex.compile(r"(?i)list-style(?:-type)?\s*:\s*([\w-]+)")
_STYLES = {"lower-alpha": "a", "lower-latin": "a", "lower-roman": "i"}
_STYLES |= {"upper-alpha": "A", "upper-latin": "A", "upper-roman": "I"}
_LONGEST_RAISED = 20  # characters


def write_marks(root: HtmlElement) -> None:
    for formula in root.xpath("//math[not(ancestor::math)]"):
        _replace(formula, after_a_number(_text_before(formula), formula_text(formula)))
    for mark in root.xpath("//sup"):
        _write_raised(mark)
    _write_boxes(root)
    for each in root.xpath("//ol"):
        _write_numbers(each)


def whole_number(text: str | None, default: int) -> int:
    return int(text) if text and regex.fullmatch(r"\s*-?[0-9]{1,9}\s*", text) else default


def _write_raised(mark: HtmlElement) -> None:
    said, below = mark.text_content(), mark.getnext()
    if (mark.tail or "").strip() in ("/", "⁄") and below is not None and below.tag == "sub":
        _replace(mark, after_a_number(_text_before(mark), said))
        mark.tail = "/"
    elif len(said) < _LONGEST_RAISED and "[" not in said:
        for part in mark.iter():
            part.text = part.text and raised(part.text)


def _write_boxes(root: HtmlElement) -> None:
    labels = {label.get("for"): label for label in root.xpath("//label[@for]")}
    for box in root.xpath("//input | //*[@aria-checked]"):
        if box.get("type", box.get("role", "")).lower() not in ("checkbox", "radio"):
            continue
        is_ticked = box.get("checked") is not None or box.get("aria-checked") == "true"
        label = labels.pop(box.get("id"), None)
        if label is None and box.getparent().tag == "label" and box.getprevious() is None:
            label = box.getparent()
        if label is None and not (box.tail or box.text_content()).strip():
            label = box.getnext() if box.getnext() is not None and not _text_before(box) else None
        _prefix(box if label is None else label, f" {TICKED if is_ticked else UNTICKED} ")
        box.tag = "span"
        box.attrib.pop("role", None)


def _write_numbers(numbered: HtmlElement) -> None:
    given = _LIST_STYLE.search(numbered.get("style", ""))
    if given and given[1] == "none":
        return
    style = _STYLES.get(given[1].lower(), "1") if given else numbered.get("type", "1")
    items, step = numbered.findall("li"), 1 if numbered.get("reversed") is None else -1
    number = whole_number(numbered.get("start"), 1 if step > 0 else len(items))
    for item in items:
        number = whole_number(item.get("value"), number)
        after = item.get("data-after", ".")  # Markdown also has "1)"
        _prefix(item, f"{counted(number, item.get('type', style))}{after} ")
        number += step


def _prefix(element: HtmlElement, mark: str) -> None:
    """Right before its first words, which may be in a paragraph within it."""
    first = element.xpath("(.//text()[normalize-space()])[1]")
    if not first:
        element.text = mark if element.tag != "li" else None
    elif first[0].is_tail:
        first[0].getparent().tail = mark + first[0]
    else:
        first[0].getparent().text = mark + first[0]


def _text_before(element: HtmlElement) -> str:
    if (before := element.getprevious()) is not None:
        return before.tail or before.text_content()
    return (element.getparent().text or "").lstrip()


def _replace(element: HtmlElement, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text
