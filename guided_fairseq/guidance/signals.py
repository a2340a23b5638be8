"""What a kind of guidance has to provide."""

import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.messages import Message

_PORTS = {"http": 80, "https": 443}


class Signal(ABC):
    """One kind of guidance. Its methods take a batch of documents, none of them empty.

    The constructor only checks options, quickly. Workers get a copy of the object, so it keeps
    plain values, and loads anything large through a cached function.
    """

    backends: tuple[str, ...] = ()  # the values of --backend that it takes; the first is default
    # Said on standard error, when what is installed or chosen changes the result.
    method: str | Message = ""

    def __init__(self, options: GuideOptions) -> None:
        self.options = options
        self.files: list[Path] = []  # that the result depends on, besides the rows
        chosen = [name for name in self.backends if name in options.backends]
        if len(chosen) > 1:
            raise InputError.naming("{backend} takes {}, not both.", " or ".join(chosen))
        self.backend = next(iter(chosen or self.backends), None)

    @contextmanager
    def prepared(self, oracle: bool) -> Iterator[None]:
        """Runs once around all batches, in the main process: builds an index, starts a server."""
        yield

    @abstractmethod
    def automatic(self, sources: list[str]) -> list[str]:
        """The guidance of each document, from the document alone."""

    @abstractmethod
    def oracle(self, sources: list[str], references: list[str]) -> list[str]:
        """The guidance of each document that best leads to its reference."""


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def require(module: str, purpose: str | Message, command: str) -> None:
    """Checks for an optional component, without importing it."""
    if not is_installed(module):
        raise InputError.naming("{} needs {}. Install it with: {}", purpose, module, command)


def server_url(url: str, option: Message, example: str) -> str:
    """A server's address, checked, with its port and without a final slash."""
    if "@" in url:  # not repeated in the message, since it may hold a password
        raise InputError.naming(
            "{} must not hold credentials. See docs/guidance.md for their place.", option
        )
    try:
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname and parts.port != 0:
            if parts.port is None:  # each client would make its own guess, or refuse
                parts = parts._replace(netloc=f"{parts.netloc.rstrip(':')}:{_PORTS[parts.scheme]}")
            return parts.geturl().rstrip("/")
    except ValueError:
        pass
    raise InputError.naming("{} {!r} is not a server's address, such as {}.", option, url, example)


def as_prose(statements: list[str], separator: str = "\n") -> str:
    """Ends each statement with a stop, so that they stay apart when white space is collapsed."""
    return separator.join(_with_stop(statement) for statement in statements)


def _with_stop(statement: str) -> str:
    if statement.rstrip("\"'”’)").endswith((".", "?", "!", "…", "।", "৷", ":")):
        return statement
    is_bangla = any("\u0980" <= letter <= "\u09ff" for letter in statement)
    return statement + ("।" if is_bangla else ".")
