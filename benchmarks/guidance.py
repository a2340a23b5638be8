"""Measures guidance on the corpora in $GSUM_DATA.

python benchmarks/guidance.py            # the oracle's speed, and time and memory at scale
python benchmarks/guidance.py quality    # what guidance shares with the references
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

from guided_fairseq.files.row_file import RowFile
from guided_fairseq.text.rows import Row
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

Text = list[str]


def read(name: str, count: int | None = None) -> list[Row]:
    return list(islice(RowFile(Path(os.environ["GSUM_DATA"], f"{name}.jsonl.gz")), count))


def rouge(texts: list[Text], reference: Text, n: int) -> float:
    def grams(text: Text) -> set[tuple[str, ...]]:
        return set(zip(*(text[start:] for start in range(n)), strict=False))

    found, wanted = set().union(*map(grams, texts)), grams(reference)
    return 2 * len(found & wanted) / (len(found) + len(wanted) or 1)


def naive_selection(document: list[Text], reference: Text, count: int) -> list[int]:
    """Algorithm 1 as printed: every trial selection is scored afresh."""
    chosen: list[int] = []
    for _ in range(count):
        best, best_score = None, 0.0
        for place in range(len(document)):
            if place not in chosen:
                texts = [document[one] for one in [*chosen, place]]
                # Rounded, so that a tie does not hang on the last bit of a float.
                score = round(rouge(texts, reference, 1) + rouge(texts, reference, 2), 12)
                if score > best_score:
                    best, best_score = place, score
        if best is None:
            break
        chosen.append(best)
    return sorted(chosen)


def best_of_three(work: Callable[[], list]) -> tuple[float, list]:
    seconds = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def oracle_speed(count: int) -> None:
    from guided_fairseq.guidance.greedy import greedy_selection

    rows = read("cnn/test", count)
    shared, pairs = best_of_three(
        lambda: [
            (list(map(words, split_sentences(row.source))), words(row.target or "")) for row in rows
        ]
    )
    naive, expected = best_of_three(lambda: [naive_selection(*pair, 3) for pair in pairs])
    ours, found = best_of_three(lambda: [greedy_selection(*pair, 3, fill=True) for pair in pairs])
    if found != expected:
        sys.exit("The oracle and the naive rendering chose different sentences.")
    print(f"Oracle, {len(rows)} CNN articles, N = 3, one core, the same selections:")
    for label, extra in (("selection alone", 0.0), ("with splitting into words", shared)):
        print(
            f"  {label}: {len(rows) / (ours + extra):,.0f} rows/s against "
            f"{len(rows) / (naive + extra):,.0f}, {(naive + extra) / (ours + extra):.1f}x"
        )


def scale(count: int, kind: str, workers: int) -> None:
    print(f"gsum guide {kind} --oracle --workers {workers}, on CNN training articles repeated:")
    corpus = RowFile(Path(os.environ["GSUM_DATA"], "cnn/train.jsonl.gz"))
    results = []
    with tempfile.TemporaryDirectory() as folder:
        rows, output = Path(folder, "rows.jsonl"), Path(folder, "guided.txt")
        for size in (count, 10 * count):
            with rows.open("w") as file:
                # Streamed, because a child's peak memory starts at its parent's.
                for row in islice((row for whole in cycle([corpus]) for row in whole), size):
                    print(json.dumps(row.fields), file=file)
            command = [sys.executable, "-m", "guided_fairseq", "guide", kind, str(rows), "--oracle"]
            command += ["--corpus", str(corpus.path), "--workers", str(workers)]
            start = time.perf_counter()
            process = subprocess.Popen([*command, "--output", output], stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, megabytes = time.perf_counter() - start, usage.ru_maxrss / 1024
            if status or len(RowFile(output, lines=True)) != size:
                sys.exit(f"This failed: {' '.join(command)}")
            print(f"  {size:,} rows: {seconds:.1f} s, {megabytes:.0f} MiB in the largest process")
            results.append((seconds, megabytes))
    print(
        f"  time x{results[1][0] / results[0][0]:.1f}, memory x{results[1][1] / results[0][1]:.2f}"
    )


def quality(count: int) -> None:
    from guided_fairseq.guidance import Guide, GuideOptions
    from guided_fairseq.guidance.terms import content_words, without_credits
    from guided_fairseq.metrics import score

    def guidance(rows: list[Row], kind: str, oracle: bool, tagger: str = "none") -> list[str]:
        guide = Guide(kind, oracle=oracle, options=GuideOptions(tagger=tagger))
        return [row.guidance or "" for row in guide.annotate(rows)]

    print("Sentences against the reference, ROUGE-1 / 2 / L F1:")
    for name, top in {
        "cnn/test": 3,
        "xsum/test": 2,
        "reddit/sample": 2,
        "wikihow/sample": 4,
        "pubmed/sample": 6,
    }.items():
        rows = read(name, count)
        systems = {"lead": ["\n".join(split_sentences(row.source)[:top]) for row in rows]}
        for label in ("automatic", "oracle"):
            guide = Guide("sentences", oracle=label == "oracle", options=GuideOptions(top=top))
            systems[label] = [row.guidance or "" for row in guide.annotate(rows)]
        cells = []
        for label, texts in systems.items():
            scores = score(texts, [row.target or "" for row in rows], samples=0)
            cells.append(f"{label} " + " / ".join(f"{scores[one]:.1f}" for one in scores.names))
        print(f"  {name}, {len(rows)} rows, N = {top}: {'; '.join(cells)}")

    rows = read("cnn/test", count)
    print(f"Share of ten automatic keywords that the reference holds, cnn/test, {len(rows)} rows:")
    terms = [content_words(without_credits(row.source)) for row in rows]
    lists = {
        "the first content words": [list(dict.fromkeys(one))[:10] for one in terms],
        "the most frequent": [[word for word, _ in Counter(one).most_common(10)] for one in terms],
    }
    for tagger in ("none", "spacy"):
        texts = guidance(rows, "keywords", False, tagger)
        lists[f"--tagger {tagger}"] = [text.split(", ") for text in texts]
    for label, keywords in lists.items():
        shares = [
            sum(set(words(word)) <= set(words(row.target or "")) for word in own if word) / 10
            for row, own in zip(rows, keywords, strict=True)
        ]
        print(f"  {label}: {statistics.fmean(shares):.1%}")

    rows = read("bangla/test", count)
    shared = [set(content_words(row.source)) & set(words(row.target or "")) for row in rows]
    pairs = zip(shared, guidance(rows, "keywords", True), strict=True)
    share = sum(len(both & set(words(text))) for both, text in pairs) / sum(map(len, shared))
    print(f"Content words of both headline and article among the oracle keywords: {share:.1%}")
    print(f"  (bangla/test, {len(rows)} rows)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=["speed", "quality"], default="speed")
    parser.add_argument("--rows", type=int, default=6_000, help="the most rows of a corpus to use")
    parser.add_argument("--kind", default="sentences", help="the guidance to run at scale")
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    if "GSUM_DATA" not in os.environ:
        parser.error("set GSUM_DATA to the folder of corpora")
    if args.part == "quality":
        quality(args.rows)
    else:
        scale(args.rows, args.kind, args.workers)
        oracle_speed(args.rows)


if __name__ == "__main__":
    main()
