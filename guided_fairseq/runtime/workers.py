"""Searches two batches at once on a CPU, each on half of the cores.

Most operations of a step are too small to share out, and leave all cores but one waiting.
"""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import TypeVar

import torch

from guided_fairseq.runtime.engine import Engine

Batch = TypeVar("Batch")
Found = TypeVar("Found")


def side_by_side(
    search: Callable[[Batch], Found], batches: Sequence[Batch], engine: Engine, workers: int
) -> Generator[tuple[Batch, Found], None, None]:
    """Each batch with its result, as they finish. Close the iterator to stop the others."""
    if min(workers, len(batches)) < 2:
        yield from ((batch, search(batch)) for batch in batches)
        return
    cores, unfinished, stopped = torch.get_num_threads(), len(batches), threading.Event()

    def watch() -> None:
        # Ctrl-C reaches the main thread alone, which must not wait for a whole batch.
        if stopped.is_set():
            raise CancelledError
        # Each thread has a count of its own. The last batch takes the cores that fall idle.
        share = max(1, cores // min(workers, unfinished))
        if torch.get_num_threads() != share:
            torch.set_num_threads(share)

    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, cores)
        stack.enter_context(engine.watched(watch))
        pool = ThreadPoolExecutor(workers)
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(stopped.set)
        started = {pool.submit(search, batch): batch for batch in batches}
        for done in as_completed(started):
            unfinished -= 1
            yield started[done], done.result()
