"""Which kind of file an input is, by its name or else by how it begins."""

import zipfile
from contextlib import suppress

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import InputFile, file_format

TEXT, LINES = "text", "lines"
DOCUMENTS = (TEXT, "pdf", "docx", "pptx", "eml", "msg", "html", "markdown", "vtt", "srt")
NOT_TEXT = ("pdf", "docx", "pptx", "msg")  # these have no lines to be read one by one
TABLES = ("jsonl", "json", "json-columns", "csv", "tsv", "parquet", "xlsx")
BY_SUFFIX = {
    **{f".{name}": name for name in (*DOCUMENTS, *TABLES)},
    **dict.fromkeys((".source", ".target", ".hypo", ".z"), LINES),
    **dict.fromkeys((".htm", ".xhtml"), "html"),
    ".txt": TEXT,
    ".md": "markdown",
    ".ndjson": "jsonl",
    ".xlsm": "xlsx",
    ".docm": "docx",
    ".pptm": "pptx",
}
# What each is, and what to save it as.
UNREAD_DOCUMENTS = {
    ".doc": ("an old Word file", ".docx"),
    ".rtf": ("an RTF file", ".docx"),
    ".odt": ("an OpenDocument text", ".docx"),
    ".pages": ("a Pages file", ".docx"),
    ".epub": ("an e-book", "PDF"),
    **dict.fromkeys((".ppt", ".pps", ".ppsx", ".odp"), ("another kind of presentation", ".pptx")),
    **dict.fromkeys((".mbox", ".pst", ".ost"), ("a mailbox", "one .eml file a message")),
    **dict.fromkeys((".mht", ".mhtml", ".webarchive"), ("a web archive", ".html")),
}
_UNREAD = UNREAD_DOCUMENTS | {
    ".xls": ("an old Excel file", ".xlsx"),
    **dict.fromkeys((".ods", ".xlsb", ".numbers"), ("another kind of spreadsheet", ".xlsx")),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".tif", ".tiff"), ("a picture", "text, by OCR")),
    ".zip": ("an archive", "a folder"),
}
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_DAMAGE = (zipfile.BadZipFile, ValueError, NotImplementedError)  # the reader will name it
_OPENINGS = {
    ".pdf": rb"%PDF-\d",
    ".rtf": rb"\{\\rtf",
    ".doc": regex.escape(OLD_OFFICE),
    ".docx": rb"PK\x03\x04",
    ".html": rb"(?is)(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html)\b",
    ".vtt": rb"WEBVTT\b",
    ".srt": rb"\d+\s+\d+:\d\d:\d\d,\d+ -->",
    ".eml": rb"(?i)(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?"
    rb"(?:MIME-Version: 1|Message-ID: <|Received: (?:from|by) )",
}


def format_of(file: InputFile) -> str:
    """One of `DOCUMENTS` or `TABLES`, or `LINES`."""
    suffix = file_format(file.path)
    if suffix not in _UNREAD and BY_SUFFIX.get(suffix, TEXT) == TEXT:
        start = file.first_bytes(2048)
        if file.encoding and not start.startswith((OLD_OFFICE, b"PK\x03\x04", b"%PDF-")):
            start = start.decode(file.encoding, "ignore").encode()
        start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
        suffix = next((own for own, way in _OPENINGS.items() if regex.match(way, start)), ".txt")
        suffix = _by_its_parts(file, suffix)
    if suffix in _UNREAD:
        raise InputError(
            "{} is {}, which cannot be read. Save it as {}.".format(file, *_UNREAD[suffix])
        )
    return BY_SUFFIX[suffix]


def _by_its_parts(file: InputFile, suffix: str) -> str:
    """Slides begin as a Word file does, and Outlook's mail as an old one."""
    if suffix == ".doc" and "__substg1.0_".encode("utf-16-le") in file.first_bytes(2**20):
        return ".msg"
    if suffix == ".docx":
        with file.open() as stream, suppress(*_DAMAGE), zipfile.ZipFile(stream) as parts:
            return ".pptx" if "ppt/presentation.xml" in parts.namelist() else suffix
    return suffix
