"""Lets a document be steered again without being encoded again."""

import threading

import torch
from torch import Tensor

from guided_fairseq.nn.network import PAD
from guided_fairseq.nn.two_streams import Encode

_DOCUMENTS_KEPT = 16  # 4 MB each at most, for bart-large


class RecentSources:
    """An `Encode` that keeps the states of the last few documents."""

    def __init__(self, encode: Encode) -> None:
        self._encode = encode
        self._recent: dict[tuple[int, ...], Tensor] = {}
        self._lock = threading.Lock()

    def __call__(self, tokens: Tensor) -> Tensor:
        rows = [tuple(token for token in row if token != PAD) for row in tokens.tolist()]
        with self._lock:
            known = {row: self._recent.pop(row) for row in rows if row in self._recent}
        if new := [place for place, row in enumerate(rows) if row not in known]:
            states = self._encode(tokens[new]).split([len(rows[place]) for place in new])
            known |= {rows[place]: each.clone() for place, each in zip(new, states, strict=True)}
        with self._lock:
            self._recent = dict([*self._recent.items(), *known.items()][-_DOCUMENTS_KEPT:])
        return torch.cat([known[row] for row in rows])
