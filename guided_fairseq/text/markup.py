"""The words of a text that may hold Markdown, as what a chat model wrote usually does."""

from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt


class Paragraph(NamedTuple):
    text: str
    is_heading: bool


def paragraphs(text: str) -> Iterator[Paragraph]:
    """Each item of a list is one. Nothing is left out but marks and the addresses of links."""
    is_heading = False
    for token in MarkdownIt("commonmark", {"html": False}).parse(text.removeprefix("\ufeff")):
        if token.type == "inline":
            parts = token.children or ()
            said = ("\n" if each.type.endswith("break") else each.content for each in parts)
            yield Paragraph("".join(said), is_heading)
        elif token.type in ("fence", "code_block"):
            yield Paragraph(token.content, is_heading=False)
        is_heading = token.type == "heading_open"
