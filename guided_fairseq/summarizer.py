"""Text in, text out."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import torch

from guided_fairseq.checkpoints.checkpoint import Checkpoint
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.decoding.batching import Request, batches, search_or_split
from guided_fairseq.decoding.beam_search import Hypothesis, LogitsProcessor, beam_search
from guided_fairseq.decoding.keyword_bonus import KeywordBonus, sentence_stops
from guided_fairseq.decoding.sampling import Sampler
from guided_fairseq.decoding.settings import DEFAULT_MODEL, SearchSettings, check_draws
from guided_fairseq.errors import InputError
from guided_fairseq.nn.acceleration import compile_steps
from guided_fairseq.nn.batches import pad_rows, row_strengths
from guided_fairseq.nn.transformer import GuidedTransformer
from guided_fairseq.runtime.allocator import keep_freed_memory
from guided_fairseq.runtime.devices import choose_device
from guided_fairseq.runtime.formats import check_precision
from guided_fairseq.runtime.linears import Int8Linear
from guided_fairseq.runtime.precision import prepare_for_decoding
from guided_fairseq.runtime.recent import RememberingEncoder
from guided_fairseq.runtime.workers import count_workers, side_by_side
from guided_fairseq.summarizing.candidates import COUNT as CANDIDATES
from guided_fairseq.summarizing.candidates import Candidate, best_first
from guided_fairseq.summarizing.requests import Reader
from guided_fairseq.summarizing.steering import Steering, check_strength, compose_steering

# Documents are sorted by length within a window, which keeps memory flat. It is also the most
# work that an interrupted run loses.
_WINDOW = 128
# At full strength, in log-probability.
KEYWORD_BONUS = 7.0


class Summarizer:
    """A loaded model. Make one with `from_pretrained`."""

    def __init__(
        self, checkpoint: Checkpoint, precision: str, device: str | None, compile: bool = False
    ) -> None:
        assert checkpoint.card.tokenizer is not None
        self._name = checkpoint.name
        self._card = checkpoint.card
        self._tokenizer = checkpoint.card.tokenizer
        self._stops = sentence_stops(self._tokenizer.target.symbols)
        self._device = choose_device(device)
        self._network = checkpoint.network()
        # A compiled graph cannot be shared by threads.
        self._workers = 1 if compile else count_workers(self._network, self._device)
        prepare_for_decoding(self._network, precision, self._device)
        keep_freed_memory()
        if compile:
            # Inductor takes oneDNN's int8 weights only as constants, which layers cannot share.
            compile_steps(self._network, but=(Int8Linear,))
        if isinstance(self._network, GuidedTransformer):
            self._network.add_module("encoder", RememberingEncoder(self._network.encoder))

    @property
    def takes_guidance(self) -> bool:
        return self._card.takes_guidance

    @property
    def trained_on(self) -> tuple[str, ...]:
        """The kinds of guidance. A stock BART has none."""
        return self._card.trained_on

    @property
    def strength(self) -> float:
        """The model's default strength."""
        return self._card.config.strength

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path = DEFAULT_MODEL,
        *,
        precision: str = "auto",
        device: str | None = None,
        compile: bool = False,
    ) -> Self:
        """Opens any BART on the hub or in a folder, or a checkpoint trained with this plugin."""
        check_precision(precision)
        choose_device(device)
        return cls(load_checkpoint(model), precision, device, compile)

    def summarize(self, documents: str | Iterable[str], **options: Any) -> Any:
        """A summary for a string, or a list of them, in order, for a list.

        `guidance` (free text), `keywords`, `highlight` (sentence numbers from 1) and `avoid` may be
        combined. With several documents, give each once for all, or as a list with one string of
        guidance, or one list of words or numbers, a document. Other options are `stream`'s.
        """
        return _on_each(self.stream, documents, **options)

    def candidates(self, documents: str | Iterable[str], **options: Any) -> Any:
        """As `summarize`, with a list of every `Candidate`, best first, in place of a summary."""
        return _on_each(partial(self.ranked, candidates=True), documents, **options)

    def stream(self, pairs: Iterable[tuple[str, str | Steering]], **options: Any) -> Iterator[str]:
        """The summaries of (document, guidance) pairs, in order and in flat memory."""
        return (found[0].summary for found in self.ranked(pairs, **options))

    def ranked(
        self,
        pairs: Iterable[tuple[str, str | Steering]],
        *,
        strength: float | None = None,
        long: bool = False,
        candidates: bool = False,
        batch_size: int | None = None,
        on_progress: Callable[[int], object] = lambda count: None,
        **search: Any,
    ) -> Iterator[list[Candidate]]:
        """Each pair's candidates, best first. Without `candidates` there is one, from a search.

        `search` takes `beam`, `min_len`, `max_len`, `lenpen` and `no_repeat_ngram_size`. What is
        left out or None is the model's own setting. `on_progress` gets each batch's documents.
        """
        check_strength(strength)
        check_draws(candidates, search)
        settings = self._settings(search | {"beam": 1} if candidates else search)
        strength = self.strength if strength is None else strength
        each = CANDIDATES if candidates else 1
        reader = Reader(self._name, self._card, strength, long, candidates)
        pairs = iter(pairs)
        while window := [reader.requests(*pair) for pair in islice(pairs, _WINDOW)]:
            on_progress(window.count([]))
            summaries: dict[Request, str] = {}
            size = batch_size and batch_size * each
            with closing(self._search_all(list(chain(*window)), settings, size)) as finished:
                for batch, found in finished:
                    done = len(summaries) // each
                    for request, (best, *_) in zip(batch, found, strict=True):
                        summaries[request] = self._tokenizer.decode(best.tokens.tolist())
                    on_progress(len(summaries) // each - done)
            for requests in window:
                yield best_first(requests, [summaries[request] for request in requests])
        reader.report()

    def _settings(self, asked: dict[str, Any]) -> SearchSettings:
        own = SearchSettings(**self._card.search)
        asked = {name: value for name, value in asked.items() if value is not None}
        longest = self._card.config.max_positions - 1
        if max(asked.get("min_len", 0), asked.get("max_len", 0)) > longest:
            raise InputError(f"{self._name} writes at most {longest} tokens. Ask for fewer.")
        # A length past the model's own other limit moves that limit, and leaves room to end well.
        if "max_len" in asked and asked["max_len"] <= own.min_len:
            asked.setdefault("min_len", asked["max_len"] // 2)
        if "min_len" in asked and asked["min_len"] >= own.max_len:
            asked.setdefault("max_len", min(longest, 2 * asked["min_len"]))
        return replace(own, **asked)

    def _search_all(
        self, requests: list[Request], settings: SearchSettings, size: int | None
    ) -> Generator[tuple[list[Request], list[list[Hypothesis]]], None, None]:
        # A batch size is the user's bound on memory, so it is the whole of what runs at once.
        workers = min(self._workers, size or self._workers)
        planned = batches(requests, settings.beam, self._device, size, workers)
        search = partial(search_or_split, partial(self._search, settings=settings))
        return side_by_side(search, list(planned), self._network, workers)

    def _search(self, batch: list[Request], settings: SearchSettings) -> list[list[Hypothesis]]:
        source = pad_rows([request.source for request in batch]).to(self._device)
        guidance = pad_rows([request.guidance for request in batch]).to(self._device)
        asked = torch.tensor([request.strength for request in batch], device=self._device)
        strength = asked * row_strengths(source, guidance, 1.0)
        keywords = [request.keywords for request in batch]
        processors: list[LogitsProcessor] = []
        if any(keywords):
            processors.append(KeywordBonus.of(keywords, KEYWORD_BONUS * strength, self._stops))
        if seeds := [request.seed for request in batch if request.seed is not None]:
            processors.append(Sampler.of(seeds, settings.max_len, self._device))
        return beam_search(
            self._network,
            source,
            guidance if self.takes_guidance else None,
            strength,
            settings,
            force_bos=self._card.frames.target.bos,
            symbols=self._tokenizer.target.symbols,
            processors=processors,
        )


def _on_each(
    stream: Callable[..., Iterator[Any]],
    documents: str | Iterable[str],
    *,
    guidance: str | Sequence[str | None] | None = None,
    keywords: str | Sequence[str] | Sequence[Sequence[str]] | None = None,
    highlight: Sequence[int] | Sequence[Sequence[int]] | None = None,
    avoid: str | Sequence[str] | Sequence[Sequence[str]] | None = None,
    **options: Any,
) -> Any:
    texts = [documents] if isinstance(documents, str) else list(documents)
    if isinstance(documents, str) and not isinstance(guidance, str | None):
        guidance = "\n".join(filter(None, guidance))
    wishes = {
        "text": _one_each("guidance", guidance, len(texts), not isinstance(guidance, str | None))
    }
    for name, value in {"keywords": keywords, "highlight": highlight, "avoid": avoid}.items():
        wishes[name] = _one_each(name, value, len(texts), _is_nested(value))
    pairs = [
        (text, compose_steering(text, f"Document {n + 1}", **{k: v[n] for k, v in wishes.items()}))
        for n, text in enumerate(texts)
    ]
    results = list(stream(pairs, **options))
    return results[0] if isinstance(documents, str) else results


def _is_nested(value: Sequence[Any] | None) -> bool:
    return any(isinstance(item, list | tuple) for item in value or ())


def _one_each(name: str, value: Any, count: int, is_one_each: bool) -> Sequence[Any]:
    if not is_one_each:
        return [value] * count
    if len(value) != count:
        raise InputError(f"There are {count} documents but {len(value)} items of {name}.")
    return value
