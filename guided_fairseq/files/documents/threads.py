"""Splits a mail into its own message and the earlier ones that it quotes, each given once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from guided_fairseq.document.blocks import Kind
from guided_fairseq.files.documents.parts import Part
from guided_fairseq.text.typography import row_line
from guided_fairseq.text.words import one_line, words

# The fields above a quoted message, as mail programs write them in a few languages.
_NAMES = {
    "sender": "from von de van da",
    "date": "sent date gesendet datum envoyé enviado fecha verzonden inviato",
    "to": "to an à para aan a",
    "cc": "cc bcc kopie",
    "subject": "subject betreff objet asunto onderwerp oggetto",
    "": "reply-to importance attachments",
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names.split()}
_FIELD = regex.compile(r"\*?([\p{L}-]{1,11}) ?:\*?(?: (.*))?")
_CLOCK = r"\d:\d\d(?::\d\d)?(?i: ?[ap]\.?m\b\.?)?(?: Uhr| (?:GMT|UTC)\S*| [+-]\d{4})?"
_WHEN = rf"(?P<date>.{{0,60}}{_CLOCK}|.{{0,40}}?(?:\d{{4}}(?:-\d\d-\d\d)?|/\d\d))"
_WROTE = regex.compile(
    rf"(?:On|Le|El) {_WHEN},? (?P<sender>.{{1,200}}?),? (?:wrote|a écrit|escribió) ?:"
    rf"|(?:Am|Op) {_WHEN},? (?:schrieb|schreef) (?P<sender>.{{1,200}}):"
    r"|(?P<sender>[^<>:]{1,80} <[^<>]+@[^<>]+>) (?:wrote|writes):"
)
_DIVIDER = regex.compile(
    r"(?i)-{2,} ?[\p{L} ]{0,30}(?:message|nachricht)[\p{L}' ]{0,12}-{2,}"
    r"|Begin forwarded message:|_{8,}|--"
)
_ADDRESS = regex.compile(r"<[^<>]*(?:<[^<>]*>)?[^<>]*>|\[mailto:[^\]]*\]")
_QUOTATION = regex.compile(r"(?: {0,3}>)*+ ?")
_SHORT_ANSWER = 6  # words; one may well say "Agreed" or "Thank you" twice
_UNNAMED = "an unnamed sender"


class Head(NamedTuple):
    sender: str = ""
    date: str = ""
    to: str = ""
    cc: str = ""
    subject: str = ""


_Run = tuple[Head, list[Part]]  # of one message, up to a line of another


def quoted_lines(text: str) -> list[Part]:
    """Each line of plain text without its ">" marks, and with their number."""
    marks = ((line, _QUOTATION.match(line)[0]) for line in text.split("\n"))
    return [Part(line[len(mark) :], quoted=mark.count(">")) for line, mark in marks]


def is_thread(text: str) -> bool:
    """Whether it starts with the fields of a mail, as one that was saved or copied as text does."""
    head = _fields_at([Part(line) for line in text[:4000].split("\n")], 0)
    return bool(head and head[0].date)


def thread(head: Head | None, lines: Sequence[Part]) -> Iterator[Part]:
    """In the mail's own order. A reply between quoted lines keeps its place among them."""
    by_message = groupby(_with_heads(head, lines), lambda each: each[0])
    runs = [(own, _paragraphs(line for _, line in run)) for own, run in by_message]
    if head and not any(parts for own, parts in runs if own is head):
        yield from _head_parts(head)  # it only forwards another
    last = None
    for own, parts in _without_copies(runs):
        if own is not last:
            yield from _head_parts(last := own)
        yield from parts


def _without_copies(runs: Iterable[_Run]) -> Iterator[_Run]:
    """Programs wrap a quotation and write its date anew, so its sender and words are compared."""
    seen = dict[tuple[str, ...], bool]()  # whether each was quoted
    for head, parts in (run for run in runs if run[1]):
        said = (_names(head.sender), *words(" ".join(part.text for part in parts)))
        is_quoted = parts[0].quoted > 0
        if said not in seen:
            seen[said] = is_quoted
        elif len(said) > _SHORT_ANSWER or seen[said] != is_quoted:
            continue
        yield head, parts


