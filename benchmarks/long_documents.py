"""Questions about a long document: their time and memory, and what narrowing by words loses.

GSUM_DATA=... python benchmarks/long_documents.py
GSUM_DATA=... python benchmarks/long_documents.py --only narrowing  # which runs no network

The documents are people's passages from Wikipedia, joined, and the questions are theirs too.
"""

import argparse
import gc
import gzip
import json
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, takewhile
from random import Random
from typing import Any, NamedTuple
from unittest.mock import patch

from answers import opens_with_a_span
from measuring import corpus_file, corpus_rows, hardware
from tabulate import tabulate

from guided_fairseq import Document, Summarizer
from guided_fairseq.finding import gate, narrowing, search
from guided_fairseq.finding.passages import Passages
from guided_fairseq.text.words import words

WORDS = 100_000
SETS = ("selqa", "wikiqa", "clapnq", "squad")
Row = dict[str, Any]


class Case(NamedTuple):
    text: str
    rows: list[Row]  # the questions that it answers, in a random order


def rows_of(name: str) -> list[Row]:
    with gzip.open(corpus_file(f"answers/{name}"), "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def case_of(name: str, size: int, seed: int = 0) -> Case:
    """A set that is too small is filled up with WikiQA's passages."""
    generator, own = Random(seed), rows_of(name)
    sources: list[str] = []
    for rows in (own, rows_of("wikiqa")):
        distinct = list(dict.fromkeys(row["source"] for row in rows))
        sources += generator.sample(distinct, len(distinct))
    ends = takewhile(size.__ge__, accumulate(len(source.split()) for source in sources))
    chosen = dict.fromkeys(sources[: len(list(ends))])
    asked = [r for r in own if r["source"] in chosen and (r.get("sentences") or r.get("answers"))]
    text = "\n\n".join(generator.sample(list(chosen), len(chosen)))
    return Case(text, generator.sample(asked, len(asked)))


def spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def right_passages(row: Row, passages: Passages, lines: list[str]) -> set[int]:
    """Those with a sentence of the question's own source that answers it. `lines` are spaced."""
    source, answers = spaced(row["source"]), list(map(spaced, row.get("sentences") or []))
    spans = list(map(spaced, row.get("answers") or []))

    def answers_it(line: str) -> bool:
        is_said = any(line in each for each in answers) or any(each in line for each in spans)
        return is_said and len(line.split()) > 3 and line in source

    return {at for at, span in enumerate(passages.spans) if any(answers_it(lines[n]) for n in span)}


def kept_by_narrowing(args: argparse.Namespace) -> None:
    counts, table = (16, 32, narrowing.CANDIDATES, 96, 192), []
    for name in SETS:
        case = case_of(name, WORDS)
        passages = Passages(Document(case.text).sentences)
        lines, kept = [spaced(sentence.text) for sentence in passages.sentences], []
        for row in case.rows[: args.questions]:
            if right := right_passages(row, passages, lines):
                scores = passages.word_ranking.scores(row["topic"])
                kept.append([not right.isdisjoint(narrowing.candidates(scores, n)) for n in counts])
        table.append([name, len(kept), *map(sum, zip(*kept, strict=True))])
    heads = [f"In {WORDS:,} words", "Questions", *(f"Right passage in {n}" for n in counts)]
    print(tabulate(table, heads, "github"))


def answers(args: argparse.Namespace) -> None:
    """The same questions with narrowing, and with networks that read the whole."""
    case, summarizer, table = case_of("squad", WORDS), Summarizer.from_pretrained(), []
    rows = case.rows[: args.questions]
    for name, most in (("Narrowed", narrowing.MOST_READ_WHOLE), ("Read whole", WORDS * 2)):
        with patch.object(search, "MOST_READ_WHOLE", most):
            # A last line keeps the two documents' indexes apart.
            ask = partial(summarizer.explain, f"{case.text}\n\n{name}.")
            said = [row | {"prediction": ask(focus=row["topic"]).text} for row in rows]
        table.append([name, sum(map(opens_with_a_span, said))])
    print(tabulate(table, [f"In {WORDS:,} words", f"Right answers of {len(rows)}"], "github"))


def seconds(clock: Callable[[], float], work: Callable[[], object]) -> float:
    start = clock()
    work()
    return clock() - start


def questions(summarizer: Summarizer, case: Case) -> Iterator[Callable[[], object]]:
    """Each gets a copy of the text, as each request to a server does."""
    for row in case.rows:
        yield partial(summarizer.explain, case.text.encode().decode(), focus=row["topic"])


def megabytes(work: Callable[[], object]) -> tuple[float, float]:
    """What Python and numpy keep after it, and their peak. The networks' own is bounded."""
    tracemalloc.start()
    work()
    gc.collect()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return kept / 1e6, peak / 1e6


def speed(args: argparse.Namespace) -> None:
    """All models have been loaded, and each document and article is new to them."""
    timed = partial(seconds, time.process_time if args.cpu_time else time.perf_counter)
    summarizer = Summarizer.from_pretrained()
    first_article, *articles = corpus_rows("cnn/test", 1 + args.runs)
    summarizer.summarize(first_article.source)
    times: dict[str, list[float]] = {}
    with patch.object(gate, "THRESHOLD", -float("inf")):  # a refusal would be quicker
        next(questions(summarizer, case_of("clapnq", 2000)))()
        for seed, article in enumerate(articles):
            raw = partial(summarizer.summarize, article.source, raw=True, min_len=55, max_len=140)
            short, long = (
                questions(summarizer, case_of("selqa", size, seed)) for size in (WORDS // 10, WORDS)
            )
            works = {"raw": raw, "short": next(short), "first": next(long), "second": next(long)}
            for name, work in works.items():
                times.setdefault(name, []).append(timed(work))
        (_, short_peak), (kept, peak) = (
            megabytes(next(questions(summarizer, case_of("wikiqa", size))))
            for size in (WORDS // 10, WORDS)
        )
    mean = {name: statistics.fmean(own) for name, own in times.items()}
    table = [
        ["One --raw article, in seconds", mean["raw"]],
        [f"A first question about {WORDS:,} words, in articles", mean["first"] / mean["raw"]],
        ["A second question, in articles", mean["second"] / mean["raw"]],
        [
            "Time of a first question, over that for a tenth of the words",
            mean["first"] / mean["short"],
        ],
        ["Its peak memory beside the models, over that for a tenth", peak / short_peak],
        ["Megabytes that are kept for the next question", kept],
    ]
    print(tabulate(table, [f"{hardware()}; {args.runs} runs", ""], "github", ".3g"))


def main() -> None:
    parts = {"narrowing": kept_by_narrowing, "answers": answers, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=list(parts))
    parser.add_argument("--runs", type=int, default=5, help="documents, and articles")
    parser.add_argument("--questions", type=int, default=100, help="of each set")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    args = parser.parse_args()
    for name in args.only:
        parts[name](args)


if __name__ == "__main__":
    main()
