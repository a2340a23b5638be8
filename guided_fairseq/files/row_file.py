"""Rows of source, target and guidance, from any of the supported files."""

import codecs
import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files import records
from guided_fairseq.files.delimited import delimited_records, split_line
from guided_fairseq.files.documents.reading import document_of
from guided_fairseq.files.formats import BY_SUFFIX, DOCUMENTS, LINES, TABLES, TEXT, format_of
from guided_fairseq.files.guidance_fields import read_kinds, replace_kinds
from guided_fairseq.files.input_file import InputFile, file_format
from guided_fairseq.files.source_column import SAMPLE, check_source_column
from guided_fairseq.files.workbook import workbook_records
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
_LONGEST_NAME = 40  # characters, of a column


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


def _fold(name: str) -> str:
    return name.strip().casefold()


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
        named = {role: (_fold(name),) for role, name in self._given_names.items() if name}
        chosen = {name for (name,) in named.values()}
        self._names: dict[str, tuple[str, ...]] = {
            role: named.get(role) or tuple(name for name in usual if name not in chosen)
            for role, usual in FIELD_NAMES.items()
        }
        self._parallel = {
            role: InputFile.at(file, encoding) for role, file in (parallel or {}).items() if file
        }
        self._required = [role for role in (*need, *named) if role not in self._parallel]
        self._format = format or self._find_format(lines)
        if sheet and self._format != "xlsx":
            raise InputError.naming("{} is not a workbook, so it takes no {sheet}.", path)
        self.is_one_document = self._format in DOCUMENTS
        is_slow_to_read = self.is_one_document or self._format == "xlsx"
        self._kept_records = list(self._read_records()) if is_slow_to_read else None
        self._length = sum(1 for _ in self._records())
        for role, file in self._parallel.items():
            if (count := sum(1 for _ in self._parallel_rows(role))) != self._length:
                raise InputError(
                    f"{path} has {self._length} rows but {file} has {count}. "
                    "They must match line for line."
                )
        self.roles = {
            role for row in self for role in FIELD_NAMES if getattr(row, role) is not None
        }
        if self._format in TABLES and "source" in need and "source" not in named:
            others = {
                name for role in ("target", "guidance", "prediction") for name in self._names[role]
            }
            rows = list(islice(self, SAMPLE))
            check_source_column(rows, self._names["source"], others, {*chosen, *map(_fold, taken)})

    def _find_format(self, lines: bool) -> str:
        format = format_of(self._file)
        if format in ("json", "jsonl"):
            return records.json_layout(self._file, format)
        if lines and format in DOCUMENTS and format not in ("pdf", "docx"):
            return LINES
        if format != TEXT or not (found := self._table_in_plain_text()):
            return format
        template = "{} is read as a table. If it is one document, pass {input_format:text}."
        logger.info(Message(template, self.path))
        return found

    def _table_in_plain_text(self) -> str | None:
        """Excel names its tab-separated files .txt, and a pipe has no name at all."""
        first, *rest = list(islice(filter(str.strip, self._file.lines_with_ends()), 2)) or [""]
        if records.is_json_object(first, self._file):
            return "jsonl" if self._recognize(records.parse_json(first, self._file, 1))[1] else None
        for format, separator in (("tsv", "\t"), ("csv", ","), ("csv", ";")):
            names = split_line(first[:2000].rstrip("\n"), separator)
            are_names = len(names) > 1 and max(map(len, names)) <= _LONGEST_NAME
            is_prose = separator != "\t" and f"{separator} " in first
            if (
                are_names
                and not is_prose
                and self._recognize(names)[1]
                and separator in "".join(rest)
            ):
                return format
        return None

    @property
    def files(self) -> list[str | Path]:
        return [self.path, *(file.path for file in self._parallel.values())]

    @property
    def is_from_excel(self) -> bool:
        has_a_mark = self._file.first_bytes(3) == codecs.BOM_UTF8
        return self._format == "xlsx" or has_a_mark or bool(self._file.encoding)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Row]:
        streams = {role: self._parallel_rows(role) for role in self._parallel}
        for place, fields in self._records():
            yield self._row(place, fields, {role: next(rows) for role, rows in streams.items()})

    def _records(self) -> Iterator[records.Record]:
        return iter(self._read_records() if self._kept_records is None else self._kept_records)

    def _parallel_rows(self, role: str) -> Iterator[Row]:
        file = self._parallel[role]
        if has_fields(file.path):
            names = {role: self._given_names.get(role)}
            return iter(RowFile(file.path, need=(role,), names=names, encoding=file.encoding))
        texts = [document_of(file)] if self.is_one_document else map(str.strip, file.lines())
        return (Row(**dict[str, Any]({role: text})) for text in texts)

    def _read_records(self) -> Iterable[records.Record]:
        file, role = self._file, self._need[0]
        match self._format:
            case "jsonl":
                return records.json_lines_records(file)
            case "json":
                return records.json_records(file)
            case "json-columns":
                return records.json_column_records(file)
            case "csv" | "tsv":
                return delimited_records(file, self._format, self._recognize)
            case "parquet":
                return records.parquet_records(file)
            case "xlsx":
                return workbook_records(file, self._sheet, self._recognize)
        if self.is_one_document:
            return [(str(file), {role: document_of(file, self._format)})]
        lines = enumerate(file.lines(), 1)
        return ((f"{file}, line {number}", {role: line.strip()}) for number, line in lines)

    def _recognize(self, names: Iterable[str]) -> tuple[int, bool]:
        folded = set(map(_fold, names))
        roles = [role for role, known in self._names.items() if not folded.isdisjoint(known)]
        return len(roles), self._need[0] in roles

    def _row(self, place: str, fields: dict[str, Any], parallel: dict[str, Row]) -> Row:
        spelled = {_fold(name): name for name in fields}
        texts = {}
        for role, known in self._names.items():
            if name := next((spelled[name] for name in known if name in spelled), None):
                texts[role] = _as_text(fields[name], name, place)
            elif role in self._required:
                raise InputError.naming(
                    "{}: no {} field (looked for {}; found {}). {}",
                    *(place, role, ", ".join(known), ", ".join(fields) or "none"),
                    self._remedy(role),
                )
        added = {role: getattr(row, role) for role, row in parallel.items()}
        kinds = parallel["guidance"].guidance_kinds if "guidance" in parallel else ()
        # The recorded kinds are those of the field named "guidance", not of any other text.
        if "guidance" in texts.keys() - parallel.keys() and self._names["guidance"] == (
            "guidance",
        ):
            folded = {name: fields[each] for name, each in spelled.items()}
            kinds = read_kinds(texts["guidance"], folded, place)
        fields = fields | added
        if "guidance" in parallel:
            fields = replace_kinds(fields, kinds)
        return Row(**(texts | added), place=place, fields=fields, guidance_kinds=kinds)

    def _remedy(self, role: str) -> str | Message:
        if role == "target" and self._format not in TABLES:
            return "Give the references as a file of their own, such as X.target beside X.source."
        return Message(f"Name it with {{{role}_field}}.")
