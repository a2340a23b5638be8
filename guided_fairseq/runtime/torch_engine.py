"""Runs a network in eager torch."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from guided_fairseq.nn.acceleration import compile_feed_forward
from guided_fairseq.nn.network import DecodingState, Network
from guided_fairseq.nn.transformer import GuidedTransformer, Layer
from guided_fairseq.nn.two_streams import TwoStreamNetwork
from guided_fairseq.runtime.devices import without_cudnn_attention
from guided_fairseq.runtime.formats import is_large
from guided_fairseq.runtime.precision import copy_for_inference
from guided_fairseq.runtime.recent import RecentSources

# Padded input tokens in a batch. bart-large keeps 48 kB for each in 16 bits.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 28_000, 90_000


class TorchEngine:
    """An `Engine`. The constructor runs `network` as it stands, which validation needs."""

    def __init__(self, network: Network) -> None:
        self.device = next(network.parameters()).device
        self.max_positions: int = network.config.max_positions
        self.workers = 1
        self.batch_tokens = _CPU_BATCH_TOKENS if self.device.type == "cpu" else _GPU_BATCH_TOKENS
        self._cores = torch.get_num_threads()
        self._network = network
        self._start: Callable[..., DecodingState] = network.start

    @classmethod
    def optimized(
        cls, network: Network, precision: str, device: torch.device, compile: bool = False
    ) -> Self:
        """Runs a fast copy of `network`, which itself is left as it is."""
        copy = copy_for_inference(network, precision, device)
        engine, weights = cls(copy), network.state_dict()
        if compile:
            compile_feed_forward(copy, training=False)
        # Threads cannot share a compiled graph, and with a small network they only queue.
        elif device.type == "cpu" and isinstance(copy, GuidedTransformer) and is_large(weights):
            engine.workers = min(2, torch.get_num_threads())
        if isinstance(copy, TwoStreamNetwork):
            engine._start = partial(copy.start, encode_source=RecentSources(copy.encode_source))
        return engine

    def array(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    @torch.inference_mode()
    def encode(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, beams: int, steps: int
    ) -> DecodingState:
        with without_cudnn_attention(self.device):
            return self._start(source, guidance, strength, beams, steps)

    def step(self, tokens: Tensor, state: Any) -> Tensor:
        with torch.inference_mode(), without_cudnn_attention(self.device):
            logits = self._network.step(tokens, state)
        # Outside that mode, or the search could not change them.
        return logits.log_softmax(-1, dtype=torch.float32)

    @torch.inference_mode()
    def reorder(
        self, state: Any, *, parents: Tensor | None = None, documents: Tensor | None = None
    ) -> None:
        if parents is not None:
            state.follow(parents)
        if documents is not None:
            state.select(documents)

    @contextmanager
    def watched(self, watch: Callable[[], None]) -> Iterator[None]:
        with ExitStack() as hooks:
            for layer in self._network.modules():
                if isinstance(layer, Layer):
                    hooks.enter_context(layer.register_forward_pre_hook(lambda *_: watch()))
            yield

    def use_cores(self, share: float) -> None:
        # Each thread has a count of its own.
        if torch.get_num_threads() != (count := max(1, int(self._cores * share))):
            torch.set_num_threads(count)
