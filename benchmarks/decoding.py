"""Guided decoding against unguided transformers, each in a process of its own.

GSUM_DATA=... python benchmarks/decoding.py WORK
python benchmarks/decoding.py WORK --random t5  # random weights and text, with no download
"""

import argparse
import json
import re
import statistics
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import torch
from measuring import (
    DEVICE,
    FAMILIES,
    FASTEST_FLOAT,
    corpus_rows,
    hardware,
    random_model,
    random_rows,
    run_alone,
    seconds,
)
from tabulate import tabulate

from guided_fairseq import Summarizer
from guided_fairseq.guidance import Guide
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.runtime.allocator import keep_freed_memory

Rows = list[dict[str, str]]
Summarize = Callable[[Rows], list[str]]


def ours(job: dict, precision: str, guided: bool = True, compile: bool = False) -> Summarize:
    model = Summarizer.from_pretrained(job["model"], precision=precision, compile=compile)
    keep_freed_memory()  # as the command does
    calls = count()

    def summarize(rows: Rows) -> list[str]:
        # A first word of its own, so that no document is still encoded from an earlier call.
        sources = [f"w{next(calls)} {row['source']}" for row in rows]
        guidance = [row["guidance"] * guided for row in rows]
        return model.summarize(sources, guidance=guidance, raw=True)

    return summarize


def transformers(job: dict, precision: str) -> Summarize:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    dtype = torch.float if precision == "fp32" else torch.bfloat16
    model = AutoModelForSeq2SeqLM.from_pretrained(job["model"], dtype=dtype).to(DEVICE)

    def summarize(rows: Rows) -> list[str]:
        texts = [row["source"] for row in rows]
        inputs = tokenizer(
            texts, truncation=True, max_length=1024, padding=True, return_tensors="pt"
        )
        inputs.pop("token_type_ids", None)
        return tokenizer.batch_decode(model.generate(**inputs.to(DEVICE)), skip_special_tokens=True)

    return summarize


# Each engine, and whether its latency is measured too.
OURS = "Ours, guided"
ENGINES: dict[str, tuple[Callable[[dict], Summarize], bool]] = {
    OURS: (partial(ours, precision="auto"), True),
    "Ours, unguided": (partial(ours, precision="auto", guided=False), False),
    f"transformers {FASTEST_FLOAT}": (partial(transformers, precision=FASTEST_FLOAT), True),
}
if DEVICE == "cuda":
    ENGINES["Ours, guided, --compile"] = partial(ours, precision="auto", compile=True), True


def measure(name: str, job: dict) -> dict:
    load, with_latency = ENGINES[name]
    summarize, rows = load(job), job["rows"]
    few = rows[: job["few"]]
    summarize([{role: text[:200] for role, text in row.items()} for row in rows[:2]])
    if name.startswith("transformers") and DEVICE == "cpu":
        rows = few  # all of them would take a quarter of an hour
    summaries: list[str] = []
    found = {"rate": len(rows) / seconds(lambda: summaries.extend(summarize(rows)))}
    if with_latency:
        found["latency"] = statistics.fmean(seconds(partial(summarize, [row])) for row in few)
    if name == OURS:
        found["rate of few"] = len(few) / seconds(partial(summarize, few))
    if DEVICE == "cuda":
        found["memory"] = torch.cuda.max_memory_allocated() / 2**30
    return found | {"summaries": summaries}


def prepare(args: argparse.Namespace) -> dict:
    job = {"model": DEFAULT_MODEL, "few": args.few}
    if args.random:
        folder = args.work / f"random-{args.random}"
        words = random_model(folder, family=args.random)
        job |= {"model": str(folder), "rows": random_rows(args.rows, words)}
    else:
        rows = Guide("sentences").annotate(corpus_rows("cnn/test", args.rows))
        job["rows"] = [{"source": row.source, "guidance": row.guidance} for row in rows]
    # On a CPU, the first start converts the model.
    run_alone(sys.executable, __file__, args.work, "--load", job["model"])
    return job


def table_row(name: str, results: dict[str, list[dict]]) -> list[object]:
    """Medians of the rounds. A lead compares the same articles in the same round."""

    def median(key: str) -> float | None:
        return statistics.median(each[key] for each in rounds) if key in rounds[0] else None

    rounds, summaries = results[name], results[name][0]["summaries"]
    same = "rate" if len(summaries) == len(results[OURS][0]["summaries"]) else "rate of few"
    leads = [own[same] / other["rate"] for own, other in zip(results[OURS], rounds, strict=True)]
    lead = f"{statistics.median(leads):.2f}"
    if len(leads) > 1:
        lead += f" ({min(leads):.2f} to {max(leads):.2f})"
    words = statistics.fmean(len(summary.split()) for summary in summaries)
    return [name, len(summaries), median("rate"), lead, median("latency"), median("memory"), words]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for converted models")
    parser.add_argument("--rows", type=int, default=32)
    parser.add_argument("--few", type=int, default=4, help="how many are also decoded alone")
    parser.add_argument("--rounds", type=int, default=1, help="more, where the machine is shared")
    parser.add_argument("--random", nargs="?", const="bart", choices=FAMILIES)
    parser.add_argument("--peers", default="", help="a pattern for the peers' names")
    parser.add_argument("--engine", help=argparse.SUPPRESS)
    parser.add_argument("--load", help=argparse.SUPPRESS)
    args = parser.parse_args()
    file = args.work / "job.json"
    if args.load:
        Summarizer.from_pretrained(args.load)
        return
    if args.engine:
        print(json.dumps(measure(args.engine, json.loads(file.read_text()))))
        return
    args.work.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(prepare(args)))
    names = [name for name in ENGINES if name == OURS or re.search(args.peers, name)]
    results: dict[str, list[dict]] = {name: [] for name in names}
    for name in names * args.rounds:
        output, peak = run_alone(sys.executable, __file__, args.work, "--engine", name)
        results[name].append(found := {"memory": peak} | json.loads(output.splitlines()[-1]))
        print(f"{name}: {found['rate']:.3g} a second", file=sys.stderr)
    columns = ["Articles", "A second", "Ours, guided, over it", "Latency (s)", "Peak GiB", "Words"]
    table = [table_row(name, results) for name in names]
    print(tabulate(table, [hardware(), *columns], "github", floatfmt=".3g"))


if __name__ == "__main__":
    main()
