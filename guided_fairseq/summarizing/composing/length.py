"""How many words a composed summary should have."""

from dataclasses import dataclass, replace
from typing import Self

TOKENS_A_WORD = 1.3
_USUAL_WORDS, _MOST_WORDS = 60, 90
_WORDS_A_FILE, _MOST_FOR_FILES = 30, 300


@dataclass(frozen=True)
class Length:
    aim: int
    least: float
    most: float
    is_asked: bool = False  # if not, the summary stops when the document has said what it has

    @classmethod
    def about(cls, words: int) -> Self:
        slack = max(5, words / 5)
        return cls(words, max(1, words - slack), words + slack, is_asked=True)

    @classmethod
    def free(cls, document_words: int, min_len: int | None, max_len: int | None) -> Self:
        least = (min_len or 0) / TOKENS_A_WORD
        most = min(max(_MOST_WORDS, 1.5 * least), document_words)
        most = min(most, max_len / TOKENS_A_WORD) if max_len else most
        aim = max(least * 1.2, min(_USUAL_WORDS, document_words / 2))
        return cls(max(1, round(min(aim, 0.85 * most))), min(max(1, least), most), most)

    @classmethod
    def for_files(cls, count: int, document_words: int) -> Self:
        """A sentence or so for each, and never a complaint that there was less to say."""
        aim = min(max(_USUAL_WORDS, _WORDS_A_FILE * count), _MOST_FOR_FILES, 0.7 * document_words)
        return replace(cls.about(max(1, round(aim))), least=1)