def _with_heads(head: Head | None, lines: Sequence[Part]) -> Iterator[tuple[Head, Part]]:
    """Each line of a body, with the head of the message that it belongs to."""
    heads = {0: head or Head()}  # by the depth of quotation
    at = 0
    while at < len(lines):
        depth = lines[at].quoted
        if found := _fields_at(lines, at) or _attribution_at(lines, at):
            own, at = found
            while at < len(lines) and not lines[at].text.strip():
                at += 1
            depth = max(depth, lines[at].quoted) if at < len(lines) else depth
            heads = {outer: each for outer, each in heads.items() if outer < depth} | {depth: own}
            continue
        if not _DIVIDER.fullmatch(lines[at].text.strip()):
            yield heads.setdefault(depth, Head()), lines[at]
        at += 1


def _fields_at(lines: Sequence[Part], start: int) -> tuple[Head, int] | None:
    """A head that is written as fields, as Outlook does, and the line after it."""
    if _field(lines[start].text)[0] not in ("sender", "subject"):
        return None
    fields, end = dict[str, str](), start
    for at in range(start, min(start + 30, len(lines))):
        name, given = _field(text := lines[at].text.strip())
        if name is not None and name not in fields:
            fields[name], end = given, at + 1
        elif text and end == at and _is_wrapped(fields, lines[at + 1 : at + 2]):
            fields[next(reversed(fields))] += f" {text}"
            end = at + 1
        elif text:
            break
    fields.pop("", None)
    # A ticket also says "From:", "To:" and "Date:".
    is_a_mail = "subject" in fields or "@" in fields.get("sender", "") or "to" not in fields
    is_a_head = is_a_mail and "sender" in fields and fields.keys() & {"date", "subject"}
    return (Head(**fields), end) if is_a_head else None


def _is_wrapped(fields: dict[str, str], following: Sequence[Part]) -> bool:
    """Whether a long list of recipients goes on in this line."""
    name, given = next(reversed(fields.items()))
    is_open = given.endswith((",", ";", "<")) or any(_field(each.text)[0] for each in following)
    return name in ("to", "cc") and is_open


def _field(line: str) -> tuple[str | None, str]:
    field = _FIELD.fullmatch(one_line(line))
    return (_FIELDS.get(field[1].lower()), field[2] or "") if field else (None, "")


def _attribution_at(lines: Sequence[Part], start: int) -> tuple[Head, int] | None:
    """Such as "On 3 May, Buyer wrote:", which may be wrapped."""
    for end in (start + 1, start + 2):
        texts = [line.text.strip() for line in lines[start:end]]
        if not (all(texts) and texts[-1].endswith(":")) or (
            end > start + 1 and "wrote" in texts[0]
        ):
            continue
        if (wrote := _WROTE.fullmatch(one_line(" ".join(texts)))) and (
            wrote["date"] or end == start + 1
        ):
            return Head(wrote["sender"], wrote["date"] or ""), end
    return None


def _paragraphs(lines: Iterable[Part]) -> list[Part]:
    runs = (list(run) for is_text, run in groupby(lines, lambda e: bool(e.text.strip())) if is_text)
    return [run[0]._replace(text="\n".join(line.text for line in run)) for run in runs]


def _head_parts(head: Head) -> Iterator[Part]:
    """The sender of a message's blocks is later read from the first of these lines."""
    sender = _names(head.sender)[:100] or _UNNAMED
    cells = [sender, one_line(head.date) or "not given", one_line(head.subject)]
    yield Part(row_line(["From", "Date", "Subject"], cells), Kind.HEADING)
    yield Part(row_line(["To", "Cc"], [_names(head.to), _names(head.cc)]), Kind.ROW)


def _names(people: str) -> str:
    """An address stays only where it has no name."""
    named = regex.sub(r"(?:^|(?<=[,;] ))<\s*([^<>]*)>", r"\1", one_line(people))
    return one_line(_ADDRESS.sub("", named).replace('"', "").replace(";", ",")).replace(" ,", ",")
