"""Results on standard output, and beside them a line on the terminal that shows progress."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from tqdm import tqdm

from guided_fairseq.progress import SECONDS_UNSHOWN, Monitor, Stage

_SECONDS_BETWEEN_DRAWINGS = 0.2


def print_result(text: str) -> None:
    """In UTF-8, as the files are. On Windows, a pipe's own encoding lacks most characters."""
    with clear_of_progress():
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()


def clear_of_progress() -> AbstractContextManager[None]:
    """For a write to standard output, which may be the terminal that shows the progress."""
    return tqdm.external_write_mode() if sys.stdout.isatty() else nullcontext()


@contextmanager
def showing_progress() -> Iterator[None]:
    """On standard error, if that is a terminal. The line is gone at the end."""
    if not sys.stderr.isatty():
        yield
        return
    from tqdm.contrib.logging import logging_redirect_tqdm

    monitor, is_over = Monitor("Working"), threading.Event()
    drawing = threading.Thread(target=_draw, args=(monitor, is_over), daemon=True)
    with ExitStack() as stack:
        stack.enter_context(logging_redirect_tqdm([logging.getLogger("guided_fairseq")]))
        stack.enter_context(monitor.attached())
        drawing.start()
        stack.callback(drawing.join)
        stack.callback(is_over.set)
        yield


def _draw(monitor: Monitor, is_over: threading.Event) -> None:
    start = time.monotonic()

    def text() -> str:
        return f"{_spelled(monitor.stage)} [{tqdm.format_interval(time.monotonic() - start)}]"

    if not is_over.wait(SECONDS_UNSHOWN):
        with tqdm(desc=text(), bar_format="{desc}", leave=False) as line:
            while not is_over.wait(_SECONDS_BETWEEN_DRAWINGS):
                line.set_description_str(text())


def _spelled(stage: Stage) -> str:
    return f"{stage.name}: {stage.done} of {stage.total}" if stage.total else stage.name
