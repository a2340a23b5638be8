"""Runs a converted BERT on ONNX Runtime: a sentence encoder, or a classifier of pairs."""

from collections.abc import Iterator, Sequence

import numpy as np

from guided_fairseq.progress import counted
from guided_fairseq.runtime.int8.sessions import Graphs
from guided_fairseq.runtime.machine import usable_cores
from guided_fairseq.text.vocabularies import PAD

_BATCH_TOKENS = 512  # few enough for a batch's values to stay in the CPU's cache


class Int8Encoder:
    def __init__(self, graphs: Graphs, has_head: bool) -> None:
        self._session, self._has_head = graphs.session("encoder", usable_cores()), has_head

    def __call__(self, rows: Sequence[tuple[list[int], list[int]]]) -> np.ndarray:
        """The output for each row, which is the tokens of its first and of its second segment."""
        lengths = np.array([len(first) + len(second) for first, second in rows])
        order, found = np.argsort(-lengths, stable=True), []
        for batch in counted(list(_batches(order, lengths))):
            places = np.arange(lengths[batch[0]])
            is_token = places < lengths[batch, None]
            tokens = np.full(is_token.shape, PAD, np.int64)
            tokens[is_token] = [id for row in batch for segment in rows[row] for id in segment]
            segments = places >= np.array([[len(rows[row][0])] for row in batch])
            inputs: dict[str, np.ndarray] = {
                "tokens": tokens,
                "segments": segments.astype(np.int64),
                "is_token": is_token.astype(np.int32),
            }
            if not self._has_head:
                inputs["shares"] = (is_token / lengths[batch, None]).astype(np.float32)[:, None]
            found.append(self._session.run(inputs)["outputs"])
        return np.concatenate(found)[np.argsort(order)]


def _batches(longest_first: np.ndarray, lengths: np.ndarray) -> Iterator[np.ndarray]:
    rest = longest_first
    while len(rest):
        size = max(1, _BATCH_TOKENS // lengths[rest[0]])
        yield rest[:size]
        rest = rest[size:]
