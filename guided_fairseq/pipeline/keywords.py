"""Finds the sentences that stand for keywords, for a model that cannot use a bare list."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from guided_fairseq.document.document import Document, once_for_a_document
from guided_fairseq.finding.narrowing import CANDIDATES, MOST_READ_WHOLE, candidates
from guided_fairseq.guidance.terms import STOP_WORDS, content_words
from guided_fairseq.guidance.value import KEYWORDS, SENTENCES, Guidance
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.progress import stoppable
from guided_fairseq.text.numbers import tokenize
from guided_fairseq.text.phrases import PhraseFinder

_MOST_SENTENCES = 3
# A keyword's cosine with a sentence, plus that with the sentence's nearest word.
_NEAR_ENOUGH = 0.7
_SECOND_SHARE = 0.75  # of the best sentence's score, for another to go with it
_MOST_WORDS = 8000  # different ones that are compared; only a very long document has more


def is_sought(keyword: str) -> bool:
    """Function words are not, but "WHO" and "US" are names."""
    return bool(content_words(keyword)) or (keyword.isupper() and len(keyword) > 1)


@once_for_a_document
def phrases_in(document: Document) -> PhraseFinder:
    return PhraseFinder(sentence.text for sentence in document.sentences)


class KeywordPlaces:
    """Which sentences hold each keyword: as typed, or else inflected, or else word by word."""

    def __init__(self, keywords: Sequence[str], within: Document | Sequence[str]) -> None:
        if not keywords:
            within = ()
        self._finder = phrases_in(within) if isinstance(within, Document) else PhraseFinder(within)
        self._parts = {each: self._holders(each) for each in keywords if is_sought(each)}

    @property
    def absent(self) -> list[str]:
        """The keywords of which no word is there."""
        return [keyword for keyword, parts in self._parts.items() if not any(parts)]

    @property
    def incomplete(self) -> list[str]:
        return [keyword for keyword, parts in self._parts.items() if not all(parts)]

    def spellings(self) -> list[str]:
        """Of those that stand there uninflected, each in its commonest form."""
        found = (
            Counter(match.spelling for match in self._finder.find(each) if not match.is_inflected)
            for each in self._parts
        )
        return [counts.most_common(1)[0][0] for counts in found if counts]

    def guidance_for(self, keywords: Sequence[str]) -> Guidance:
        """The few sentences that hold the most of these keywords, and then those left over."""
        wanted = [(each, holders) for each in keywords for holders in self._parts.get(each, ())]
        chosen = []
        for _ in range(_MOST_SENTENCES):
            if gains := Counter(place for _, holders in wanted for place in holders):
                chosen.append(min(gains, key=lambda place: (-gains[place], place)))
                wanted = [part for part in wanted if chosen[-1] not in part[1]]
        sentences = Guidance.of(
            SENTENCES, [self._finder.sentences[place] for place in sorted(chosen)]
        )
        return sentences + Guidance.of(KEYWORDS, dict.fromkeys(each for each, _ in wanted))

    def _holders(self, keyword: str) -> list[set[int]]:
        """For the keyword, or else for each of its words, the places of the sentences."""
        matches, tokens = self._finder.find(keyword), tokenize(keyword)
        if matches or len(tokens) < 2:
            closest = [match for match in matches if not match.is_inflected] or matches
            return [{match.place for match in closest}]
        own = (keyword[each.start : each.end] for each in tokens if each.key not in STOP_WORDS)
        return [holders for word in own for holders in self._holders(word)]


def sentences_near(
    keywords: Sequence[str], sentences: Sequence[str], meaning: Meaning
) -> dict[str, list[str]]:
    """For each keyword that the document has in other words, the sentences that do."""
    keywords = [each for each in keywords if any(map(str.isalpha, each))]  # a number has no others
    if keywords and sum(len(each.split()) for each in sentences) > MOST_READ_WHOLE:
        nearest = _nearest_words(keywords, sentences, meaning)
        count = max(_MOST_SENTENCES, CANDIDATES // len(keywords))
        places = {place for own in nearest for place in candidates(own, count)}
        sentences = [sentences[place] for place in sorted(places)]
    cosines = meaning.similarities(keywords, sentences) if keywords and sentences else None
    if cosines is None:
        return {}
    found = {}
    for keyword, scores in zip(
        keywords, cosines + _nearest_words(keywords, sentences, meaning), strict=True
    ):
        if scores.max() >= _NEAR_ENOUGH:
            best = sorted((-scores).argsort()[:_MOST_SENTENCES])
            least = _SECOND_SHARE * scores.max()
            found[keyword] = [sentences[place] for place in best if scores[place] >= least]
    return found


def _nearest_words(terms: Sequence[str], sentences: Sequence[str], meaning: Meaning) -> np.ndarray:
    """`[terms, sentences]`: the cosine with each sentence's nearest word, or 0 if unknown."""
    said = map(content_words, stoppable(sentences))
    each = [[word for word in own if not word.isdecimal()] for own in said]
    counts = Counter(chain.from_iterable(each))
    common = dict(counts.most_common(_MOST_WORDS))
    places = {word: at for at, word in enumerate(filter(common.__contains__, counts))}
    if (cosines := meaning.similarities(terms, list(places))) is None:
        return np.zeros((len(terms), len(sentences)))
    columns = ([places[word] for word in own if word in places] for own in stoppable(each))
    nearest = [cosines[:, own].max(1, initial=0) for own in columns]
    return np.stack(nearest, 1)
