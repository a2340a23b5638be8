"""Rows of source, target and guidance, from any of the supported files."""

import codecs
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files import records
from guided_fairseq.files.added_fields import (
    GUIDANCE_USED,
    ROLE_OF,
    AddedNames,
    fold,
    newest,
    without_prefix,
)
from guided_fairseq.files.delimited import DelimitedFile
from guided_fairseq.files.documents.reading import document_of
from guided_fairseq.files.formats import (
    BY_SUFFIX,
    DOCUMENTS,
    LINES,
    NOT_TEXT,
    TABLES,
    TEXT,
    format_of,
)
from guided_fairseq.files.guidance_fields import kind_fields, read_kinds
from guided_fairseq.files.headers import Layout
from guided_fairseq.files.input_file import InputFile, file_format
from guided_fairseq.files.parquet import parquet_records
from guided_fairseq.files.source_column import SAMPLE, check_source_column
from guided_fairseq.files.units_row import UNITS_NOTE, is_units_row
from guided_fairseq.files.unnamed_table import table_in_plain_text
from guided_fairseq.files.workbook import read_workbook
from guided_fairseq.messages import Message
from guided_fairseq.text.rows import Row

logger = logging.getLogger(__name__)

# The usual names of each role's field. When a row has several, the earliest wins.
FIELD_NAMES = {
    "id": ("id",),
    "source": ("source", "article", "document", "text", "content", "body"),
    "target": ("target", "highlights", "summary", "abstract", "headline", "title", "reference"),
    "guidance": ("guidance",),
    "prediction": ("prediction",),
}
_READERS = {
    "jsonl": records.json_lines_records,
    "json": records.json_records,
    "json-columns": records.json_column_records,
    "parquet": parquet_records,
}


def has_fields(path: str | Path) -> bool:
    """Whether a file's rows have named fields, rather than being plain text."""
    return BY_SUFFIX.get(file_format(path)) in TABLES


def files_beside(path: str | Path) -> dict[str, Path]:
    """The `X.target` and `X.z` that go with `X.source`, by role."""
    if file_format(path) != ".source":
        return {}
    start, _, end = str(path).rpartition(".source")
    found = {"target": Path(f"{start}.target{end}"), "guidance": Path(f"{start}.z{end}")}
    return {role: file for role, file in found.items() if file.exists()}


def _as_text(value: Any, name: str, place: str) -> str:
    if isinstance(value, Document):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if isinstance(value, list | dict | bytes):
        raise InputError(f"{place}: the field {name!r} must be text, or a list of sentences.")
    text = "" if value is None else str(value)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{place}: the field {name!r} holds half a surrogate pair.") from None
    return text.replace("\r\n", "\n").strip()


