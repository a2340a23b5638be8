"""Rows to summarize for the two tests of control (GSum, appendix B.1), and the second's result."""

import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from guided_fairseq.analysis.section import (
    HALF_GUIDED,
    Bars,
    Cell,
    Lines,
    Section,
    Series,
    Table,
    difference_text,
)
from guided_fairseq.analysis.study import ROUGE
from guided_fairseq.errors import InputError
from guided_fairseq.files.added_fields import ROLE_OF, fold, without_prefix
from guided_fairseq.metrics import compare, score
from guided_fairseq.metrics.tokens import summary_sentences
from guided_fairseq.text.rows import Row
from guided_fairseq.text.sentences import split_sentences

TITLE = "The split-reference test"
RANDOM_SENTENCES = 3
_HALVES = {1: "1st", 2: "2nd"}


def _afresh(row: Row, **added: object) -> Row:
    """The row with its own guidance, prediction and reference set aside, as `original_NAME`."""
    added = {"source": row.source} | added
    fields = {}
    for name, value in row.fields.items():
        is_in_the_way = without_prefix(fold(name)) in ROLE_OF or fold(name) in added
        if is_in_the_way and (name, value) not in added.items():
            while name in row.fields or name in fields:
                name = f"original_{name}"
        fields[name] = value
    return replace(row, fields=fields | added)


def with_random_guidance(rows: Iterable[Row], seed: int) -> Iterator[tuple[Row, str]]:
    """Each row with a few of its sentences, drawn at random and kept in order."""
    draw = random.Random(seed)
    for row in rows:
        sentences = split_sentences(row.source)
        chosen = draw.sample(range(len(sentences)), min(RANDOM_SENTENCES, len(sentences)))
        targeted = _afresh(row) if row.target is None else _afresh(row, target=row.target)
        yield targeted, "\n".join(sentences[position] for position in sorted(chosen))


def halves(reference: str) -> tuple[str, str]:
    """Cut between sentences, or between the words of a lone one. The first gets any odd piece."""
    pieces, joiner = summary_sentences(reference), "\n"
    if len(pieces) == 1:
        pieces, joiner = pieces[0].split(), " "
    middle = (len(pieces) + 1) // 2
    return joiner.join(pieces[:middle]), joiner.join(pieces[middle:])


def with_half_references(rows: Iterable[Row]) -> Iterator[tuple[Row, str]]:
    """Each row twice, with the half that is to be its target. The row keeps the other half."""
    for row in rows:
        first, second = halves(row.target or "")
        yield _afresh(row, half=1, other_half=second), first
        yield _afresh(row, half=2, other_half=first), second


def check_halves(rows: list[Row]) -> None:
    for row in rows:
        half, other = row.fields.get("half"), row.fields.get("other_half")
        if half not in list(_HALVES) or not isinstance(other, str):
            raise InputError(
                f"{row.place}: no half and other_half fields. --split-reference reads summaries "
                "of the rows that `gsum analyze DATA --make halves` writes."
            )
    counts = [sum(row.fields["half"] == half for row in rows) for half in _HALVES]
    if counts[0] != counts[1]:
        raise InputError(
            f"{rows[-1].place}: the file ends with {counts[0]} first halves but {counts[1]} "
            "second ones. Keep both rows of each document."
        )
    for first, second in zip(*(_guided_by(rows, half) for half in _HALVES), strict=True):
        if str(first.fields["other_half"]).split() != (second.target or "").split():
            raise InputError(
                f"{first.place} and {second.place} are not halves of one reference. "
                "Keep the rows in the order that --make halves wrote them."
            )


def _guided_by(rows: list[Row], half: int) -> list[Row]:
    return [row for row in rows if row.fields["half"] == half]


def split_reference(systems: Mapping[str, list[Row]], lang: str, preset: str) -> Section:
    if not systems:
        return Section(TITLE, "Needs --split-reference; `gsum analyze --help` gives the steps.")
    table: list[list[Cell]] = []
    plots: list[Bars | Lines] = []
    for name, rows in systems.items():
        series: Series = {label: [] for label in HALF_GUIDED.values()}
        for half, label in _HALVES.items():
            references = [row.target or "" for row in _guided_by(rows, half)]
            scores = {
                guide: score(
                    [row.prediction or "" for row in _guided_by(rows, guide)],
                    references,
                    lang=lang,
                    preset=preset,
                )
                for guide in _HALVES
            }
            gain = difference_text(compare(scores[half], scores[3 - half])["rouge1"])
            for guide, own in scores.items():
                means = [own[measure] for measure in ROUGE]
                table.append(
                    [name, label, _HALVES[guide], len(own), *means, gain if guide == half else None]
                )
                series[HALF_GUIDED[guide]].append(own["rouge1"])
        categories = [f"against the {label} half" for label in _HALVES.values()]
        plots.append(Bars(name, "ROUGE-1 F1", categories, series))
    columns = ["System", "Reference half", "Guidance half", "Rows", *ROUGE.values(), "ROUGE-1 gain"]
    return Section(
        TITLE,
        "Each reference is cut in two, and each half gives its own oracle guidance (GSum, "
        "Table 11). A system that guidance controls scores higher against a half when that half "
        "guided it. One that ignores guidance gains nothing.",
        [Table("split_reference", "F1 against each half", columns, table)],
        plots,
    )
