"""Looks up a property of a Word paragraph or run, in itself and then in its styles."""

from collections.abc import Iterator
from typing import TypeAlias

import lxml.etree

Element: TypeAlias = lxml.etree._Element


def attribute(element: Element | None, name: str = "val") -> str | None:
    """It is in the element's own namespace, which differs between Word's two formats."""
    if element is None:
        return None
    return element.get(namespace(element) + name)


def value(parent: Element | None, path: str, name: str = "val") -> str | None:
    return attribute(child(parent, path), name)


def child(parent: Element | None, path: str) -> Element | None:
    return None if parent is None else parent.find("{*}" + path.replace("/", "/{*}"))


def namespace(element: Element) -> str:
    return element.tag[: element.tag.find("}") + 1]


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch) not in ("0", "false", "off")


def text_run(text: str, beside: Element) -> Element:
    run = beside.makeelement(f"{namespace(beside)}r")
    lxml.etree.SubElement(run, f"{namespace(beside)}t").text = text
    return run


class Styles:
    def __init__(self, root: Element | None) -> None:
        styles = [] if root is None else root.findall("{*}style")
        self._by_id = {attribute(style, "styleId"): style for style in styles}
        self._defaults = child(root, "docDefaults/rPrDefault")
        usual = (each for each in styles if attribute(each, "default") in ("1", "true"))
        self._usual = next((each for each in usual if attribute(each, "type") == "paragraph"), None)

    def chain(self, style_id: str | None) -> list[Element]:
        """The style, and then those that it is based on."""
        found = list[Element]()
        while style_id and (style := self._by_id.get(style_id)) is not None and len(found) < 20:
            found.append(style)
            style_id = value(style, "basedOn")
        return found

    def of_paragraph(self, paragraph: Element, path: str) -> str | None:
        holders = [paragraph, *self.chain(value(paragraph, "pPr/pStyle"))]
        return next(filter(None, (value(each, f"pPr/{path}") for each in holders)), None)

    def font(self, run: Element) -> str:
        """The one for its Latin letters."""
        fonts = (value(each, "rPr/rFonts", "ascii") for each in self._holders(run))
        return next(filter(None, fonts), "")

    def _holders(self, run: Element) -> Iterator[Element | None]:
        yield run
        yield from self.chain(value(run, "rPr/rStyle"))
        paragraph = next(run.iterancestors("{*}p"), None)
        yield from self.chain(value(paragraph, "pPr/pStyle")) or [self._usual]
        yield self._defaults
