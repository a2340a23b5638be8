"""`gsum analyze`: compares systems in tables and in one HTML report."""

import argparse
import json
import logging
from dataclasses import astuple
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from tabulate import tabulate
from tqdm import tqdm

from guided_fairseq.analysis import probes
from guided_fairseq.analysis.complementarity import complementarity
from guided_fairseq.analysis.control import guidance_following, guidance_quality
from guided_fairseq.analysis.examples import Examples, best_and_worst
from guided_fairseq.analysis.faithfulness import Judge, by_our_checker, faithfulness
from guided_fairseq.analysis.novelty import novelty
from guided_fairseq.analysis.overview import overview
from guided_fairseq.analysis.ratings import ratings, write_sheet
from guided_fairseq.analysis.section import RESERVED_NAMES, Cell, Section, cell_text
from guided_fairseq.analysis.statistics import statistics
from guided_fairseq.analysis.study import Study, read_study
from guided_fairseq.cli.arguments import DEFAULT_DEVICE, add_encoding_argument, positive_int
from guided_fairseq.cli.score import add_scoring_arguments
from guided_fairseq.cli.terminal import print_result
from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import file_format
from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.files.staging import staged
from guided_fairseq.inference.judge import Judges, judge_name
from guided_fairseq.metrics.pairs import Names, read_pairs, read_rows
from guided_fairseq.metrics.scores import signature
from guided_fairseq.metrics.tokens import scoring_language
from guided_fairseq.text.words import one_line

logger = logging.getLogger(__name__)

EXAMPLE = """gsum analyze plain.jsonl keywords.jsonl sentences.jsonl --output report.html

the split-reference test:
  gsum analyze test.jsonl --make halves --output halves.jsonl
  gsum guide sentences halves.jsonl --oracle --output guided.jsonl
  gsum summarize guided.jsonl --raw --output sentences.jsonl
  gsum analyze --split-reference sentences.jsonl --output report.html"""

_EXAMPLES = 3
_ROLES = ("prediction", "source", "target")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    named = "[NAME=]FILE"
    parser.add_argument(
        "systems",
        nargs="*",
        metavar=named,
        help="each system's summaries; the first is the baseline",
    )
    parser.add_argument("--output", metavar="FILE", help="write the HTML report here")
    add_scoring_arguments(parser)
    add_encoding_argument(parser)
    parser.add_argument(
        "--examples",
        type=int,
        metavar="N",
        help="how many of each system's best and worst rows to show; 0 for none "
        f"(default: {_EXAMPLES} in the report or the JSON, and else 1)",
    )

    group = parser.add_argument_group("what the systems' files lack")
    group.add_argument("--sources", metavar="FILE", help="the documents, in lines or rows")
    group.add_argument("--references", metavar="FILE", help="the references, in lines or rows")
    group.add_argument(
        "--guidance", action="append", default=[], metavar="NAME=FILE", help="one system's guidance"
    )
    for role in _ROLES:
        group.add_argument(f"--{role}-field", metavar="NAME", help=f"the field with the {role}")

    group = parser.add_argument_group("tests of control")
    group.add_argument(
        "--make",
        choices=("halves", "random-guidance", "rating-sheet"),
        help="instead of a report, write rows to summarize: each document once for each half of "
        "its reference, or with random sentences as guidance; or a blind sheet for people to rate",
    )
    group.add_argument("--seed", type=int, default=1, help="for --make (default: 1)")
    group.add_argument(
        "--split-reference",
        action="append",
        default=[],
        metavar=named,
        help="summaries of the halves; may be repeated",
    )

    group = parser.add_argument_group("faithfulness")
    group.add_argument("--faithfulness", action="store_true", help="check every sentence (slow)")
    group.add_argument(
        "--faithfulness-rows",
        type=positive_int,
        default=100,
        metavar="N",
        help="documents to sample for it, or for a rating sheet (default: 100)",
    )
    group.add_argument(
        "--ratings",
        nargs="+",
        default=[],
        metavar="FILE",
        help="rating sheets that people filled in",
    )
    group.add_argument(
        "--entailment-model",
        metavar="NAME|PATH",
        help="a classifier such as facebook/bart-large-mnli, in the place of our checker",
    )
    group.add_argument("--device", help=f"for it, such as cpu {DEFAULT_DEVICE}")


