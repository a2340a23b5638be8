"""Chooses the sentences that hold the most of what a reference is expected to say. No torch."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from guided_fairseq.files.packed_weights import pack_weights, read_packed_weights
from guided_fairseq.guidance.salience import most_salient, term_spread
from guided_fairseq.guidance.word_features import Tokens, numbered_vocabulary, tokens_of
from guided_fairseq.guidance.word_network import logits
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

BUNDLED = Path(__file__).parents[1] / "checkpoints" / "bundled" / "sentences.safetensors"
# Chosen on CNN validation articles.
_LENGTH_PADDING = 10  # words; without it, fragments of two likely words would win
_ORACLE_WEIGHT = 0.15
_REPEAT_WORTH = 0.25
# Of a document's words. In a language that it never saw, position and recurrence choose better.
_LEAST_KNOWN = 0.5


class SentencePredictor:
    def __init__(self, vocabulary: Sequence[str], weights: Mapping[str, np.ndarray]) -> None:
        self._vocabulary = numbered_vocabulary(vocabulary)
        self._weights = {name: weight.astype(np.float32) for name, weight in weights.items()}

    def select(self, document: str, count: int) -> list[str]:
        """That many of its sentences, or all that it has, in order."""
        sentences = split_sentences(document)
        if not 0 < count < len(sentences):
            return sentences[:count]
        tokens = tokens_of(sentences, self._vocabulary)
        if np.count_nonzero(tokens.ids[tokens.is_word]) < _LEAST_KNOWN * tokens.is_word.sum():
            texts = list(map(words, sentences))
            places = most_salient(texts, term_spread(texts), count)
        else:
            places = best_places(tokens, *logits(self._weights, tokens), count)
        return [sentences[place] for place in places]

    def packed(self) -> bytes:
        return pack_weights(self._vocabulary, self._weights)


@cache
def bundled_predictor() -> SentencePredictor:
    return SentencePredictor(*read_packed_weights(BUNDLED))


def _probabilities(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2  # a sigmoid that cannot overflow


def best_places(
    tokens: Tokens, sentence_logits: np.ndarray, token_logits: np.ndarray, count: int
) -> list[int]:
    """Keeps taking the sentence that adds the most expected words and pairs for its length.

    A sentence that adds no new word is taken only as a last resort.
    """
    sentence, total = tokens.sentence, len(tokens.sizes)
    kinds, worths = (tokens.stems, tokens.pairs), _probabilities(token_logits.T) * tokens.is_word
    for kind, worth in zip(kinds, worths, strict=True):
        first_uses = np.unique(kind * total + sentence, return_index=True)[1]
        worth[np.delete(np.arange(len(kind)), first_uses)] *= _REPEAT_WORTH
    lengths = np.bincount(sentence, tokens.is_word) + _LENGTH_PADDING
    oracle = _ORACLE_WEIGHT * _probabilities(sentence_logits)
    is_new = tokens.is_word.copy()
    chosen: list[int] = []
    for _ in range(min(count, total)):
        scores = np.bincount(sentence, worths.sum(0)) / lengths + oracle
        scores *= np.bincount(sentence, is_new) > 0
        scores[chosen] = -1
        chosen.append(best := int(scores.argmax()))
        said = [np.isin(kind, kind[sentence == best]) for kind in kinds]
        worths[np.stack(said)] *= _REPEAT_WORTH
        is_new &= ~said[0]
    return sorted(chosen)
