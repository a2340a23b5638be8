"""The corpus as an index on Elasticsearch or OpenSearch."""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.guidance.retrieval.corpus import INDEX_FORMAT, Corpus, Entry, Query
from guided_fairseq.guidance.retrieval.search_server import connect
from guided_fairseq.guidance.signals import is_installed, server_url
from guided_fairseq.messages import Message

logger = logging.getLogger(__name__)

_OWNER = "guided-fairseq"
# One index, and so no wildcard, comma or path.
_NAME = regex.compile(r"[a-z0-9][a-z0-9._-]{0,199}")
_BULK_ROWS = 200
_MOST_HITS = 10_000  # the servers' own limit
_FIELDS = {
    "place": {"type": "integer"},
    "source_key": {"type": "keyword"},
    "summary_key": {"type": "keyword"},
    "summary": {"type": "text", "index": False},
    # Our own words, already split, so that Bangla stays whole and both back ends agree.
    "terms": {"type": "text", "analyzer": "whitespace", "index_options": "freqs"},
}


class SearchIndex:
    def __init__(self, corpus: Corpus, side: str, options: GuideOptions) -> None:
        if not options.url:
            raise InputError.naming(
                "{backend:elasticsearch} needs {url}, such as http://localhost:9200."
            )
        if options.index and not _NAME.fullmatch(options.index):
            raise InputError.naming(
                "{index} {!r} cannot name an index on a server. Use lower-case letters, digits "
                "and hyphens.",
                options.index,
            )
        if not (is_installed("elasticsearch") or is_installed("opensearchpy")):
            raise InputError.naming(
                "{backend:elasticsearch} needs the server's client. Install it with: pip install "
                "elasticsearch (or, for OpenSearch: pip install opensearch-py)"
            )
        self._url = server_url(options.url, Message("{url}"), "http://localhost:9200")
        self._corpus, self._side = corpus, side
        self._prefix = options.index
        self._name = ""

    def prepare(self) -> None:
        server = connect(self._url)
        indices = server.client.indices
        key = self._corpus.key(self._side)
        self._name = f"{self._prefix or 'gsum-' + key}-{self._side}"
        mark = {"owner": _OWNER, "format": INDEX_FORMAT, "corpus": key}
        found = self._mark()
        if found == mark | {"complete": True}:
            logger.info("Retrieved: using the index %s on %s.", self._name, server.product)
            return
        entries = self._corpus.entries(self._side)
        logger.info(
            "Retrieved: indexing %s into %s on %s.", self._corpus.path, self._name, server.product
        )
        # An unfinished index of this same corpus is completed: another shard may be filling it.
        if found != mark:
            if found is not None:
                server.call(indices.delete, index=self._name, unless=404)
            self._create(mark)
        self._fill(entries)
        server.call(indices.refresh, index=self._name)
        server.call(
            indices.put_mapping, index=self._name, body={"_meta": mark | {"complete": True}}
        )

    def _create(self, mark: dict[str, Any]) -> None:
        server = connect(self._url)
        body: dict[str, Any] = {"mappings": {"_meta": mark, "properties": _FIELDS}}
        if not server.is_managed:  # such a server refuses both
            body["mappings"]["_source"] = {"excludes": ["terms"]}
            body["settings"] = {"number_of_shards": 1}
        try:
            server.call(server.client.indices.create, index=self._name, body=body)
        except InputError:
            # Another shard may have just created it.
            if self._mark() not in (mark, mark | {"complete": True}):
                raise

    def _mark(self) -> dict[str, Any] | None:
        """What we noted on the index, or None if there is no index. Refuses anyone else's."""
        server = connect(self._url)
        reply = server.call(server.client.indices.get_mapping, index=self._name, unless=404)
        if reply is None:
            return None
        # The reply for an alias is under other names.
        mark = reply[self._name]["mappings"].get("_meta", {}) if self._name in reply else {}
        if mark.get("owner") != _OWNER:
            raise InputError.naming(
                "The index {} at {} was not created by gsum, so it is left alone. Give {index} "
                "another name.",
                self._name,
                self._url,
            )
        return mark

    def _fill(self, entries: Iterator[Entry]) -> None:
        numbered = enumerate(entries)
        while documents := {
            place: entry._asdict() | {"place": place, "terms": " ".join(entry.terms)}
            for place, entry in islice(numbered, _BULK_ROWS)
        }:
            connect(self._url).bulk(self._name, documents)

    def summary_keys(self, source_keys: list[str]) -> list[set[str]]:
        searches = [
            {"query": {"term": {"source_key": key}}, "size": _MOST_HITS, "_source": ["summary_key"]}
            for key in source_keys
        ]
        found = connect(self._url).msearch(self._name, searches)
        return [{hit["summary_key"] for hit in hits} for hits in found]

    def search(self, queries: list[Query], count: int) -> list[list[str]]:
        found = connect(self._url).msearch(self._name, [_search(one, count) for one in queries])
        return [[hit["summary"] for hit in hits] for hits in found]


def _search(query: Query, count: int) -> dict[str, Any]:
    matches = {
        "should": [
            {"term": {"terms": {"value": term, "boost": weight}}}
            for term, weight in query.terms.items()
        ],
        "minimum_should_match": 1,
        "must_not": {"terms": {"summary_key": sorted(query.barred)}},
    }
    return {
        "query": {"bool": matches} if query.terms else {"match_none": {}},
        "collapse": {"field": "summary_key"},
        "sort": ["_score", "place"],
        "size": min(count, _MOST_HITS),
        "_source": ["summary"],
    }
