"""Opens the zip archive that an Office file is, and refuses one that would not fit."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.parsers.expat import ExpatError

from guided_fairseq.errors import InputError
from guided_fairseq.files.formats import OLD_OFFICE
from guided_fairseq.files.input_file import InputFile

MAX_FILE_BYTES = 512 * 2**20
_NOT_TEXT = ("/media/", "/embeddings/", "/fonts/")
# Office writes no others, and they cannot be unpacked a little at a time.
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# The libraries have no error of their own for a part that is missing or is not what it should be.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, ExpatError, SyntaxError),
    *(LookupError, ValueError, TypeError, AttributeError, NotImplementedError),
)


def whole_bytes(file: InputFile) -> bytes:
    with file.open() as stream:
        # A size is quick to ask for, where reading up to the limit is not.
        is_large = isinstance(stream, io.BufferedReader) and stream.seek(0, 2) > MAX_FILE_BYTES
    if is_large or len(content := file.first_bytes(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise InputError(f"{file}: over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
    if not content:
        raise InputError(f"{file} is empty. Download or save it again.")
    return content


@contextmanager
def office_archive(file: InputFile, program: str, most_unpacked: int) -> Iterator[io.BytesIO]:
    """Whatever the block then meets in a damaged file becomes one message."""
    content = whole_bytes(file)
    locked = InputError(f"{file} is locked with a password. Save a copy without one.")
    if content.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise locked
        raise InputError(f"{file} is in {program}'s old format. Save it in the current one.")
    try:
        with zipfile.ZipFile(stream := io.BytesIO(content)) as archive:
            parts = [each for each in archive.infolist() if _may_hold_text(each.filename)]
        if any(each.flag_bits & 1 for each in parts):
            raise locked
        if any(each.compress_type not in _PACKINGS for each in parts):
            raise zipfile.BadZipFile
        if sum(each.file_size for each in parts) > most_unpacked:
            raise InputError(
                f"{file}: unpacked, its text is over the limit of {most_unpacked >> 20} MiB. "
                "Split it."
            )
        with warnings.catch_warnings(action="ignore"):  # of styles that we have no use for
            yield stream
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{file}: its parts are nested too deeply. Save it as text.") from None
    except _DAMAGE:
        raise InputError(
            f"{file} is damaged, cut short or not a file of {program}'s. Save it again."
        ) from None


def text_parts(archive: io.BytesIO) -> dict[str, bytes]:
    """Each part by its name. Pictures, films and embedded files are empty, and never unpacked."""
    parts = dict[str, bytes]()
    with zipfile.ZipFile(archive) as given:
        for part in given.infolist():
            parts[part.filename] = b""
            if _may_hold_text(part.filename):
                with given.open(part) as stream:
                    # Only this size was checked, and the packed data may hold far more.
                    parts[part.filename] = stream.read(part.file_size)
    return parts


def packed(parts: dict[str, bytes]) -> io.BytesIO:
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as made:
        for name, content in parts.items():
            made.writestr(name, content)
    return archive


def _may_hold_text(name: str) -> bool:
    return not any(folder in name for folder in _NOT_TEXT)