def _beside(role: str, found: Mapping[str, str], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that were written with a role's own, without the prefix that they share.

    A field that the user named for the role has none.
    """
    name = found.get(role, "")
    if without_prefix(name) != role:
        return {}
    prefix = name.removesuffix(role)
    folded = ((fold(each), value) for each, value in fields.items())
    return {each.removeprefix(prefix): value for each, value in folded if each.startswith(prefix)}


class RowFile:
    """A file's rows. Opening checks them all, so mistakes show before any slow work.

    Iterating reads the file again, which keeps memory flat.

    Args:
        path: the file, or "-" for standard input.
        lines: read a plain text file as one document a line.
        need: roles that every row must have. The text of a plain file fills the first.
        names: field names that replace the usual ones, by role.
        parallel: files that fill a role, each of one line or one row a row, by role.
        encoding: of all these files, if they are text and not UTF-8.
        format: one of `DOCUMENTS` or `TABLES`, where the file's name does not tell.
        sheet: of a workbook that has several.
        taken: fields that are known to hold something else than the document.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        lines: bool = False,
        need: Collection[str] = ("source",),
        names: Mapping[str, str | None] | None = None,
        parallel: Mapping[str, str | Path | None] | None = None,
        encoding: str | None = None,
        format: str | None = None,
        sheet: str | None = None,
        taken: Collection[str] = (),
    ) -> None:
        self.path, self._file, self._sheet = path, InputFile.at(path, encoding), sheet
        self._need = list(need)
        self._given_names = names or {}
        named = {role: (fold(name),) for role, name in self._given_names.items() if name}
        self._chosen = chosen = {name for (name,) in named.values()}
        self._names: dict[str, tuple[str, ...]] = {
            role: named.get(role) or tuple(name for name in usual if name not in chosen)
            for role, usual in FIELD_NAMES.items()
        }
        self._parallel = {
            role: InputFile.at(file, encoding) for role, file in (parallel or {}).items() if file
        }
        self._required = [role for role in (*need, *named) if role not in self._parallel]
        self.format = format or self._find_format(lines)
        if sheet and self.format != "xlsx":
            raise InputError.naming("{} is not a workbook, so it takes no {sheet}.", path)
        self.is_one_document = self.format in DOCUMENTS
        self.layout, self._records = self._open()
        self._has_units = False
        self._length = sum(1 for _ in self._records())
        for role, file in self._parallel.items():
            if (count := sum(1 for _ in self._parallel_rows(role))) != self._length:
                raise InputError(
                    f"{path} has {self._length} rows but {file} has {count}. "
                    "They must match line for line."
                )
        self._added_names = AddedNames(fields for _, fields in self._records() if self._parallel)
        self.roles = {
            role for row in self for role in FIELD_NAMES if getattr(row, role) is not None
        }
        if self.format in TABLES and (rows := list(islice(self, SAMPLE))):
            self._tell_of_newer_fields(rows[0])
            if "source" in need and "source" not in named:
                roles = ("target", "guidance", "prediction")
                others = {name for role in roles for name in self._names[role]}
                own = {*chosen, *map(fold, taken)}
                check_source_column(rows, self._names["source"], others, own)
            if "source" in need and self.layout.headings and is_units_row(rows[0], rows[1:]):
                logger.warning("%s: %s", rows[0].place, UNITS_NOTE)
                self._has_units = True

    def _find_format(self, lines: bool) -> str:
        format = format_of(self._file)
        if format in ("json", "jsonl"):
            return records.json_layout(self._file, format)
        if lines and format in DOCUMENTS and format not in NOT_TEXT:
            return LINES
        if format != TEXT or not (found := table_in_plain_text(self._file, self._recognize)):
            return format
        template = "{} is read as a table. If it is one document, pass {input_format:text}."
        logger.info(Message(template, self.path))
        return found

    def _tell_of_newer_fields(self, row: Row) -> None:
        """For the roles whose field the caller could have named."""
        for role, name in self._given_names.items():
            if not name and role in ROLE_OF and role not in self._parallel:
                found = newest(role, map(fold, row.fields))
                if found not in (None, role):
                    template = (
                        f"{{}}: reading {{!r}} as the {role}. {{{role}_field}} names another."
                    )
                    logger.info(Message(template, self.path, found))

    @property
    def files(self) -> list[str | Path]:
        return [self.path, *(file.path for file in self._parallel.values())]

    @property
    def is_from_excel(self) -> bool:
        has_a_mark = self._file.first_bytes(3) == codecs.BOM_UTF8
        return self.format == "xlsx" or has_a_mark or bool(self._file.encoding)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Row]:
        streams = {role: self._parallel_rows(role) for role in self._parallel}
        for number, (place, fields) in enumerate(self._records()):
            row = self._row(place, fields, {role: next(rows) for role, rows in streams.items()})
            if number == 0 and self._has_units:
                empty: dict[str, Any] = dict.fromkeys(self.roles - {"id"}, "")
                row = replace(row, **empty, is_units=True)
            yield row

    def _parallel_rows(self, role: str) -> Iterator[Row]:
        file = self._parallel[role]
        if has_fields(file.path):
            names = {role: self._given_names.get(role)}
            return iter(RowFile(file.path, need=(role,), names=names, encoding=file.encoding))
        texts = [document_of(file)] if self.is_one_document else map(str.strip, file.lines())
        return (Row(**dict[str, Any]({role: text})) for text in texts)

    def _open(self) -> tuple[Layout, Callable[[], Iterable[records.Record]]]:
        """What is slow to read is read here, once. The rest is read at each call."""
        file, role = self._file, self._need[0]
        if self.format in _READERS:
            return Layout(), partial(_READERS[self.format], file)
        if self.format in ("csv", "tsv"):
            table = DelimitedFile(file, self.format, self._recognize)
            return table.layout, table.records
        if self.format == "xlsx":
            layout, rows = read_workbook(file, self._sheet, self._recognize)
            return layout, lambda: rows
        if self.is_one_document:
            whole = [(str(file), {role: document_of(file, self.format)})]
            return Layout(), lambda: whole
        return Layout(), partial(records.line_records, file, role)

    def _recognize(self, names: Iterable[str]) -> tuple[int, bool]:
        folded = set(map(fold, names))
        roles = [role for role, known in self._names.items() if not folded.isdisjoint(known)]
        return len(roles), self._need[0] in roles

    def _row(self, place: str, fields: dict[str, Any], parallel: dict[str, Row]) -> Row:
        spelled = {fold(name): name for name in fields}
        texts: dict[str, Any] = {}
        found = {}  # each role's field
        for role, known in self._names.items():
            name = next((name for name in known if name in spelled), None)
            if role in ROLE_OF and not self._given_names.get(role):
                name = newest(role, spelled.keys() - self._chosen) or name
            if name:
                found[role] = name
                texts[role] = _as_text(fields[spelled[name]], spelled[name], place)
            elif role in self._required:
                raise InputError.naming(
                    "{}: no {} field (looked for {}; found {}). {}",
                    *(place, role, ", ".join(known), ", ".join(fields) or "none"),
                    self._remedy(role),
                )
        added = {role: getattr(row, role) for role, row in parallel.items()}
        texts |= added
        if "guidance" in parallel:
            kinds = parallel["guidance"].guidance_kinds
            added |= kind_fields(added["guidance"], kinds) if kinds else {}
        else:
            kinds = read_kinds(texts.get("guidance", ""), _beside("guidance", found, fields), place)
        used = _beside("prediction", found, fields).get(GUIDANCE_USED)
        return Row(
            **texts,
            place=place,
            fields=fields | self._added_names.rename(added),
            guidance_kinds=kinds,
            is_guidance_used=fold(str(used)) not in ("false", "0"),
        )

    def _remedy(self, role: str) -> str | Message:
        if role == "target" and self.format not in TABLES:
            return "Give the references as a file of their own, such as X.target beside X.source."
        return Message(f"Name it with {{{role}_field}}.")
