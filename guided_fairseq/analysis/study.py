"""Several systems' summaries of the same documents, read and checked before any analysis."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from guided_fairseq.errors import InputError
from guided_fairseq.metrics import Scores, score
from guided_fairseq.metrics.pairs import (
    Names,
    check_aligned,
    check_same,
    read_rows,
    warn_of_empty,
)
from guided_fairseq.metrics.tokens import scoring_language
from guided_fairseq.text.rows import Row

ROUGE = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
Read = Callable[[str | Path, Sequence[str]], list[Row]]


@dataclass(frozen=True)
class Study:
    """`predictions` and `guidance` hold one list of texts for each system, by its name."""

    references: list[str]
    predictions: dict[str, list[str]]
    guidance: dict[str, list[str]]
    sources: list[str] | None
    lang: str = "en"
    preset: str = "pyrouge"

    def score(self, predictions: Sequence[str], references: Sequence[str]) -> Scores:
        return score(predictions, references, lang=self.lang, preset=self.preset)

    @cached_property
    def scores(self) -> dict[str, Scores]:
        return {name: self.score(own, self.references) for name, own in self.predictions.items()}


def _shared_texts(
    role: str, path: str | Path | None, systems: Mapping[str, list[Row]], read: Read
) -> list[str] | None:
    """The sources or references: from their own file, or else as the systems' rows agree."""
    holders = [rows for rows in systems.values() if any(getattr(row, role) for row in rows)]
    if path is not None:
        holders = [read(path, [role])]
        for file, rows in systems.items():
            check_aligned(file, rows, path, holders[0])
    if not holders:
        return None
    for rows in holders:
        if lacking := [row for row in rows if getattr(row, role) is None]:
            raise InputError(f"{lacking[0].place}: no {role} field, though other rows have one.")
        check_same(role, holders[0], rows)
    return [getattr(row, role) for row in holders[0]]


def read_study(
    systems: Mapping[str, str],
    *,
    sources: str | None = None,
    references: str | None = None,
    guidance: Mapping[str, str] | None = None,
    names: Names | None = None,
    lang: str = "en",
    preset: str = "pyrouge",
    encoding: str | None = None,
    needs_references: bool = True,
) -> Study:
    """`systems` and `guidance` map a system's name to a file; `names` maps a role to its field."""
    names, guidance = names or {}, guidance or {}
    read = partial(read_rows, names=names, encoding=encoding)
    if unknown := set(guidance) - set(systems):
        raise InputError(
            f"--guidance names {min(unknown)!r}. The systems are {', '.join(systems)}."
        )
    elsewhere = {"source": sources, "target": references}
    named = [role for role, path in elsewhere.items() if names.get(role) and path is None]
    files = {path: read(path, ["prediction", *named]) for path in systems.values()}
    # Ids may be absent from the first file, so each is checked against all that precede it.
    for position, (path, rows) in enumerate(files.items()):
        for earlier in list(files)[:position]:
            check_aligned(earlier, files[earlier], path, rows)
    targets = _shared_texts("target", references, files, read)
    if targets is None and needs_references:
        raise InputError("No file has a target field. Give the references with --references.")
    targets = targets or [""] * len(next(iter(files.values())))

    guided = {}
    for name, path in systems.items():
        rows = files[path]
        if needs_references:
            warn_of_empty([replace(row, target=t) for row, t in zip(rows, targets, strict=True)])
        if name in guidance:
            rows = read(guidance[name], ["guidance"])
            check_aligned(path, files[path], guidance[name], rows)
        else:
            rows = [row if row.is_guidance_used else replace(row, guidance="") for row in rows]
        if any(row.guidance for row in rows):
            # The GSum authors' files put this between keywords.
            guided[name] = [(row.guidance or "").replace(" [SEP] ", ", ") for row in rows]
    return Study(
        targets,
        {name: [row.prediction or "" for row in files[path]] for name, path in systems.items()},
        guided,
        _shared_texts("source", sources, files, read),
        scoring_language(lang, targets),
        preset,
    )
