"""Outlook's .msg file: its message, and the earlier ones of its thread."""

import io
import struct

from olefile import OleFileIO
from oxmsg import Message
from oxmsg.domain.model import UnrecognizedCodePageError, UnsupportedEncodingError

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.mail import body_lines, date_text, encrypted, mail_document
from guided_fairseq.files.documents.threads import Head, thread
from guided_fairseq.files.formats import OLD_OFFICE
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.office import whole_bytes

# Outlook's numbers for the properties that the library has no name for.
_SENDER_NAME, _TO, _CC, _CONTENT_ID, _DISPLAY_NAME = 0x0C1A, 0x0E04, 0x0E03, 0x3712, 0x3001
_DAMAGE = (
    *(OSError, ValueError, LookupError, OverflowError, AssertionError, TypeError, struct.error),
    *(AttributeError, UnrecognizedCodePageError, UnsupportedEncodingError),
)


def read_outlook(file: InputFile) -> Document:
    if not (content := whole_bytes(file)).startswith(OLD_OFFICE):
        raise InputError(f"{file} is not a mail of Outlook's. If it is one in text, name it .eml.")
    try:
        _check_sizes(content)
        message = Message.load(io.BytesIO(content))
        is_sealed = message.message_class.lower() in ("ipm.note.smime", "ipm.note.secure")
        head, attached = _head(message), _attached(message)
        html, text = message.html_body, message.body
    except _DAMAGE:
        raise InputError(
            f"{file} is damaged, cut short or not a mail of Outlook's. Save it again."
        ) from None
    if is_sealed or "message.rpmsg" in attached:
        raise encrypted(file)
    if not (html or text is not None):
        raise InputError(f"{file} holds its text in a form that cannot be read. Save it as .eml.")
    lines = (html and body_lines(html, True, file)) or body_lines(text or "", False, file)
    return mail_document(list(thread(head, lines)), attached)


def _check_sizes(content: bytes) -> None:
    """The library would read what there is of a part, or go round a damaged one for ever."""
    with OleFileIO(io.BytesIO(content)) as container:
        names = container.listdir()
        if sum(map(container.get_size, names)) > len(content):
            raise ValueError
        if any(len(container.openstream(name).read()) < container.get_size(name) for name in names):
            raise ValueError


def _head(message: Message) -> Head:
    def field(number: int) -> str:
        return (message.properties.str_prop_value(number) or "").strip("\0")

    date = f"{date_text(message.sent_date)} UTC" if message.sent_date else ""
    sender = field(_SENDER_NAME) or message.sender or ""
    return Head(sender, date, field(_TO), field(_CC), message.subject.strip("\0"))


def _attached(message: Message) -> list[str]:
    """A picture that the text shows, such as a logo, does not count."""
    return [
        (each.file_name or each.properties.str_prop_value(_DISPLAY_NAME) or "a file").strip("\0")
        for each in message.attachments
        if not (each.properties.str_prop_value(_CONTENT_ID) and "image/" in (each.mime_type or ""))
    ]
