"""What each guidance signal is worth to the training-free model: GSum's Table 3.

GSUM_DATA=... python benchmarks/steering.py WORK
"""

import argparse
from functools import partial
from pathlib import Path

from measuring import corpus_file, corpus_rows
from systems import PRECISION, RAW, decode, guidances, print_table, summarizing

from guided_fairseq.checkpoints.starts import STEERING_STRENGTH
from guided_fairseq.guidance import KINDS
from guided_fairseq.pipeline.steering import AUTOMATIC_SHARE
from guided_fairseq.runtime.formats import PRECISIONS
from guided_fairseq.text.sentences import split_sentences

MODES = ("automatic", "oracle")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rows", type=int, default=100, help="the first rows of cnn/test")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--precision", choices=PRECISIONS, default=PRECISION)
    parser.add_argument("--min-len", type=int, default=RAW["min_len"])
    parser.add_argument("--max-len", type=int)
    args = parser.parse_args()
    options = {"precision": args.precision, "min_len": args.min_len, "max_len": args.max_len}
    systems = {"unguided": summarizing(**options)}
    for kind in args.kinds:
        corpus = corpus_file("cnn/train") if kind == "retrieved" else None
        for mode in args.modes:
            guide = partial(guidances, kind=kind, oracle=mode == "oracle", corpus=corpus)
            strength = STEERING_STRENGTH * (AUTOMATIC_SHARE if mode == "automatic" else 1)
            systems[f"{mode} {kind}"] = summarizing(guide, strength=strength, **options)
    rows = corpus_rows("cnn/test", args.rows)
    outputs = decode(systems, rows, args.work / args.precision)
    outputs["the opening"] = ["\n".join(split_sentences(row.source)[:3]) for row in rows]
    outputs["oracle sentences, quoted"] = list(map(str, guidances(rows, "sentences")))
    print_table(outputs, rows, "Guidance", args.precision)


if __name__ == "__main__":
    main()
