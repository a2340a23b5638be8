"""The routes. They are a public contract, written down in docs/serving.md."""

import json
import logging
import mimetypes
from collections.abc import AsyncIterator
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from guided_fairseq.errors import InputError
from guided_fairseq.messages import as_flag
from guided_fairseq.web.bodies import (
    MAX_DOCUMENT_CHARACTERS,
    CheckBody,
    ExportBody,
    SentencesBody,
    SummaryBody,
    read_body,
)
from guided_fairseq.web.exporting import FORMATS
from guided_fairseq.web.guard import Guard
from guided_fairseq.web.served_model import ServedModel
from guided_fairseq.web.splitting import split, split_as_a_file
from guided_fairseq.web.uploads import MAX_FILE_BYTES, Uploads
from guided_fairseq.web.wording import as_control, is_from_the_page
from guided_fairseq.web.worker import Event, Worker

logger = logging.getLogger(__name__)

_STATIC = Path(__file__).with_name("static")
# Python takes these from the registry on Windows, and a browser refuses a script of another type.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


def create_app(model: ServedModel, host: str, token: str | None = None) -> FastAPI:
    # FastAPI's own pages of documentation would load scripts from another site.
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, host=host, token=token)
    for kind in (HTTPException, InputError, Exception):
        app.add_exception_handler(kind, _refuse)
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=_STATIC))
    # Each has its own queue, so that opening a document never waits for a summary.
    splitter, uploads = Worker.in_background(), Uploads()

    @app.get("/")
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.get("/api/status")
    async def status() -> Response:
        limits = {"max_characters": MAX_DOCUMENT_CHARACTERS, "max_file_bytes": MAX_FILE_BYTES}
        return JSONResponse(model.status() | limits)

    @app.get("/api/model")
    async def description(request: Request) -> Response:
        return JSONResponse(await model.description(request))

    @app.post("/api/read")
    async def read(request: Request) -> Response:
        return JSONResponse(await uploads.read(request))

    @app.post("/api/sentences")
    async def sentences(request: Request) -> Response:
        body = await read_body(request, SentencesBody)
        read = split_as_a_file if body.as_file else split
        return JSONResponse(await splitter.submit(request, lambda _: read(body.document)).result())

    @app.post("/api/summarize")
    async def summarize(request: Request) -> Response:
        body = await read_body(request, SummaryBody)
        return JSONResponse(await model.summarize(request, body).result())

    @app.post("/api/check")
    async def check(request: Request) -> Response:
        body = await read_body(request, CheckBody)
        return JSONResponse(await model.check(request, body).result())

    @app.post("/api/export")
    async def export(request: Request) -> Response:
        body = await read_body(request, ExportBody)
        media_type, make = FORMATS[body.format]
        made = await splitter.submit(request, lambda _: {"file": make(body.paragraphs)}).result()
        return Response(made["file"], media_type=media_type)

    @app.post("/api/stream")
    async def stream(request: Request) -> Response:
        events = model.summarize(request, await read_body(request, SummaryBody)).events()
        # The answer starts with its first line, so that a refusal still has its status.
        lines = _lines(request, await anext(events), events)
        return StreamingResponse(lines, media_type="application/x-ndjson")

    return app


async def _lines(request: Request, first: Event, rest: AsyncIterator[Event]) -> AsyncIterator[str]:
    yield json.dumps(first) + "\n"
    try:
        async for event in rest:
            yield json.dumps(event) + "\n"
    except Exception as error:
        if not isinstance(error, HTTPException | InputError):
            logger.exception("A summary failed.")
        yield json.dumps({"error": _refusal(request, error).detail}) + "\n"


def _as_field(option: str, value: str) -> str:
    """What a request cannot set, the server's flags can."""
    return option if option in SummaryBody.model_fields else as_flag(option, value)


def _refusal(request: Request, error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, InputError):
        spelling = as_control if is_from_the_page(request) else _as_field
        return HTTPException(422, error.spelled(spelling))
    return HTTPException(500, "The server failed. Its terminal shows why.")


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    refusal = _refusal(request, error)
    return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)
