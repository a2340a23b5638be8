"""Keywords."""

from typing import NamedTuple

import regex

from guided_fairseq.guidance import english
from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.guidance.sentences import DEFAULT_COUNT as DEFAULT_SENTENCES
from guided_fairseq.guidance.sentences import oracle_sentences
from guided_fairseq.guidance.signals import Signal
from guided_fairseq.guidance.terms import STOP_WORDS, without_credits
from guided_fairseq.guidance.textrank import textrank
from guided_fairseq.messages import Message
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import normalize

_DEFAULT_COUNT = 10
# A word this far into the content words counts half as much as the first. Tuned on CNN articles.
_HALF_WEIGHT_PLACE = 30
_CONTENT_TAGS = {"NOUN", "PROPN", "VERB", "ADJ", "NUM"}
# Unlike `words`, this keeps "U.S.", "26,000" and "O'Brien" whole, and each word as it is spelled.
_WORD = regex.compile(
    r"""(?:\p{Latin}\.){2,}+
      | [\p{L}\p{N}]
        (?: [\p{L}\p{N}\p{M}\u00ad\u200c\u200d]++ | (?<=\d)[.,:](?=\d) | ['’](?=\p{L}) )*+""",
    regex.VERBOSE,
)
_CLITIC = regex.compile(r"(?i)['’](?:s|d|m|ll|re|ve|র)$")


class _Word(NamedTuple):
    key: str  # for comparing
    spelling: str
    start: int


class Keywords(Signal):
    def __init__(self, options: GuideOptions) -> None:
        super().__init__(options)
        self._count = options.count("keywords", _DEFAULT_COUNT)
        self._tags = options.tagger == "spacy" or (options.tagger == "auto" and english.has_spacy())
        if self._tags:
            model = english.require_spacy(Message("{tagger:spacy}"))
            self.method = Message(
                "Keywords: English parts of speech from {} ({tagger:spacy}).", model
            )
        else:
            self.method = Message("Keywords: stop words only, no parts of speech ({tagger:none}).")

    def automatic(self, sources: list[str]) -> list[str]:
        results = []
        for document in self._candidates(list(map(split_sentences, sources))):
            bias = [1 / (_HALF_WEIGHT_PLACE + place) for place in range(len(document))]
            results.append(self._best(textrank([word.key for word in document], bias), document))
        return results

    def oracle(self, sources: list[str], references: list[str]) -> list[str]:
        # A bare --top counts keywords; only "sentences=N" changes how many sentences they are from.
        by_kind = not isinstance(self.options.top, int)
        count = self.options.count("sentences", DEFAULT_SENTENCES) if by_kind else DEFAULT_SENTENCES
        # Filling costs nothing here, because the reference filters out what it lets in.
        selections = [
            oracle_sentences(source, reference, count, fill=True)
            for source, reference in zip(sources, references, strict=True)
        ]
        results = []
        for document, reference in zip(self._candidates(selections), references, strict=True):
            wanted = {word.key for word in _words(reference)}
            scores = textrank([word.key for word in document])
            kept = {key: score for key, score in scores.items() if key in wanted}
            results.append(self._best(kept, document))
        return results

    def _best(self, scores: dict[str, float], document: list[_Word]) -> str:
        """The top words in reading order, so that the parts of a name stay together."""
        top = set(sorted(scores, key=lambda key: -scores[key])[: self._count])
        spellings = {word.key: word.spelling for word in reversed(document)}
        return ", ".join(spellings[key] for key in scores if key in top)

    def _candidates(self, documents: list[list[str]]) -> list[list[_Word]]:
        """The content words of each list of sentences."""
        results = []
        for sentences in documents:
            text = " ".join(sentences)
            found = [word for word in _words(text) if _is_content(word)]
            if self._tags and found and english.is_latin(text):
                others = _other_parts_of_speech(text)
                found = [word for word in found if word.start not in others]
            results.append(found)
        return results


def _words(text: str) -> list[_Word]:
    found = []
    for match in _WORD.finditer(without_credits(text)):
        spelling = match[0]
        if "'" in spelling or "’" in spelling:
            spelling = _CLITIC.sub("", spelling)
        key = spelling if spelling.isascii() else normalize(spelling).replace("’", "'")
        found.append(_Word(key.lower(), spelling, match.start()))
    return found


def _is_content(word: _Word) -> bool:
    if word.key in STOP_WORDS:
        return word.spelling in ("US", "WHO")
    return not word.key.endswith("n't") and (len(word.key) > 1 or word.key.isdigit())


def _other_parts_of_speech(text: str) -> set[int]:
    """Where the tokens start that are no noun, name, verb, adjective or number."""
    step = english.LONGEST_SENTENCE
    pieces = (text[start : start + step] for start in range(0, len(text), step))
    return {
        place * step + token.idx
        for place, token in english.tokens(pieces, parser=False)
        if token.pos_ not in _CONTENT_TAGS
    }
