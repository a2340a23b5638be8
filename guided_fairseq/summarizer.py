"""Text in, text out."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from guided_fairseq.checkpoints.checkpoint import Checkpoint
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.decoding.beam_search import beam_search
from guided_fairseq.decoding.precision import check_precision, choose_device, prepare_for_decoding
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.nn.batches import pad_rows, row_strengths
from guided_fairseq.steering import Steering, check_strength, compose_steering

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "facebook/bart-large-cnn"
# Documents are sorted by length within a window, which keeps memory flat. It is also the most
# work that an interrupted run loses.
_WINDOW = 128
_MAX_BATCH_BEAMS = 256
# Padded input tokens in a batch. bart-large keeps 48 kB for each in bf16.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 20_000, 64_000


@dataclass(frozen=True)
class _Input:
    index: int
    source: list[int]
    guidance: list[int]


class Summarizer:
    """A loaded model. Make one with `from_pretrained`."""

    def __init__(self, checkpoint: Checkpoint, precision: str, device: str | None) -> None:
        assert checkpoint.card.tokenizer is not None
        self._name = checkpoint.name
        self._card = checkpoint.card
        self._tokenizer = checkpoint.card.tokenizer
        self._device = choose_device(device)
        self._network = checkpoint.network()
        prepare_for_decoding(self._network, precision, self._device)

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path = DEFAULT_MODEL,
        *,
        precision: str = "auto",
        device: str | None = None,
    ) -> Self:
        """Opens any BART on the hub or in a folder, or a checkpoint trained with this plugin."""
        check_precision(precision)
        choose_device(device)
        return cls(load_checkpoint(model), precision, device)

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
        strength = self._card.config.strength if strength is None else strength
        truncated: Counter[str] = Counter()
        total = empty = 0
        pairs = iter(pairs)
        while window := list(islice(pairs, _WINDOW)):
            encoded = (self._encode(index, *pair, truncated) for index, pair in enumerate(window))
            inputs = [item for item in encoded if item]
            summaries = [""] * len(window)
            on_progress(len(window) - len(inputs))
            for batch in self._batches(inputs, batch_size, settings.beam):
                for item, text in zip(batch, self._decode(batch, strength, settings), strict=True):
                    summaries[item.index] = text
                on_progress(len(batch))
            total += len(window)
            empty += len(window) - len(inputs)
            yield from summaries
        if empty:
            logger.warning("%d of %d documents had no text that the model reads.", empty, total)
        for stream, count in truncated.items():
            limit = getattr(self._card.frames, stream).limit
            logger.warning(
                "Truncated the %s of %d of %d documents to %d tokens.", stream, count, total, limit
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

    def _encode(
        self, index: int, document: str, steering: str | Steering, truncated: Counter[str]
    ) -> _Input | None:
        steering = Steering(steering) if isinstance(steering, str) else steering
        if steering and not self._card.takes_guidance:
            raise InputError(
                f"{self._name} has not been trained with guidance, and would ignore it. "
                "Leave the guidance out (--no-guidance), or use a guided model."
            )
        frames = self._card.frames
        source_ids = self._tokenizer.encode_source(document)
        if not (source_ids and document.strip()):
            return None
        guidance = steering.guidance(document, self._card.trained_on)
        guidance_ids = self._tokenizer.encode_guidance(guidance)
        truncated += Counter(
            source=len(source_ids) > frames.source.room,
            guidance=len(guidance_ids) > frames.guidance.room,
        )
        return _Input(index, frames.source.wrap(source_ids), frames.guidance.wrap(guidance_ids))

    def _batches(self, inputs: list[_Input], size: int | None, beam: int) -> Iterator[list[_Input]]:
        budget = _CPU_BATCH_TOKENS if self._device.type == "cpu" else _GPU_BATCH_TOKENS
        batch: list[_Input] = []
        # Longest first, so that running out of memory shows at once; equal sources side by side.
        for item in sorted(inputs, key=lambda item: (-len(item.source), item.source)):
            grown = [*batch, item]
            tokens = len(grown) * (len(grown[0].source) + max(len(i.guidance) for i in grown))
            too_large = tokens > budget or len(grown) * beam > _MAX_BATCH_BEAMS
            if batch and (len(grown) > size if size else too_large):
                yield batch
                grown = [item]
            batch = grown
        if batch:
            yield batch

    def _decode(self, batch: list[_Input], strength: float, settings: SearchSettings) -> list[str]:
        source = pad_rows([item.source for item in batch]).to(self._device)
        guidance = pad_rows([item.guidance for item in batch]).to(self._device)
        found = beam_search(
            self._network,
            source,
            guidance if self._card.takes_guidance else None,
            row_strengths(source, guidance, strength),
            settings,
            force_bos=self._card.frames.target.bos,
        )
        return [self._tokenizer.decode(hypotheses[0].tokens.tolist()) for hypotheses in found]


def _is_nested(value: Sequence[Any] | None) -> bool:
    return any(isinstance(item, list | tuple) for item in value or ())


def _one_each(name: str, value: Any, count: int, is_one_each: bool) -> Sequence[Any]:
    if not is_one_each:
        return [value] * count
    if len(value) != count:
        raise InputError(f"There are {count} documents but {len(value)} items of {name}.")
    return value
