"""Sorts searches into batches that fit the memory, and runs each."""

import logging
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from guided_fairseq.decoding.beam_search import Hypothesis
from guided_fairseq.errors import InputError

logger = logging.getLogger(__name__)

_MAX_BATCH_BEAMS = 256
_TOKENS_A_BEAM = 100  # what a beam's own keys and values take, in tokens of input
# torch raises a RuntimeError. Its allocator for the CPU names itself on every system.
_SIGNS_OF_NO_MEMORY = ("DefaultCPUAllocator", "out of memory", "allocate memory", "bad_alloc")


class Lengths(NamedTuple):
    min_len: int
    max_len: int


@dataclass(frozen=True, eq=False)
class Search:
    source: list[int]
    guidance: list[int]
    strength: float
    keywords: Sequence[Sequence[int]] = ()  # to favour until they have been written
    seed: int | None = None  # for a random draw in place of a search
    banned: Sequence[Sequence[int]] = ()  # never to be written
    lengths: Lengths | None = None  # in place of the call's


def batches(
    searches: Sequence[Search], beam: int, budget: int, size: int | None, at_once: int
) -> list[list[Search]]:
    """The batches that run `at_once` share `size`, or else the `budget` of padded tokens."""
    # Longest first, so that running out of memory shows at once; equal sources side by side.
    searches = sorted(searches, key=lambda each: (-len(each.source), each.source))
    if size:
        size //= at_once
        return [list(searches[at : at + size]) for at in range(0, len(searches), size)]
    filled = partial(_filled, searches, beam, _MAX_BATCH_BEAMS // at_once)
    count = len(filled(budget // at_once))
    if len({tuple(each.source) for each in searches}) >= at_once:
        count += -count % at_once
    # The least budget that takes no more batches makes them even, so that no core waits at the end.
    budgets = range(budget // at_once + 1)
    return filled(bisect_left(budgets, True, key=lambda each: len(filled(each)) <= count))


def _filled(
    searches: Sequence[Search], beam: int, most_beams: int, budget: int
) -> list[list[Search]]:
    found: list[list[Search]] = []
    sources = longest_guidance = 0
    for search in searches:
        batch = [*found[-1], search] if found else [search]
        sources += len(batch) == 1 or search.source != batch[-2].source
        longest_guidance = max(longest_guidance, len(search.guidance))
        own = longest_guidance + beam * _TOKENS_A_BEAM
        tokens = sources * len(batch[0].source) + len(batch) * own
        if len(batch) > 1 and tokens <= budget and len(batch) * beam <= most_beams:
            found[-1] = batch
        else:
            found.append([search])
            sources, longest_guidance = 1, len(search.guidance)
    return found


def search_or_split(
    run: Callable[[list[Search]], list[list[Hypothesis]]], batch: list[Search]
) -> list[list[Hypothesis]]:
    """Halves a batch that runs out of memory."""
    try:
        return run(batch)
    except (MemoryError, RuntimeError) as error:
        is_memory = isinstance(error, MemoryError)
        if not (is_memory or any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY)):
            raise
    # Past the handler, so that the traceback has let go of the batch's tensors.
    if len(batch) == 1:
        raise InputError.naming("One document does not fit in memory. Lower {beam} or {max_len}.")
    logger.warning("Ran out of memory on %d documents; halving the batch.", len(batch))
    half = len(batch) // 2
    return search_or_split(run, batch[:half]) + search_or_split(run, batch[half:])
