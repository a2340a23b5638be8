"""Guided `gsum summarize --raw` against unguided CTranslate2 int8: speed, start and memory.

pip install ".[benchmarks]" && GSUM_DATA=... python benchmarks/cpu.py WORK

Each is timed as a whole process, and the two take turns, since a shared machine's speed drifts.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measuring import (
    BEAM,
    bandwidth,
    corpus_rows,
    hardware,
    int8_rate,
    matrix_rate,
    run_alone,
    seconds,
)
from tabulate import tabulate

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.hub import read_tokenizer
from guided_fairseq.guidance import Guide
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.nn.transformer import PRESETS
from guided_fairseq.runtime.machine import usable_cores
from guided_fairseq.text.rows import Row

FLAGS = ["--raw", "--precision", "int8", "--device", "cpu"]
PEER = Path(__file__).with_name("peer.py")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak: float
    lines: list[str]


def run(*command: object) -> Run:
    start = time.perf_counter()
    output, peak = run_alone(sys.executable, *command)
    return Run(time.perf_counter() - start, peak, output.splitlines())


def saved(rows: Sequence[Row], work: Path) -> Path:
    lines = (json.dumps({"source": row.source, "guidance": row.guidance}) for row in rows)
    (file := work / "rows.jsonl").write_text("\n".join(lines))
    return file


def ours(rows: Sequence[Row], work: Path) -> Run:
    return run("-m", "guided_fairseq", "summarize", saved(rows, work), *FLAGS)


def theirs(rows: Sequence[Row], work: Path, workers: int, batch: int) -> Run:
    return run(PEER, work / "peer", saved(rows, work), workers, batch, usable_cores())


def floor(rows: Sequence[Row], summaries: Sequence[str], batch: int) -> float:
    """Seconds a document, if products and reading ran at their best, and all else were free."""
    pieces, config = read_tokenizer(DEFAULT_MODEL), PRESETS["guided_bart_large"]
    width, layers = config.width, config.decoder_layers
    step_weights = (layers * 16 * width + config.vocabulary) * width
    rates = int8_rate(), matrix_rate("fp32"), bandwidth()
    print(
        "Measured, a second: {:.3g} int8 and {:.3g} fp32 operations, and {:.3g} bytes.".format(
            *rates
        )
    )
    total = 0.0
    for row, summary in zip(rows, summaries, strict=True):
        inputs = [min(1024, len(pieces.encode_source(text))) for text in (row.source, row.guidance)]
        steps = len(pieces.encode_target(summary)) + 2
        total += 2 * layers * 14 * width**2 * sum(inputs) / rates[0]
        total += 4 * layers * width * sum(length**2 for length in inputs) / rates[1]
        # A step multiplies by its weights or waits for them, and reads every key and value.
        total += steps * max(2 * step_weights * BEAM / rates[0], step_weights / batch / rates[2])
        total += steps * 2 * layers * width * sum(inputs) / rates[2]
    return total / len(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the peer's model")
    parser.add_argument("--rows", type=int, default=32)
    parser.add_argument("--few", type=int, default=4, help="how many are also decoded alone")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--peer", type=int, nargs=2, default=(2, 4), metavar=("WORKERS", "BATCH"))
    args = parser.parse_args()
    work = args.work
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "peer").exists():
        flags = [
            "--model",
            DEFAULT_MODEL,
            "--quantization",
            "int8",
            "--copy_files",
            "tokenizer.json",
        ]
        run("-m", "ctranslate2.converters.transformers", *flags, "--output_dir", work / "peer")
    rows = list(Guide("sentences").annotate(corpus_rows("cnn/test", args.rows)))
    ours(rows[:1], work)  # which converts the model, once
    model = Summarizer.from_pretrained(precision="int8", device="cpu")
    names = [f"{len(rows)} articles (s)", "Steering again (s)", "A cold start (s)", "Peak GiB"]
    pairs: dict[str, list[tuple[float, float]]] = {name: [] for name in names}
    for _ in range(args.rounds):
        many, peer = ours(rows, work), theirs(rows, work, *args.peer)
        pairs[names[0]].append((many.seconds, peer.seconds))
        pairs[names[3]].append((many.peak, peer.peak))
        for row in rows[: args.few]:
            cold, alone = ours([row], work), theirs([row], work, 1, 1)
            model.summarize(row.source, highlight=[1], raw=True)
            again = seconds(lambda: model.summarize(row.source, guidance=row.guidance, raw=True))  # noqa: B023
            pairs[names[1]].append((again, float(alone.lines[-1])))
            pairs[names[2]].append((cold.seconds, alone.seconds))
    table = []
    for name, own in pairs.items():
        means, ratios = [*map(statistics.fmean, zip(*own, strict=True))], [b / a for a, b in own]
        spread = f"{means[1] / means[0]:.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        table.append([name, *means, spread])
    print(tabulate(table, [hardware(), "Ours", "The peer", "Its over ours"], "github", ".3g"))
    words = [
        statistics.fmean(len(line.split()) for line in each.lines[: len(rows)])
        for each in (many, peer)
    ]
    print("Words a summary: ours {:.0f}, the peer's {:.0f}.".format(*words))
    least = floor(rows, many.lines, batch=len(rows))
    taken = statistics.fmean(own for own, _ in pairs[names[0]]) / len(rows)
    print(f"The floor is {least:.2f} s an article; we take {taken / least:.1f} times that.")


if __name__ == "__main__":
    main()
