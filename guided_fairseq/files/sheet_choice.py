"""Chooses the sheet of a workbook that holds the rows."""

import logging
from collections.abc import Mapping, Sequence

from guided_fairseq.errors import InputError
from guided_fairseq.files.headers import Header, Recognize, find_header, no_header
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.messages import Message

logger = logging.getLogger(__name__)


def named_sheet(titles: Sequence[str], name: str, file: InputFile) -> str:
    for title in titles:
        if title.strip().casefold() == name.strip().casefold():
            return title
    raise InputError.naming(
        "{} has no sheet {!r}. Give {sheet} one of {}.", file, name, ", ".join(map(repr, titles))
    )


def sheet_of_rows(
    tops: Mapping[str, Sequence[Header]], recognize: Recognize, file: InputFile
) -> str:
    """`tops` has each sheet's first rows, by its title. Instructions and look-ups are passed by."""
    filled = [title for title, rows in tops.items() if len(rows) > 1]
    if len(filled) <= 1:
        return (filled or list(tops))[0]
    headers = {
        title: header
        for title in filled
        if (header := find_header(tops[title], recognize))
        and recognize(header.cells)[1]
        and header != tops[title][-1]
    }
    tables = [
        title
        for title in headers
        if not any(_explains(tops[title], headers[other]) for other in headers if other != title)
    ]
    if not headers:
        raise no_header(file)
    if len(tables) != 1:
        raise InputError.naming(
            "{} has several sheets of rows: {}. Name one with {sheet}.",
            *(file, ", ".join(map(repr, tables or headers))),
        )
    logger.info(Message("{}: reading the sheet {!r}. {sheet} names another.", file, tables[0]))
    return tables[0]


def _explains(rows: Sequence[Header], header: Header) -> bool:
    """A key to another sheet's columns has their names one below the other."""
    names = {cell.strip().casefold() for cell in header.cells} - {""}
    columns: dict[int, set[str]] = {}
    for row in rows:
        for column, cell in enumerate(row.cells):
            columns.setdefault(column, set()).add(cell.strip().casefold())
    return any(len(names & cells) > 1 for cells in columns.values())
