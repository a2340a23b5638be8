"""Trains the headline judge on a packed `gru_pointer`, whose reading of each passage it builds on.

    python examples/headlines/judge.py headlines.pt FOLDER headline-judge.safetensors

benchmarks/headline_splits.py writes FOLDER. Each line of verdicts.tsv.gz has a row's id, a verdict
and a headline that a small model wrote. The verdicts are model-labelled: + is grammatical and true,
~ is so too but misses the news, and - is faulty. Those of whole-valid.jsonl only measure the judge.
"""

import argparse
import gzip
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from guided_fairseq.files.row_file import RowFile
from guided_fairseq.inference.model import Model
from guided_fairseq.pipeline.headline_features import HeadlineFeatures
from guided_fairseq.pipeline.headline_judge import HeadlineJudge
from guided_fairseq.pipeline.headline_network import Case, risks, shapes
from guided_fairseq.writers.headline import headline_passage

VERDICTS = Path(__file__).with_name("verdicts.tsv.gz")
LEAST_PASSAGES = 300  # that have a feature; rarer ones are learned by heart
EPOCHS, BATCH, RATE, DROPOUT = 3, 16, 4e-3, 0.2


class Labelled(NamedTuple):
    passage: list[str]
    headlines: list[str]
    is_sound: np.ndarray


def labelled(rows: Path, model: Model) -> Iterator[Labelled]:
    by_row = defaultdict[str, dict[str, str]](dict)
    with gzip.open(VERDICTS, "rt", encoding="utf-8") as lines:
        for row_id, verdict, headline in (line.rstrip("\n").split("\t") for line in lines):
            by_row[row_id][headline] = verdict
    for row in RowFile(rows):
        if own := by_row.get(str(row.id)):
            is_sound = np.array([*own.values()]) != "-"
            yield Labelled(headline_passage(row.source, model), list(own), is_sound)


def common_features(rows: Sequence[Labelled]) -> list[str]:
    counts = Counter[str]()
    for row in rows:
        features = HeadlineFeatures(row.passage)
        said = [word for each in row.headlines for word, _ in features.of_headline(each)]
        counts.update({each for word in features.of_passage() + said for each in word})
    return sorted(each for each, count in counts.items() if count >= LEAST_PASSAGES)


def untrained(features: int, state_width: int) -> dict[str, Tensor]:
    weights = {}
    for name, shape in shapes(features, state_width).items():
        spread = 0.1 if name == "embedding" else (3 * shape[0]) ** -0.5 * (len(shape) > 1)
        weights[name] = spread * torch.randn(shape)
    weights["word_risk_bias"] -= 3  # so that their sums start near even odds
    weights["passage_risk_bias"] -= 6
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def with_dropout(case: Case, generator: np.random.Generator) -> Case:
    def dropped(values: np.ndarray) -> np.ndarray:
        return values * (generator.random(values.shape, np.float32) >= DROPOUT)

    return replace(
        case,
        passage=dropped(case.passage),
        headlines=dropped(case.headlines),
        states=dropped(case.states) / (1 - DROPOUT),
    )


def loss(weights: Mapping[str, Tensor], case: Case, is_sound: np.ndarray) -> Tensor:
    found = risks(weights, case, torch) + 1e-4
    return found.where(torch.from_numpy(is_sound), -(-(-found).expm1()).log()).sum()


def trained(cases: list[tuple[Case, np.ndarray]], features: int) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    order, generator = random.Random(0), np.random.default_rng(0)
    weights = untrained(features, cases[0][0].states.shape[1])
    optimizer = torch.optim.AdamW(weights.values(), RATE, weight_decay=0.1, fused=True)
    starts = range(0, len(cases), BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda update: min((update + 1) / 20, 1 - update / (EPOCHS * len(starts)))
    )
    for _ in range(EPOCHS):
        order.shuffle(cases)
        for batch in (cases[start : start + BATCH] for start in starts):
            losses = [loss(weights, with_dropout(case, generator), own) for case, own in batch]
            optimizer.zero_grad()
            (torch.stack(losses).sum() / sum(len(own) for _, own in batch)).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1)
            optimizer.step()
            schedule.step()
    return {name: weight.numpy(force=True) for name, weight in weights.items()}


def report(judge: HeadlineJudge, rows: Sequence[Labelled]) -> None:
    found = (judge.verdicts(row.passage, row.headlines) for row in rows)
    chances = np.array([each.chance for own in found for each in own])
    is_sound = np.concatenate([row.is_sound for row in rows])
    in_order = (chances[is_sound, None] > chances[~is_sound]).mean()
    print(f"Of {len(chances)} validation headlines, {is_sound.mean():.0%} are sound.")
    print(f"A sound one is ranked above a faulty one in {in_order:.1%} of pairs.")


def main(model: str, folder: Path, output: Path) -> None:
    reader = Model.load(model, "auto", "cpu", compile=False)
    rows = list(labelled(folder / "raw/train.jsonl", reader))
    vocabulary = common_features(rows)
    blank = HeadlineJudge(reader, vocabulary, {})
    cases = [(blank.case(row.passage, row.headlines)[0], row.is_sound) for row in rows]
    judge = HeadlineJudge(reader, vocabulary, trained(cases, len(vocabulary)))
    output.write_bytes(judge.packed())
    report(judge, list(labelled(folder / "whole-valid.jsonl", reader)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    main(args.model, args.folder, args.output)
