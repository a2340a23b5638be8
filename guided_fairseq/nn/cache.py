"""What the Transformer's decoder keeps between the steps of a search."""

import torch
from torch import Tensor

from guided_fairseq.nn.attention import Memory, SharedRows
from guided_fairseq.nn.gaps import close_gaps


class DecoderCache:
    """Nothing here is copied for a beam, or moved when beams change places.

    A document's beams are its queries, so they share its source and guidance memories. They also
    share one self-attention memory a layer, which holds every beam's key of every step so far;
    `lineage` tells which of those keys are each beam's own past.
    """

    def __init__(
        self,
        source: list[Memory],
        guidance: list[Memory] | None,
        strength: Tensor,
        beams: int,
        steps: int,
    ) -> None:
        self.source = source
        self.guidance = guidance
        self.strength = strength.clone()
        self.position = 0
        like = source[0].keys
        documents, heads, size = len(strength), like.size(1), like.size(3)
        shape = (documents, heads, steps * beams, size)
        self._past = [Memory(like.new_empty(shape), like.new_empty(shape)) for _ in source]
        self._beams = beams
        self._lineage = like.new_zeros(documents, beams, steps, beams, dtype=torch.bool)
        self._own = torch.eye(beams, dtype=torch.bool, device=like.device)

    def extend(self, layer: int, newest: Memory) -> Memory:
        """Stores this step's keys and values, and returns all of them so far."""
        past = self._past[layer]
        start, end = self.position * self._beams, (self.position + 1) * self._beams
        past.keys[:, :, start:end] = newest.keys
        past.values[:, :, start:end] = newest.values
        self._lineage[:, :, self.position] = self._own
        visible = self._lineage.flatten(2)[:, None, :, :end]
        return Memory(past.keys[:, :, :end], past.values[:, :, :end], visible)

    def follow(self, parents: Tensor) -> None:
        self._lineage = self._lineage.take_along_dim(parents[:, :, None, None], dim=1)

    def select(self, documents: Tensor) -> None:
        for memories in filter(None, (self.source, self.guidance, self._past)):
            if shared := memories[0].shared:
                wanted = shared.documents[documents]
                is_wanted = wanted.bincount(minlength=shared.table[0]) > 0
                kept = wanted.new_tensor(close_gaps(is_wanted.tolist()))
                _select(memories, kept, SharedRows((wanted[:, None] == kept).byte().argmax(1)))
            else:
                _select(memories, documents)
        self.strength = self.strength[documents]
        self._lineage = self._lineage[documents]


def _select(memories: list[Memory], documents: Tensor, shared: SharedRows | None = None) -> None:
    places = torch.arange(len(documents), device=documents.device)
    moved = places[documents != places]
    origins = documents[moved]

    def take(tensor: Tensor) -> Tensor:
        if len(documents) > len(tensor):
            return tensor[documents]
        # A memory is tens of megabytes a document, so copy only the rows that move.
        tensor[moved] = tensor[origins]
        return tensor[: len(documents)]

    for memory in memories:
        memory.keys, memory.values, memory.shared = take(memory.keys), take(memory.values), shared
        if memory.visible is not None:
            memory.visible = memory.visible[documents]
