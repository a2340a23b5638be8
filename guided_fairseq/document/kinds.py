"""The kinds of block, and how they are told apart where a file does not say."""

from collections.abc import Sequence
from enum import StrEnum

import regex

from guided_fairseq.text.typography import TICKED, UNTICKED, is_row
from guided_fairseq.text.wrapping import BULLETS

_MARKED_HEADING = regex.compile(r"#+ (.*)|([^.!?]{1,100}) (?:={3,}|-{3,})")
_MARK = regex.compile(
    rf"(?:[{BULLETS}{TICKED}{UNTICKED}]|\(?(?:\d{{1,3}}|[a-z]|[ivx]{{2,5}})[.)]"
    r"|\d{1,3}(?:\.\d{1,3}){1,8}\.?(?= \p{Lu})) "
)
_CLAUSE = regex.compile(r"\d+\.\d|\(")
_TITLE = regex.compile(r"(?!\p{Ll})[\p{L}\p{N}][^\p{Terminal_Punctuation}]*(?:, [^.!?:;]*)?")
_LONGEST_TITLE = 10  # words
_ENDED = regex.compile(r"""(?r)[\p{Sentence_Terminal}:৷]["'”’»)\]]*$""")


class Kind(StrEnum):
    PARAGRAPH = "paragraph"
    HEADING = "heading"
    ITEM = "item"  # of a list
    ROW = "row"  # of a table
    TURN = "turn"  # of a speaker


def kinds_of(lines: Sequence[str], known: Sequence[Kind | None], is_mail: bool) -> list[Kind]:
    """For the lines of one file. Headings are guessed only if it marks none below its first."""
    kinds = [kind or _kind_by_its_mark(line) for line, kind in zip(lines, known, strict=True)]
    has_headings = is_mail or Kind.HEADING in kinds[1:]  # a greeting looks like one
    for at in reversed(range(len(lines) - 1)):
        if kinds[at] == Kind.ITEM and lines[at][0].isdigit():
            is_heading = _names_a_clause(lines, kinds, at)
        else:
            may_be = kinds[at] == Kind.PARAGRAPH and not (has_headings or known[at])
            is_heading = may_be and _names_a_section(lines, kinds, at)
        if is_heading:
            kinds[at] = Kind.HEADING
    return kinds


def heading_of(line: str) -> str:
    """Without the marks that make it one."""
    marked = _MARKED_HEADING.fullmatch(line)
    return marked[1] or marked[2] if marked else line


def unmarked(line: str) -> str:
    """Without the mark of a heading or an item. A tick box says something, so it stays."""
    mark = _mark(line := heading_of(line))
    return line if mark in (TICKED, UNTICKED) else line.removeprefix(mark).lstrip()


def style_of_mark(line: str) -> str:
    """It is the same for the items of one list: "4.2" and "5.1" give "1.1", and "(b)" "(a)"."""
    mark = _mark(line).replace(TICKED, UNTICKED)
    return regex.sub(r"\d+", "1", regex.sub("[a-z]+", "a", mark))


def is_title(line: str) -> bool:
    """Whether it is as short and as unpunctuated as a heading is, after any number."""
    said = line.removeprefix(_mark(line)).lstrip() if line[:1].isdigit() else line
    return len(said.split()) <= _LONGEST_TITLE and bool(_TITLE.fullmatch(said))


def _mark(line: str) -> str:
    return mark[0].strip() if (mark := _MARK.match(line)) else ""


def _kind_by_its_mark(line: str) -> Kind:
    if _MARKED_HEADING.fullmatch(line):
        return Kind.HEADING
    if _mark(line):
        return Kind.ITEM
    return Kind.ROW if is_row(line) else Kind.PARAGRAPH


def _names_a_section(lines: Sequence[str], kinds: Sequence[Kind], at: int) -> bool:
    is_the_title = not at and kinds[1] == Kind.HEADING
    is_above_text = _is_prose(lines, kinds, at + 1) or kinds[at + 1] in (Kind.ITEM, Kind.ROW)
    return (is_the_title or is_above_text) and is_title(lines[at])


def _names_a_clause(lines: Sequence[str], kinds: Sequence[Kind], at: int) -> bool:
    """As "4. Payment" does above "4.1 Invoices are due in a month", or above prose."""
    number, following = _mark(lines[at]).rstrip("."), _mark(lines[at + 1]).rstrip(".")
    if not (number and is_title(lines[at])):
        return False
    ends_a_list = at and kinds[at - 1] == Kind.ITEM and not _CLAUSE.match(lines[at - 1])
    is_above_prose = _is_prose(lines, kinds, at + 1) and not ends_a_list
    return is_above_prose or following.rpartition(".")[0] == number


def _is_prose(lines: Sequence[str], kinds: Sequence[Kind], at: int) -> bool:
    return kinds[at] == Kind.PARAGRAPH and bool(_ENDED.match(lines[at]))
