"""The table of docs/models.md: each model on news and on topics, and its speed.

GSUM_DATA=... python benchmarks/models.py WORK
GSUM_DATA=... python benchmarks/models.py WORK --only strengths --rows 24  # tunes on cnn/valid
GSUM_DATA=... python benchmarks/models.py WORK --only meetings --few 20    # on the first half
"""

import argparse
import json
import statistics
import time
from functools import partial
from pathlib import Path

from focus import WORDS, Case, cases, less_the_question, opening, outline
from measuring import corpus_rows, hardware
from systems import Job, decode, guidances, print_table, summarizing
from tabulate import tabulate

from guided_fairseq import Summarizer
from guided_fairseq.metrics import score
from guided_fairseq.summarizing.options import DEFAULT_MODEL
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.transcripts import statements

MODELS = ["google-t5/t5-small", "google/flan-t5-small", "google/flan-t5-base", DEFAULT_MODEL]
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
        keep(args, f"news-{model}", written := decode(systems, rows, args.work))
        print_table(written, rows, model)


def topics(args: argparse.Namespace) -> None:
    sets = {name: cases(name, "second", args.few) for name in ("mac-doc", "newts")}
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
    print(tabulate(table, [f"ROUGE-1, {args.few} rows", *sets], "github", ".1f"), end="\n\n")


def _focused(rows: list[Case], size: int, model: str) -> Job:
    options = {"focus": [row.topic for row in rows], "words": size}
    return Job([row.source for row in rows], options, model)


def meetings(args: argparse.Namespace) -> None:
    """`--focus` uses no model on a transcript. Would Flan-T5 answer better from its passages?"""
    rows, size = cases("qmsum", args.half, args.few), WORDS["qmsum"]
    quoted = _focused(rows, size, MODELS[0]).summaries(args.work)
    written = {"`--focus --words`": quoted, "The opening": [opening(r.source, size) for r in rows]}
    passages = {"its passages": list(map(_passages, rows)), "that summary": quoted}
    for name, texts in passages.items():
        prompts = [f"{row.topic}\n{text}" for row, text in zip(rows, texts, strict=True)]
        job = Job(prompts, {"min_len": 50, "max_len": 120}, "google/flan-t5-base")
        written[f"flan-t5-base, from the question and {name}"] = job.summaries(args.work)
    asked, targets = [row.topic for row in rows], [row.target for row in rows]
    keep(args, "meetings", {"Question": asked, "Reference": targets} | written)
    table = [
        [
            name,
            score(texts, targets)["rouge1"],
            score(*(list(map(less_the_question, each, asked)) for each in (texts, targets)))[
                "rouge2"
            ],
            round(statistics.fmean(len(text.split()) for text in texts)),
        ]
        for name, texts in written.items()
    ]
    columns = [f"qmsum, {len(rows)} rows", "R-1", "R-2, less the question", "Words"]
    print(tabulate(table, columns, "github", ".1f"), end="\n\n")


def _passages(row: Case, most_words: int = 320) -> str:
    """The statements that `--focus` thinks most of, in order and with their speakers."""
    found = outline(row.source, row.topic, WORDS["qmsum"])
    speakers = {each.text: each.speaker for each in statements(row.source)}
    chosen, size = [], 0
    for place in (-found.worth).argsort(stable=True):
        if (size := size + len(found.sentences[place].split()) + 2) > most_words:
            break
        chosen.append(place)
    said = (found.sentences[place] for place in sorted(chosen))
    return "\n".join(f"{speakers.get(text, '')}: {text}" for text in said)


def speed(args: argparse.Namespace) -> None:
    rows, table = corpus_rows("cnn/test", args.few // 4), []
    given = list(zip(rows, ORACLE(rows), strict=True))
    for name in args.models:
        model = Summarizer.from_pretrained(name)
        model.summarize("Rain fell.", guidance="Rain.", max_len=2)  # opens the graphs
        start = time.process_time()
        for row, guidance in given:
            model.summarize(row.source, guidance=guidance, min_len=30)
        table.append([name, (time.process_time() - start) / len(rows)])
    print(tabulate(table, [hardware(), "CPU seconds an article"], "github", ".1f"), end="\n\n")


def main() -> None:
    parts = {part.__name__: part for part in (news, topics, speed, strengths, meetings)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=["news", "topics", "speed"])
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--rows", type=int, default=60, help="of news")
    parser.add_argument("--few", type=int, default=20, help="topics or questions")
    parser.add_argument("--half", choices=("first", "second"), default="first", help="of meetings")
    parser.add_argument("--strengths", nargs="+", type=float, default=[0.4, 0.5, 0.6, 0.7])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for part in args.only:
        parts[part](args)


if __name__ == "__main__":
    main()
