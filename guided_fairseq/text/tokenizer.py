"""The one path from text to a model's ids, for training and for decoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import regex

from guided_fairseq.text.cleaning import Cleaning
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.vocabularies import BOS, EOS, KINDS, SENTENCE_BREAK, Vocabulary, WordPieces
from guided_fairseq.text.words import one_line

_UNFINISHED_LINE = regex.compile(r"(?<=[\p{L}\p{N}\p{M}%)])[ \t]*$", regex.MULTILINE)
_STRAY_SPACE = regex.compile(r" (?=[.?!,]|n't|'m|'s|'ve|'re)| (') ")


@dataclass(frozen=True)
class Tokenizer:
    """Guidance uses the source's vocabulary."""

    source: Vocabulary
    target: Vocabulary
    cleaning: Cleaning = field(default_factory=Cleaning)
    marks_sentences: bool = False
    tidies_spaces: bool = False  # as transformers' clean_up_tokenization_spaces does

    def marking_sentences(self) -> Self:
        """The tokenizer for BertAbs. Only BERT's vocabulary has a symbol to spare for the mark."""
        return replace(self, marks_sentences=isinstance(self.source, WordPieces))

    def encode_source(self, text: str) -> list[int]:
        text = self.cleaning.source(text)
        if not self.marks_sentences:
            return self.source.encode(text)
        # The network reads the pair as [SEP] [CLS]. EOS itself may only end a row.
        sentences = filter(None, map(self.source.encode, split_sentences(text)))
        return [id for ids in sentences for id in (SENTENCE_BREAK, SENTENCE_BREAK, *ids)][2:]

    def encode_guidance(self, text: str) -> list[int]:
        # The GSum authors' files separate sentences with <q> and keywords with [SEP].
        return self.encode_source(one_line(text.replace("<q>", " ").replace(" [SEP] ", ", ")))

    def encode_target(self, text: str) -> list[int]:
        text = self.cleaning.target(text)
        # A model writes one line, so lines without a full stop would run together.
        if "\n" in text:
            text = _UNFINISHED_LINE.sub(".", text)
        return self.target.encode(one_line(text))

    def decode(self, ids: Sequence[int]) -> str:
        text = self.target.decode(ids)
        return one_line(_STRAY_SPACE.sub(r"\1", text) if self.tidies_spaces else text)

    def to_dict(self) -> dict[str, Any]:
        vocabularies = [self.source] if self.source is self.target else [self.source, self.target]
        return {
            "vocabularies": [[each.kind, each.stored] for each in vocabularies],
            "cleaning": self.cleaning.name,
            "stop_words": sorted(self.cleaning.stop_words),
            "marks_sentences": self.marks_sentences,
            "tidies_spaces": self.tidies_spaces,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        vocabularies = [KINDS[kind](content) for kind, content in stored["vocabularies"]]
        cleaning = Cleaning(stored["cleaning"], frozenset(stored["stop_words"]))
        switches = (stored.get(name, False) for name in ("marks_sentences", "tidies_spaces"))
        return cls(vocabularies[0], vocabularies[-1], cleaning, *switches)


@dataclass(frozen=True)
class Frame:
    """How one stream's ids are wrapped for a model: an optional BOS, a limit, and always EOS."""

    limit: int
    bos: bool
    prefix: tuple[int, ...] = ()  # T5's "summarize:", or mBART-50's code of the language
    suffix: tuple[int, ...] = ()  # the first mBART has that code after EOS

    @property
    def opening(self) -> tuple[int, ...]:
        return (BOS,) * self.bos + self.prefix

    @property
    def room(self) -> int:
        return max(0, self.limit - len(self.opening) - 1 - len(self.suffix))

    def wrap(self, ids: Sequence[int]) -> list[int]:
        if not len(ids):  # a row is unguided where its guidance holds no id above EOS
            return [*[BOS] * self.bos, EOS]
        return [*self.opening, *ids[: self.room], EOS, *self.suffix]


@dataclass(frozen=True)
class Frames:
    source: Frame
    guidance: Frame
    target: Frame

    @classmethod
    def uniform(cls, limit: int, input_bos: bool, target_bos: bool) -> Self:
        return cls(Frame(limit, input_bos), Frame(limit, input_bos), Frame(limit, target_bos))
