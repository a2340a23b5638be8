"""A summary's text, piece by piece as it is written."""

import threading
from collections.abc import Generator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Self

from guided_fairseq.pipeline.summary import Summary
from guided_fairseq.progress import Monitor, stop_if_cancelled


class TextStream:
    """Yields pieces that join into the summary. Models work only while one is waited for."""

    def __init__(self, drafts: Generator[str, None, Summary]) -> None:
        """`drafts` yields, after each step, the text that can no longer change."""
        self.summary: Summary | None = None  # once all has been written, unless it was cancelled
        self._drafts: Generator[str, None, Summary] | None = drafts
        self._given = 0
        self._monitor = Monitor()
        self._working = threading.Lock()

    def cancel(self) -> None:
        """Ends the iteration within a step, whichever model is at work. Any thread may call it."""
        self._monitor.cancel()
        if self._working.acquire(blocking=False):
            self._drafts = None  # which frees the search's memory
            self._working.release()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        with self._working, suppress(CancelledError), self._monitor.attached():
            # After an error or a cancellation, nothing is put back.
            drafts, self._drafts = self._drafts, None
            while drafts and not self.summary:
                stop_if_cancelled()
                try:
                    text = next(drafts)
                except StopIteration as end:
                    self.summary, text = end.value, end.value.text
                if piece := text[self._given :]:
                    self._given, self._drafts = len(text), drafts
                    return piece
        raise StopIteration
