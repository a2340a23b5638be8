"""Makes a Markdown or Word file of the paragraphs that the page saves. Their text stays text."""

import io
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import regex

from guided_fairseq.progress import stoppable
from guided_fairseq.text.words import one_line
from guided_fairseq.web.bodies import Paragraph

_MARKS = {"title": "# ", "heading": "## ", "item": "- ", "quote": "> "}
_STYLES = {"title": "Title", "heading": "Heading 1", "item": "List Bullet", "quote": "Quote"}
_MARKUP = regex.compile(r"[\\`*_\[\]<>#&|~$]|^[-+]|(?<=^\d+)[.)](?= |$)")
_NOT_IN_XML = regex.compile("[\x00-\x1f\ufffe\uffff]")


def _one_line(text: str) -> str:
    return one_line(_NOT_IN_XML.sub(" ", text))


def _markdown(paragraphs: Sequence[Paragraph]) -> bytes:
    def line(kind: str, text: str) -> str:
        text = _MARKUP.sub(r"\\\g<0>", text)
        return f"**{text}**" if kind == "warning" else _MARKS.get(kind, "") + text

    return "\n".join(line(each.kind, _one_line(each.text)) + "\n" for each in paragraphs).encode()


def _word(paragraphs: Sequence[Paragraph]) -> bytes:
    import docx

    document, file = docx.Document(), io.BytesIO()
    properties = document.core_properties
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    for each in stoppable(paragraphs):
        paragraph = document.add_paragraph(style=_STYLES.get(each.kind))
        paragraph.add_run(_one_line(each.text)).bold = each.kind == "warning" or None
    document.save(file)
    return file.getvalue()


# For each format, its media type and what makes it.
FORMATS: dict[str, tuple[str, Callable[[Sequence[Paragraph]], bytes]]] = {
    "md": ("text/markdown", _markdown),
    "docx": ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", _word),
}
