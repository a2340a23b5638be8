"""Embedded BM25, with an index that is saved and reused."""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from guided_fairseq.errors import InputError
from guided_fairseq.files.cache_folder import cache_folder
from guided_fairseq.files.job_keys import job_key
from guided_fairseq.files.staging import staged
from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.guidance.retrieval.corpus import INDEX_FORMAT, Corpus, Entry, Query

logger = logging.getLogger(__name__)

_MANIFEST = "manifest.json"
_SUMMARIES = "summaries.sqlite"


class Bm25Index:
    """One folder for each corpus file and side. It lies in the user's cache, not by the corpus."""

    def __init__(self, corpus: Corpus, side: str, options: GuideOptions) -> None:
        self._corpus, self._side, self._key = corpus, side, ""
        parent = Path(options.index) if options.index else cache_folder("bm25")
        name = job_key({"path": corpus.path.resolve(), "names": corpus.names}, [])
        self._folder = parent.resolve() / f"bm25-{side}-{name}"

    def prepare(self) -> None:
        self._key = self._corpus.key(self._side)
        if self._is_current():
            logger.info("Retrieved: using the saved index %s.", self._folder)
            return
        entries = self._corpus.entries(self._side)
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            # Shards that start together build it once.
            with FileLock(f"{self._folder}.lock"):
                if not self._is_current():
                    logger.info("Retrieved: indexing %s into %s.", self._corpus.path, self._folder)
                    with staged(self._folder) as draft:
                        self._build(entries, draft)
                    _ranker.cache_clear()
        except (OSError, sqlite3.Error) as error:
            raise InputError.naming(
                "Cannot save the index in {} ({}). Name another folder with {index}.",
                self._folder.parent,
                error,
            ) from None

    def _manifest(self, folder: Path) -> dict[str, Any]:
        sizes = {file.name: file.stat().st_size for file in folder.iterdir()}
        sizes.pop(_MANIFEST, None)
        return {"format": INDEX_FORMAT, "corpus": self._key, "sizes": sizes}

    def _is_current(self) -> bool:
        try:
            saved = json.loads((self._folder / _MANIFEST).read_bytes())
            return saved == self._manifest(self._folder)
        except (OSError, ValueError):
            return False

    def _build(self, entries: Iterator[Entry], folder: Path) -> None:
        import bm25s

        folder.mkdir()
        vocabulary: dict[str, int] = {}
        documents = []
        with closing(sqlite3.connect(folder / _SUMMARIES)) as database, database:
            database.execute(
                "CREATE TABLE rows (place INTEGER PRIMARY KEY, source_key, summary_key, summary)"
            )
            for place, (*stored, terms) in enumerate(entries):
                database.execute("INSERT INTO rows VALUES (?, ?, ?, ?)", (place, *stored))
                documents.append([vocabulary.setdefault(term, len(vocabulary)) for term in terms])
            database.execute("CREATE INDEX by_source ON rows (source_key)")
        ranker = bm25s.BM25(k1=1.2, b=0.75)  # as in Elasticsearch
        ranker.index((documents, vocabulary), show_progress=False)
        ranker.save(folder, show_progress=False)
        (folder / _MANIFEST).write_text(json.dumps(self._manifest(folder)))

    def _database(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{(self._folder / _SUMMARIES).as_uri()}?mode=ro", uri=True))

    def summary_keys(self, source_keys: list[str]) -> list[set[str]]:
        select = "SELECT summary_key FROM rows WHERE source_key = ?"
        with self._database() as database:
            return [{key for (key,) in database.execute(select, (one,))} for one in source_keys]

    def search(self, queries: list[Query], count: int) -> list[list[str]]:
        if not self._is_current():
            raise InputError(f"The index {self._folder} changed during this run. Run it again.")
        ranker = _ranker(self._folder, self._key)
        select = "SELECT summary_key, summary FROM rows WHERE place = ?"
        results = []
        with self._database() as database:
            for query in queries:
                found: dict[str, str] = {}
                for place in _best_first(_scores(ranker, query.terms), 4 * count):
                    key, summary = database.execute(select, (place,)).fetchone()
                    if key not in query.barred:
                        found.setdefault(key, summary)
                    if len(found) == count:
                        break
                results.append(list(found.values()))
        return results


@lru_cache(maxsize=2)
def _ranker(folder: Path, key: str) -> Any:
    """Memory-mapped, so that workers share it. `key` tells a rebuilt index from the old one."""
    import bm25s

    ranker = bm25s.BM25.load(folder, mmap=True, allow_pickle=False)
    for name in ("data", "indices", "indptr"):
        ranker.scores[name] = np.asarray(ranker.scores[name])  # slicing a memmap is slow
    return ranker


def _scores(ranker: Any, terms: dict[str, int]) -> np.ndarray:
    by_weight: dict[int, list[str]] = {1: []}
    for term, weight in terms.items():
        by_weight.setdefault(weight, []).append(term)
    return np.asarray(
        sum(
            weight * ranker.get_scores_from_ids(ranker.get_tokens_ids(group))
            for weight, group in by_weight.items()
        )
    )


def _best_first(scores: np.ndarray, step: int) -> Iterator[int]:
    """The rows that match at all. They are sorted a few at a time, since few are wanted."""
    places = np.flatnonzero(scores > 0)
    while len(places):
        values = scores[places]
        top = values >= np.partition(values, -min(step, len(values)))[-min(step, len(values))]
        yield from places[top][np.argsort(-values[top], kind="stable")].tolist()
        places, step = places[~top], 4 * step
