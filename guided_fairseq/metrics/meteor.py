"""METEOR (Banerjee and Lavie 2005), aligned by NLTK."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from guided_fairseq.errors import InputError
from guided_fairseq.metrics.measure import Measure
from guided_fairseq.metrics.tokens import summary_words


def meteor_stages(*, exact: bool) -> dict[str, Any]:
    """NLTK's stemmer and thesaurus, or for exact matching ones that find nothing."""
    try:
        from nltk.corpus import wordnet
        from nltk.stem import PorterStemmer
    except ImportError:
        raise InputError("METEOR needs NLTK: pip install nltk") from None
    if exact:
        return {
            "stemmer": SimpleNamespace(stem=lambda word: word),
            "wordnet": SimpleNamespace(synsets=lambda word: []),
        }
    try:
        wordnet.ensure_loaded()
    except LookupError:
        raise InputError(
            "METEOR's synonyms need WordNet: python -m nltk.downloader wordnet "
            "(or ask for meteor-exact, which needs none)"
        ) from None
    return {"stemmer": PorterStemmer(), "wordnet": wordnet}


def meteor(
    predictions: Sequence[str], references: Sequence[str], stages: dict[str, Any]
) -> Measure:
    from nltk.translate.meteor_score import single_meteor_score

    rows = [
        single_meteor_score(
            summary_words(reference, "any"), summary_words(prediction, "any"), **stages
        )
        for prediction, reference in zip(predictions, references, strict=True)
    ]
    return Measure.mean_of(score=100 * np.array(rows))
