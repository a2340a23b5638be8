"""Scores the models that pick sentences as summaries, on the CNN rows in $GSUM_DATA.

python benchmarks/extractors.py [WORK]

WORK adds the extractors that `CPU=1 examples/extractors.sh $GSUM_DATA/cnn WORK` trained. Each
system's number of sentences is chosen on the validation rows. MatchSum's is its own.
"""

import argparse
import statistics
from collections.abc import Callable
from pathlib import Path

import torch
from measuring import corpus_rows
from systems import rouge1_gain

from guided_fairseq.guidance.sentence_predictor import bundled_predictor
from guided_fairseq.guidance.sentences import oracle_sentences
from guided_fairseq.metrics import Scores, score
from guided_fairseq.predictors import load_matcher
from guided_fairseq.predictors.loading import load_extractor
from guided_fairseq.predictors.selection import Extractor
from guided_fairseq.text.rows import Row
from guided_fairseq.text.sentences import split_sentences

COUNTS = (1, 2, 3)
# From rows, to their selections at any count.
System = Callable[[list[Row]], Callable[[int], list[str]]]


def by_row(pick: Callable[[Row, int], list[str]]) -> System:
    return lambda rows: lambda count: ["\n".join(pick(row, count)) for row in rows]


def trained(path: Path) -> System:
    extractor = load_extractor(path)
    assert isinstance(extractor, Extractor)

    def system(rows: list[Row]) -> Callable[[int], list[str]]:
        with torch.inference_mode():
            read = extractor.read([row.source for row in rows])
        return lambda count: [scored.best(count) for scored in read]

    return system


def scored(selections: list[str], rows: list[Row]) -> Scores:
    return score(selections, [row.target or "" for row in rows])


def best_count(system: System, rows: list[Row]) -> int:
    """By the mean of ROUGE-1, 2 and L."""
    select = system(rows)
    trials = {count: scored(select(count), rows) for count in COUNTS}
    return max(COUNTS, key=lambda n: statistics.fmean(trials[n][name] for name in trials[n].names))


def gain(system: Scores, baseline: Scores) -> str:
    return "" if system is baseline else rouge1_gain(system, baseline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path, nargs="?", help="the recipe's folder")
    args = parser.parse_args()
    valid, test = corpus_rows("cnn/valid"), corpus_rows("cnn/test")

    lead = by_row(lambda row, count: split_sentences(row.source)[:count])
    results = {f"Lead-{count}": scored(lead(test)(count), test) for count in COUNTS}
    two = results["Lead-2"]

    def add(label: str, system: System) -> Scores:
        count = best_count(system, valid)
        results[f"{label}, N = {count}"] = scores = scored(system(test)(count), test)
        return scores

    predictor = add(
        "The predictor", by_row(lambda row, n: bundled_predictor().select(row.source, n))
    )
    if args.work:
        add("BertExt", trained(args.work / "bert_ext"))
        matcher = load_matcher(args.work / "match_sum")
        sizes = " or ".join(map(str, matcher.card.counts))
        results[f"MatchSum, {sizes} of {matcher.card.pool}"] = scored(
            matcher.select([row.source for row in test]), test
        )
    add(
        "Oracle",
        by_row(lambda row, n: oracle_sentences(row.source, row.target or "", n, fill=False)),
    )

    print(f"{len(test)} test rows; counts chosen on {len(valid)} others.\n")
    print("| Selection | R-1 | R-2 | R-L | R-1 over Lead-2 | R-1 over the predictor |")
    print("| --- " * 6 + "|")
    for label, scores in results.items():
        cells = [f"{scores[name]:.1f}" for name in scores.names]
        cells += [gain(scores, two), gain(scores, predictor)]
        print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
