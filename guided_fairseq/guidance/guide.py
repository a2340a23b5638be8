"""Streams rows through the chosen signals, in order, on one core or several."""

import importlib
import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, replace
from itertools import chain, islice
from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.files.job_keys import job_key
from guided_fairseq.guidance.options import TAGGERS, GuideOptions
from guided_fairseq.guidance.plugins import Plugged, installed_signals, load_signal
from guided_fairseq.guidance.predicted import Predicted, models_by_kind
from guided_fairseq.guidance.signals import Signal
from guided_fairseq.guidance.value import CUSTOM, KINDS
from guided_fairseq.text.rows import Row

logger = logging.getLogger(__name__)

_BATCH_ROWS = 64
_BATCH_CHARACTERS = 100_000
_BATCHES_WORTH_A_POOL = 4
_DEFAULTS = GuideOptions()


class Guide:
    """Fills in the guidance of rows.

    Args:
        kinds: one of `KINDS`, or several joined with commas. Their guidance comes in that order.
            A user's own is `FILE.py:CLASS`, `MODULE:CLASS` or the name of an entry point.
        oracle: choose guidance with each row's reference, as for training.
    """

    def __init__(
        self, kinds: str, *, oracle: bool = False, options: GuideOptions = _DEFAULTS
    ) -> None:
        addresses = _addresses(kinds)
        self.kinds = list(addresses)
        self.oracle = oracle
        self.options = options
        classes = {
            kind: load_signal(address) if address else _signal_class(kind)
            for kind, address in addresses.items()
        }
        self._models = models = models_by_kind(options.model, self.kinds)
        _check(options, self.kinds, [name for each in classes.values() for name in each.backends])

        def make(kind: str) -> Signal:
            if kind in models:
                return Predicted(kind, models[kind], options)
            return Plugged(addresses[kind], options) if addresses[kind] else classes[kind](options)

        self._signals = list(map(make, self.kinds))

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the guidance of a row, besides the row: for `job_key`."""
        return asdict(replace(self.options, workers=1, model=None)) | {
            "kinds": self.kinds,
            "oracle": self.oracle,
            "methods": [str(each.method) for each in self._signals],
            "files": [job_key({}, each.files) for each in self._signals],
        }

    def annotate(self, rows: Iterable[Row]) -> Generator[Row, None, None]:
        """The same rows in the same order, with `guidance` filled. Holds a few batches at most."""
        for each in self._signals:
            if each.method:
                logger.info(each.method)
        return self._annotated(rows)

    def _annotated(self, rows: Iterable[Row]) -> Generator[Row, None, None]:
        count = empty = 0
        with ExitStack() as stack:
            for each in self._signals:
                stack.enter_context(each.prepared(self.oracle))
            for batch, texts in self._results(_batches(rows), stack):
                for row, by_kind in zip(batch, texts, strict=True):
                    count += 1
                    empty += not any(by_kind)
                    yield self._filled(row, by_kind)
        if empty:
            logger.info("%d of %d rows got empty guidance.", empty, count)

    def _filled(self, row: Row, by_kind: list[str]) -> Row:
        kinds = [
            kind
            for kind, text in zip(self.kinds, by_kind, strict=True)
            for line in text.split("\n")
            if line.strip()
        ]
        guidance = "\n".join(filter(None, by_kind))
        kinds = kinds if len(set(kinds)) > 1 else (kinds or self.kinds)[:1]
        return replace(row, guidance=guidance, guidance_kinds=tuple(kinds))

    def _results(
        self, batches: Iterator[list[Row]], stack: ExitStack
    ) -> Iterator[tuple[list[Row], list[list[str]]]]:
        workers = 1 if self._models else self.options.workers  # a model uses every core itself
        first = list(islice(batches, _BATCHES_WORTH_A_POOL)) if workers > 1 else []
        if len(first) < _BATCHES_WORTH_A_POOL:
            for batch in chain(first, batches):
                yield batch, _guidance(self._signals, *self._texts(batch))
            return
        # Spawned, because a fork of a process that has run torch can deadlock.
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
        stack.callback(pool.shutdown, cancel_futures=True)
        waiting: deque[tuple[list[Row], Future[list[list[str]]]]] = deque()
        try:
            for batch in chain(first, batches):
                waiting.append((batch, pool.submit(_guidance, self._signals, *self._texts(batch))))
                if len(waiting) > 2 * workers:
                    done, future = waiting.popleft()
                    yield done, future.result()
            for done, future in waiting:
                yield done, future.result()
        except BrokenExecutor:
            raise InputError.naming(
                "A worker process died, perhaps for lack of memory. Try fewer {workers}."
            ) from None

    def _texts(self, batch: list[Row]) -> tuple[list[str], list[str] | None]:
        """All that a signal sees of a batch. In automatic mode the references stop here."""
        sources = [row.source for row in batch]
        if not self.oracle:
            return sources, None
        for row in batch:
            if row.target is None:
                raise InputError(
                    f"{row.place or 'A row'}: oracle guidance needs a reference. "
                    "Add a target, or use automatic guidance."
                )
        return sources, [row.target or "" for row in batch]


def _addresses(kinds: str) -> dict[str, str]:
    """Each kind as files record it, with its `MODULE:CLASS` if it is a user's, or else ""."""
    found: dict[str, str] = {}
    for given in map(str.strip, kinds.split(",")):
        name = given.rpartition(":")[2].lower()
        if given.lower() in KINDS:
            found[name] = ""
            continue
        address = given if ":" in given else installed_signals().get(name)
        if not address:
            raise InputError(
                f"Unknown kind of guidance {name!r}. Use "
                f"{', '.join([*KINDS, *installed_signals()])}, your own as FILE.py:CLASS, "
                "or several joined with commas."
            )
        if found.setdefault(CUSTOM + name, address) != address:
            raise InputError(f"Two kinds of guidance have the name {name!r}. Rename one.")
    return found


