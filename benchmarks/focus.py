"""`--focus` and `--words` on topics and summaries that people wrote.

GSUM_DATA=... python benchmarks/focus.py WORK               # the second half of each file
GSUM_DATA=... python benchmarks/focus.py WORK --half first  # for tuning

`facebook/bart-large-mnli` judges what follows from a document. The product never uses it.
"""

import argparse
import gzip
import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import regex
from measuring import corpus_file, corpus_rows, hardware, seconds
from systems import PRECISION, Job
from tabulate import tabulate

from guided_fairseq import Summarizer
from guided_fairseq.analysis.entailment import Entailment, premises
from guided_fairseq.inference.judge import Judges
from guided_fairseq.metrics import score
from guided_fairseq.pipeline.path import Pipeline
from guided_fairseq.pipeline.request import Options, Request
from guided_fairseq.pipeline.select import Brief, select
from guided_fairseq.text.inflections import base_form
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.transcripts import is_transcript
from guided_fairseq.text.words import words
from guided_fairseq.writers.quote import QuoteWriter

WORDS = {"mac-doc": 30, "newts": 65, "qmsum": 65}
JUDGE = "facebook/bart-large-mnli"
BOILERPLATE = regex.compile(
    r"(?i)CNN|iReport|Mail ?Online|Daily Mail|click here|back to the page|www\.|http"
)
WHOLE = regex.compile(r"""[.!?]["'”’)]*$""")


@dataclass(frozen=True)
class Case:
    source: str
    topic: str
    target: str


