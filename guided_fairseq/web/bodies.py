"""What a request may hold, and how it is read."""

from typing import Annotated, TypeVar

from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from starlette.requests import ClientDisconnect

from guided_fairseq.summarizing.wishes import MAX_FOCUS_CHARACTERS, MAX_WORDS
from guided_fairseq.text.lists import split_list

MAX_DOCUMENT_CHARACTERS = 300_000
# Room for the longest document in Bangla, with every character escaped.
MAX_BODY_BYTES = 2 * 2**20
_MOST_TYPED_CHARACTERS = 20_000


class DocumentBody(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    document: str = Field(max_length=MAX_DOCUMENT_CHARACTERS)

    @field_validator("document")
    @classmethod
    def _has_text(cls, document: str) -> str:
        document = document.removeprefix("\ufeff")
        if not document.strip():
            raise ValueError("it has no text")
        return document


class SummaryBody(DocumentBody):
    """The fields are arguments of `Summarizer.explain`."""

    focus: str | None = Field(None, max_length=MAX_FOCUS_CHARACTERS)
    words: int | None = Field(None, ge=1, le=MAX_WORDS)
    keywords: list[Annotated[str, Field(max_length=200)]] = Field([], max_length=100)
    highlight: list[int] = Field([], max_length=1_000)
    guidance: str | None = Field(None, max_length=10_000)
    strength: float | None = Field(None, ge=0, le=1)
    min_len: int | None = Field(None, ge=0)
    max_len: int | None = Field(None, ge=1)

    @field_validator("keywords", mode="before")
    @classmethod
    def _as_typed(cls, keywords: object) -> object:
        if not isinstance(keywords, str):
            return keywords
        if len(keywords) > _MOST_TYPED_CHARACTERS:
            raise ValueError(f"a string of them can have {_MOST_TYPED_CHARACTERS:,} characters")
        return split_list(keywords)


Body = TypeVar("Body", bound=DocumentBody)


async def read_body(request: Request, shape: type[Body]) -> Body:
    # Another site's page can post a form or plain text here unasked, but not JSON.
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    try:
        return shape.model_validate_json(await _content(request))
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"]))[:80] or "The request"
        if fault["type"] == "extra_forbidden":
            reason = f"there is no such field. Use {', '.join(shape.model_fields)}"
        else:
            reason = fault["msg"].removeprefix("Value error, ")
        raise HTTPException(422, f"{field}: {reason[0].lower()}{reason[1:]}.") from None


async def _content(request: Request) -> bytearray:
    _check_size(int(request.headers.get("content-length", 0)))
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            _check_size(len(content))
    except ClientDisconnect:
        raise HTTPException(408, "The client left before it had sent its request.") from None
    return content.removeprefix(b"\xef\xbb\xbf")


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"A request can have {MAX_BODY_BYTES:,} bytes. Send less text.")
