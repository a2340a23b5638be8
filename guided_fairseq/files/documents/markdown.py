"""Markdown, less its marks, addresses, pictures and blocks of code."""

import regex
from markdown_it import MarkdownIt

from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.blocks import parse, text_of
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.text.document import Document

_FRONT_MATTER = regex.compile(r"(---|\+\+\+)\h*\n(?=[\w-]+ ?[:=]).*?\n\1\h*\n", regex.DOTALL)
_MAX_NESTING = 100


def read_markdown(file: InputFile) -> Document:
    text = file.text()
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
    # With breaks, a transcript keeps its turns. Lines that were only wrapped are joined later.
    options = {"breaks": True, "maxNesting": _MAX_NESTING}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    tokens = parser.parse(text)
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):  # the parser drops the rest
        raise InputError(f"{file}: its lists or quotations are nested too deeply. Flatten them.")
    # Indented text is kept: people indent prose far more often than they mean code.
    kept = [token for token in tokens if token.type != "fence"]
    has_prose = any(token.type == "inline" for token in kept)
    html = parser.renderer.render(kept if has_prose else tokens, parser.options, {})
    return Document(text_of(parse(html, file)))
