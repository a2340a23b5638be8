"""Tells a front that has no terminal, such as the page, how far a download has come."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import huggingface_hub

from guided_fairseq.errors import InputError


class Download(NamedTuple):
    model: str
    bytes: int
    total_bytes: int | None


Watcher = Callable[[Download | InputError], object]
_watcher = ContextVar[Watcher | None]("watcher", default=None)


@contextmanager
def watching_downloads(watcher: Watcher) -> Iterator[None]:
    """Those that this thread starts within the block."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def telling_failures() -> Iterator[None]:
    """The caller may go on without the model, and so hide the error."""
    try:
        yield
    except InputError as error:
        if watcher := _watcher.get():
            watcher(error)
        raise


def progress_arguments(model: str) -> dict[str, Any]:
    """For `hf_hub_download` of one file. Its older versions report to the terminal alone."""
    if (watcher := _watcher.get()) is None:
        return {}
    if "tqdm_class" not in inspect.signature(huggingface_hub.hf_hub_download).parameters:
        return {}
    from huggingface_hub.utils import tqdm

    bars: list[Any] = []  # some transports have one for the network and one for the disk

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            self.count, self.size = options.get("initial", 0), options.get("total")
            bars.append(self)
            self.update(0)

        def update(self, n: float | None = 1) -> Any:
            self.count += int(n or 0)  # a bar that is not drawn keeps no count
            assert watcher
            watcher(Download(model, max(bar.count for bar in bars), bars[0].size))
            return super().update(n)

    return {"tqdm_class": Bar}
