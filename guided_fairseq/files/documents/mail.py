"""An .eml file: its message, and the earlier ones of its thread."""

import email.policy
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from email.errors import CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect
from email.message import EmailMessage, MIMEPart
from email.parser import BytesParser
from email.utils import parsedate_to_datetime
from typing import cast

import regex
from w3lib.encoding import resolve_encoding

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.html_blocks import HIDDEN, parse, parts_of
from guided_fairseq.files.documents.parts import (
    Part,
    TooMuchTextError,
    document_from,
    lines_of,
    named,
)
from guided_fairseq.files.documents.plain_text import with_tables, with_tick_boxes
from guided_fairseq.files.documents.threads import Head, quoted_lines, thread
from guided_fairseq.files.input_file import MAX_ROW_BYTES, InputFile

MAX_MAIL_BYTES = 64 * 2**20  # more than mail servers take
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_BODIES = ("text/plain", "text/html")
_CUT_SHORT = (CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect)


def read_mail(file: InputFile) -> Document:
    if len(content := file.first_bytes(MAX_MAIL_BYTES + 1)) > MAX_MAIL_BYTES:
        raise InputError(
            f"{file}: over the limit of {MAX_MAIL_BYTES >> 20} MiB. Remove its attachments."
        )
    if (file.encoding or "").lower().startswith(("utf-16", "utf16")):  # it was saved by an editor
        content = file.text(MAX_MAIL_BYTES).encode()
        file = InputFile(file.path)
    parser = BytesParser(EmailMessage, policy=email.policy.default)
    message = parser.parsebytes(content.removeprefix(b"\xef\xbb\xbf").lstrip())
    if not any(field in message for field in ("From", "To", "Subject", "Date")):
        raise InputError(f"{file} is not a mail: it has no sender. If it is text, name it .txt.")
    if any(isinstance(defect, _CUT_SHORT) for part in message.walk() for defect in part.defects):
        raise InputError(f"{file} is cut short. Save it again from your mail program.")
    attached = list[str]()
    return mail_document(list(_messages(message, file, attached)), attached)


def mail_document(parts: Sequence[Part], attached: Sequence[str]) -> Document:
    were = "attachments {} were" if len(attached) > 1 else "attachment {} was"
    gaps = [f"its {were.format(named(attached))} not read"] if attached else []
    if any("\ufffd" in part.text for part in parts):
        gaps.append("some of its letters are not in the encoding that it names, and were lost")
    return document_from(parts, gaps)


def body_lines(text: str, is_html: bool, file: InputFile) -> list[Part]:
    if len(text) > MAX_ROW_BYTES * (4 if is_html else 1):
        raise TooMuchTextError
    if not is_html:
        text = regex.sub(r"\r\n?", "\n", text.replace("\0", ""))
        if "-----BEGIN PGP MESSAGE-----" in text[:200]:
            raise encrypted(file)
        return [*quoted_lines(with_tables(with_tick_boxes(text))), Part("")]
    root = parse(text, file, has_layout=True)
    for hidden in root.xpath(HIDDEN) if root is not None else ():
        hidden.clear(keep_tail=True)
    return lines_of(parts_of(root))


def encrypted(file: InputFile) -> InputError:
    return InputError(
        f"{file} is encrypted or sealed. Open it in your mail program, and save it as text."
    )


def date_text(date: datetime) -> str:
    """No reader can take its day for its month."""
    return f"{date.day} {date:%B %Y %H:%M}"


def _messages(message: EmailMessage, file: InputFile, attached: list[str]) -> Iterator[Part]:
    """Its own thread, and then those of the mails that are attached to it."""
    lines, forwarded = list[Part](), list[EmailMessage]()
    for part in _leaves(message, file):
        kind = part.get_content_type()
        if kind == "message/rfc822":
            forwarded += cast(list[EmailMessage], part.get_payload())
        elif kind in _BODIES and not part.is_attachment():
            lines += body_lines(_text(part, file), kind == "text/html", file)
        elif not kind.endswith("-signature") and (part.is_attachment() or not part["Content-ID"]):
            attached.append(part.get_filename() or kind)
    yield from thread(_head(message), lines)
    for each in forwarded:
        yield from _messages(each, file, attached)


def _leaves(part: EmailMessage, file: InputFile) -> Iterator[EmailMessage]:
    if part.get_content_type() in _ENCRYPTED:
        raise encrypted(file)
    if part.get_content_maintype() != "multipart":
        yield part
        return
    parts = cast(list[EmailMessage], list(part.iter_parts()))
    if part.get_content_subtype() == "alternative":
        # They say the same, and the last says it best: only HTML has tables and lists.
        bodies = [each for each in parts if _has_text(each.get_body(("html", "plain")), file)]
        parts = bodies[-1:]
    for each in parts:
        yield from _leaves(each, file)


def _has_text(body: MIMEPart | None, file: InputFile) -> bool:
    if body is None:
        return False
    lines = body_lines(_text(body, file), body.get_content_subtype() == "html", file)
    return any(line.text.strip() for line in lines)


def _text(part: MIMEPart, file: InputFile) -> str:
    # Mail that names no encoding, or ASCII, and holds other letters is nearly always UTF-8.
    declared = (part.get_content_charset() or "").removeprefix("us-").removeprefix("ascii")
    encoding = file.encoding or resolve_encoding(declared) or "utf-8"
    if packing := part["Content-Transfer-Encoding"]:
        # With a space after "base64", the library would not unpack it.
        part.replace_header("Content-Transfer-Encoding", packing.cte)
    text = cast(bytes, part.get_payload(decode=True)).decode(encoding, "replace")
    if str(part.get_param("format")).lower() == "flowed":
        return _unflowed(text, str(part.get_param("delsp")).lower() == "yes")
    return text


def _unflowed(text: str, drops_space: bool) -> str:
    """A line that ends with a space goes on in the next, at the same depth of quotation."""
    pieces, open_depth = list[str](), None
    for line in quoted_lines(text.replace("\r\n", "\n")):
        if line.quoted != open_depth or not line.text:
            pieces.append("\n" + ">" * line.quoted + " ")
        open_depth = line.quoted if line.text.endswith(" ") and line.text != "-- " else None
        pieces.append(line.text.removesuffix(" ") if drops_space else line.text)
    return "".join(pieces)


def _head(message: EmailMessage) -> Head:
    fields = dict[str, str]()
    for name, raw in message.raw_items():
        if name.lower() in ("from", "date", "to", "cc", "subject"):
            # As free text, since the parser of addresses fails on some that people have.
            fields[name.lower()] = str(message.policy.header_fetch_parse("Subject", raw))
    with suppress(ValueError, OverflowError):  # then it stays as it is written
        fields["date"] = date_text(parsedate_to_datetime(fields.get("date", "")))
    return Head(sender=fields.pop("from", ""), **fields)
