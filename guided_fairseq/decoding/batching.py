"""Sorts requests into batches that fit the memory, and searches each."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch

from guided_fairseq.decoding.beam_search import Hypothesis
from guided_fairseq.errors import InputError

logger = logging.getLogger(__name__)

_MAX_BATCH_BEAMS = 256
# Padded input tokens in a batch. bart-large keeps 48 kB for each in 16 bits.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 20_000, 64_000
# Only CUDA has an exception of its own. The CPU's allocator names itself on every system.
_SIGNS_OF_NO_MEMORY = ("DefaultCPUAllocator", "out of memory", "allocate memory", "bad_alloc")


@dataclass(frozen=True, eq=False)
class Request:
    source: list[int]
    guidance: list[int]
    strength: float
    keywords: Sequence[Sequence[int]] = ()  # to favour until they have been written
    seed: int | None = None  # for a random draw in place of a search


def batches(
    requests: Sequence[Request], beam: int, device: torch.device, size: int | None, at_once: int
) -> Iterator[list[Request]]:
    """`size`, or else the budget of tokens, is shared by the batches that run `at_once`."""
    budget = (_CPU_BATCH_TOKENS if device.type == "cpu" else _GPU_BATCH_TOKENS) // at_once
    size = size and size // at_once
    batch: list[Request] = []
    sources = longest_guidance = 0
    # Longest first, so that running out of memory shows at once; equal sources side by side.
    for request in sorted(requests, key=lambda each: (-len(each.source), each.source)):
        sources += not batch or request.source != batch[-1].source
        longest_guidance = max(longest_guidance, len(request.guidance))
        batch.append(request)
        tokens = sources * len(batch[0].source) + len(batch) * longest_guidance
        too_large = tokens > budget or len(batch) * beam * at_once > _MAX_BATCH_BEAMS
        if len(batch) > 1 and (len(batch) > size if size else too_large):
            yield batch[:-1]
            batch, sources, longest_guidance = [request], 1, len(request.guidance)
    if batch:
        yield batch


def search_or_split(
    search: Callable[[list[Request]], list[list[Hypothesis]]], batch: list[Request]
) -> list[list[Hypothesis]]:
    """Halves a batch that runs out of memory."""
    try:
        return search(batch)
    except (MemoryError, RuntimeError) as error:
        is_memory = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not (is_memory or any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY)):
            raise
    # Past the handler, so that the traceback has let go of the batch's tensors.
    if len(batch) == 1:
        raise InputError.naming("One document does not fit in memory. Lower {beam} or {max_len}.")
    logger.warning("Ran out of memory on %d documents; halving the batch.", len(batch))
    half = len(batch) // 2
    return search_or_split(search, batch[:half]) + search_or_split(search, batch[half:])
