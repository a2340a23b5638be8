"""Turns what a person says matters into guidance text."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.files.data_folder import GIVEN_GUIDANCE
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

_KEYWORD_SENTENCES = 3
_MOST_FAVOURED = 50
_LONGEST_KEYWORD = 10  # words, which admits a list with no commas
_SENTENCE_END = regex.compile(r"(?<!\b\p{Lu})[.!?।]\W{0,3}$")


def check_strength(strength: float | None) -> None:
    if strength is not None and not (math.isfinite(strength) and 0 <= strength <= 1):
        raise InputError(f"--strength must be from 0 to 1, not {strength}.")


@dataclass(frozen=True)
class Steering:
    text: str = ""
    keywords: Sequence[str] = ()
    strength: float | None = None  # in place of the call's
    avoid: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.keywords or self.text.strip())

    def guidance(self, document: str, trained_on: Collection[str]) -> str:
        """The text for a model that was trained on these kinds of guidance.

        One that never saw keywords finds nothing to copy in a list of them, but the list. It gets
        the sentences that hold them instead.
        """
        if keywords := self.unlearned_keywords(trained_on):
            lines = [line for line in self.text.split("\n") if trained_on or not _is_list(line)]
            return "\n".join(filter(None, [*lines, *_sentences_for(keywords, lines, document)]))
        return "\n".join(filter(None, [", ".join(self.keywords), self.text]))

    def without_avoided(self, text: str) -> str:
        """Less the sentences that name what is to be avoided, which the model then cannot copy."""
        if not self.avoid:
            return text
        phrases = [_phrase(phrase) for phrase in self.avoid]
        sentences = split_sentences(text)
        kept = [
            sentence
            for sentence, said in zip(sentences, map(_phrase, sentences), strict=True)
            if not any(phrase in said for phrase in phrases)
        ]
        return text if len(kept) == len(sentences) else "\n".join(kept)

    def unlearned_keywords(self, trained_on: Collection[str]) -> list[str]:
        """The keywords, if the model has not learned to read a list of them."""
        if not {"keywords", GIVEN_GUIDANCE}.isdisjoint(trained_on):
            return []
        # Stored guidance is only text, so its lists are known by their look.
        lists = () if trained_on else filter(_is_list, self.text.split("\n"))
        keywords = [*self.keywords, *(item.strip() for line in lists for item in line.split(","))]
        return list(filter(None, keywords)) if _terms(" ".join(keywords)) else []


def compose_steering(
    document: str,
    place: str,
    *,
    text: str | None = None,
    keywords: str | Sequence[str] | None = None,
    highlight: Sequence[int] | None = None,
    avoid: str | Sequence[str] | None = None,
) -> Steering:
    """Highlighted sentences, counted from 1, go before the free text."""
    parts = []
    if highlight and document.strip():
        sentences = split_sentences(document)
        for number in sorted(set(highlight)):
            if not 1 <= number <= len(sentences):
                raise InputError(
                    f"{place}: cannot highlight sentence {number}. "
                    f"The document's sentences are numbered 1 to {len(sentences)}."
                )
            parts.append(sentences[number - 1])
    return Steering("\n".join([*parts, text or ""]).strip(), _items(keywords), avoid=_items(avoid))


def _items(listed: str | Sequence[str] | None) -> list[str]:
    items = listed.split(",") if isinstance(listed, str) else listed or ()
    return list(filter(None, map(str.strip, items)))


def _phrase(text: str) -> str:
    return f" {' '.join(word.removesuffix('s') for word in words(text))} "


def spelled_as_in(document: str, keywords: Sequence[str]) -> list[str]:
    """The keywords that the document holds, in its commonest letter case.

    The others are left out, since a summary that is pushed to say them would make things up.
    """
    spellings = (
        Counter(regex.findall(rf"(?i)(?<!\w){regex.escape(keyword)}(?!\w)", document))
        for keyword in keywords[:_MOST_FAVOURED]
    )
    return [found.most_common(1)[0][0] for found in spellings if found]


def _sentences_for(keywords: list[str], said: list[str], document: str) -> list[str]:
    """The few sentences that hold the most keywords not yet `said`, and then those left over."""
    wanted = _terms(" ".join(keywords)) - _terms(" ".join(said))
    sentences = split_sentences(document)
    held = [_terms(sentence) & wanted for sentence in sentences]
    chosen = []
    for _ in range(_KEYWORD_SENTENCES):
        gains = [len(terms & wanted) for terms in held]
        if any(gains):
            chosen.append(gains.index(max(gains)))
            wanted -= held[chosen[-1]]
    rest = ", ".join(keyword.strip() for keyword in keywords if _terms(keyword) & wanted)
    return [*(sentences[index] for index in sorted(chosen)), rest]


def _is_list(line: str) -> bool:
    """Short items between commas, with no full stop but that of a "U.S." at the end."""
    is_short_items = all(len(item.split()) <= _LONGEST_KEYWORD for item in line.split(","))
    return is_short_items and not _SENTENCE_END.search(line.strip())


def _terms(text: str) -> set[str]:
    return {word.removesuffix("s") for word in content_words(text)}
