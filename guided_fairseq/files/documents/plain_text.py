"""A text file. It stays as it is, but for timed turns, threads of mail, tables and tick boxes."""

import regex

from guided_fairseq.document.document import Document
from guided_fairseq.files.documents.parts import Part, document_from
from guided_fairseq.files.documents.tables import Cell, row_lines
from guided_fairseq.files.documents.threads import is_thread, quoted_lines, thread
from guided_fairseq.files.documents.timed_turns import with_turns
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.text.typography import TICKED, UNTICKED, kept_whole
from guided_fairseq.text.words import one_line

_TYPED_BOX = regex.compile(r"(?m)^([\h>]*+(?:(?:[-*+•]|\d{1,3}[.)])\h+)?)\[([ xX✓✔])\]\h+(?=\S)")
_RULE = r"\h*+[|+]?\h*+:?[-=]{2,}+[-=:|+\h]*+"
# Cells between bars, with a rule under the first row, as in Markdown or a database's output.
_RULED_TABLE = regex.compile(
    rf"(?m)^(?:{_RULE}\n)?[^|\n]*+\|.*+\n(?=.*[|+]){_RULE}(?:\n(?:{_RULE}$|[^|\n]*+\|.*+))++"
)
# As a spreadsheet's cells are pasted. With one tab a line, it is more often a list.
_TABBED_TABLE = regex.compile(r"(?m)^\S[^\t\n]*+(?:\t[^\t\n]++){2,}+$(?:\n[^\t\n]*+\t.*+){2,}+")
# As a table is typed with bars, but no rule.
_BARRED_ROW = r"[^|\n]++(?:\|[^|\n]++){2,}+$"
_BARRED_TABLE = regex.compile(rf"(?m)^{_BARRED_ROW}(?:\n{_BARRED_ROW}){{2,}}+")
# As a log or a price list is typed: at least three columns, with two or more spaces between them.
_ALIGNED_ROW = r"\h*+(?:\S++(?: \S++)*+ {2,}+){2,}+\S.*+"
_ALIGNED_TABLE = regex.compile(rf"(?m)^{_ALIGNED_ROW}(?:\n{_RULE}$)?(?:\n{_ALIGNED_ROW}){{3,}}+")
_CELL = regex.compile(r"\S+(?: \S+)*")


def read_plain_text(file: InputFile) -> Document:
    return structured(file.text())


def structured(text: str) -> Document:
    """Text with none of these comes back unchanged."""
    parts = [Part(text := with_tables(with_tick_boxes(text)))]
    if is_thread(text):
        return document_from(thread(None, quoted_lines(text)))
    turns = with_turns(parts)
    return Document(text) if turns is parts else document_from(turns)


def with_tick_boxes(text: str) -> str:
    return _TYPED_BOX.sub(lambda box: f"{box[1]}{UNTICKED if box[2] == ' ' else TICKED} ", text)


def with_tables(text: str) -> str:
    text = _RULED_TABLE.sub(lambda table: _ruled(table[0].split("\n")), text)
    text = _ALIGNED_TABLE.sub(lambda table: _aligned(table[0]), text)
    text = _BARRED_TABLE.sub(lambda table: _barred(table[0]), text)
    return _TABBED_TABLE.sub(lambda table: _tabbed(table[0]), text)


def _ruled(lines: list[str]) -> str:
    rows = [line.strip() for line in lines if not regex.fullmatch(_RULE, line)]
    has_sides = all(row.startswith("|") for row in rows)
    rows = [row.removeprefix("|").removesuffix("|") if has_sides else row for row in rows]
    return _written([row.split("|") for row in rows], head_rows=1)


def _aligned(table: str) -> str:
    """Justified prose has wide spaces too, but they do not stand one above the other."""
    lines = [line for line in table.split("\n") if not regex.fullmatch(_RULE, line)]
    head, *rows = (list(_CELL.finditer(line)) for line in lines)

    def is_under(cell: regex.Match, heading: regex.Match) -> bool:
        return bool(cell.start() == heading.start() or cell.end() == heading.end())

    fits = all(len(row) == len(head) and all(map(is_under, row, head)) for row in rows)
    if not fits or any(cell[0][0].isdigit() for cell in head):  # it has no headings
        return table
    return _written([[cell[0] for cell in row] for row in (head, *rows)], head_rows=1)


def _barred(table: str) -> str:
    """A log has bars too, and no headings. Words above a column of figures show that it has."""
    rows = [line.split("|") for line in table.split("\n")]
    head, *body = ([any(map(str.isdigit, cell)) for cell in row] for row in rows)
    if any(head) or any(len(row) != len(head) for row in body):
        return table
    return _written(rows, head_rows=1) if any(map(all, zip(*body, strict=True))) else table


def _tabbed(table: str) -> str:
    """People also use tabs to line words up, and then their number differs from line to line."""
    rows = [line.split("\t") for line in table.split("\n")]
    fits = all(len(row) == len(rows[0]) for row in rows[:-1]) and len(rows[-1]) <= len(rows[0])
    return _written(rows) if fits and not regex.search(r"\d:\d\d", "".join(rows[0])) else table


def _written(rows: list[list[str]], head_rows: int = 0) -> str:
    cells = [[Cell(one_line(cell)) for cell in row] for row in rows]
    return "\n" + "\n\n".join(map(kept_whole, row_lines(cells, head_rows))) + "\n"
