"""Lets a front see how far long work has come, and stop it.

The front attaches a `Monitor` to the thread that works. The work names its stages, and calls
`stop_if_cancelled` often. With no monitor attached, neither does anything.
"""

from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

SECONDS_UNSHOWN = 1.0  # quicker work shows no progress


class Stage(NamedTuple):
    name: str  # for people to read; it holds nothing of a document
    done: int | None = None
    total: int | None = None


class Monitor:
    """Any thread may read `stage`, and call `cancel`."""

    def __init__(self, first_stage: str = "") -> None:
        self.stage, self.is_cancelled = Stage(first_stage), False

    def cancel(self) -> None:
        self.is_cancelled = True

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Monitors that were attached before stay so."""
        token = _monitors.set((*_monitors.get(), self))
        try:
            yield
        finally:
            _monitors.reset(token)


_monitors = ContextVar[tuple[Monitor, ...]]("monitors", default=())


def stop_if_cancelled() -> None:
    for monitor in _monitors.get():
        if monitor.is_cancelled:
            raise CancelledError


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Names the work of a block or a function. The stage around it goes on afterwards."""
    stop_if_cancelled()
    before = {monitor: monitor.stage for monitor in _monitors.get()}
    for monitor in before:
        monitor.stage = Stage(name)
    try:
        yield
    finally:
        for monitor, own in before.items():
            monitor.stage = own


def stoppable(items: Iterable[Item]) -> Iterator[Item]:
    """For a loop over a whole document."""
    for item in items:
        stop_if_cancelled()
        yield item


def counted(items: Collection[Item]) -> Iterator[Item]:
    """As `stoppable`, and the present stage shows how many are done."""
    before = {monitor: monitor.stage for monitor in _monitors.get() if len(items) > 1}
    for done, item in enumerate(stoppable(items)):
        for monitor, own in before.items():
            monitor.stage = Stage(own.name, done, len(items))
        yield item
    for monitor, own in before.items():
        monitor.stage = own
