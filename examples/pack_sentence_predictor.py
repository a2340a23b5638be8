"""Saves a trained sentence predictor for shipping: in 16 bits, in a file that needs no torch.

    python examples/pack_sentence_predictor.py WORK/model sentences.safetensors

The bundled one is guided_fairseq/checkpoints/bundled/sentences.safetensors.
"""

import argparse
import sys
from pathlib import Path

from guided_fairseq.cli.main import run_for_user
from guided_fairseq.errors import InputError
from guided_fairseq.files.staging import staged
from guided_fairseq.predictors.loading import WordExt, load_predictor


def pack(model: str, output: Path) -> None:
    if not isinstance(found := load_predictor(model), WordExt):
        raise InputError(f"{model} is not a checkpoint of --arch word_ext.")
    with staged(output) as draft:
        draft.write_bytes(found.predictor.packed())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    sys.exit(run_for_user(parser.prog, lambda: pack(args.model, args.output)))
