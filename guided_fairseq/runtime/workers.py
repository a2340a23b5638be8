"""Searches two batches at once on a CPU, each on half of the cores.

Most operations of a step are too small to share out, and leave all cores but one waiting.
"""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import TypeVar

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
    unfinished, stopped = len(batches), threading.Event()

    def watch() -> None:
        # Ctrl-C reaches the main thread alone, which must not wait for a whole batch.
        if stopped.is_set():
            raise CancelledError
        # The last batch takes the cores that fall idle.
        engine.use_cores(1 / min(workers, unfinished))

    with ExitStack() as stack:
        stack.callback(engine.use_cores, 1.0)
        stack.enter_context(engine.watched(watch))
        pool = ThreadPoolExecutor(workers)
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(stopped.set)
        started = {pool.submit(search, batch): batch for batch in batches}
        for done in as_completed(started):
            unfinished -= 1
            yield started[done], done.result()
