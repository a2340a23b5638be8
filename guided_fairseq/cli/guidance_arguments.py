"""The flags of guidance, shared by `guide`, `prepare` and `summarize`."""

import argparse
import os
from dataclasses import fields

from guided_fairseq.cli.arguments import positive_int
from guided_fairseq.guidance import KINDS
from guided_fairseq.guidance.options import TAGGERS, GuideOptions, Predictor

# Each worker may load its own spaCy, so more than this many must be asked for.
_MOST_DEFAULT_WORKERS = 8


def _top(text: str) -> int | dict[str, int]:
    if "=" not in text:
        return positive_int(text)
    pairs = (item.partition("=") for item in text.split(","))
    return {kind.strip(): positive_int(count.strip()) for kind, _, count in pairs}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _models(text: str, device: str | None) -> Predictor | dict[str, Predictor]:
    from guided_fairseq.predictors import load_predictor

    pairs = [item.partition("=") for item in text.split(",")]
    if all(kind.strip() in KINDS and path for kind, _, path in pairs):
        return {kind.strip(): load_predictor(path.strip(), device) for kind, _, path in pairs}
    return load_predictor(text, device)


def add_guidance_arguments(parser: argparse.ArgumentParser, *model_flags: str) -> None:
    """`model_flags` are further names for --guidance-model."""
    group = parser.add_argument_group("finding guidance")
    group.add_argument(
        *model_flags,
        "--guidance-model",
        dest="guidance_model",
        metavar="PATH",
        help="a trained extractor or predictor for the automatic guidance, or one by kind as in "
        "sentences=PATH,keywords=PATH (default: methods that need no training)",
    )
    group.add_argument(
        "--top",
        type=_top,
        metavar="N",
        help="items at most, or by kind as in keywords=5,sentences=2 "
        "(default: 3 sentences, 10 keywords, 5 relations, 5 retrieved)",
    )
    group.add_argument(
        "--fill",
        action="store_true",
        help="the oracle goes on to N sentences or relations, even once ROUGE stops rising",
    )
    group.add_argument(
        "--tagger",
        choices=TAGGERS,
        default="auto",
        help="parts of speech for English keywords (default: auto, spaCy if it is installed)",
    )
    group.add_argument("--corpus", metavar="TRAIN", help="the rows to retrieve summaries from")
    group.add_argument(
        "--backend",
        metavar="B",
        help="for retrieved: bm25 (default) or elasticsearch, which also serves OpenSearch; "
        "for relations: spacy (default) or corenlp; join two with a comma",
    )
    group.add_argument("--url", help="the server of --backend")
    group.add_argument(
        "--corenlp-url", metavar="URL", help="CoreNLP's server, when --url is Elasticsearch's"
    )
    group.add_argument(
        "--index",
        metavar="WHERE",
        help="the folder for saved BM25 indexes, or how the index's name on the server begins",
    )
    group.add_argument(
        "--workers",
        type=positive_int,
        default=min(_cores(), _MOST_DEFAULT_WORKERS),
        metavar="N",
        help=f"processes (default: one a core, up to {_MOST_DEFAULT_WORKERS})",
    )


def guidance_options(args: argparse.Namespace) -> GuideOptions:
    """Options from the flags. --encoding and the fields' names hold for the corpus too."""
    flags = dict(vars(args))
    flags["model"] = None  # the --model of `summarize` is another
    if args.guidance_model is not None:
        flags["model"] = _models(args.guidance_model, flags.get("device"))
    return GuideOptions(
        **{field.name: flags[field.name] for field in fields(GuideOptions) if field.name in flags}
    )
