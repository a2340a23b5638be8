"""What the checked default costs and gains beside `--raw`, on news and on long documents.

GSUM_DATA=... python benchmarks/defaults.py WORK                # cnn/test
GSUM_DATA=... python benchmarks/defaults.py WORK --split valid  # for tuning

Every printed sentence is split and checked afresh, as a reader would check it. Since the product's
own check can be wrong, `facebook/bart-large-mnli`, which it never uses, judges them too.
"""

import argparse
import gzip
import json
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from focus import BOILERPLATE, JUDGE, is_copied, with_speakers
from measuring import corpus_file, corpus_rows, hardware
from systems import PRECISION, Job, print_table
from tabulate import tabulate

from guided_fairseq import Document, Evidence, Summarizer, check
from guided_fairseq.analysis.entailment import Entailment, premises
from guided_fairseq.text.sentences import split_sentences

SYSTEMS = {"`--raw`": {"raw": True}, "The default": {}}


def long_documents(split: str) -> dict[str, str]:
    """Five each of papers, meetings, stories and encyclopedia articles, of over two windows."""

    def rows(name: str) -> list[dict]:
        with gzip.open(corpus_file(name)) as file:
            return list(map(json.loads, file))

    articles: dict[str, dict[str, None]] = {}
    for row in rows("answers/squad"):
        articles.setdefault(row["title"], {})[row["source"]] = None
    kinds = {
        "paper": [row["source"] for row in rows("pubmed/sample")],
        "meeting": [row["source"] for row in rows("focus/qmsum")],
        "story": [row["source"] for row in rows("answers/squality-valid")],
        "article": ["\n".join(passages) for passages in articles.values()],
    }
    long = {kind: [t for t in texts if len(t.split()) > 1600] for kind, texts in kinds.items()}
    return {
        f"{kind} {number}": text
        for kind, texts in long.items()
        for number, text in enumerate(texts[:5] if split == "valid" else texts[-5:], 1)
    }


def faults(
    sources: Sequence[str], texts: Sequence[str], judge: Entailment | None
) -> tuple[list[list[Evidence]], list[object]]:
    """Each summary's evidence, and the counts of the columns that `report` names."""
    found, pairs, foreign = [], [], 0
    for source, text in zip(sources, texts, strict=True):
        claims = split_sentences(text)
        found.append(check(source, text).evidence)
        foreign += sum(any(it not in source for it in BOILERPLATE.findall(c)) for c in claims)
        own = [claim for claim in claims if not is_copied(claim, source)]
        pairs += zip(premises(with_speakers(source), own, "en"), own, strict=True)
    checked = [each for own in found for each in own]
    failed = [each.sentence for each in checked if each.unsupported or not each.sources]
    doubted = judge and sum(chance <= 0.5 for chance in judge.probabilities(pairs))
    return found, [len(checked), len(checked) - len(pairs), len(failed), foreign, doubted]


def report(name: str, sources: list[str], args: argparse.Namespace) -> dict[str, list[str]]:
    written = {
        system: Job(sources, options).summaries(args.work) for system, options in SYSTEMS.items()
    }
    (args.work / f"{name}.json").write_text(json.dumps(written, indent=1))  # to be read
    judge, table = None if args.no_judge else Entailment(JUDGE), []
    for system, texts in written.items():
        found, counts = faults(sources, texts, judge)
        late = sum(map(draws_on_second_half, sources, found))
        table.append([system, *counts, late])
    columns = ["Sentences", "Copied", "Fail the check", "Boilerplate", "Judged not to follow"]
    title = f"{len(sources)} {name}, {PRECISION}"
    print(tabulate(table, [title, *columns, "Reach the second half"], "github"), end="\n\n")
    return written


def draws_on_second_half(source: str, evidence: Sequence[Evidence]) -> bool:
    """Whether, by words, a whole sentence of the summary comes from there."""
    sizes = [len(sentence.text.split()) for sentence in Document(source).sentences]
    starts = (sum(sizes[: each.sources[0] - 1]) for each in evidence if each.sources)
    return any(2 * start >= sum(sizes) for start in starts)


def news(args: argparse.Namespace) -> None:
    rows = corpus_rows(f"cnn/{args.split}", args.rows)
    written = report("articles", [row.source for row in rows], args)
    opening = [" ".join(split_sentences(row.source)[:3]) for row in rows]
    print_table(written | {"The opening": opening}, rows, f"cnn/{args.split}")


def long(args: argparse.Namespace) -> None:
    report("long documents", list(long_documents(args.split).values()), args)


def speed(args: argparse.Namespace) -> None:
    model = Summarizer.from_pretrained(precision=PRECISION)
    first, *rows = corpus_rows(f"cnn/{args.split}", 1 + args.rows // 5)
    model.summarize(first.source, raw=True)
    model.check(first.source, "This loads the checker.")
    times: dict[str, list[float]] = {system: [] for system in SYSTEMS}
    # A system's turns are far apart from the other's, so neither finds an article still encoded.
    for turn, system in enumerate([*SYSTEMS, *reversed(SYSTEMS)]):
        for row in rows[turn // 2 :: 2]:
            start = time.perf_counter()
            model.summarize(row.source, **SYSTEMS[system])
            times[system].append(time.perf_counter() - start)
    raw, default = map(statistics.fmean, times.values())
    print(f"{hardware()}, {len(rows)} articles: {default:.2f} s each, and {raw:.2f} s with --raw.")
    print(f"The default takes {default / raw:.2f} times as long.")


def main() -> None:
    parts = {part.__name__: part for part in (news, long, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--no-judge", action="store_true")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for part in args.only:
        parts[part](args)


if __name__ == "__main__":
    main()
