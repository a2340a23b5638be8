"""Calls that are made between steps of long work, and may raise to stop it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Watched:
    def __init__(self) -> None:
        self._watches: list[Callable[[], None]] = []

    @contextmanager
    def watched(self, watch: Callable[[], None]) -> Iterator[None]:
        self._watches.append(watch)
        try:
            yield
        finally:
            self._watches.remove(watch)

    def watch(self) -> None:
        for watch in tuple(self._watches):
            watch()
