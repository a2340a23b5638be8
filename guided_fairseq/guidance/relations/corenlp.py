"""Stanford OpenIE, through stanza's client for a CoreNLP server."""

import logging
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.relations.triples import Triple

logger = logging.getLogger(__name__)

_ANNOTATORS = "tokenize,ssplit,pos,lemma,depparse,natlog,openie"
# Well under the server's default limit of 100,000, so that a request also ends in time.
_REQUEST_CHARACTERS = 20_000
_TIMEOUT_SECONDS = 120
_START_SECONDS = 180


def check_local_corenlp() -> None:
    home = Path(os.environ.get("CORENLP_HOME") or Path.home() / "stanza_corenlp")
    if not any(home.glob("*.jar")):
        raise InputError.naming(
            "No CoreNLP in {}. Give a server's {url}, set CORENLP_HOME, or install it with: "
            'python -c "import stanza; stanza.install_corenlp()"',
            home,
        )
    if not shutil.which("java"):
        raise InputError(
            "CoreNLP needs Java. Install it, as with: apt install default-jre-headless"
        )


@contextmanager
def local_server(threads: int) -> Iterator[str]:
    """Starts CoreNLP on a free port, yields its URL, and stops it."""
    from stanza.server import CoreNLPClient

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        url = f"http://localhost:{probe.getsockname()[1]}"
    logger.info("Relations: starting CoreNLP at %s.", url)
    logging.getLogger("stanza").setLevel(logging.WARNING)
    with CoreNLPClient(
        endpoint=url,
        annotators=_ANNOTATORS,
        output_format="json",
        properties="english",  # with a dict, stanza writes a file into the working folder
        threads=threads,
        timeout=1000 * _TIMEOUT_SECONDS,
        be_quiet=True,
    ) as client:
        _wait_for(client.server, url)
        yield url


def _wait_for(process: subprocess.Popen, url: str) -> None:
    """stanza's own wait goes on for two minutes after the server has died."""
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(InputError):
            return check_server(url)
        time.sleep(0.2)
    raise InputError.naming(
        "CoreNLP did not start. It needs 5 GB of memory and its English models in CORENLP_HOME. "
        "To see why, start it yourself and give its {url}."
    )


def check_server(url: str) -> None:
    import requests

    try:
        requests.get(f"{url}/ping", timeout=10).raise_for_status()
    except requests.RequestException as error:
        reason = type(error).__name__ if error.response is None else error.response.status_code
        raise InputError(
            f"Cannot reach CoreNLP at {url} ({reason}). Check the URL and that it is running."
        ) from None


@cache
def _client(url: str) -> Any:
    from stanza.server import CoreNLPClient, StartServer

    return CoreNLPClient(
        start_server=StartServer.DONT_START,
        endpoint=url,
        annotators=_ANNOTATORS,
        output_format="json",
        timeout=1000 * _TIMEOUT_SECONDS,
    )


def openie_triples(sentences: list[str], url: str) -> list[Triple]:
    from stanza.server.client import AnnotationException, TimeoutException

    triples = []
    for text in _requests(sentences):
        try:
            reply = _client(url).annotate(text, properties={"ssplit.eolonly": "true"})
            triples += [
                Triple(found["subject"], found["relation"], found["object"])
                for sentence in reply["sentences"]
                for found in sentence["openie"]
            ]
        except (AnnotationException, TimeoutException) as error:
            reason = " ".join(str(error).split())[:300]
            raise InputError(f"CoreNLP at {url} failed: {reason}. Check the server.") from None
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{url} did not answer with OpenIE's JSON. Check the URL.") from None
    return triples


def _requests(sentences: list[str]) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    for sentence in sentences:
        if lines and size + len(sentence) > _REQUEST_CHARACTERS:
            yield "\n".join(lines)
            lines, size = [], 0
        lines.append(sentence)
        size += len(sentence) + 1
    if lines:
        yield "\n".join(lines)
