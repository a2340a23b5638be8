"""Finds a phrase that a person typed, such as a keyword, among the words of a text."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from guided_fairseq.progress import stoppable
from guided_fairseq.text.inflections import base_form, is_english, is_proper, singular
from guided_fairseq.text.numbers import tokenize
from guided_fairseq.text.stopwords import stop_words


class Match(NamedTuple):
    place: int  # of the sentence
    spelling: str  # as that sentence has it
    is_inflected: bool


class _Word(NamedTuple):
    text: str
    start: int
    key: str
    is_name: bool


class PhraseFinder:
    """A word matches in any inflection, a name as it is or in the plural, and a number by value."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self.sentences = list(sentences)
        self._words = list(map(_words_of, stoppable(self.sentences)))
        self._names = {word.key for own in self._words for word in own if word.is_name}
        self._places = defaultdict[str, list[tuple[int, int]]](list)
        for place, own in enumerate(stoppable(self._words)):
            for at, word in enumerate(own):
                for form in {word.key, base_form(word.key), singular(word.text)}:
                    self._places[form].append((place, at))

    def find(self, phrase: str) -> list[Match]:
        typed = [word._replace(is_name=self._is_name(word)) for word in _words_of(phrase)]
        forms = {typed[0].key, base_form(typed[0].key)} if typed else ()
        found = []
        for place, at in sorted({each for form in forms for each in self._places.get(form, ())}):
            run = self._words[place][at : at + len(typed)]
            if len(run) == len(typed) and all(map(_matches, typed, run)):
                spelling = self.sentences[place][run[0].start : run[-1].start + len(run[-1].text)]
                is_inflected = [word.key for word in run] != [word.key for word in typed]
                found.append(Match(place, spelling, is_inflected))
        return found

    def _is_name(self, typed: _Word) -> bool:
        """People type common words with capitals too, so the text or the dictionary must agree."""
        if typed.text == typed.text.lower():
            return is_proper(typed.text)
        return typed.key in self._names or _is_only_a_name(typed.text)


def _words_of(sentence: str) -> list[_Word]:
    tokens = tokenize(sentence)
    texts = [sentence[token.start : token.end] for token in tokens]
    has_capital = [text != text.lower() for text in texts]
    # In a title, as at the start of a sentence, any word has a capital.
    is_title = not any(text.islower() and text not in stop_words("en") for text in texts)
    found = []
    for at, (token, text) in enumerate(zip(tokens, texts, strict=True)):
        stands_out = not is_title and (at > 0 or any(has_capital[1:2]))
        is_name = has_capital[at] and (stands_out or _is_only_a_name(text))
        found.append(_Word(text, token.start, token.key, is_name))
    return found


def _is_only_a_name(word: str) -> bool:
    return not is_english(word.lower()) or is_proper(word.capitalize())


def _matches(typed: _Word, word: _Word) -> bool:
    if typed.key in stop_words("en") and typed.text.isupper():
        return word.key == typed.key and not word.text.islower()  # "U.S." is not "us"
    if typed.is_name or word.is_name:
        return typed.key in (word.key, singular(word.text))
    return base_form(typed.key) == base_form(word.key)
