"""Lets in only those who have the server's token, as Jupyter does."""

from secrets import compare_digest

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

_REFUSAL = (
    "This server needs its token. Open the whole address that gsum serve printed when it last "
    "started. A script sends the header Authorization: Bearer TOKEN."
)
_COOKIE_SECONDS = 30 * 24 * 3600


def instead_of_entry(request: Request, token: str) -> Response | None:
    """None for a request that may go on."""
    # A cookie goes to every port of a host, so two servers there must not share its name.
    cookie = f"gsum-token-{request.scope['server'][1]}"

    def is_right(given: str | None) -> bool:
        return compare_digest((given or "").encode(), token.encode())

    path, is_in_address = request.scope["path"], is_right(request.query_params.get("token"))
    if is_in_address and path == "/":
        # The address is then one that can be shown or bookmarked.
        welcome = RedirectResponse("./", 303)
        welcome.set_cookie(cookie, token, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return welcome
    in_header = request.headers.get("authorization", "").partition(" ")[2]
    if is_in_address or is_right(in_header) or is_right(request.cookies.get(cookie)):
        return None
    headers = {"WWW-Authenticate": "Bearer"}
    if path.startswith("/api/"):
        return JSONResponse({"error": _REFUSAL}, 401, headers)
    return PlainTextResponse(_REFUSAL, 401, headers)