def _signal_class(kind: str) -> type[Signal]:
    return getattr(importlib.import_module(f"{__package__}.{kind}"), kind.capitalize())


def _check(options: GuideOptions, kinds: list[str], backends: list[str]) -> None:
    names = list(dict.fromkeys([*KINDS, *(kind.removeprefix(CUSTOM) for kind in kinds)]))
    counts = options.top if isinstance(options.top, Mapping) else {KINDS[0]: options.top}
    if unknown := [kind for kind in counts if kind not in names]:
        raise InputError.naming("{top} names {!r}. The kinds are {}.", unknown[0], ", ".join(names))
    if any(count is not None and count < 1 for count in (*counts.values(), options.workers)):
        raise InputError.naming("{top} and {workers} must be 1 or more.")
    if options.tagger not in TAGGERS:
        raise InputError.naming(
            "Unknown {tagger} {!r}. Use {}.", options.tagger, ", ".join(TAGGERS)
        )
    if unknown := [name for name in options.backends if name not in backends]:
        remedy = f"Use {', '.join(backends)}." if backends else "Leave it out."
        raise InputError.naming(
            "{backend} {!r} does not serve this guidance. {}", unknown[0], remedy
        )
    if options.url and not {"elasticsearch", "corenlp"} & set(options.backends):
        raise InputError.naming("{url} needs {backend:elasticsearch} or {backend:corenlp}.")
    if options.corenlp_url and "corenlp" not in options.backends:
        raise InputError.naming("{corenlp_url} needs {backend:corenlp}.")


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row.source)
        if len(batch) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _guidance(
    signals: list[Signal], sources: list[str], references: list[str] | None
) -> list[list[str]]:
    """For each source, the text that each signal finds."""
    places = [place for place, source in enumerate(sources) if source.strip()]
    parts = [[""] * len(signals) for _ in sources]
    documents = [sources[place] for place in places]
    for number, each in enumerate(signals if places else []):
        if references is None:
            texts = each.automatic(documents)
        else:
            texts = each.oracle(documents, [references[place] for place in places])
        for place, text in zip(places, texts, strict=True):
            parts[place][number] = text
    return parts


def _start_worker() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever once their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
