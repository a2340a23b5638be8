"""What a request may hold, and how it is read."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from starlette.requests import ClientDisconnect

from guided_fairseq.document.document import Document
from guided_fairseq.pipeline.checking import MAX_SUMMARY_CHARACTERS
from guided_fairseq.pipeline.request import (
    MAX_BULLETS,
    MAX_CHARACTERS,
    MAX_FOCUS_CHARACTERS,
    MAX_WORDS,
)
from guided_fairseq.text.lists import split_list
from guided_fairseq.web.wording import as_control, is_from_the_page

MAX_DOCUMENT_CHARACTERS = MAX_CHARACTERS
# Room for the longest document in Bangla, with every character escaped.
MAX_BODY_BYTES = 16 * 2**20
SECONDS_TO_SEND = 60.0
_MOST_TYPED_CHARACTERS = 20_000
_MOST_TOGETHER = 100  # documents

Phrase = Annotated[str, Field(max_length=200)]


class StrictBody(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class DocumentBody(StrictBody):
    document: str = Field(max_length=MAX_DOCUMENT_CHARACTERS)

    @field_validator("document", mode="wrap")
    @classmethod
    def _one_or_several(cls, given: object, validate: Callable[[object], str]) -> str:
        """Several are an object of names and texts, which are read together."""
        if isinstance(given, dict):
            if len(given) > _MOST_TOGETHER or not all(0 < len(name) <= 300 for name in given):
                raise ValueError(f"give up to {_MOST_TOGETHER}, with names of 1 to 300 characters")
            named = ((name, validate(text).removeprefix("\ufeff")) for name, text in given.items())
            validate(document := Document.together(named))
        else:
            document = Document(validate(given).removeprefix("\ufeff"))
        if not document.strip():
            raise ValueError("it has no text")
        return document


class SentencesBody(DocumentBody):
    as_file: bool = False


class CheckBody(DocumentBody):
    summary: str = Field(max_length=MAX_SUMMARY_CHARACTERS)


class SummaryBody(DocumentBody):
    """The fields are arguments of `Summarizer.stream_text`."""

    raw: bool = False
    long: bool = False
    focus: str | None = Field(None, max_length=MAX_FOCUS_CHARACTERS)
    words: int | None = Field(None, ge=1, le=MAX_WORDS)
    bullets: int | None = Field(None, ge=1, le=MAX_BULLETS)
    keywords: list[Phrase] = Field([], max_length=100)
    avoid: list[Phrase] = Field([], max_length=100)
    highlight: list[int] = Field([], max_length=1_000)
    guidance: str | None = Field(None, max_length=10_000)
    strength: float | None = Field(None, ge=0, le=1)
    min_len: int | None = Field(None, ge=0)
    max_len: int | None = Field(None, ge=1)

    @field_validator("keywords", "avoid", mode="before")
    @classmethod
    def _as_typed(cls, keywords: object) -> object:
        if not isinstance(keywords, str):
            return keywords
        if len(keywords) > _MOST_TYPED_CHARACTERS:
            raise ValueError(f"together they can have {_MOST_TYPED_CHARACTERS:,} characters")
        return split_list(keywords)


class Paragraph(StrictBody):
    kind: Literal["title", "heading", "text", "item", "quote", "warning"]
    text: str = Field(min_length=1)


class ExportBody(StrictBody):
    format: Literal["md", "docx"]
    paragraphs: list[Paragraph] = Field(max_length=20_000)


Body = TypeVar("Body", bound=StrictBody)


async def read_body(request: Request, shape: type[Body]) -> Body:
    content = await read_content(request, "application/json", MAX_BODY_BYTES)
    try:
        return shape.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"]))[:80] or "The request"
        if is_from_the_page(request) and (most := fault.get("ctx", {}).get("max_length")):
            unit = "characters" if fault["type"] == "string_too_long" else "items"
            control = as_control(str(fault["loc"][0]), "")
            named = f"Each of {control}" if fault["loc"][1:] else control[0].upper() + control[1:]
            raise HTTPException(422, f"{named} can have {most:,} {unit}. Give less.") from None
        if fault["type"] == "extra_forbidden":
            reason = f"there is no such field. Use {', '.join(shape.model_fields)}"
        else:
            reason = fault["msg"].removeprefix("Value error, ")
        raise HTTPException(422, f"{field}: {reason[0].lower()}{reason[1:]}.") from None


async def read_content(request: Request, media_type: str, limit: int) -> bytearray:
    # Another site's page can post a form or plain text here unasked, but no other type.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != media_type:
        raise HTTPException(415, f"Send the header Content-Type: {media_type}.")
    _check_size(int(request.headers.get("content-length", 0)), limit)
    content = bytearray()
    try:
        async with asyncio.timeout(SECONDS_TO_SEND):
            async for chunk in request.stream():
                content += chunk
                _check_size(len(content), limit)
    except ClientDisconnect:
        raise HTTPException(408, "The client left before it had sent its request.") from None
    except TimeoutError:
        reason = f"A request must arrive within {SECONDS_TO_SEND:g} seconds. Send less."
        raise HTTPException(408, reason, {"Connection": "close"}) from None
    return content


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"A request can have {limit:,} bytes. Send less.")
