"""The texts behind the figures: the rows where each system does best and worst."""

from dataclasses import dataclass

import numpy as np

from guided_fairseq.analysis.study import Study


@dataclass(frozen=True)
class Output:
    system: str
    rouge1: float
    guidance: str | None
    summary: str


@dataclass(frozen=True)
class Example:
    row: int  # counted from 1
    source: str | None
    reference: str
    outputs: list[Output]


Examples = dict[str, list[Example]]  # by title


def best_and_worst(study: Study, count: int) -> Examples:
    """`count` rows at each end by ROUGE-1, and by its difference from the first system's."""
    scores = {name: own.per_row("rouge1") for name, own in study.scores.items()}
    baseline = next(iter(scores))

    def example(place: int) -> Example:
        guidance = {name: own[place] for name, own in study.guidance.items()}
        outputs = [
            Output(name, float(scores[name][place]), guidance.get(name), own[place])
            for name, own in study.predictions.items()
        ]
        source = study.sources[place] if study.sources else None
        return Example(place + 1, source, study.references[place], outputs)

    groups: dict[str, list[int]] = {}
    for name, own in scores.items():
        best = _highest(own, min(count, (len(own) + 1) // 2))
        groups[f"{name}: best"] = best
        groups[f"{name}: worst"] = [p for p in _highest(-own, len(own)) if p not in best][:count]
        for title, sign in (("gains most on", 1), ("loses most to", -1)):
            change = sign * (own - scores[baseline])
            groups[f"{name}: {title} {baseline}"] = [
                place for place in _highest(change, count) if change[place] > 0
            ]
    return {title: list(map(example, places)) for title, places in groups.items() if places}


def _highest(values: np.ndarray, count: int) -> list[int]:
    return np.argsort(-values, kind="stable")[:count].tolist()