def cases(name: str, half: str, count: int) -> list[Case]:
    """Spread evenly over the half."""
    with gzip.open(corpus_file(f"focus/{name}")) as file:
        rows = list(map(json.loads, file))
    rows = rows[: len(rows) // 2] if half == "first" else rows[len(rows) // 2 :]
    found = [
        Case(row["source"], each["topic"], each["target"])
        for row in rows
        for each in row.get("questions", [row])
    ]
    count = min(count, len(found))
    return [found[place * len(found) // count] for place in range(count)]


@cache
def summarizer() -> Summarizer:
    return Summarizer.from_pretrained(precision=PRECISION)


class Quoting(QuoteWriter):
    def takes(self, brief: Brief) -> bool:
        return True


def request(source: str, topic: str, size: int) -> Request:
    return Request.of(source, "", Options(), focus=topic, words=size)


def brief(source: str, topic: str, size: int) -> Brief:
    return select(request(source, topic, size), summarizer()._model)


def quoted(rows: Sequence[Case], size: int) -> list[str]:
    """The same path with no model to write. The gate still refuses what it would."""
    model, requests = summarizer()._model, (request(row.source, row.topic, size) for row in rows)
    pipeline = Pipeline(model, lambda own: [Quoting(own)], Judges(), logs_notes=False)
    return [each.text for each in pipeline.run(requests)]


def opening(source: str, size: int) -> str:
    """The first sentences, to the nearest length."""
    sentences = split_sentences(source)[:size]
    starts = (" ".join(sentences[:count]) for count in range(1, len(sentences) + 1))
    return min(starts, key=lambda text: abs(len(text.split()) - size))


def systems(name: str, rows: Sequence[Case], work: Path, only: str) -> dict[str, list[str]]:
    size, sources = WORDS[name], [row.source for row in rows]
    lengths = {"raw": True, "min_len": size, "max_len": 2 * size}
    makers = {
        "`--focus --words`": lambda: Job(
            sources, {"focus": [row.topic for row in rows], "words": size}
        ).summaries(work),
        "The chosen passages, quoted": lambda: quoted(rows, size),
        "No guidance, `--raw`": lambda: Job(sources, lengths).summaries(work),
        "The opening": lambda: [opening(source, size) for source in sources],
    }
    return {system: make() for system, make in makers.items() if regex.search(only, system)}


def less_the_question(text: str, topic: str) -> str:
    asked = set(map(base_form, words(topic)))
    return " ".join(word for word in words(text) if base_form(word) not in asked)


def is_copied(sentence: str, source: str) -> bool:
    """Whole, give or take a dateline."""
    said = words(sentence)
    return any(
        said == (own := words(each))[-len(said) :] and len(own) - len(said) <= 3
        for each in split_sentences(source)
    )


def measures(
    name: str, rows: Sequence[Case], texts: Sequence[str], judge: Entailment | None
) -> list[object]:
    targets = [row.target for row in rows]
    rouge1 = score(texts, targets)["rouge1"]
    if name == "qmsum":
        topics = [row.topic for row in rows]
        rouge2 = score(*(list(map(less_the_question, side, topics)) for side in (texts, targets)))[
            "rouge2"
        ]
    else:
        rouge2 = score(texts, targets)["rouge2"]
    pairs, copies = [], []
    for row, text in zip(rows, texts, strict=True):
        claims = split_sentences(text)
        pairs += zip(premises(with_speakers(row.source), claims, "en"), claims, strict=True)
        copies += [is_copied(claim, row.source) for claim in claims]
    entailed = None
    if judge:
        chances = judge.probabilities(
            [pair for pair, copy in zip(pairs, copies, strict=True) if not copy]
        )
        entailed = 100 * (sum(copies) + sum(chance > 0.5 for chance in chances)) / len(pairs)
    is_foreign = (
        (found := BOILERPLATE.search(text)) and found[0] not in row.source
        for row, text in zip(rows, texts, strict=True)
    )
    return [
        *(rouge1, rouge2, round(statistics.fmean(len(text.split()) for text in texts))),
        *(
            100 * statistics.fmean(copies),
            entailed,
            sum("?" in text for text in texts),
            sum(map(bool, is_foreign)),
        ),
    ]


@cache
def with_speakers(source: str) -> str:
    """A sentence of a transcript is judged with its speaker."""
    if not is_transcript(source):
        return source
    turns = (line.partition(": ") for line in source.split("\n"))
    return "\n".join(
        f"{speaker}: {each}" for speaker, _, said in turns for each in split_sentences(said)
    )


def quality(sets: dict[str, list[Case]], args: argparse.Namespace) -> None:
    judge = None if args.no_judge else Entailment(JUDGE)
    columns = ["R-1", "R-2", "Words", "Copied, %", "Entailed, %", "Questions", "Boilerplate"]
    for name, rows in sets.items():
        written = systems(name, rows, args.work, args.systems)
        (args.work / f"{name}.json").write_text(json.dumps(written, indent=1))  # to be read
        table = [[system, *measures(name, rows, texts, judge)] for system, texts in written.items()]
        print(
            tabulate(table, [f"{name}, {len(rows)} rows, {PRECISION}", *columns], "github", ".1f"),
            end="\n\n",
            flush=True,
        )


def coverage(sets: dict[str, list[Case]], args: argparse.Namespace) -> None:
    table = []
    for name, rows in sets.items():
        others = [*rows[len(rows) // 2 :], *rows[: len(rows) // 2]]
        refused = [
            [not brief(row.source, each.topic, 60).finding.answered for each in (other, row)]
            for row, other in zip(rows, others, strict=True)
        ]
        shares = (100 * statistics.fmean(side) for side in zip(*refused, strict=True))
        table.append([name, len(rows), *shares])
    columns = ["Refused", "Rows", "Another document's focus, %", "Its own, %"]
    print(tabulate(table, columns, "github", ".0f"), end="\n\n", flush=True)


def lengths(sets: dict[str, list[Case]], args: argparse.Namespace) -> None:
    sources = [row.source for row in corpus_rows("cnn/test", 200) if len(row.source.split()) > 400][
        : args.few
    ]
    table = []
    for size in (20, 60, 200):
        texts = Job(sources, {"words": size}).summaries(args.work)
        is_right = [
            abs(len(text.split()) - size) <= max(5, size / 5) and WHOLE.search(text)
            for text in texts
        ]
        table.append([size, len(texts), sum(map(bool, is_right))])
    print(
        tabulate(table, ["`--words`", "Articles", "Near it, in whole sentences"], "github"),
        end="\n\n",
        flush=True,
    )


def speed(sets: dict[str, list[Case]], args: argparse.Namespace) -> None:
    model, plain, focused = summarizer(), 0.0, 0.0
    model.summarize(sets["newts"][0].source, focus="the weather")  # loads the small models
    for row in list({row.source: row for row in sets["mac-doc"]}.values())[: args.few // 2]:
        # The first word differs, so that neither finds the article encoded.
        plain += seconds(lambda: model.summarize(f"A. {row.source}", raw=True))  # noqa: B023
        focused += seconds(lambda: model.summarize(f"B. {row.source}", focus=row.topic))  # noqa: B023
    print(f"{hardware()}: a focus takes {focused / plain:.2f} times as long as --raw.")


def main() -> None:
    parts = {part.__name__: part for part in (quality, coverage, lengths, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--half", choices=("first", "second"), default="second")
    parser.add_argument("--rows", type=int, default=60)
    parser.add_argument("--few", type=int, default=20, help="articles for each length")
    parser.add_argument("--sets", nargs="+", choices=WORDS, default=WORDS)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--systems", default="", help="a pattern for their names")
    parser.add_argument("--no-judge", action="store_true")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    sets = {name: cases(name, args.half, args.rows) for name in args.sets}
    for part in args.only:
        parts[part](sets, args)


if __name__ == "__main__":
    main()
