"""Saves a trained model for shipping: without its optimizer, and in 16 bits.

    python examples/pack_headline_model.py WORK/model/checkpoint_last.pt headlines.pt

The bundled model is guided_fairseq/checkpoints/bundled/bangla-headlines.pt.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from guided_fairseq.checkpoints.fairseq_file import write_fairseq_file
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.cli.main import run_for_user
from guided_fairseq.files.staging import staged


def pack(model: str, output: Path) -> None:
    checkpoint = load_checkpoint(model)
    weights = {name: weight.astype("float16") for name, weight in checkpoint.weights.items()}
    with staged(output) as draft:
        write_fairseq_file(replace(checkpoint, weights=weights), draft)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    sys.exit(run_for_user(parser.prog, lambda: pack(args.model, args.output)))
