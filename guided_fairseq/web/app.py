"""The routes. They are a public contract, written down in docs/serving.md."""

from itertools import accumulate
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from guided_fairseq.errors import InputError
from guided_fairseq.messages import as_flag
from guided_fairseq.summarizer import Summarizer
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.web.bodies import MAX_DOCUMENT_CHARACTERS, DocumentBody, SummaryBody, read_body
from guided_fairseq.web.guard import Guard
from guided_fairseq.web.worker import Worker

_STATIC = Path(__file__).with_name("static")


def create_app(summarizer: Summarizer, name: str, host: str) -> FastAPI:
    # FastAPI's own pages of documentation would load scripts from another site.
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, host=host)
    for kind in (HTTPException, InputError, Exception):
        app.add_exception_handler(kind, _refuse)
    app.mount("/static", StaticFiles(directory=_STATIC))
    # A summarizer is not thread-safe. Splitting has its own queue, so it never waits for one.
    decoder, splitter = Worker(), Worker()

    @app.get("/")
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/api/model")
    async def model() -> dict[str, Any]:
        return {
            "name": name,
            "takes_guidance": summarizer.takes_guidance,
            "strength": summarizer.strength,
            "max_characters": MAX_DOCUMENT_CHARACTERS,
        }

    @app.post("/api/sentences")
    async def sentences(request: Request) -> dict[str, Any]:
        body = await read_body(request, DocumentBody)
        return await splitter.run(request, lambda: _split(body.document))

    @app.post("/api/summarize")
    async def summarize(request: Request) -> dict[str, Any]:
        body = await read_body(request, SummaryBody)
        if (body.keywords or body.highlight or body.guidance) and not summarizer.takes_guidance:
            raise InputError(f"{name} takes no guidance. Send the document alone.")
        return await decoder.run(request, lambda: _summarize(summarizer, body))

    return app


def _split(document: str) -> dict[str, Any]:
    def offsets(parts: list[str]) -> list[int]:
        """Where each part starts, not counting white space, which is all that splitting changes."""
        return [0, *accumulate(len("".join(part.split())) for part in parts[:-1])]

    sentences = split_sentences(document)
    lines = set(offsets(document.split("\n")))
    starts = [number for number, at in enumerate(offsets(sentences), 1) if at in lines]
    return {"sentences": sentences, "paragraph_starts": starts}


def _summarize(summarizer: Summarizer, body: SummaryBody) -> dict[str, Any]:
    summary = summarizer.explain(body.document, long=True, **body.model_dump(exclude={"document"}))
    evidence = [item.as_json() for item in summary.evidence]
    return {"summary": summary.text, "evidence": evidence, "notes": summary.notes}


def _as_field(option: str, value: str) -> str:
    """What a request cannot set, the server's flags can."""
    return option if option in SummaryBody.model_fields else as_flag(option, value)


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, InputError):
        return JSONResponse({"error": error.spelled(_as_field)}, 422)
    return JSONResponse({"error": "The server failed. Its terminal shows why."}, 500)