def _by_name(arguments: list[str]) -> dict[str, str]:
    """A file is named by its stem, or by its path where stems collide, unless `NAME=` precedes."""
    stems = [Path(argument.removesuffix(".gz")).stem for argument in arguments]
    systems = {}
    for argument, stem in zip(arguments, stems, strict=True):
        name, _, path = argument.partition("=")
        if not (name and path) or Path(argument).exists():
            clashes = stems.count(stem) > 1 or stem in RESERVED_NAMES
            name, path = argument if clashes else stem, argument
        if name in systems or name in RESERVED_NAMES:
            raise InputError(f"The name {name!r} is taken. Give {path} another, as NAME=FILE.")
        systems[name] = path
    return systems


def _make_rows(args: argparse.Namespace, names: Names) -> None:
    if len(args.systems) != 1 or file_format(args.output or "") != ".jsonl":
        raise InputError("--make needs one file of documents, and --output FILE.jsonl.")
    (path,) = args.systems
    if Path(path).resolve() == Path(args.output).resolve():
        raise InputError(f"--make would replace the rows of {path}. Give --output another name.")
    if args.references:
        rows = read_pairs(path, args.references, names, role="source", encoding=args.encoding)
    elif args.make == "halves" or names["target"]:
        rows = read_pairs(path, None, names, role="source", encoding=args.encoding)
    else:
        rows = read_rows(path, ["source"], names, args.encoding)
    if args.make == "halves":
        field, made = "target", probes.with_half_references(rows)
    else:
        field, made = "guidance", probes.with_random_guidance(rows, args.seed)
    with RowWriter(args.output, field) as writer:
        for row, value in made:
            writer.write(row, value)
    logger.info("Wrote %d rows to %s.", writer.done, args.output)


def _study(args: argparse.Namespace, names: Names) -> Study:
    return read_study(
        _by_name(args.systems),
        sources=args.sources,
        references=args.references,
        guidance=_by_name(args.guidance),
        names=names,
        lang=args.lang,
        preset=args.preset,
        encoding=args.encoding,
        needs_references=not args.make,
    )


def _make_sheet(args: argparse.Namespace, names: Names) -> None:
    if not args.systems or Path(args.output or "").suffix.lower() != ".csv":
        raise InputError("A rating sheet needs files of summaries, and --output FILE.csv.")
    if Path(args.output).exists():
        raise InputError(f"{args.output} exists, and may hold ratings. Give --output another name.")
    with staged(args.output) as draft:
        count = write_sheet(_study(args, names), args.faithfulness_rows, args.seed, draft)
    logger.info(
        "Wrote %d summaries to %s. Rate each from 1 to 3, for faithful.", count, args.output
    )


def _check_report_flags(args: argparse.Namespace) -> None:
    if not args.systems and (args.faithfulness or args.ratings or not args.split_reference):
        raise InputError("Give at least one file of summaries.")
    if (args.examples or 0) < 0:
        raise InputError("--examples must be 0 or more.")
    if args.output is None:
        return
    if Path(args.output).suffix.lower() not in (".html", ".htm") or Path(args.output).is_dir():
        raise InputError(
            f"The report is a web page, so --output {args.output} must be an .html file."
        )
    if find_spec("matplotlib") is None:
        raise InputError("The report needs matplotlib: pip install matplotlib")


