"""Opens the zip archive that a Word or an Excel file is, and refuses one that would not fit."""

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
    if content.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise InputError(f"{file} is locked with a password. Save a copy without one.")
        raise InputError(f"{file} is in {program}'s old format. Save it in the current one.")
    try:
        with zipfile.ZipFile(stream := io.BytesIO(content)) as archive:
            parts = [each for each in archive.infolist() if "/media/" not in each.filename]
        if (
            sum(each.file_size for each in parts if "/embeddings/" not in each.filename)
            > most_unpacked
        ):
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
