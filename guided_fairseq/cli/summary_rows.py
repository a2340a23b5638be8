"""Writes a summary as a line, or as new fields of its row."""

import argparse
import logging
from dataclasses import asdict
from typing import Any

from guided_fairseq.cli.terminal import clear_of_progress
from guided_fairseq.files.added_fields import GUIDANCE_USED, fold, newest
from guided_fairseq.files.guidance_fields import kind_fields
from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.files.units_row import UNITS_NOTE
from guided_fairseq.pipeline.summary import Summary
from guided_fairseq.text.rows import Row

logger = logging.getLogger(__name__)


def write_summary(
    output: RowWriter, row: Row, summary: Summary, args: argparse.Namespace, keeps_lines: bool
) -> None:
    """`keeps_lines` is false where a program counts on one line for each document."""
    if not output.keeps_fields:
        for note in () if row.is_units else summary.notes:  # the reader has told of the units
            logger.warning("%s: %s", row.place, note)
        write = output.write_lines if keeps_lines and not args.raw else output.write
        with clear_of_progress():
            write(row, summary.text)
        return
    more: dict[str, Any] = {}
    # A table gets our guidance only where its own would otherwise pass for what was used.
    if args.auto and (output.writes_json or newest("guidance", map(fold, row.fields))):
        found = row.guidance or ""
        more |= {"guidance": found} | kind_fields(found, row.guidance_kinds)
    if args.no_guidance and row.guidance:
        more[GUIDANCE_USED] = False
    if summary.answered is not None:
        more["answered"] = summary.answered
    if args.all_candidates:
        more["candidates"] = list(map(asdict, summary.candidates))
    if args.evidence:
        more["evidence"] = [each.as_json() for each in summary.evidence]
    if notes := [UNITS_NOTE] if row.is_units else summary.notes:
        more["notes"] = notes if output.writes_json else "\n".join(notes)
    text = "\n".join(summary.lines) if output.writes_json and not args.raw else summary.text
    with clear_of_progress():
        output.write(row, text, **more)
