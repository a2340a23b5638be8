"""Hides what is to be avoided, which the model then cannot copy."""

from collections.abc import Sequence
from itertools import groupby

import regex

from guided_fairseq.document.blocks import text_of
from guided_fairseq.document.document import Document, as_document
from guided_fairseq.guidance.value import KEYWORDS, Guidance, Item
from guided_fairseq.summarizing.references import leans_back
from guided_fairseq.text.inflections import base_form
from guided_fairseq.text.reported_speech import turns
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.transcripts import is_transcript
from guided_fairseq.text.words import words

_CAPITALIZED = regex.compile(r"\b\p{Lu}\p{Ll}+\b")
_WITHIN_A_SENTENCE = regex.compile(rf"(?<=[\p{{Ll}},] ){_CAPITALIZED.pattern}")


class Avoided:
    """Phrases that match whole words in any inflection. A name has only its plural."""

    def __init__(self, phrases: Sequence[str], document: str) -> None:
        names = set(_CAPITALIZED.findall(" ".join(phrases)))
        names &= set(_WITHIN_A_SENTENCE.findall(document) if names else ())
        self._names = {name.lower().removesuffix("s") for name in names}
        self._phrases = list(filter(str.strip, map(self._spaced, phrases)))

    def out_of_text(self, text: str) -> str:
        """Less the sentences that hold one of the phrases, and those that lean back on them."""
        if not (self._phrases and self._is_in(text)):
            return text
        if isinstance(text, Document) and as_document(text).files:
            files = groupby(text.sentences, lambda sentence: sentence.block.file or "")
            return Document.together((name, self.out_of_text(text_of(own))) for name, own in files)
        if is_transcript(text):
            return "\n".join(filter(None, (self._out_of_turn(*turn) for turn in turns(text))))
        kept, is_hidden = [], False
        for sentence in split_sentences(text):
            # Otherwise its "he" would seem to be someone else.
            is_hidden = self._is_in(sentence) or (is_hidden and leans_back(sentence))
            kept += [sentence] * (not is_hidden)
        return "\n".join(kept)

    def _out_of_turn(self, speaker: str, said: str) -> str:
        kept = [sentence for sentence in split_sentences(said) if not self._is_in(sentence)]
        if not kept or self._is_in(speaker):
            return ""
        return " ".join([f"{speaker}:"] * bool(speaker) + kept)

    def out_of_guidance(self, guidance: Guidance) -> Guidance:
        if not self._phrases:
            return guidance
        items = (
            Item(kind, text if kind == KEYWORDS else self.out_of_text(text))
            for kind, text in guidance.items
        )
        return Guidance(tuple(item for item in items if item.text and not self._is_in(item.text)))

    def _is_in(self, text: str) -> bool:
        said = self._spaced(text)
        return any(phrase in said for phrase in self._phrases)

    def _spaced(self, text: str) -> str:
        return f" {' '.join(map(self._key, words(text)))} "

    def _key(self, word: str) -> str:
        # The capitals keep "Manning" apart from "man", and "Mars" from "marred".
        singular = word.removesuffix("s")
        return singular.upper() if singular in self._names else base_form(word)
