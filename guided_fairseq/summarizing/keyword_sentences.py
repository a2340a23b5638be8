"""Finds the sentences that stand for keywords, for a model that cannot use a bare list."""

from collections.abc import Sequence
from typing import NamedTuple

from guided_fairseq.guidance.terms import content_words
from guided_fairseq.guidance.value import KEYWORDS, SENTENCES, Guidance
from guided_fairseq.summarizing.focus import nearest_words
from guided_fairseq.summarizing.meaning import Meaning
from guided_fairseq.text.inflections import base_forms
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

_MOST_SENTENCES = 3
# A keyword's cosine with a sentence, plus that with the sentence's nearest word.
_NEAR_ENOUGH = 0.7
_SECOND_SHARE = 0.75  # of the best sentence's score, for another to go with it


class _Text(NamedTuple):
    """Words between spaces, so that one text can be looked for in another."""

    as_written: str
    uninflected: str

    @classmethod
    def of(cls, text: str) -> "_Text":
        return cls(f" {' '.join(words(text))} ", f" {' '.join(base_forms(text))} ")


class _Wanted(NamedTuple):
    form: int  # the field of `_Text` in which to look
    phrase: str

    def is_in(self, text: _Text) -> bool:
        return self.phrase in text[self.form]


def absent_from(text: str, keywords: Sequence[str]) -> list[str]:
    """The keywords of which `text` has no word, in any inflection."""
    whole = _Text.of(text)
    parts = {keyword: _closest(keyword, [whole]) for keyword in keywords}
    return [
        keyword
        for keyword, own in parts.items()
        if own and not any(part.is_in(whole) for part in own)
    ]


def sentences_for(keywords: Sequence[str], said: str, document: str) -> Guidance:
    """The few sentences that hold the most keywords not yet `said`, and then those left over."""
    sentences = split_sentences(document)
    texts, already = list(map(_Text.of, sentences)), _Text.of(said)
    parts = {keyword: _closest(keyword, [already, *texts]) for keyword in keywords}
    wanted = {part for own in parts.values() for part in own if not part.is_in(already)}
    held = [{part for part in wanted if part.is_in(text)} for text in texts]
    chosen = []
    for _ in range(_MOST_SENTENCES):
        gains = [len(own & wanted) for own in held]
        if any(gains):
            chosen.append(gains.index(max(gains)))
            wanted -= held[chosen[-1]]
    left_over = [keyword for keyword, own in parts.items() if own & wanted]
    quoted = Guidance.of(SENTENCES, [sentences[index] for index in sorted(chosen)])
    return quoted + Guidance.of(KEYWORDS, left_over)


def _closest(keyword: str, texts: list[_Text]) -> set[_Wanted]:
    """The keyword as typed if a text holds it, or else inflected, or else word by word."""
    content = content_words(keyword)
    if not content:
        return set()
    forms = [_Wanted(*each) for each in enumerate(_Text.of(keyword))]
    for form in forms:
        if any(map(form.is_in, texts)):
            return {form}
    if content == [keyword]:
        return {forms[-1]}
    return {part for word in content for part in _closest(word, texts)}


def sentences_near(
    keywords: Sequence[str], document: str, meaning: Meaning
) -> dict[str, list[str]]:
    """For each keyword that the document has in other words, the sentences that do."""
    sentences = split_sentences(document)
    cosines = meaning.similarities(keywords, sentences) if keywords and sentences else None
    if cosines is None:
        return {}
    found = {}
    for keyword, whole, nearest in zip(
        keywords, cosines, nearest_words(keywords, sentences, meaning), strict=True
    ):
        scores = whole + nearest
        if scores.max() >= _NEAR_ENOUGH:
            best = [
                at
                for at in (-scores).argsort()[:_MOST_SENTENCES]
                if scores[at] >= _SECOND_SHARE * scores.max()
            ]
            found[keyword] = [sentences[at] for at in sorted(best)]
    return found
