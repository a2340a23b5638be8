"""Replaces a file or a folder in one step, so that it is never half written."""

import errno
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from guided_fairseq.errors import InputError


@contextmanager
def naming_the_output(path: str | Path) -> Iterator[None]:
    """A full disk's error names no file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def staged(path: str | Path) -> Iterator[Path]:
    """Yields a name beside `path` for a file or folder, which replaces `path` on success."""
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        draft = Path(scratch, "new", path.name)
        draft.parent.mkdir()
        try:
            yield draft
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                error.filename = str(path)  # it names the draft, or nothing
            raise
        if draft.is_dir() and path.is_dir():
            path.rename(Path(scratch, "old"))
        draft.replace(path)


def check_replaceable(folder: Path, marker: str, patterns: Iterable[str]) -> None:
    """Allows an empty folder, or an earlier output: `marker`, and files that match `patterns`."""
    if folder.is_file() or folder.resolve() == Path.cwd():
        raise InputError(f"Cannot replace {folder}. Give --output a new folder.")
    ours = {file for pattern in (marker, *patterns) for file in folder.glob(pattern)}
    others = set(folder.glob("*")) - (ours if (folder / marker).exists() else set())
    if others:
        raise InputError(
            f"{folder} holds other files, such as {min(others).name}. Use a new folder."
        )
