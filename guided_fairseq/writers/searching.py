"""Runs searches on the engine: many in batches, or one step by step."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from guided_fairseq.decoding.arrays import padded
from guided_fairseq.decoding.batching import Search, batches, search_or_split
from guided_fairseq.decoding.beam_search import (
    Hypothesis,
    LogitsProcessor,
    beam_search,
    search_steps,
)
from guided_fairseq.decoding.blocking import BannedPhrases
from guided_fairseq.decoding.keyword_bonus import KeywordBonus, sentence_stops
from guided_fairseq.decoding.sampling import Sampler
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.inference.model import Model
from guided_fairseq.pipeline.request import Options
from guided_fairseq.progress import stop_if_cancelled
from guided_fairseq.runtime.workers import side_by_side
from guided_fairseq.text.vocabularies import BOS, EOS

# At full strength, in log-probability.
KEYWORD_BONUS = 7.0

Found = TypeVar("Found")


@dataclass(frozen=True)
class Written:
    texts: list[str]  # the search's hypotheses, best first
    is_at_limit: bool  # whether `max_len` ended the best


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


def search_all(
    searches: Sequence[Search],
    model: Model,
    settings: SearchSettings,
    batch_size: int | None,
    on_batch: Callable[[Sequence[Search]], object],
) -> dict[Search, Written]:
    """`on_batch` gets each batch once it has been written."""
    engine = model.engine
    # A batch size is the user's bound on memory, so it is the whole of what runs at once.
    workers = min(engine.workers, batch_size or engine.workers)
    groups = defaultdict[tuple[SearchSettings, bool], list[Search]](list)
    for search in searches:
        groups[_own_settings(search, settings), search.seed is None].append(search)
    planned = [
        batch
        for (own, _), group in groups.items()
        for batch in batches(group, own.beam, engine.batch_tokens, batch_size, workers)
    ]
    run = partial(search_or_split, partial(_search, model, settings))
    summaries: dict[Search, Written] = {}
    with closing(side_by_side(run, planned, engine, workers)) as finished:
        for batch, found in finished:
            for search, hypotheses in zip(batch, found, strict=True):
                summaries[search] = _written(search, hypotheses, model, settings)
            on_batch(batch)
    return summaries


def search_by_steps(
    search: Search, model: Model, settings: SearchSettings
) -> Iterator[str | Written]:
    """After each step, the words that can no longer change, and last the whole."""
    steps = _ask(search_steps, model, settings, [search])
    try:
        with model.watched(stop_if_cancelled):
            while True:
                # The last word may yet go on.
                yield model.tokenizer.decode(next(steps).settled(0)).rpartition(" ")[0]
    except StopIteration as end:
        yield _written(search, end.value[0], model, settings)


def _written(
    search: Search, found: list[Hypothesis], model: Model, settings: SearchSettings
) -> Written:
    texts = [model.tokenizer.decode(each.tokens.tolist()) for each in found]
    limit = min(_own_settings(search, settings).max_len, model.engine.max_positions - 1)
    return Written(texts, len(found[0].tokens) > limit)


def _own_settings(search: Search, settings: SearchSettings) -> SearchSettings:
    if search.seed is not None:
        settings = replace(settings, beam=1)
    return replace(settings, **search.lengths._asdict()) if search.lengths else settings


def _search(model: Model, settings: SearchSettings, batch: list[Search]) -> list[list[Hypothesis]]:
    return _ask(beam_search, model, settings, batch)


def _ask(
    run: Callable[..., Found], model: Model, settings: SearchSettings, batch: list[Search]
) -> Found:
    array, symbols = model.engine.array, model.tokenizer.target.symbols
    settings = _own_settings(batch[0], settings)
    source = padded([search.source for search in batch])
    guidance = padded([search.guidance for search in batch])
    strength = np.array([each.strength * (max(each.guidance) > EOS) for each in batch], np.float32)
    processors: list[LogitsProcessor] = []
    if any(keywords := [search.keywords for search in batch]):
        bonus = KEYWORD_BONUS * strength
        processors.append(KeywordBonus.of(keywords, bonus, sentence_stops(symbols), array))
    if any(banned := [search.banned for search in batch]):
        processors.append(BannedPhrases.of(banned, array))
    if seeds := [search.seed for search in batch if search.seed is not None]:
        processors.append(Sampler.of(seeds, settings.max_len, array))
    opening = model.card.frames.target.opening
    return run(
        model.engine,
        array(source),
        array(guidance) if model.card.takes_guidance else None,
        array(strength),
        settings,
        force_bos=bool(opening),
        bos=opening[0] if opening else BOS,
        symbols=symbols,
        processors=processors,
    )
