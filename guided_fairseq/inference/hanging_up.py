"""Stops waiting for a server when the work is cancelled, though the server has said nothing yet."""

import socket
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from guided_fairseq.progress import Monitor, stop_if_cancelled

Item = TypeVar("Item")

_SECONDS_BETWEEN_CHECKS = 0.05
_sockets = ContextVar[list[socket.socket]]("sockets")


def note_connection(event: str, details: dict[str, Any]) -> None:
    """The `trace` extension of a request that is made within `read_stoppably`."""
    if event.endswith(("connect_tcp.complete", "start_tls.complete")):
        _sockets.get().append(details["return_value"].get_extra_info("socket"))
        stop_if_cancelled()


def read_stoppably(items: Iterator[Item]) -> Generator[Item, None, None]:
    """Each item is waited for on another thread, since a blocked read can check nothing."""
    sockets, monitor = list[socket.socket](), Monitor()

    def read(coming: Future[Item | None]) -> None:
        _sockets.set(sockets)
        try:
            with monitor.attached():
                coming.set_result(next(items, None))
        except Exception as error:
            coming.set_exception(error)

    try:
        while True:
            coming = Future[Item | None]()
            threading.Thread(target=copy_context().run, args=(read, coming), daemon=True).start()
            while not wait([coming], _SECONDS_BETWEEN_CHECKS).done:
                stop_if_cancelled()
            stop_if_cancelled()
            if (item := coming.result()) is None:
                return
            yield item
    finally:
        monitor.cancel()
        for each in sockets:
            with suppress(OSError):  # it is closed already
                each.shutdown(socket.SHUT_RDWR)  # closing it would not end a read
