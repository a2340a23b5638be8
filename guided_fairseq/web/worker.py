"""One thread with a short queue, for work that must neither overlap nor pile up."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import HTTPException, Request

MAX_WAITING = 8

Result = TypeVar("Result")


class Worker:
    def __init__(self) -> None:
        # Always the same thread: each new one would get its own heap and torch thread pool.
        self._thread = ThreadPoolExecutor(1)
        self._turn = asyncio.Lock()  # first come, first served
        self._admitted = 0

    async def run(self, request: Request, job: Callable[[], Result]) -> Result:
        if self._admitted > MAX_WAITING:
            raise HTTPException(
                503,
                f"{MAX_WAITING} requests are already waiting. Try again in a moment.",
                {"Retry-After": "2"},
            )
        self._admitted += 1
        try:
            async with self._turn:
                if await request.is_disconnected():
                    raise HTTPException(408, "The client left before its turn.")
                return await asyncio.wrap_future(self._thread.submit(job))
        finally:
            self._admitted -= 1
