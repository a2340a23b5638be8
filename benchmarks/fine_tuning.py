"""Minutes of training for bart-large-cnn's guidance parameters alone, from different starts.

GSUM_DATA=... python benchmarks/fine_tuning.py WORK
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from measuring import FASTEST_FLOAT, corpus_rows, run_alone, seconds
from systems import decode, guidances, print_table, summarizing

import guided_fairseq
from guided_fairseq.files.guidance_fields import kind_fields
from guided_fairseq.inference import DEFAULT_MODEL

RUNS = {
    "steering start": ("steering", []),
    "steering start, source dropout 0.5": ("steering", ["--source-dropout", 0.5]),
    "random start": ("random", []),
}
UPDATES, BATCH = 60, 4
SOURCE_WORDS = 300  # in training, to save time; the guidance comes from the whole article
TRAINING = f"""--task guided_summarization --arch guided_bart_large --train-guidance-only
    --criterion fused_cross_entropy --label-smoothing 0.1 --optimizer fused_adamw
    --lr 1e-4 --lr-scheduler polynomial_decay --warmup-updates 5 --clip-norm 0.1 --dropout 0
    --batch-size {BATCH} --max-update {UPDATES} --total-num-update {UPDATES} --num-workers 0
    --precision {FASTEST_FLOAT} --disable-validation --no-epoch-checkpoints
    --no-save-optimizer-state"""
gsum = partial(run_alone, sys.executable, "-m", "guided_fairseq")


def prepare(work: Path) -> None:
    rows = corpus_rows("cnn/train", UPDATES * BATCH)
    with (file := work / "train.jsonl").open("w") as output:
        for row, guidance in zip(rows, guidances(rows, "sentences"), strict=True):
            source = " ".join(row.source.split()[:SOURCE_WORDS])
            fields = row.fields | {"source": source, "guidance": str(guidance)}
            print(json.dumps(fields | kind_fields(str(guidance), guidance.kinds)), file=output)
    gsum("prepare", "--train", file, "--valid", file, "--output", work / "bin")


def train(work: Path, name: str, start: str, flags: list[object]) -> None:
    if not (work / start).exists():
        gsum("convert", DEFAULT_MODEL, "--start", start, "--output", work / start)
    command = [sys.executable, "-m", "fairseq_cli.train", work / "bin", *TRAINING.split(), *flags]
    command += ["--user-dir", Path(guided_fairseq.__file__).parent, "--save-dir", work / name]
    command += ["--finetune-from-model", work / start / "model.pt"]
    print(f"{name}: trained in {seconds(partial(run_alone, *command)):.0f} s.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rows", type=int, default=60, help="the first rows of cnn/test")
    args = parser.parse_args()
    work = args.work / "fine-tuning"
    work.mkdir(parents=True, exist_ok=True)
    prepare(work)
    for name, (start, flags) in RUNS.items():
        if not (work / name / "checkpoint_last.pt").exists():
            train(work, name, start, flags)
    adapter = work / "steering start, as a rank 16 adapter"
    if not adapter.exists():
        small = ["--base", DEFAULT_MODEL, "--rank", 16, "--output", adapter]
        gsum("convert", work / "steering start", *small)
    print(f"The adapter has {(adapter / 'adapter.pt').stat().st_size / 1e6:.1f} MB.")

    rows, guide = corpus_rows("cnn/test", args.rows), partial(guidances, kind="sentences")
    outputs = decode({"no training": summarizing(guide)}, rows, work)
    for name in (*RUNS, adapter.name):
        # One model in memory at a time.
        outputs |= decode({name: summarizing(guide, work / name)}, rows, work)
    print_table(outputs, rows, "Oracle sentences")


if __name__ == "__main__":
    main()
