"""A summary's text, piece by piece as it is written."""

import threading
from collections.abc import Generator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Self

from guided_fairseq.inference.chat_model import AnyModel
from guided_fairseq.pipeline.summary import Summary


class TextStream:
    """Yields pieces that join into the summary. The model works only while one is waited for."""

    def __init__(self, drafts: Generator[str, None, Summary], model: AnyModel) -> None:
        """`drafts` yields, after each step, the text that can no longer change."""
        self.summary: Summary | None = None  # once all has been written, unless it was cancelled
        self._drafts: Generator[str, None, Summary] | None = drafts
        self._model = model
        self._given = 0
        self._cancelled = threading.Event()
        self._working = threading.Lock()

    def cancel(self) -> None:
        """Ends the iteration within a step. Any thread may call it."""
        self._cancelled.set()
        if self._working.acquire(blocking=False):
            self._drafts = None  # which frees the search's memory
            self._working.release()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        with self._working, suppress(CancelledError), self._model.watched(self._stop_if_cancelled):
            # After an error or a cancellation, nothing is put back.
            drafts, self._drafts = self._drafts, None
            while drafts and not self.summary:
                self._stop_if_cancelled()
                try:
                    text = next(drafts)
                except StopIteration as end:
                    self.summary, text = end.value, end.value.text
                if piece := text[self._given :]:
                    self._given, self._drafts = len(text), drafts
                    return piece
        raise StopIteration

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError
