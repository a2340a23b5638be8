"""Lets a document be steered again without being encoded again."""

import threading

import torch
from torch import Tensor, nn

from guided_fairseq.nn.network import PAD
from guided_fairseq.nn.transformer import Encoder

_DOCUMENTS_KEPT = 16  # 4 MB each at most, for bart-large


class RememberingEncoder(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self._recent: dict[tuple[int, ...], Tensor] = {}
        self._lock = threading.Lock()

    def forward(self, tokens: Tensor, top: int) -> Tensor:
        if top != Encoder.SOURCE_TOP:
            return self.encoder(tokens, top)
        rows = [tuple(token for token in row if token != PAD) for row in tokens.tolist()]
        with self._lock:
            known = {row: self._recent.pop(row) for row in rows if row in self._recent}
        if new := [place for place, row in enumerate(rows) if row not in known]:
            states = self.encoder(tokens[new], top).split([len(rows[place]) for place in new])
            known |= {rows[place]: each.clone() for place, each in zip(new, states, strict=True)}
        with self._lock:
            self._recent = dict([*self._recent.items(), *known.items()][-_DOCUMENTS_KEPT:])
        return torch.cat([known[row] for row in rows])
