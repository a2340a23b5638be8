"""Compares the checker's verdicts with people's, and with model-written claims' labels.

GSUM_DATA=... python benchmarks/checks.py WORK [--split valid]

A summary passes if all of its sentences do. GSUM_ENTAILMENT_MODEL names another model to measure.
WORK keeps what the model said. With --split valid, the figures are given for other thresholds too.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measuring import corpus_file
from tabulate import tabulate

from guided_fairseq import find_evidence, read_document
from guided_fairseq.checkpoints.places import stamp
from guided_fairseq.document.document import Document
from guided_fairseq.files.job_keys import job_key
from guided_fairseq.inference.judge import THRESHOLD, Judge, Judges, judge_name
from guided_fairseq.pipeline.checker import Checker
from guided_fairseq.pipeline.checking import claims_of

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "examples/checks"))
from slots import entries, versions  # noqa: E402
from verdicts import SOURCES, read, summaries  # noqa: E402


class Case(NamedTuple):
    document: Document
    summary: str
    follows: bool


class Remembering(Judges, Judge):
    """It asks the model once for each premise and claim, whatever the threshold."""

    def __init__(self, work: Path) -> None:
        super().__init__()
        self.path, self.shift = work / f"{job_key({'model': stamp(judge_name())}, [])}.json", 0.0
        self.margins = json.loads(self.path.read_text()) if self.path.exists() else {}
        self.premise_words = self._judge.premise_words

    def required_for(self, sentence: str) -> Judge | None:
        return super().required_for(sentence) and self

    def margin(self, premise: str, claim: str) -> float:
        if (key := job_key({premise: claim}, [])) not in self.margins:
            self.margins[key] = self._judge.margin(premise, claim) + THRESHOLD
        return self.margins[key] - THRESHOLD - self.shift


def labelled(name: str, split: str) -> list[Case]:
    rows = summaries(corpus_file("checks/cliff").parent, name, split)
    documents = {row["source"]: Document(row["source"]) for row in rows}
    return [Case(documents[row["source"]], row["prediction"], row["true"]) for row in rows]


def written(name: str, split: str) -> Iterator[Case]:
    """Each claim is checked against a whole meeting of QMSum, or a model-written document."""
    meetings = {str(row["id"]): row["source"] for row in read(corpus_file("focus/qmsum"))}
    for entry, lines in entries(HERE / "claims" / f"{name}.txt"):
        own, key = entry.split()
        if own == split:
            is_real = name == "speakers"
            text = (
                Document(meetings[key])
                if is_real
                else read_document(HERE / "questions" / own / key)
            )
            yield from (Case(text, *each) for line in lines for each in versions(line))


def rates(cases: list[Case], passed: list[bool]) -> tuple[float, float, float]:
    """Balanced accuracy, and the shares of wrong ones that pass and of right ones that fail."""
    truth, verdicts = np.array([each.follows for each in cases]), np.array(passed)
    missed, doubted = 100 * verdicts[~truth].mean(), 100 * (~verdicts[truth]).mean()
    return 100 - (missed + doubted) / 2, missed, doubted


def passes(judge: Judges, case: Case) -> bool:
    """As `check` says, but it stops at the first sentence that fails."""
    checker, claims = Checker(case.document, judge.required_for), claims_of(case.summary)
    return bool(claims) and all(checker.check(claim).follows for claim in claims)


def by_words(case: Case) -> bool:
    return not any(each.unsupported for each in find_evidence(case.document, case.summary))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    sets = {name: cases for name in SOURCES if (cases := labelled(name, args.split))}
    sets |= {name: list(written(name, args.split)) for name in ("speakers", "everyday")}
    judge = Remembering(args.work)
    for judge.shift in (0.0, -0.5, -0.25, 0.25, 0.5) if args.split == "valid" else (0.0,):
        table = []
        for name, cases in sets.items():
            passed = [passes(judge, each) for each in cases]
            judge.path.write_text(json.dumps(judge.margins))
            wrong, baseline = sum(not each.follows for each in cases), list(map(by_words, cases))
            table.append(
                [name, len(cases), wrong, *rates(cases, passed), rates(cases, baseline)[0]]
            )
        means = np.mean([row[3:] for row in table if row[0] in SOURCES], 0)
        headers = [
            f"Threshold {THRESHOLD + judge.shift:+.2f}",
            "Rows",
            "Wrong",
            "Balanced accuracy",
        ]
        headers += ["Wrong that pass, %", "Right that fail, %", "Names and numbers alone"]
        table.append(["Mean of people's sets", None, None, *means])
        print(tabulate(table, headers, floatfmt=".1f"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
