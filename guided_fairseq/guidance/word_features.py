"""A document as the sentence predictor reads it: each token's id, and where and how it recurs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import regex

from guided_fairseq.guidance.terms import STOP_WORDS
from guided_fairseq.progress import stoppable
from guided_fairseq.text.words import normalize

UNKNOWN = 0
FEATURE_COUNT = 19
STEM = 5  # letters; enough to join most forms of a word, in any language
_TOKEN = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*|\S")
_QUOTES = frozenset('"“”')
# Training has hardly any document of more sentences, so a longer one's counts stop here.
_MOST = 100


@dataclass(frozen=True)
class Tokens:
    """Of all the sentences, one after the other."""

    texts: list[str]  # in lower case
    ids: np.ndarray
    features: np.ndarray  # [tokens, FEATURE_COUNT]
    sizes: np.ndarray  # the tokens in each sentence
    sentence: np.ndarray  # each token's
    is_word: np.ndarray
    stems: np.ndarray  # a number that tokens of one stem share
    pairs: np.ndarray  # the same for each stem with the next


def common_tokens(documents: Iterable[str], count: int) -> list[str]:
    """Those that the most documents hold, the commonest first."""
    held = Counter[str]()
    for document in documents:
        held.update(set(_TOKEN.findall(normalize(document).lower())))
    return sorted(held, key=lambda token: (-held[token], token))[:count]


def numbered_vocabulary(tokens: Iterable[str]) -> dict[str, int]:
    return {token: id for id, token in enumerate(tokens, UNKNOWN + 1)}


def _numbered(texts: Iterable[str]) -> tuple[np.ndarray, list[str]]:
    """The distinct texts, and each text's place among them."""
    places: dict[str, int] = {}
    return np.array([places.setdefault(text, len(places)) for text in texts]), list(places)


def _level(counts: np.ndarray) -> np.ndarray:
    return np.log1p(np.minimum(counts, _MOST)) / 2


def _recurrence(kinds: np.ndarray, sentence: np.ndarray) -> list[np.ndarray]:
    """How often each token's kind occurs in all and earlier, and in which sentences."""
    counts, order = np.bincount(kinds), np.argsort(kinds, kind="stable")
    starts = (np.cumsum(counts) - counts)[kinds]
    place = np.argsort(order)
    earlier, first = place - starts, sentence[order[starts]]
    gap = sentence[order[(place + 1) % len(order)]] - sentence
    nearness = (earlier + 1 < counts[kinds]) / (1 + abs(gap))
    return [_level(counts[kinds]), _level(earlier), _level(first), first == 0, nearness]


def tokens_of(sentences: Sequence[str], vocabulary: Mapping[str, int]) -> Tokens:
    """Needs a sentence at least. The commoner a token, the lower its id in `vocabulary`."""
    rows = [_TOKEN.findall(normalize(sentence)) or [" "] for sentence in stoppable(sentences)]
    sizes = np.array(list(map(len, rows)))
    sentence = np.repeat(np.arange(len(rows)), sizes)
    spelled, spellings = _numbered(chain.from_iterable(rows))
    lower = [spelling.lower() for spelling in spellings]
    ids = np.array([vocabulary.get(text, UNKNOWN) for text in lower])[spelled]
    flags = [
        (
            text[0].isalnum(),
            text in STOP_WORDS,
            text != spelling,
            text[0].isdigit(),
            text in _QUOTES,
        )
        for text, spelling in zip(lower, spellings, strict=True)
    ]
    is_word, is_stop, has_capital, is_number, is_quote = np.array(flags)[spelled].T
    stems = _numbered(text[:STEM] for text in lower)[0][spelled]
    pairs = np.unique(stems * len(stems) + np.roll(stems, -1), return_inverse=True)[1]
    starts = (np.cumsum(sizes) - sizes)[sentence]
    quotes = np.cumsum(is_quote) - is_quote
    columns = [
        *(is_word, is_stop, has_capital, is_number, (quotes - quotes[starts]) % 2),
        *_recurrence(stems, sentence),
        *_recurrence(pairs, sentence)[:3],
        *(_level(sentence), 1 / (1 + sentence), sentence / len(rows)),
        _level(np.arange(len(sentence)) - starts),
        _level(sizes[sentence]),
        _level(np.full(len(sentence), len(rows))),
    ]
    texts = [lower[place] for place in spelled.tolist()]
    features = np.stack(columns, 1, dtype=np.float32)
    return Tokens(texts, ids, features, sizes, sentence, is_word, stems, pairs)
