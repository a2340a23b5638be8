"""Measures each model on news, topics and meetings, and its speed.

GSUM_DATA=... python benchmarks/models.py WORK
GSUM_DATA=... python benchmarks/models.py WORK --only strengths --rows 24  # tunes on cnn/valid
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path

from focus import WORDS, Case, cases, opening
from measuring import corpus_rows, hardware
from systems import PRECISION, Job, decode, guidances, print_table, summarizing
from tabulate import tabulate

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.downloads import find_file
from guided_fairseq.checkpoints.hub import read_config
from guided_fairseq.checkpoints.transformers_import import FLAN_GUIDANCE_PREFIX
from guided_fairseq.files.staging import staged
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.metrics import score
from guided_fairseq.text.sentences import split_sentences

FLAN = "google/flan-t5-base"
MODELS = ["google-t5/t5-small", FLAN, DEFAULT_MODEL]
ORACLE = partial(guidances, kind="sentences")


def keep(args: argparse.Namespace, name: str, written: dict[str, list[str]]) -> None:
    """To be read."""
    (args.work / f"{name.replace('/', '-')}.json").write_text(json.dumps(written, indent=1))


def strengths(args: argparse.Namespace) -> None:
    rows = corpus_rows("cnn/valid", args.rows)
    for model in args.models:
        systems = {"unguided": summarizing(None, model)}
        systems |= {str(each): summarizing(ORACLE, model, strength=each) for each in args.strengths}
        keep(args, f"strengths-{model}", written := decode(systems, rows, args.work))
        print_table(written, rows, model)


def news(args: argparse.Namespace) -> None:
    rows = corpus_rows("cnn/test", args.rows)
    baselines = {
        "The first 3 sentences": [" ".join(split_sentences(row.source)[:3]) for row in rows],
        "The oracle sentences, quoted": list(map(str, ORACLE(rows))),
    }
    print_table(baselines, rows, "No model")
    for model in args.models:
        systems = {"unguided": summarizing(None, model), "oracle": summarizing(ORACLE, model)}
        if model == FLAN:  # what the instruction before its guidance gains alone
            asked = _flan_with_prefix(f"{FLAN_GUIDANCE_PREFIX} ", args.work)
            systems["unguided, asked for highlights"] = summarizing(None, asked)
        keep(args, f"news-{model}", written := decode(systems, rows, args.work))
        print_table(written, rows, model)


def topics(args: argparse.Namespace) -> None:
    sets = {name: cases(name, "second", args.rows) for name in ("mac-doc", "newts")}
    table = []
    for model in ["The opening", *args.models]:
        written = {
            name: [opening(row.source, WORDS[name]) for row in rows]
            if model == "The opening"
            else _focused(rows, WORDS[name], model).summaries(args.work)
            for name, rows in sets.items()
        }
        keep(args, f"topics-{model}", written)
        scores = (score(written[name], [row.target for row in sets[name]]) for name in sets)
        table.append([model, *(each["rouge1"] for each in scores)])
    print(
        tabulate(table, [f"ROUGE-1, {args.rows} rows, {PRECISION}", *sets], "github", ".1f"),
        end="\n\n",
    )


def _focused(rows: list[Case], size: int, model: str) -> Job:
    options = {"focus": [row.topic for row in rows], "words": size}
    return Job([row.source for row in rows], options, model)


def _flan_with_prefix(prefix: str, work: Path) -> Path:
    """A copy that reads this before each document, in place of "summarize:"."""
    if not (folder := work / f"flan {prefix}".strip(": ")).exists():
        config = read_config(FLAN)
        config["task_specific_params"]["summarization"]["prefix"] = prefix
        with staged(folder) as draft:
            draft.mkdir()
            (draft / "config.json").write_text(json.dumps(config))
            for file in ("model.safetensors", "tokenizer.json", "tokenizer_config.json"):
                (draft / file).symlink_to(find_file(FLAN, file))
    return folder


def speed(args: argparse.Namespace) -> None:
    rows, table = corpus_rows("cnn/test", args.rows // 5), []
    given = list(zip(rows, ORACLE(rows), strict=True))
    for name in args.models:
        model = Summarizer.from_pretrained(name, precision=PRECISION)
        model.summarize("Rain fell.", guidance="Rain.", raw=True, max_len=2)  # opens the graphs
        start = time.process_time()
        for row, guidance in given:
            model.summarize(row.source, guidance=guidance, raw=True, min_len=30)
        table.append([name, (time.process_time() - start) / len(rows)])
    print(tabulate(table, [hardware(), "CPU seconds an article"], "github", ".1f"), end="\n\n")


def main() -> None:
    parts = {part.__name__: part for part in (news, topics, speed, strengths)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=[*parts][:-1])
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--rows", type=int, default=60)
    parser.add_argument("--strengths", nargs="+", type=float, default=[0.4, 0.5, 0.6, 0.7])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for part in args.only:
        parts[part](args)


if __name__ == "__main__":
    main()
