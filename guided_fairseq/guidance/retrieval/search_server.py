"""A connection to Elasticsearch or OpenSearch, each through its official client."""

import base64
import os
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.signals import require
from guided_fairseq.messages import Message

RETRY_WAITS = (0.5, 2.0, 8.0)  # seconds before each new try
_BUSY = (429, 502, 503, 504)
_TIMEOUT = 120
_CREDENTIALS = "Set GSUM_SEARCH_API_KEY, or GSUM_SEARCH_USER and GSUM_SEARCH_PASSWORD."


class SearchServer:
    """Retries what may pass, and turns every other failure into one message."""

    def __init__(self, url: str) -> None:
        self.url = url
        headers, certificates = _authorization(), os.environ.get("GSUM_SEARCH_CA_CERTS")
        version = self._version(headers, certificates)
        # OpenSearch's client would try again with no pause, which only adds to a server's load.
        settings: dict[str, Any] = {"headers": headers, "max_retries": 0}
        if certificates and url.startswith("https"):
            settings["ca_certs"] = certificates
        # Where the server does not tell, it gets only what Elasticsearch Serverless takes too.
        self.is_managed = not version or version.get("build_flavor") == "serverless"
        self.client: Any
        self._errors: tuple[type[Exception], ...]
        if version.get("distribution") == "opensearch":
            require("opensearchpy", f"OpenSearch at {url}", "pip install opensearch-py")
            import opensearchpy

            self.product = f"OpenSearch {version['number']}"
            self.client = opensearchpy.OpenSearch(url, timeout=_TIMEOUT, **settings)
            self._errors = (opensearchpy.OpenSearchException,)
        elif self.is_managed:
            self.product = "Elasticsearch"
            self._use_elasticsearch("pip install elasticsearch", settings)
        else:
            major = int(version["number"].partition(".")[0])
            command = f'pip install "elasticsearch=={major}.*"'
            self.product = f"Elasticsearch {version['number']}"
            if major < 8:
                raise InputError(f"{url} runs {self.product}. Use version 8 or later.")
            if self._use_elasticsearch(command, settings) > major:
                raise InputError(f"{self.product} at {url} refuses a newer client. Run: {command}")

    def _use_elasticsearch(self, command: str, settings: dict[str, Any]) -> int:
        """Gives the client's major version."""
        require("elasticsearch", f"{self.product} at {self.url}", command)
        import elasticsearch

        self.client = elasticsearch.Elasticsearch(self.url, request_timeout=_TIMEOUT, **settings)
        self._errors = (elasticsearch.ApiError, elasticsearch.TransportError)
        return elasticsearch.__version__[0]

    def _version(self, headers: dict[str, str], certificates: str | None) -> dict[str, str]:
        """Asked with plain HTTP, because the answer decides which client to use.

        It is empty where Elasticsearch tells it only to a key with a privilege for the cluster.
        """
        import urllib3

        retries = urllib3.Retry(
            len(RETRY_WAITS),
            read=0,
            redirect=False,
            status_forcelist=_BUSY,
            backoff_factor=RETRY_WAITS[0],
            respect_retry_after_header=False,
        )
        try:
            with urllib3.PoolManager(ca_certs=certificates, timeout=10, retries=retries) as pool:
                reply = pool.request("GET", f"{self.url}/", headers=headers, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            raise self._failure(None, getattr(error, "reason", error)) from None
        if reply.status == 403 and reply.headers.get("X-Elastic-Product") == "Elasticsearch":
            return {}
        if reply.status != 200:
            raise self._failure(reply.status, reply.reason)
        try:
            version = reply.json()["version"]
            int(version["number"].partition(".")[0])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError.naming(
                "{} is not Elasticsearch or OpenSearch. Check {url}.", self.url
            ) from None
        return version

    def call(self, method: Callable[..., Any], *, unless: int = 0, **arguments: Any) -> Any:
        """The reply of one of the client's methods, or None if its HTTP status is `unless`."""
        waits = list(RETRY_WAITS)
        while True:
            try:
                return method(**arguments)
            except self._errors as error:
                status = getattr(error, "status_code", None)
                status = status if isinstance(status, int) else None
                if status == unless:
                    return None
                if not waits or not (status is None or status in _BUSY):
                    raise self._failure(status, error) from None
            time.sleep(waits.pop(0))

    def bulk(self, index: str, documents: dict[int, dict[str, Any]]) -> None:
        """Adds documents by number. One that is already there stays as it is."""
        items = [({"create": {"_id": str(number)}}, body) for number, body in documents.items()]

        def send(body: list[Any]) -> list[Any]:
            reply = self.call(self.client.bulk, index=index, body=body)
            return [
                {} if item["create"]["status"] == 409 else item["create"] for item in reply["items"]
            ]

        self._each(send, items)

    def msearch(self, index: str, searches: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
        """The stored fields of each search's hits."""

        def send(body: list[Any]) -> list[Any]:
            return self.call(self.client.msearch, index=index, body=body)["responses"]

        # However many shards there are, every document is scored by the same word counts.
        header = {"search_type": "dfs_query_then_fetch"}
        replies = self._each(send, [(header, search) for search in searches])
        return [[hit["_source"] for hit in reply["hits"]["hits"]] for reply in replies]

    def _each(self, send: Callable[[list[Any]], list[Any]], items: list[Any]) -> list[Any]:
        """A reply for every item. A batch's status is 200 even when items in it have failed."""
        replies: dict[int, Any] = {}
        waits = list(RETRY_WAITS)
        while pending := [place for place in range(len(items)) if place not in replies]:
            answers = send([line for place in pending for line in items[place]])
            for place, answer in zip(pending, answers, strict=True):
                partial = answer.get("timed_out") or answer.get("_shards", {}).get("failed")
                if "error" not in answer and not partial:
                    replies[place] = answer
                elif not waits or not (partial or answer.get("status") in _BUSY):
                    error = answer.get("error", "only some shards answered")
                    raise self._failure(answer.get("status", 200), _reason(error))
            if len(replies) < len(items):
                time.sleep(waits.pop(0))
        return [replies[place] for place in range(len(items))]

    def _failure(self, status: int | None, reason: object) -> InputError:
        text = " ".join(str(reason).split())[:300]
        if status is None and "CERTIFICATE_VERIFY_FAILED" in str(reason):
            return InputError(
                f"The certificate of {self.url} is not trusted ({text}). Set GSUM_SEARCH_CA_CERTS "
                "to its authority's file, such as Elasticsearch's config/certs/http_ca.crt."
            )
        if status is None:
            return InputError.naming(
                "Cannot reach the search server at {} ({}). Check {url} and that the server is "
                "running.",
                self.url,
                text,
            )
        remedy = (
            _CREDENTIALS if status in (401, 403) else Message("Check {url} and the server's log.")
        )
        return InputError.naming(
            "The search server at {} answered {}: {}. {}", self.url, status, text, remedy
        )


@cache
def connect(url: str) -> SearchServer:
    return SearchServer(url)


def _reason(error: Any) -> object:
    if isinstance(error, dict):
        cause = (error.get("root_cause") or [error])[0]
        return f"{cause.get('type')}: {cause.get('reason')}"
    return error


def _authorization() -> dict[str, str]:
    if key := os.environ.get("GSUM_SEARCH_API_KEY", "").strip():
        return {"Authorization": f"ApiKey {key}"}
    if user := os.environ.get("GSUM_SEARCH_USER"):
        pair = f"{user}:{os.environ.get('GSUM_SEARCH_PASSWORD', '')}"
        return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    return {}
