"""Writes a summary as a line, or as new fields of its row."""

import argparse
import logging
from dataclasses import asdict
from typing import Any

from guided_fairseq.files.guidance_fields import kind_fields
from guided_fairseq.files.notes_field import NOTES, place_for_notes
from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.pipeline.summary import Summary
from guided_fairseq.text.rows import Row
from guided_fairseq.text.sentences import split_sentences

logger = logging.getLogger(__name__)


def write_summary(writer: RowWriter, row: Row, summary: Summary, args: argparse.Namespace) -> None:
    if not writer.keeps_fields:
        for note in summary.notes:
            logger.warning("%s: %s", row.place, note)
        writer.write(row, summary.text)
        return
    more: dict[str, Any] = {}
    if args.auto and writer.writes_json:
        found = row.guidance or ""
        more |= {"guidance": found} | kind_fields(found, row.guidance_kinds)
    if args.all_candidates:
        more["candidates"] = list(map(asdict, summary.candidates))
    if args.evidence:
        more["evidence"] = [each.as_json() for each in summary.evidence]
    row, name = place_for_notes(row) if writer.writes_json else (row, NOTES)
    if summary.notes:
        more[name] = summary.notes
    between = "\n" if writer.writes_json else " "
    writer.write(row, between.join(split_sentences(summary.text)), **more)
