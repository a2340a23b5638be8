"""Parses lines and JSON into records: a place in the file, and the fields found there."""

import json
import logging
import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.messages import Message

logger = logging.getLogger(__name__)

Record = tuple[str, dict[str, Any]]


def _number(text: str) -> float | str:
    """One that is too large for a float is kept as text. Infinity is no JSON."""
    return number if math.isfinite(number := float(text)) else text


def parse_json(text: str, file: InputFile, first_line: int) -> Any:
    try:
        return json.loads(
            text, strict=False, parse_float=_number, parse_constant=lambda not_a_number: None
        )
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{file}, line {line}: not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError):
        raise InputError(f"{file}, line {first_line}: JSON too deep or too large.") from None


def is_json_object(line: str, file: InputFile) -> bool:
    try:
        return line.lstrip().startswith("{") and isinstance(parse_json(line, file, 1), dict)
    except InputError:
        return False


def _json_record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise InputError(f'{place}: expected a JSON object, such as {{"source": "..."}}.')
    return place, value


def line_records(file: InputFile, name: str) -> Iterator[Record]:
    for number, line in enumerate(file.lines(), 1):
        yield f"{file}, line {number}", {name: line.strip()}


def json_lines_records(file: InputFile) -> Iterator[Record]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield _json_record(f"{file}, line {number}", parse_json(line, file, number))


def json_records(file: InputFile) -> Iterator[Record]:
    """A JSON list of objects, or one object. Unlike JSON Lines it is read whole."""
    content = parse_json("".join(file.lines_with_ends()), file, 1)
    for number, value in enumerate(content if isinstance(content, list) else [content], 1):
        yield _json_record(f"{file}, item {number}", value)


def json_column_records(file: InputFile) -> Iterator[Record]:
    """One object with a list for each column, or with an object by row as pandas writes."""
    columns = _columns(parse_json("".join(file.lines_with_ends()), file, 1))
    if not columns:
        raise InputError(f"{file}: expected one JSON object, with columns of the same length.")
    for number, cells in enumerate(zip(*columns.values(), strict=True), 1):
        yield f"{file}, row {number}", dict(zip(columns, cells, strict=True))


def _columns(content: Any) -> dict[str, list] | None:
    if not (isinstance(content, dict) and content):
        return None
    first = next(iter(content.values()))
    if all(isinstance(each, list) and len(each) == len(first) for each in content.values()):
        return content
    if all(isinstance(each, dict) and each.keys() == first.keys() for each in content.values()):
        return {name: [cells[row] for row in first] for name, cells in content.items()}
    return None


def json_layout(file: InputFile, named: str) -> str:
    """People give all three layouts either name, so the content decides."""
    lines = filter(str.strip, file.lines())
    first, second = next(lines, "").strip(), next(lines, "")
    if not first.startswith("{"):
        return "json" if first.startswith("[") and not second.startswith("[") else named
    if is_json_object(first, file) and (second or named == "jsonl"):
        return "jsonl"
    if named == "jsonl":
        return "json" if first == "{" else named
    content = parse_json("".join(file.lines_with_ends()), file, 1)
    if not (columns := _columns(content)):
        return "json"
    are_texts = all(isinstance(cell, str) for cell in chain(*columns.values()))
    if not (columns is content and are_texts) or "id" in map(str.casefold, columns):
        return "json-columns"
    logger.warning(
        Message(
            "{} is read as one document, whose lists hold its sentences. "
            "If they are columns, with an item for each row, pass {input_format:json-columns}.",
            file,
        )
    )
    return "json"
