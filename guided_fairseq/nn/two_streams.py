"""What every Transformer here shares: a decoder that attends to a source and to guidance."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from guided_fairseq.nn.attention import Memory, Packing, SharedRows
from guided_fairseq.nn.batches import distinct_rows
from guided_fairseq.nn.cache import DecoderCache
from guided_fairseq.nn.network import PAD, Network

# From padded tokens `[rows, length]` to the states `[tokens, width]` of all but the padding.
Encode = Callable[[Tensor], Tensor]
# Encoding this many tokens at a time keeps a CPU's activations in its cache.
_CPU_CHUNK = 1024


class TwoStreamNetwork(Network):
    decoder: Any  # iterates over its layers, and has `embed` and `logits`

    def encode_shared(self, tokens: Tensor, packing: Packing) -> Tensor:
        """The states `[tokens, width]` after the layers that both streams pass through."""
        raise NotImplementedError

    def top_layers(self) -> tuple[nn.Module, nn.Module]:
        """The source's own last layer, and the guidance's."""
        raise NotImplementedError

    def encode_source(self, tokens: Tensor) -> Tensor:
        return self._encode(tokens, self.top_layers()[0])

    def encode_guidance(self, tokens: Tensor) -> Tensor:
        return self._encode(tokens, self.top_layers()[1])

    def encode_both(self, source: Tensor, guidance: Tensor) -> tuple[Tensor, Tensor]:
        return self.encode_source(source), self.encode_guidance(guidance)

    def _encode(self, tokens: Tensor, top: nn.Module) -> Tensor:
        in_chunks = tokens.is_cpu and not torch.is_grad_enabled()
        rows = max(1, _CPU_CHUNK // tokens.size(1)) if in_chunks else len(tokens)
        chunks = ((chunk, Packing(chunk != PAD)) for chunk in tokens.split(rows))
        return torch.cat([top(self.encode_shared(*chunk), chunk[1]) for chunk in chunks])

    def forward(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> Tensor:
        return self.decoder.logits(self._decode(source, guidance, strength, previous))

    def start(
        self,
        source: Tensor,
        guidance: Tensor | None,
        strength: Tensor,
        beams: int,
        steps: int,
        encode_source: Encode | None = None,
    ) -> DecoderCache:
        """`encode_source` stands in for the network's own, as one that remembers documents does."""
        sources = self._shared("encoder_attn", encode_source or self.encode_source, source)
        guidances = None
        if guidance is not None and strength.any():
            guidances = self._shared("z_encoder_attn", self.encode_guidance, source, guidance)
        return DecoderCache(sources, guidances, strength, beams, steps)

    def step(self, tokens: Tensor, state: DecoderCache) -> Tensor:
        states = self.decoder.embed(tokens, tokens.new_full((1,), state.position))
        for index, layer in enumerate(self.decoder):
            guidance = state.guidance and state.guidance[index]
            extend = partial(state.extend, index)
            states = layer(states, extend, state.source[index], guidance, state.strength)
        state.position += 1
        return self.decoder.logits(states)

    def _decode(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> Tensor:
        if guidance is None:
            source_states, guidances = self.encode_source(source), None
        else:
            source_states, guidance_states = self.encode_both(source, guidance)
            guidances = self._memories("z_encoder_attn", guidance, guidance_states)
        sources = self._memories("encoder_attn", source, source_states)
        states = self.decoder.embed(previous, torch.arange(previous.size(1), device=source.device))
        for index, layer in enumerate(self.decoder):
            states = layer(states, None, sources[index], guidances and guidances[index], strength)
        return states

    def _memories(self, attention: str, tokens: Tensor, states: Tensor) -> list[Memory]:
        """One stream's keys and values, for the attention of that name in each decoder layer."""
        packing = Packing(tokens != PAD)
        return [
            getattr(layer, attention).remember_packed(states, packing) for layer in self.decoder
        ]

    def _shared(self, attention: str, encode: Encode, *streams: Tensor) -> list[Memory]:
        """The last stream's memories, made and kept once for rows that agree in all the streams."""
        tokens = streams[-1]
        distinct, documents = distinct_rows(torch.cat(streams, 1))
        if len(distinct) == len(tokens):
            return self._memories(attention, tokens, encode(tokens))
        tokens, shared = distinct[:, -tokens.size(1) :], SharedRows(documents)
        memories = self._memories(attention, tokens, encode(tokens))
        return [replace(memory, shared=shared) for memory in memories]
