"""Keeps other sites and crowds away from the server, and the page away from other sites."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from guided_fairseq.web.access import instead_of_entry

MAX_REQUESTS = 64  # at once. An idle connection is none
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # so that an upgrade never meets an older script
}


class Guard:
    """Answers only to localhost, to `host` and to IP addresses.

    Any other name could be one that a site has pointed at this computer (DNS rebinding).
    Starlette's TrustedHostMiddleware cannot admit every IP address, nor refuse in JSON.
    """

    def __init__(self, app: ASGIApp, host: str, token: str | None) -> None:
        self._app, self._token = app, token
        self._names = {"localhost", host.lower()}
        self._requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and not self._is_ours(Headers(scope=scope).get("host", "")):
            error = "The Host header names another site. Use localhost, or the server's address."
            app = JSONResponse({"error": error}, 400)
        elif self._token and (instead := instead_of_entry(Request(scope), self._token)):
            app = instead
        elif self._requests >= MAX_REQUESTS:
            error = f"{MAX_REQUESTS} requests are already open. Try again in a moment."
            app = JSONResponse({"error": error}, 503, {"Retry-After": "2"})
        self._requests += 1
        try:
            await app(scope, receive, send_with_headers)
        finally:
            self._requests -= 1

    def _is_ours(self, header: str) -> bool:
        try:
            name = urlsplit(f"//{header}").hostname or ""
            if name not in self._names:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True
