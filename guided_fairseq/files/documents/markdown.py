"""Markdown, less its marks, addresses, pictures and blocks of code."""

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.html_blocks import parse, parts_of
from guided_fairseq.files.documents.parts import document_from
from guided_fairseq.files.documents.plain_text import with_tick_boxes
from guided_fairseq.files.documents.timed_turns import with_turns
from guided_fairseq.files.input_file import InputFile

# Unlike prose between two rules, it holds only fields, their items and comments.
_FRONT_MATTER = regex.compile(
    r"(---|\+\+\+)\h*\n(?=[\w-]+ ?[:=])(?:(?:[\w.-]+ ?[:=].*|[\h#\[\]-].*|)\n)*?\1\h*\n"
)
# "[Ann]: Yes." is a turn, and "[^1]: Ibid." a footnote. Markdown would take them for addresses.
_NOT_A_LINK = regex.compile(r"(?m)^(?=\[[^\[\]\n]+\]: *[\w'’-]+[.?!]*\h*$)")
# Any other, as in "List<String>", is text. A <title> would even hide all that follows it.
_TAG = regex.compile(
    r"(?i)<!--|</?(?:[abipu]|abbr|br|code|del|details|div|em|font|h\d|img|input|ins|kbd|li"
    r"|label|mark|[ou]l|small|span|strong|su[bp]|summary)[\s/>]"
)
_MAX_NESTING = 100


def read_markdown(file: InputFile) -> Document:
    text = file.text()
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
    # With breaks, a transcript keeps its turns. Lines that were only wrapped are joined later.
    options = {"breaks": True, "maxNesting": _MAX_NESTING}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    tokens = parser.parse(_NOT_A_LINK.sub(r"\\", with_tick_boxes(text)))
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):  # the parser drops the rest
        raise InputError(f"{file}: its lists or quotations are nested too deeply. Flatten them.")
    for part in (part for token in tokens for part in token.children or ()):
        if part.type == "html_inline" and not _TAG.match(part.content):
            part.type = "text"
    for token in tokens:
        if token.type == "list_item_open" and token.markup == ")":
            token.attrSet("data-after", ")")
    # Indented text is kept: people indent prose far more often than they mean code.
    kept = [token for token in tokens if not _is_closed_fence(token)]
    has_prose = any(token.type == "inline" for token in kept)
    html = parser.renderer.render(kept if has_prose else tokens, parser.options, {})
    return document_from(with_turns(parts_of(parse(html, file))))


def _is_closed_fence(token: Token) -> bool:
    """One that was left open has all the rest of the file in it."""
    first, end = token.map or (0, 0)
    return token.type == "fence" and end - first > len(token.content.splitlines()) + 1
