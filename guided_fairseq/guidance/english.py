"""spaCy's English model, which is optional."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from typing import Any

import regex

from guided_fairseq.guidance.signals import is_installed, require
from guided_fairseq.messages import Message

_MODEL = "en_core_web_sm"
_LATIN = regex.compile(r"\p{Latin}+")
_OTHER_LETTERS = regex.compile(r"[\p{L}\p{M}--\p{Latin}]+", regex.VERSION1)
# No real sentence is longer, and spaCy's memory grows with the text.
LONGEST_SENTENCE = 5_000


def has_spacy() -> bool:
    return is_installed("spacy") and is_installed(_MODEL)


def require_spacy(purpose: str | Message) -> str:
    """The model's name and version."""
    download = f"python -m spacy download {_MODEL}"
    require("spacy", purpose, f"pip install spacy && {download}")
    require(_MODEL, purpose, download)
    return f"spaCy's {_MODEL} {version(_MODEL)}"


def is_latin(text: str) -> bool:
    """Whether most of the letters are Latin: English tools make nothing of other scripts."""
    if text.isascii():
        return True
    return sum(map(len, _LATIN.findall(text))) >= sum(map(len, _OTHER_LETTERS.findall(text)))


def tokens(texts: Iterable[str], *, parser: bool) -> Iterator[tuple[int, Any]]:
    """Each token, with the place of its text. It is valid only until the iteration ends."""
    pipeline = _pipeline(parser)
    # Outside a memory zone, spaCy keeps every word that it has ever seen.
    with pipeline.memory_zone():
        for place, parse in enumerate(pipeline.pipe(texts, batch_size=32)):
            for token in parse:
                yield place, token


@cache
def _pipeline(parser: bool) -> Any:
    import spacy

    return spacy.load(_MODEL, exclude=["ner", "lemmatizer", *([] if parser else ["parser"])])