def _faithfulness(study: Study, args: argparse.Namespace) -> Section:
    model, count = args.entailment_model, args.faithfulness_rows
    if not args.faithfulness:
        return faithfulness(study, None, "", count)
    if study.sources is None:
        raise InputError("--faithfulness needs the documents: a source field, or --sources.")
    judge: Judge
    if model:
        from guided_fairseq.analysis.entailment import Entailment

        judge = partial(Entailment(model, args.device).verdicts, lang=study.lang)
    elif study.lang == "en":
        judge, model = by_our_checker(Judges(device=args.device)), f"the model {judge_name()}"
    else:
        raise InputError("The checker reads only English. Name a model with --entailment-model.")
    with tqdm(None, "faithfulness", min(count, len(study.sources)), unit="row") as bar:

        def counted(source: str, claims: list[str]) -> list[bool]:
            bar.update()
            return judge(source, claims)

        return faithfulness(study, counted, model, count)


def _as_text(sections: list[Section]) -> str:
    blocks = []
    for section in sections:
        for table in section.tables:
            cells = [list(map(cell_text, row)) for row in table.rows]
            align = ["left"] + ["right"] * (len(table.columns) - 1)
            body = tabulate(cells, table.columns, disable_numparse=True, colalign=align)
            blocks.append(f"{table.caption}\n{body}")
    return "\n\n".join(blocks)


def _examples_as_text(examples: Examples) -> str:
    lines = []
    for title, own in examples.items():
        for example in own:
            lines += [f"{title}, row {example.row}", f"  reference: {one_line(example.reference)}"]
            for each in example.outputs:
                summary = one_line(each.summary)
                lines.append(f"  {each.system} (ROUGE-1 {each.rouge1:.1f}): {summary}")
                if each.guidance:
                    lines.append(f"    its guidance: {one_line(each.guidance)}")
            lines.append("")
    return "".join(f"{line}\n" for line in lines)


def _as_json(sections: list[Section], examples: Examples, signature: str) -> str:
    tables = {
        table.key: {"caption": table.caption, "columns": table.columns, "rows": table.rows}
        for section in sections
        for table in section.tables
    }
    if examples:
        columns = ["Group", "Row", "Reference", "System", "ROUGE-1", "Guidance", "Summary"]
        rows: list[list[Cell]] = [
            [title, example.row, example.reference, *astuple(output)]
            for title, own in examples.items()
            for example in own
            for output in example.outputs
        ]
        tables["examples"] = {"caption": "Best and worst rows", "columns": columns, "rows": rows}
    return json.dumps(tables | {"signature": signature}, ensure_ascii=False, allow_nan=False)


def run(args: argparse.Namespace) -> None:
    names = {role: getattr(args, f"{role}_field") for role in _ROLES}
    if args.make:
        return (_make_sheet if args.make == "rating-sheet" else _make_rows)(args, names)
    _check_report_flags(args)
    halves = {
        name: read_pairs(path, None, {}, encoding=args.encoding)
        for name, path in _by_name(args.split_reference).items()
    }
    for rows in halves.values():
        probes.check_halves(rows)

    if args.systems:
        study = _study(args, names)
        lang = study.lang
        checked = _faithfulness(study, args)  # first, since it may refuse
        analyses = overview, novelty, complementarity, guidance_quality, guidance_following
        sections = [analysis(study) for analysis in analyses]
        sections.append(probes.split_reference(halves, lang, args.preset))
        sections += [checked, ratings(study, args.ratings, args.encoding), statistics(study)]
        usual = _EXAMPLES if args.output or args.json else 1
        examples = best_and_worst(study, usual if args.examples is None else args.examples)
    else:
        examples = {}
        lang = scoring_language(
            args.lang, [row.target or "" for own in halves.values() for row in own]
        )
        sections = [probes.split_reference(halves, lang, args.preset)]

    settings = signature(lang, args.preset)
    if args.json:
        print_result(f"{_as_json(sections, examples, settings)}\n")
    else:
        # The texts come first, so that the figures stay on the screen.
        texts = "" if args.output else _examples_as_text(examples)
        print_result(f"{texts}{_as_text(sections)}\n\n{settings}\n")
    for section in sections:
        if not section.tables:
            logger.info("Not run: %s. %s", section.title, section.text)
    if args.output:
        from guided_fairseq.analysis.report import html_report

        with staged(args.output) as draft:
            draft.write_text(html_report(sections, examples, settings), encoding="utf-8")
        logger.info("Wrote %s.", args.output)
