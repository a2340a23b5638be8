"""A server that speaks OpenAI's chat completions, such as Ollama, llama.cpp or vLLM."""

import ipaddress
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from textwrap import shorten
from typing import Any
from urllib.parse import urlsplit, urlunsplit

import httpx2
import openai

from guided_fairseq.errors import InputError
from guided_fairseq.inference.hanging_up import note_connection, read_stoppably
from guided_fairseq.progress import stop_if_cancelled

KEY, TIMEOUT = "GSUM_WRITER_KEY", "GSUM_WRITER_TIMEOUT"
_SECONDS, _SECONDS_TO_CONNECT = 300, 10  # a laptop can take minutes to load a model and read
_RETRIES = 3  # the client waits as long as a rate limit's Retry-After asks
# The client would add OPENAI_API_KEY and other settings that the user made for another server.
_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_LONGEST_REASON = 300  # characters
_REMEDIES = {
    401: f"Set {KEY} to a key that it accepts.",
    403: f"Set {KEY} to a key that it accepts.",
    404: "Check the model's name, and that the address ends as its API's does, often in /v1.",
    429: "Its rate limit or your quota is reached, so try again later.",
}


@dataclass(frozen=True)
class Reply:
    text: str = ""  # so far
    finish_reason: str | None = None
    prompt_tokens: int | None = None


class ChatServer:
    def __init__(self, url: str, model: str) -> None:
        self.url, self._model = _base_of(url), model
        self._key, self._seconds = os.environ.get(KEY, "").strip(), _seconds()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY} has a character that no key can have. Set it again.")
        self._deadline = 0.0
        self._settings: dict[str, Any] = {
            "temperature": 0,
            "stream_options": {"include_usage": True},
        }
        http = httpx2.Client(
            follow_redirects=False,  # which would take the document somewhere else
            trust_env=not _is_this_computer(self.url),  # and so would a proxy
            limits=httpx2.Limits(max_keepalive_connections=0),  # so each one is noted
            event_hooks={"request": [self._before_sending]},
        )
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key="none",
            http_client=http,
            max_retries=_RETRIES,
            timeout=httpx2.Timeout(self._seconds, connect=min(self._seconds, _SECONDS_TO_CONNECT)),
        )

    def replies(self, messages: Sequence[Any], max_tokens: int | None = None) -> Iterator[Reply]:
        """The reply as it grows. The last is whole. Leaving the loop stops the server's model."""
        return read_stoppably(self._replies(messages, max_tokens))

    def _replies(self, messages: Sequence[Any], max_tokens: int | None) -> Iterator[Reply]:
        self._deadline, reply = time.monotonic() + self._seconds, Reply()
        try:
            with self._open(messages, max_tokens) as stream:
                # A server can keep a connection alive without ever writing.
                timer = threading.Timer(self._deadline - time.monotonic(), stream.close)
                timer.daemon = True
                timer.start()
                try:
                    for part in self._parts(stream):
                        yield (reply := _grown(reply, part))
                finally:
                    timer.cancel()
        except (openai.OpenAIError, httpx2.HTTPError, httpx2.StreamError) as error:
            raise self._fault(error) from None
        except (ValueError, TypeError, AttributeError, LookupError):
            raise self._fault(None) from None
        if not reply.finish_reason:
            raise self._fault(None)

    def _open(self, messages: Sequence[Any], max_tokens: int | None) -> openai.Stream:
        """Some models refuse a setting that others need, and say which."""
        limit: dict[str, Any] = {"max_tokens": max_tokens} if max_tokens else {}
        try:
            return self._client.chat.completions.create(
                model=self._model, messages=messages, stream=True, **self._settings, **limit
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if not (refused := [name for name in self._settings if name in error.message]):
                raise
        del self._settings[refused[0]]
        return self._open(messages, max_tokens)

    @staticmethod
    def _parts(stream: openai.Stream) -> Iterator[dict[str, Any]]:
        """Some gateways do not stream, whatever they are asked."""
        if "application/json" in stream.response.headers.get("content-type", ""):
            stream.response.read()
            yield stream.response.json()
        else:
            yield from (chunk.to_dict(warnings=False) for chunk in stream)

    def _before_sending(self, request: httpx2.Request) -> None:
        stop_if_cancelled()  # so that it is not sent again
        request.extensions["trace"] = note_connection
        if time.monotonic() > self._deadline:  # so that a slow server is not waited for again
            raise httpx2.ReadTimeout("The time is up.", request=request)
        for name in set(request.headers).difference(_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _fault(self, error: Exception | None) -> InputError:
        if time.monotonic() >= self._deadline:
            said = f"did not answer within {self._seconds:g} seconds. Set {TIMEOUT} to more."
        elif isinstance(error, openai.APIStatusError):
            status = error.status_code
            remedy = "Give the address that it points to." if 300 <= status < 400 else ""
            said = f"answered {status}{self._reason(error.body)}. {_REMEDIES.get(status, remedy)}"
        elif isinstance(error, openai.APIConnectionError | httpx2.HTTPError):
            reason = self._reason(str(error.__cause__ or error))
            said = f"cannot be reached, or broke off{reason}. Check that it is running."
        elif isinstance(error, openai.APIError):
            said = f"failed as it wrote{self._reason(error.message)}."
        else:
            said = "gave no whole chat completion. Check that this is the address of its API."
        return InputError(f"The chat server {self.url} {said}".rstrip())

    def _reason(self, body: object) -> str:
        """The server's own words. They may repeat the key."""
        said = str(body.get("message", body) if isinstance(body, dict) else body or "")
        said = said.replace(self._key, "…") if self._key else said
        said = shorten("".join(filter(str.isprintable, " ".join(said.split()))), _LONGEST_REASON)
        return f" ({said.rstrip('.')})" if said else ""


def _grown(reply: Reply, part: dict[str, Any]) -> Reply:
    """`part` is a chunk of a stream, or a whole completion."""
    if usage := part.get("usage"):
        reply = replace(reply, prompt_tokens=int(usage.get("prompt_tokens") or 0) or None)
    for choice in (part.get("choices") or [])[:1]:
        said = (choice.get("delta") or choice.get("message") or {}).get("content") or ""
        reason = choice.get("finish_reason") or reply.finish_reason
        reply = replace(reply, text=reply.text + said, finish_reason=reason)
    return reply


def _base_of(url: str) -> str:
    """People give the server's root, its API's base or the whole route."""
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        httpx2.URL(url.strip())
    except (ValueError, httpx2.InvalidURL):
        is_valid = False
    if not is_valid:
        raise InputError.naming("{writer_url} takes an address such as http://localhost:11434/v1.")
    if "@" in parts.netloc or parts.query:
        raise InputError.naming("{writer_url} takes no password or query. Put a key in {}.", KEY)
    path = parts.path.rstrip("/")
    path = path.removesuffix("/chat/completions") if path else "/v1"
    return urlunsplit((parts.scheme, parts.netloc, path, "", ""))


def _is_this_computer(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return (address := ipaddress.ip_address(host)).is_loopback or address.is_unspecified
    return host == "localhost"


def _seconds() -> float:
    given = os.environ.get(TIMEOUT) or _SECONDS
    with suppress(ValueError):
        if 0 < float(given) < threading.TIMEOUT_MAX:
            return float(given)
    raise InputError(f"{TIMEOUT} must be a number of seconds, not {given!r}.")
