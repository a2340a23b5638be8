"""Scores a system, and compares two."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np

from guided_fairseq import __version__
from guided_fairseq.errors import InputError
from guided_fairseq.metrics.measure import SEED, Measure, bootstrap, interval, paired_p_value
from guided_fairseq.metrics.meteor import meteor, meteor_stages
from guided_fairseq.metrics.rouge import rouge
from guided_fairseq.metrics.tokens import LANGUAGES, PRESETS, scoring_language

METRICS = ("rouge", "bleu", "bleu-headline", "meteor", "meteor-exact")
MAX_CHARACTERS = 50_000
SAMPLES = 1000
MAX_SAMPLES = 100_000


@dataclass(frozen=True)
class Scores:
    """A system's scores from 0 to 100, under names such as "rouge1", "rougeL" and "bleu"."""

    signature: str
    lang: str
    samples: int
    _measures: dict[str, Measure] = field(repr=False)
    _references: str = field(repr=False)  # a digest, so that only like is compared with like

    @property
    def names(self) -> list[str]:
        return list(self._measures)

    def __len__(self) -> int:
        return len(self._measures[self.names[0]].statistics)

    def __getitem__(self, name: str) -> float:
        """The figure that papers report: ROUGE's F1, or another metric's score."""
        measure = self._measures[name]
        return measure.values()[measure.main_part]

    def per_row(self, name: str, part: str | None = None) -> np.ndarray:
        """Each row's score. For ROUGE, `part` is "p", "r" or, by default, "f"."""
        measure = self._measures[name]
        return measure.rows[part or measure.main_part].copy()

    def rows(self) -> Iterator[dict[str, dict[str, float]]]:
        """Every score of each row in turn."""
        for row in range(len(self)):
            yield {
                name: {part: float(values[row]) for part, values in measure.rows.items()}
                for name, measure in self._measures.items()
            }

    def to_dict(self) -> dict[str, Any]:
        """What `gsum score --json` prints, with 95% bootstrap intervals unless `samples` is 0."""
        result: dict[str, Any] = {name: item.values() for name, item in self._measures.items()}
        if self.samples:
            resampled = bootstrap(list(self._measures.values()), self.samples)
            for name, parts in zip(self._measures, resampled, strict=True):
                result[name]["interval"] = {part: interval(draws) for part, draws in parts.items()}
        return result | {"rows": len(self), "signature": self.signature}


def _texts(given: Iterable[str], role: str) -> list[str]:
    texts = [given] if isinstance(given, str) else list(given)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f"The {role} in row {number} is {type(text).__name__}, not text.")
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"The {role} in row {number} has {len(text):,} characters, over the limit of "
                f"{MAX_CHARACTERS:,}. Give one summary a row."
            )
    return texts


def _check_settings(lang: str, preset: str, metrics: list[str], samples: int) -> None:
    choices = [("language", lang, LANGUAGES), ("preset", preset, PRESETS)]
    for kind, name, known in [*choices, *(("metric", name, METRICS) for name in metrics or [""])]:
        if name not in known:
            raise InputError(f"Unknown {kind} {name!r}. Choose from {', '.join(known)}.")
    if not 0 <= samples <= MAX_SAMPLES:
        raise InputError.naming("{samples} must be from 0 to {:,}.", MAX_SAMPLES)


def signature(
    lang: str,
    preset: str,
    split: bool = True,
    metrics: Collection[str] = ("rouge",),
    samples: int = SAMPLES,
) -> str:
    """Every setting that changes a score."""
    parts = {"gsum": __version__, "lang": lang}
    if "rouge" in metrics:
        parts["rouge"] = preset if lang == "en" else "unstemmed"
        parts["split"] = "sentences" if split else "lines"
    if any(name.startswith("bleu") for name in metrics):
        parts["sacrebleu"] = version("sacrebleu")
        parts["tok"] = "13a" if lang == "en" else "words"
    if any(name.startswith("meteor") for name in metrics):
        parts["nltk"] = version("nltk")
    if samples:
        parts |= {"samples": str(samples), "seed": str(SEED)}
    return "|".join(f"{key}:{value}" for key, value in parts.items())


def score(
    predictions: Iterable[str],
    references: Iterable[str],
    *,
    lang: str = "en",
    preset: str = "pyrouge",
    metrics: Iterable[str] = ("rouge",),
    split: bool = True,
    samples: int = SAMPLES,
) -> Scores:
    """Scores each prediction against its reference. An empty one scores 0 and still counts.

    Args:
        lang: "en" follows ROUGE-1.5.5; "bn" and "any" keep the words of any script, unstemmed.
        preset: whose English stemming and sentence splitting to follow.
        metrics: any of `METRICS`.
        split: find the sentences within a line. Otherwise each line is one sentence.
        samples: resamples behind each interval and paired test, or 0 for none.
    """
    predictions, references = _texts(predictions, "prediction"), _texts(references, "reference")
    metrics = list(dict.fromkeys([metrics] if isinstance(metrics, str) else metrics))
    _check_settings(lang, preset, metrics, samples)
    if len(predictions) != len(references):
        raise InputError(
            f"There are {len(predictions)} predictions but {len(references)} references."
        )
    if not predictions:
        raise InputError("There are no rows to score.")
    lang = scoring_language(lang, references, predictions)
    if "meteor" in metrics and lang != "en":
        raise InputError("METEOR's stems and synonyms are English. Ask for meteor-exact.")
    stages = {
        name: meteor_stages(exact=name == "meteor-exact")
        for name in metrics
        if name.startswith("meteor")
    }

    measures: dict[str, Measure] = {}
    for name in metrics:
        if name == "rouge":
            measures |= rouge(predictions, references, lang, preset, split)
        elif name in stages:
            measures[name] = meteor(predictions, references, stages[name])
        else:
            from guided_fairseq.metrics.bleu import bleu  # sacreBLEU is slow to import

            measures[name] = bleu(predictions, references, lang, weighted=name == "bleu-headline")
    digest = hashlib.sha256(json.dumps(references).encode()).hexdigest()
    return Scores(signature(lang, preset, split, metrics, samples), lang, samples, measures, digest)


def compare(system: Scores, baseline: Scores) -> dict[str, dict[str, Any]]:
    """For each measure, `system` less `baseline` on the same references.

    Each holds the `difference`, its 95% paired bootstrap `interval`, and the two-sided `p_value`
    of a paired approximate randomization test.
    """
    if system._references != baseline._references:
        raise InputError("Systems can be compared only on the same references, in the same order.")
    if (system.signature, system.names) != (baseline.signature, baseline.names):
        raise InputError("Systems can be compared only when scored with the same settings.")
    if not system.samples:
        raise InputError.naming("A paired test needs resamples. Raise {samples} above 0.")
    result = {}
    for name in system.names:
        first, second = system._measures[name], baseline._measures[name]
        ours, theirs = (
            parts[first.main_part] for parts in bootstrap([first, second], system.samples)
        )
        result[name] = {
            "difference": system[name] - baseline[name],
            "interval": interval(ours - theirs),
            "p_value": paired_p_value(first, second, system.samples),
        }
    return result
