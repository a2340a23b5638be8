"""Rows of source, target and guidance, from any of the supported files."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.files import records
from guided_fairseq.files.guidance_fields import read_kinds, replace_kinds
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
_LINE_FORMATS = {".source", ".target", ".hypo", ".z"}
_FIELD_FORMATS = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet"}


def has_fields(path: str | Path) -> bool:
    """Whether a file's rows have named fields, rather than being plain text."""
    return records.file_format(path) in _FIELD_FORMATS


def files_beside(path: str | Path) -> dict[str, Path]:
    """The `X.target` and `X.z` that go with `X.source`, by role."""
    if records.file_format(path) != ".source":
        return {}
    start, _, end = str(path).rpartition(".source")
    found = {"target": Path(f"{start}.target{end}"), "guidance": Path(f"{start}.z{end}")}
    return {role: file for role, file in found.items() if file.exists()}


def _fold(name: str) -> str:
    return name.strip().casefold()


def _as_text(value: Any, name: str, place: str) -> str:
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
    """

    def __init__(
        self,
        path: str | Path,
        *,
        lines: bool = False,
        need: Collection[str] = ("source",),
        names: Mapping[str, str | None] | None = None,
        parallel: Mapping[str, str | Path | None] | None = None,
    ) -> None:
        self.path = path
        self._need = list(need)
        self._given_names = names or {}
        named = {role: (_fold(name),) for role, name in self._given_names.items() if name}
        taken = {name for (name,) in named.values()}
        self._names: dict[str, tuple[str, ...]] = {
            role: named.get(role) or tuple(name for name in usual if name not in taken)
            for role, usual in FIELD_NAMES.items()
        }
        self._parallel = {role: file for role, file in (parallel or {}).items() if file}
        self._required = [role for role in (*need, *named) if role not in self._parallel]
        self.is_one_document = not (
            lines or has_fields(path) or records.file_format(path) in _LINE_FORMATS
        )
        # A pipe can be read only once.
        self._kept_records = None if _is_regular(path) else list(self._read_records())
        self._kept_texts = {
            role: list(self._read_texts(file))
            for role, file in self._parallel.items()
            if not _is_regular(file)
        }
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
        self._warn_of_a_longer_source()

    def _warn_of_a_longer_source(self) -> None:
        """Scrapers often name the outlet "source", and the article "content"."""
        row = next(iter(self), Row())
        for name, value in row.fields.items():
            is_longer = isinstance(value, str) and len(value.strip()) > 4 * len(row.source) > 0
            if is_longer and _fold(name) in self._names["source"]:
                logger.warning(
                    Message(
                        "{}: the document is {!r}. "
                        "To read the longer field, pass {source_field:{}}.",
                        *(row.place, row.source[:40], name),
                    )
                )

    @property
    def files(self) -> list[str | Path]:
        return [self.path, *self._parallel.values()]

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Row]:
        streams = {role: self._parallel_rows(role) for role in self._parallel}
        for place, fields in self._records():
            yield self._row(place, fields, {role: next(rows) for role, rows in streams.items()})

    def _records(self) -> Iterator[records.Record]:
        return self._read_records() if self._kept_records is None else iter(self._kept_records)

    def _parallel_rows(self, role: str) -> Iterator[Row]:
        file = self._parallel[role]
        if role not in self._kept_texts and has_fields(file):
            return iter(RowFile(file, need=(role,), names={role: self._given_names.get(role)}))
        texts = self._kept_texts[role] if role in self._kept_texts else self._read_texts(file)
        return (Row(**dict[str, Any]({role: text})) for text in texts)

    def _read_texts(self, path: str | Path) -> Iterator[str]:
        if self.is_one_document:
            return iter([records.read_text(path)])
        return map(str.strip, records.read_lines(path))

    def _read_records(self) -> Iterator[records.Record]:
        match records.file_format(self.path):
            case ".jsonl" | ".ndjson":
                return records.json_lines_records(self.path)
            case ".json":
                return records.json_records(self.path)
            case ".csv" | ".tsv":
                return records.table_records(self.path, self._count_known)
            case ".parquet":
                return records.parquet_records(self.path)
        return (
            (f"{self.path}, line {number}", {self._need[0]: text})
            for number, text in enumerate(self._read_texts(self.path), 1)
        )

    def _count_known(self, names: Iterable[str]) -> int:
        folded = set(map(_fold, names))
        return sum(not folded.isdisjoint(known) for known in self._names.values())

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
        if role == "target" and not has_fields(self.path):
            return "Give the references as a file of their own, such as X.target beside X.source."
        return Message(f"Name it with {{{role}_field}}.")


def _is_regular(path: str | Path) -> bool:
    return path != records.STANDARD_INPUT and Path(path).is_file()
