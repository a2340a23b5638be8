"""Splits a document into the sentences that `--highlight` counts."""

import regex
import sentencex

# A line that stops mid-sentence, before one that starts in lower case, was only wrapped.
_WRAPPED = regex.compile(r"(?<=[\p{L}\p{N},;])[ \t]*\n[ \t]*(?=\p{Ll})")
_CAPITAL = regex.compile(r"\p{Lu}")


def split_sentences(text: str) -> list[str]:
    """The sentences in order. A line break ends one, unless the line was only wrapped."""
    if _CAPITAL.search(text):
        text = _WRAPPED.sub(" ", text)
    pieces = (piece for line in text.split("\n") for piece in sentencex.segment("en", line))
    return [" ".join(piece.split()) for piece in pieces if piece.strip()]
