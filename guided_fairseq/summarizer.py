"""Text in, text out."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self

import torch

from guided_fairseq.checkpoints.checkpoint import Checkpoint
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.decoding.batching import Request, batches, search_or_split
from guided_fairseq.decoding.beam_search import Bias, Hypothesis, beam_search
from guided_fairseq.decoding.keywords import KeywordBonus
from guided_fairseq.decoding.precision import check_precision, choose_device, prepare_for_decoding
from guided_fairseq.decoding.recent import RememberingEncoder
from guided_fairseq.decoding.sampling import Draws
from guided_fairseq.decoding.settings import DEFAULT_MODEL, SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.long_documents import fit_window
from guided_fairseq.nn.acceleration import compile_steps
from guided_fairseq.nn.batches import pad_rows, row_strengths
from guided_fairseq.nn.transformer import GuidedTransformer
from guided_fairseq.steering import Steering, check_strength, compose_steering, spelled_as_in

logger = logging.getLogger(__name__)

# Documents are sorted by length within a window, which keeps memory flat. It is also the most
# work that an interrupted run loses.
_WINDOW = 128
# At full strength, in log-probability.
KEYWORD_BONUS = 6.0


class Summarizer:
    """A loaded model. Make one with `from_pretrained`."""

    def __init__(
        self, checkpoint: Checkpoint, precision: str, device: str | None, compile: bool = False
    ) -> None:
        assert checkpoint.card.tokenizer is not None
        self._name = checkpoint.name
        self._card = checkpoint.card
        self._tokenizer = checkpoint.card.tokenizer
        self._device = choose_device(device)
        self._network = checkpoint.network()
        prepare_for_decoding(self._network, precision, self._device)
        if compile:
            compile_steps(self._network)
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

    def summarize(
        self,
        documents: str | Iterable[str],
        *,
        guidance: str | Sequence[str | None] | None = None,
        keywords: str | Sequence[str] | Sequence[Sequence[str]] | None = None,
        highlight: Sequence[int] | Sequence[Sequence[int]] | None = None,
        **settings: Any,
    ) -> Any:
        """A summary for a string, or a list of them, in order, for a list.

        `guidance` (free text), `keywords` and `highlight` (sentence numbers from 1) may be
        combined. With several documents, give each once for all, or as a list with one string of
        guidance, or one list of keywords or numbers, a document. `settings` are those of `stream`.
        """
        texts = [documents] if isinstance(documents, str) else list(documents)
        if isinstance(documents, str) and not isinstance(guidance, str | None):
            guidance = "\n".join(filter(None, guidance))
        each = zip(
            texts,
            _one_each("guidance", guidance, len(texts), not isinstance(guidance, str | None)),
            _one_each("keywords", keywords, len(texts), _is_nested(keywords)),
            _one_each("highlight", highlight, len(texts), _is_nested(highlight)),
            strict=True,
        )
        pairs = [
            (
                text,
                compose_steering(text, f"Document {n}", text=free, keywords=keys, highlight=marks),
            )
            for n, (text, free, keys, marks) in enumerate(each, 1)
        ]
        summaries = list(self.stream(pairs, **settings))
        return summaries[0] if isinstance(documents, str) else summaries

    def stream(
        self,
        pairs: Iterable[tuple[str, str | Steering]],
        *,
        strength: float | None = None,
        long: bool = False,
        batch_size: int | None = None,
        on_progress: Callable[[int], object] = lambda count: None,
        **search: Any,
    ) -> Iterator[str]:
        """The summaries of (document, guidance) pairs, in order and in flat memory.

        `search` takes `beam`, `min_len`, `max_len`, `lenpen` and `no_repeat_ngram_size`. What is
        left out or None is the model's own setting. `on_progress` gets each batch's size.
        """
        check_strength(strength)
        settings = self._settings(search)
        strength = self.strength if strength is None else strength
        truncated: Counter[str] = Counter()
        total = empty = 0
        pairs = iter(pairs)
        while window := list(islice(pairs, _WINDOW)):
            requests = [self._request(*pair, strength, long, truncated) for pair in window]
            readable = [request for request in requests if request]
            on_progress(len(window) - len(readable))
            summaries: dict[Request | None, str] = {None: ""}
            for batch in batches(readable, settings.beam, self._device, batch_size):
                found = search_or_split(partial(self._search, settings=settings), batch)
                for request, (best, *_) in zip(batch, found, strict=True):
                    summaries[request] = self._tokenizer.decode(best.tokens.tolist())
                on_progress(len(batch))
            total += len(window)
            empty += len(window) - len(readable)
            yield from (summaries[request] for request in requests)
        if empty:
            logger.warning("%d of %d documents had no text that the model reads.", empty, total)
        for stream, count in truncated.items():
            limit = getattr(self._card.frames, stream).limit
            remedy = " --long reads the whole." if stream == "source" and not long else ""
            logger.warning(
                "Truncated the %s of %d of %d documents to %d tokens.%s",
                *(stream, count, total, limit, remedy),
            )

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

    def _request(
        self,
        document: str,
        steering: str | Steering,
        strength: float,
        long: bool,
        truncated: Counter[str],
    ) -> Request | None:
        steering = Steering(steering) if isinstance(steering, str) else steering
        if steering and not self.takes_guidance:
            raise InputError(
                f"{self._name} has not been trained with guidance, and would ignore it. "
                "Leave the guidance out (--no-guidance), or use a guided model."
            )
        frames, tokenizer, trained_on = self._card.frames, self._tokenizer, self._card.trained_on
        guidance = steering.guidance(document, trained_on)
        if long:
            document = fit_window(
                document,
                guidance,
                frames.source.room,
                lambda text: len(tokenizer.encode_source(text)),
            )
        source_ids = tokenizer.encode_source(document)
        if not (source_ids and document.strip()):
            return None
        guidance_ids = tokenizer.encode_guidance(guidance)
        truncated += Counter(
            source=len(source_ids) > frames.source.room,
            guidance=len(guidance_ids) > frames.guidance.room,
        )
        keywords = spelled_as_in(document, steering.unlearned_keywords(trained_on))
        return Request(
            frames.source.wrap(source_ids),
            frames.guidance.wrap(guidance_ids),
            strength if steering.strength is None else steering.strength,
            [tokenizer.target.encode(f" {keyword}") for keyword in keywords],
        )

    def _search(self, batch: list[Request], settings: SearchSettings) -> list[list[Hypothesis]]:
        source = pad_rows([request.source for request in batch]).to(self._device)
        guidance = pad_rows([request.guidance for request in batch]).to(self._device)
        asked = torch.tensor([request.strength for request in batch], device=self._device)
        strength = asked * row_strengths(source, guidance, 1.0)
        keywords = [request.keywords for request in batch]
        biases: list[Bias] = []
        if any(keywords):
            biases.append(KeywordBonus.of(keywords, KEYWORD_BONUS * strength))
        if seeds := [request.seed for request in batch if request.seed is not None]:
            biases.append(Draws.of(seeds, settings.max_len, self._device))
        return beam_search(
            self._network,
            source,
            guidance if self.takes_guidance else None,
            strength,
            settings,
            force_bos=self._card.frames.target.bos,
            symbols=self._tokenizer.target.symbols,
            biases=biases,
        )


def _is_nested(value: Sequence[Any] | None) -> bool:
    return any(isinstance(item, list | tuple) for item in value or ())


def _one_each(name: str, value: Any, count: int, is_one_each: bool) -> Sequence[Any]:
    if not is_one_each:
        return [value] * count
    if len(value) != count:
        raise InputError(f"There are {count} documents but {len(value)} items of {name}.")
    return value
