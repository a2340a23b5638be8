"""What each guidance signal is worth to the training-free model: GSum's Table 3.

GSUM_DATA=... python benchmarks/steering.py WORK
"""

import argparse
from functools import partial
from itertools import product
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
    parser.add_argument("--rows", type=int, default=100, help="the split's first rows")
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--top", type=int, nargs="+", default=[None], help="counts to try")
    parser.add_argument(
        "--shares",
        type=float,
        nargs="+",
        default=[AUTOMATIC_SHARE],
        help="of the model's strength, to try for automatic guidance",
    )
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
        for mode, top in product(args.modes, args.top):
            guide = partial(guidances, kind=kind, oracle=mode == "oracle", corpus=corpus, top=top)
            for share in args.shares if mode == "automatic" else [1]:
                strength = STEERING_STRENGTH * share
                name = f"{mode} {kind}{f' ({top})' if top else ''} at {strength:.2f}"
                systems[name] = summarizing(guide, strength=strength, **options)
    rows = corpus_rows(f"cnn/{args.split}", args.rows)
    outputs = decode(systems, rows, args.work / args.precision)
    outputs["the opening"] = ["\n".join(split_sentences(row.source)[:3]) for row in rows]
    for mode in args.modes:
        quoted = guidances(rows, "sentences", mode == "oracle", top=args.top[0])
        outputs[f"{mode} sentences, quoted"] = list(map(str, quoted))
    print_table(outputs, rows, "Guidance", args.precision)


if __name__ == "__main__":
    main()
