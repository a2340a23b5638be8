"""Ties each sentence of a summary to its source, and finds what the source never says."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from decimal import Decimal
from itertools import chain, groupby, islice, pairwise

import regex

from guided_fairseq.document.blocks import Sentence, whereabouts
from guided_fairseq.document.document import Document, as_document, once_for_a_document
from guided_fairseq.guidance.terms import STOP_WORDS
from guided_fairseq.progress import stoppable
from guided_fairseq.text.numbers import Token, numbers, plain_value, tokenize
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import normalize

_MOST_SOURCES = 3
# Shares of a summary sentence's weight: what its first source must hold, and each other add.
_FIRST_SHARE, _FURTHER_SHARE = 0.15, 0.1
_PAIR_WEIGHT = 0.5

_ENDING = regex.compile(normalize("(?<=...)(?:ing|ed|es|e|s|দের|ের|কে|তে|য়|র|ে)$"))
# So that "Syrians" is found in "Syria", and "Chinese" in "China".
_NAME_ENDING = regex.compile("(?:(?<=....)(?:ian|an|ese|ia|a|i|y|e)s?|(?<=..)s)$")
_OPENS_CLAUSE = regex.compile(r"""[:.!?“‘(\[]|\s["']$|--|[—–]""")
_POSSESSIVE = regex.compile(r"['’]s\b")
# More often a pronoun, an article, a unit of time or "is not" than a count.
_NOT_COUNTS = frozenset(normalize("one first second এক একটি একটা একজন নয়").split())
# Function words that a capital turns into names.
_ALSO_NAMES = frozenset({"may", "us"})

Term = str | tuple[str, str]  # a word, or two in a row


@dataclass(frozen=True)
class Evidence:
    sentence: str  # of the summary
    sources: list[int]  # the document's sentences that it draws on, counted from 1
    unsupported: list[str]  # its names and numbers that the document lacks, as it spells them
    follows: bool | None = None  # from its sources, by meaning; None where that was not checked
    # Of each source. None where no source has one.
    pages: list[int | None] | None = None
    files: list[str | None] | None = None
    slides: list[int | None] | None = None
    sections: list[str | None] | None = None  # the nearest heading above it
    speakers: list[str | None] | None = None  # or the sender of its mail

    def as_json(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def find_evidence(document: str, summary: str) -> list[Evidence]:
    """One item for each sentence of `summary`. It compares words, not meanings."""
    index = word_index_of(as_document(document))
    return list(map(index.evidence, split_sentences(summary)))


def places_of(text: str, document: Document) -> list[int]:
    """The places of the sentences that `text` draws on."""
    return word_index_of(document).places_of(text) if text else []


@once_for_a_document
def word_index_of(document: Document) -> "WordIndex":
    return WordIndex(document.sentences)


class WordIndex:
    """A document's words, names and numbers, gathered in one pass."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._sentences = sentences
        self._copies = {each.text: at for at, each in reversed(list(enumerate(sentences)))}
        self._holders: dict[Term, list[int]] = defaultdict(list)
        self._sizes: dict[int, int] = {}
        self._capitalized: set[str] = set()
        self._values: set[Decimal | None] = set()
        keys: set[str] = set()
        for place, sentence in enumerate(each.text for each in stoppable(sentences)):
            tokens = tokenize(sentence)
            self._sizes[place] = len(tokens)
            for term in _terms(tokens):
                self._holders[term].append(place)
            keys.update(token.key for token in tokens)
            self._capitalized.update(t.key for t in tokens if _is_capitalized(sentence, t))
            self._capitalized.update(_initials(sentence, tokens))
            self._values.update(found.value for found in numbers(sentence, tokens))
        self._names = {*keys, *map(_name_stem, keys), *self._capitalized}
        self._values.update(map(plain_value, keys))

    def evidence(self, sentence: str) -> Evidence:
        tokens = tokenize(sentence)
        spans = [*self._lacks_names(sentence, tokens), *self._lacks_numbers(sentence, tokens)]
        places = [self._copies[sentence]] if sentence in self._copies else self.places_for(tokens)
        sources = [self._sentences[place] for place in places]
        return Evidence(
            sentence,
            [source.number for source in sources],
            list(dict.fromkeys(sentence[start:end] for start, end in sorted(spans))),
            follows=None,
            **whereabouts(sources),
        )

    def places_of(self, text: str) -> list[int]:
        found = (self.places_for(tokenize(each)) for each in stoppable(split_sentences(text)))
        return list(dict.fromkeys(chain.from_iterable(found)))

    def places_for(self, tokens: Sequence[Token]) -> list[int]:
        """The sentences that it draws on."""
        whole = sum(map(self._weight, _terms(tokens)))
        chosen: list[int] = []
        for place, gain in islice(self.cover(tokens), _MOST_SOURCES):
            if gain < whole * (_FURTHER_SHARE if chosen else _FIRST_SHARE):
                break
            chosen.append(place)
        return sorted(chosen)

    def new_share(self, sentence: str) -> float:
        """From 0 to 1: the weight of its words and pairs that its sources lack."""
        tokens = tokenize(sentence)
        terms, sources = _terms(tokens), set(self.places_for(tokens))
        new = (term for term in terms if sources.isdisjoint(self._holders.get(term, ())))
        return sum(map(self._weight, new)) / (sum(map(self._weight, terms)) or 1)

    def cover(self, tokens: Sequence[Token]) -> Iterator[tuple[int, float]]:
        """Greedily, each sentence that holds the most of what those before it did not."""
        left = _terms(tokens)
        while gains := self._gains(left):
            best = max(gains, key=lambda n: (gains[n], -self._sizes[n], -n))
            yield best, gains[best]
            left = [term for term in left if best not in self._holders.get(term, ())]

    def shared(self, tokens: Sequence[Token]) -> dict[int, float]:
        """The weight of what each sentence has in common with it."""
        return self._gains(_terms(tokens))

    def _gains(self, terms: Sequence[Term]) -> dict[int, float]:
        gains: dict[int, float] = defaultdict(float)
        for term in terms:
            weight = self._weight(term)
            for place in self._holders.get(term, ()):
                gains[place] += weight
        return gains

    def introductions(self, sentence: str, places: Sequence[int]) -> list[int]:
        """Where each name of `sentence` first stands, if the sentences at `places` lack it."""
        names = (token for token in tokenize(sentence) if _is_capitalized(sentence, token))
        holders = (self._holders.get(_stem(name.key)) for name in names)
        return [own[0] for own in holders if own and not set(places).intersection(own)]

    def _weight(self, term: Term) -> float:
        rarity = math.log(1 + len(self._sizes) / (len(self._holders.get(term, ())) or 1))
        return rarity if isinstance(term, str) else rarity * _PAIR_WEIGHT

    def _lacks_numbers(self, sentence: str, tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
        for start, end, value in numbers(sentence, tokens):
            if not (value in self._values or normalize(sentence[start:end]).lower() in _NOT_COUNTS):
                yield start, end

    def _lacks_names(self, sentence: str, tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
        """Runs of capitalized words that the document has in no form."""
        runs: list[list[Token]] = []
        for token in tokens:
            if _is_capitalized(sentence, token) and not self._has_name(token.key):
                if runs and sentence[runs[-1][-1].end : token.start] in (" ", "-", "'", "’"):
                    runs[-1].append(token)
                else:
                    runs.append([token])
        before = {token: previous for previous, token in pairwise(tokens)}
        after = dict(pairwise(tokens))
        for first, *rest in runs:
            is_opening = first not in before or _OPENS_CLAUSE.search(
                sentence[before[first].end : first.start]
            )
            if rest or not is_opening or _opens_with_name(sentence, first, after.get(first)):
                yield first.start, (rest or [first])[-1].end

    def _has_name(self, key: str) -> bool:
        if key in _ALSO_NAMES:
            return key in self._capitalized
        is_no_name = key in STOP_WORDS or plain_value(key) is not None
        return is_no_name or key in self._names or _name_stem(key) in self._names


def _terms(tokens: Sequence[Token]) -> list[Term]:
    stems = [_stem(token.key) for token in tokens]
    content = (stem for stem, t in zip(stems, tokens, strict=True) if t.key not in STOP_WORDS)
    return list(dict.fromkeys([*content, *pairwise(stems)]))


def _stem(key: str) -> str:
    value = plain_value(key)
    return _ENDING.sub("", key) if value is None else str(value)


def _name_stem(key: str) -> str:
    return _NAME_ENDING.sub("", key)


def _is_capitalized(sentence: str, token: Token) -> bool:
    """As "Paris" and "iPhone" are."""
    text = sentence[token.start : token.end]
    return text != text.lower()


def _opens_with_name(sentence: str, word: Token, following: Token | None) -> bool:
    """Whether more than its first capital, which any word would have here, marks a name."""
    tail = sentence[word.start + 1 : word.end]
    if tail != tail.lower() or _POSSESSIVE.match(sentence, word.end):
        return True
    if following is None or sentence[word.end : following.start] != " ":
        return False
    return _is_capitalized(sentence, following)


def _initials(sentence: str, tokens: Sequence[Token]) -> Iterator[str]:
    """Such as "eu" for "the European Union", and "fbi" for "Federal Bureau of Investigation"."""
    content = [token for token in tokens if token.key not in ("the", "of", "and", "for")]
    for is_name, run in groupby(content, lambda token: _is_capitalized(sentence, token)):
        letters = "".join(token.key[0] for token in run) if is_name else ""
        for size in range(2, 6):
            yield from (letters[at : at + size] for at in range(len(letters) - size + 1))
