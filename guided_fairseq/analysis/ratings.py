"""People's ratings of faithfulness (Table 9): a blind sheet to fill in, and what it says."""

import csv
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from guided_fairseq.analysis.section import Cell, Section, Table
from guided_fairseq.analysis.study import Study
from guided_fairseq.errors import InputError
from guided_fairseq.files.added_fields import fold
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.files.table_output import as_text_cell
from guided_fairseq.text.words import one_line, words

TITLE = "Faithfulness (people's ratings)"
_RATINGS = {"1": 1, "2": 2, "3": 3}  # 3 is wholly faithful
_SAMPLES = 1000


def write_sheet(study: Study, documents: int, seed: int, path: Path) -> int:
    """No system is named, and each document has its own order. Gives the number of rows.

    A summary that two systems wrote stands once. So there is no key: its text tells whose it is.
    """
    if study.sources is None:
        raise InputError("A sheet needs the documents: a source field, or --sources.")
    chance, rows = random.Random(seed), []
    for row in chance.sample(range(len(study.sources)), min(documents, len(study.sources))):
        # Line breaks could give a system away.
        own = {_key(texts[row]): one_line(texts[row]) for texts in study.predictions.values()}
        source, summaries = as_text_cell(study.sources[row]), sorted(own.values())
        chance.shuffle(summaries)
        rows += [[row + 1, source, as_text_cell(summary), ""] for summary in summaries]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([["row", "document", "summary", "rating"], *rows])
    return len(rows)


def ratings(study: Study, sheets: Sequence[str], encoding: str | None) -> Section:
    """Each sheet is one person's. A document counts once all of its summaries have a rating."""
    if not sheets:
        return Section(TITLE, "Needs --ratings, with sheets from --make rating-sheet.")
    given: dict[int, list[list[int]]] = defaultdict(list)
    for sheet in sheets:
        rated = _read_sheet(study, sheet, encoding)
        for row in {row for row, _ in rated}:
            keys = [(row, _key(texts[row])) for texts in study.predictions.values()]
            if all(key in rated for key in keys):
                given[row].append([rated[key] for key in keys])
    if not given:
        raise InputError(f"In {', '.join(sheets)}, no document has all of its summaries rated.")
    means = np.array([np.mean(given[row], 0) for row in sorted(given)])
    gains = means - means[:, :1]
    draws = np.random.default_rng(0).integers(len(gains), size=(_SAMPLES, len(gains)))
    lows, highs = np.percentile(gains[draws].mean(1), [2.5, 97.5], axis=0)
    rows: list[list[Cell]] = [
        [name, fmean(means[:, at]), f"{lows[at]:+.2f} to {highs[at]:+.2f}" if at else None]
        for at, name in enumerate(study.predictions)
    ]
    columns = ["System", "Mean rating", "Gain over the first, 95% interval"]
    text = f"Documents: {len(given):,}. Sheets: {len(sheets)}. The bootstrap is over documents."
    return Section(TITLE, text, [Table("ratings", "Ratings from 1 to 3", columns, rows)])


def _read_sheet(study: Study, path: str, encoding: str | None) -> dict[tuple[int, str], int]:
    rated = {}
    for row in RowFile(path, need=("target",), names={"target": "summary"}, encoding=encoding):
        cells = {fold(name): str(value or "").strip() for name, value in row.fields.items()}
        number, rating = (cells.get(name, "").removesuffix(".0") for name in ("row", "rating"))
        at, key = int(number) - 1 if number.isdecimal() else -1, _key(row.target or "")
        written = (texts[at] for texts in study.predictions.values() if 0 <= at < len(texts))
        if key not in map(_key, written):
            raise InputError(
                f"{row.place}: none of these systems wrote this summary for the row {number!r}. "
                "Name the files that the sheet was made from, and change only its ratings."
            )
        if rating and rating not in _RATINGS:
            raise InputError(f"{row.place}: a rating is 1, 2 or 3, and not {rating!r}.")
        if rating:
            rated[at, key] = _RATINGS[rating]
    return rated


def _key(summary: str) -> str:
    """A spreadsheet may change its spaces, or drop the apostrophe that guards it."""
    return one_line(summary).lstrip("'") if words(summary) else ""
