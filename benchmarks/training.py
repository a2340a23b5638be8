"""Guided training against stock fairseq's unguided models of the same sizes, on random text.

python benchmarks/training.py WORK
"""

import argparse
import json
import shutil
import statistics
import sys
from pathlib import Path
from random import Random

import torch
from measuring import DEVICE, FASTEST_FLOAT, hardware, matrix_rate, random_rows, run_alone
from tabulate import tabulate

import guided_fairseq

ON_GPU = DEVICE == "cuda"
STOCK = "--task translation -s source -t target --criterion label_smoothed_cross_entropy"
STOCK += " --optimizer adam" + " --fp16" * ON_GPU
OURS = f"--task guided_summarization --criterion fused_cross_entropy --precision {FASTEST_FLOAT}"
OURS += " --optimizer fused_adamw"
BART = f"--dropout 0.1 --attention-dropout 0.1 --batch-size {32 if ON_GPU else 3}"
LSTM = "--arch lstm --encoder-bidirectional --encoder-layers 3 --encoder-hidden-size 200"
LSTM += " --encoder-embed-dim 200 --decoder-embed-dim 200 --decoder-hidden-size 400"
LSTM += " --decoder-out-embed-dim 400 --dropout 0.4 --batch-size 256"
LSTM += " --decoder-layers 3"  # it refuses fewer than the encoder's, though ours has one
# For each kind of data, stock fairseq first.
RUNS = {
    "news": {
        "Stock bart_base": f"{STOCK} {BART} --arch bart_base",
        "guided_bart_base": f"{OURS} {BART} --arch guided_bart_base",
        "guided_bart_base, unguided": f"{OURS} {BART} --arch guided_bart_base --no-guidance",
    },
    "headlines": {
        "Stock lstm": f"{STOCK} {LSTM}",
        "gru_attention": f"{OURS} --arch gru_attention --batch-size 256",
    },
}
if ON_GPU:
    RUNS["news"]["guided_bart_base --compile"] = RUNS["news"]["guided_bart_base"] + " --compile"
UNTIMED = 20 if ON_GPU else 2


def prepare(kind: str, folder: Path) -> list[dict[str, str]]:
    words = [f"w{number}" for number in range(50260 if kind == "news" else 10000)]
    if kind == "news":
        rows = random_rows(2000 if ON_GPU else 600, words)
    else:
        draw = Random(0).choices
        rows = [
            {"source": " ".join(draw(words, k=60)), "target": " ".join(draw(words, k=6 + n % 5))}
            for n in range(4096)
        ]
    file = folder.with_suffix(".jsonl")
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    flags = ["--tokenizer", "words", "--vocab-size", len(words), "--output", folder]
    flags += ["--guidance", "none"] * (kind == "headlines")
    run_alone(
        sys.executable, "-m", "guided_fairseq", "prepare", "--train", file, "--valid", file, *flags
    )
    return rows


def train(data: Path, flags: str, updates: int) -> tuple[float, float]:
    """Target tokens a second, and peak GiB."""
    shutil.rmtree(data.with_suffix(".model"), ignore_errors=True)
    plugin = ["--user-dir", Path(guided_fairseq.__file__).parent] * ("guided_summ" in flags)
    output, peak = run_alone(
        *(sys.executable, "-m", "fairseq_cli.train", data, *plugin, *flags.split()),
        *("--label-smoothing", 0.1, "--lr", 3e-5, "--weight-decay", 0.01, "--clip-norm", 0.1),
        *("--required-batch-size-multiple", 1, "--max-update", UNTIMED + updates),
        *("--no-save", "--save-dir", data.with_suffix(".model"), "--disable-validation"),
        *("--log-format", "json", "--log-interval", 1, "--num-workers", 0),
        *("--distributed-world-size", 1),
    )
    lines = [line.split(" | ") for line in output.splitlines() if "| train_inner |" in line]
    logs = [json.loads(line[-1]) for line in lines][UNTIMED:]
    tokens = sum(float(log["wpb"]) for log in logs)
    time = sum(float(log["wpb"]) / float(log["wps"]) for log in logs)
    if ON_GPU:
        total = torch.cuda.get_device_properties(0).total_memory / 2**30
        peak = total - float(logs[-1]["gb_free"])
    return tokens / time, peak


def floor(rows: list[dict[str, str]]) -> float:
    """guided_bart_base's target tokens a second, if it only multiplied, at the best rate."""
    width, layers, operations = 768, 6, []
    for row in rows:
        source, guidance, target = (len(text.split()) + 2 for text in row.values())
        weights = layers * width**2 * (14 * (source + guidance) + 16 * target)
        pairs = source**2 + guidance**2 + target * (source + guidance + target)
        operations.append(6 * (weights + 50264 * width * target + 2 * layers * width * pairs))
    tokens = statistics.fmean(len(row["target"].split()) + 2 for row in rows)
    return tokens * matrix_rate(FASTEST_FLOAT) / statistics.fmean(operations)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--updates", type=int, default=40 if ON_GPU else 8)
    parser.add_argument("--data", nargs="+", choices=RUNS, default=list(RUNS))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    table, rows = [], {}
    for kind in args.data:
        rows[kind] = prepare(kind, args.work / kind)
        first = len(table)
        for name, flags in RUNS[kind].items():
            rate, peak = train(args.work / kind, flags, args.updates)
            table.append([name, rate, 1.0, peak])
            table[-1][2] = rate / table[first][1]
            print(*table[-1], file=sys.stderr)
    columns = [
        f"{hardware()}; ours in {FASTEST_FLOAT}",
        "Target tokens/s",
        "Over stock",
        "Peak GiB",
    ]
    print(tabulate(table, columns, "github", floatfmt=".3g"))
    if "news" in rows:
        print(f"The matrix rate allows guided_bart_base {floor(rows['news']):.0f} target tokens/s.")


if __name__ == "__main__":
    main()
