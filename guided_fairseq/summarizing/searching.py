"""Has the engine write a summary for each request, in batches."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from guided_fairseq.decoding.arrays import padded
from guided_fairseq.decoding.batching import Request, batches, search_or_split
from guided_fairseq.decoding.beam_search import (
    Hypothesis,
    LogitsProcessor,
    beam_search,
    search_steps,
)
from guided_fairseq.decoding.keyword_bonus import KeywordBonus, sentence_stops
from guided_fairseq.decoding.sampling import Sampler
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.runtime.workers import side_by_side
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.options import Options
from guided_fairseq.text.vocabularies import EOS

# At full strength, in log-probability.
KEYWORD_BONUS = 7.0

Found = TypeVar("Found")


def search_settings(model: Model, options: Options) -> SearchSettings:
    """The model's own settings, but for those that were asked for."""
    own, asked = SearchSettings(**model.card.search), options.search
    longest = model.engine.max_positions - 1
    for name in ("min_len", "max_len"):
        if asked.get(name, 0) > longest:
            template = f"{{}} writes at most {{}} tokens. Lower {{{name}}}."
            raise InputError.naming(template, model.name, longest)
    # A length past the model's own other limit moves that limit, and leaves room to end well.
    if "max_len" in asked and asked["max_len"] <= own.min_len:
        asked.setdefault("min_len", asked["max_len"] // 2)
    if "min_len" in asked and asked["min_len"] >= own.max_len:
        asked.setdefault("max_len", min(longest, 2 * asked["min_len"]))
    return replace(own, **asked)


def write_summaries(
    requests: Sequence[Request],
    model: Model,
    settings: SearchSettings,
    batch_size: int | None,
    on_batch: Callable[[int, int], object],
) -> dict[Request, str]:
    """`on_batch` gets the number of summaries that were written before and after each batch."""
    engine = model.engine
    # A batch size is the user's bound on memory, so it is the whole of what runs at once.
    workers = min(engine.workers, batch_size or engine.workers)
    planned = batches(requests, settings.beam, engine.batch_tokens, batch_size, workers)
    search = partial(search_or_split, partial(_search, model, settings))
    summaries: dict[Request, str] = {}
    with closing(side_by_side(search, planned, engine, workers)) as finished:
        for batch, found in finished:
            for request, (best, *_) in zip(batch, found, strict=True):
                summaries[request] = model.tokenizer.decode(best.tokens.tolist())
            on_batch(len(summaries) - len(batch), len(summaries))
    return summaries


def write_by_steps(
    request: Request, model: Model, settings: SearchSettings
) -> Generator[str, None, str]:
    """Yields, after each step, the words that can no longer change, and returns the whole."""
    steps = _ask(search_steps, model, settings, [request])
    try:
        while True:
            # The last word may yet go on.
            yield model.tokenizer.decode(next(steps).settled(0)).rpartition(" ")[0]
    except StopIteration as end:
        return model.tokenizer.decode(end.value[0][0].tokens.tolist())


def _search(model: Model, settings: SearchSettings, batch: list[Request]) -> list[list[Hypothesis]]:
    return _ask(beam_search, model, settings, batch)


def _ask(
    search: Callable[..., Found], model: Model, settings: SearchSettings, batch: list[Request]
) -> Found:
    array, symbols = model.engine.array, model.tokenizer.target.symbols
    source = padded([request.source for request in batch])
    guidance = padded([request.guidance for request in batch])
    strength = np.array([each.strength * (max(each.guidance) > EOS) for each in batch], np.float32)
    processors: list[LogitsProcessor] = []
    if any(keywords := [request.keywords for request in batch]):
        bonus = KEYWORD_BONUS * strength
        processors.append(KeywordBonus.of(keywords, bonus, sentence_stops(symbols), array))
    if seeds := [request.seed for request in batch if request.seed is not None]:
        processors.append(Sampler.of(seeds, settings.max_len, array))
    return search(
        model.engine,
        array(source),
        array(guidance) if model.card.takes_guidance else None,
        array(strength),
        settings,
        force_bos=model.card.frames.target.bos,
        symbols=symbols,
        processors=processors,
    )
