"""A short queue for one thread, for work that must neither overlap nor pile up."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Self

from fastapi import HTTPException, Request

from guided_fairseq.progress import SECONDS_UNSHOWN, Monitor, stage

MAX_WAITING = 8
_SECONDS_BETWEEN_WAKINGS = 0.2  # on Windows, Ctrl-C does not end a wait

Event = dict[str, Any]


class Job:
    """One request's work, which may tell of its progress before it returns its last event."""

    def __init__(self, work: Callable[["Job"], Event], request: Request) -> None:
        self._work, self._loop = work, asyncio.get_running_loop()
        self._events = asyncio.Queue[Event | None]()
        self._outcome = Future[Event]()
        self._ending = threading.RLock()
        self.monitor = Monitor("Waiting for the model")
        self.on_end(self.monitor.cancel)
        self.on_end(lambda: self.tell(None))
        self._watching = asyncio.create_task(self._end_when_left(request))

    def tell(self, event: Event | None) -> None:
        with suppress(RuntimeError):  # the server has stopped, and nobody listens
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)

    def on_end(self, stop: Callable[[], object]) -> None:
        """Has `stop` called, from any thread, as soon as the work is no longer wanted."""
        self._outcome.add_done_callback(lambda _: stop())

    def run(self) -> None:
        try:
            with self.monitor.attached(), stage("Reading"):
                self.end(self._work(self))
        except Exception as error:
            self.end(error)

    def end(self, outcome: Event | Exception) -> None:
        """The first outcome stands."""
        with self._ending:
            if self._outcome.done():
                return
            if isinstance(outcome, Exception):
                self._outcome.set_exception(outcome)
            else:
                self._outcome.set_result(outcome)

    async def events(self) -> AsyncIterator[Event]:
        """What the work tells, and its progress whenever it has told nothing for a while."""
        # A client that knows only drafts and pieces of text finds one in each line, with no news.
        no_news: Event = {"text": ""}
        while True:
            try:
                async with asyncio.timeout(SECONDS_UNSHOWN):
                    event = await self._events.get()
            except TimeoutError:
                yield no_news | {"progress": self.monitor.stage._asdict()}
                continue
            if event is None:
                break
            no_news = event if "draft" in event else {"text": ""}
            yield event
        yield self._outcome.result()

    async def result(self) -> Event:
        return await asyncio.wrap_future(self._outcome)

    async def _end_when_left(self, request: Request) -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        self.end(HTTPException(408, "The client left before its answer."))


class Worker:
    """First come, first served."""

    def __init__(self) -> None:
        self._waiting = deque[Job]()
        self._running: Job | None = None
        self._changed = threading.Condition()
        self._is_stopped = False

    @classmethod
    def in_background(cls) -> Self:
        worker = cls()
        threading.Thread(target=worker.run, daemon=True).start()
        return worker

    def submit(self, request: Request, work: Callable[[Job], Event]) -> Job:
        """The request's body must have been read. The job ends if its client leaves."""
        with self._changed:
            if self._is_stopped:
                raise _stopping()
            if len(self._waiting) + bool(self._running) > MAX_WAITING:
                reason = f"{MAX_WAITING} requests are already waiting. Try again in a moment."
                raise HTTPException(503, reason, {"Retry-After": "2"})
            self._waiting.append(job := Job(work, request))
            self._changed.notify()
        job.on_end(lambda: self._forget(job))
        return job

    def run(self) -> None:
        """Does the jobs on the calling thread, until `stop` or Ctrl-C."""
        while not self._is_stopped:
            with self._changed:
                self._running = None
                if not self._changed.wait_for(lambda: self._waiting, _SECONDS_BETWEEN_WAKINGS):
                    continue
                self._running = self._waiting.popleft()
            self._running.run()

    def stop(self, reason: HTTPException | None = None) -> None:
        with self._changed:
            self._is_stopped, jobs = True, [self._running, *self._waiting]
        for job in filter(None, jobs):
            job.end(reason or _stopping())

    def _forget(self, job: Job) -> None:
        with self._changed, suppress(ValueError):
            self._waiting.remove(job)


def _stopping() -> HTTPException:
    return HTTPException(503, "The server is stopping.")
