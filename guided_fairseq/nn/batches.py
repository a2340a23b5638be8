"""Turns rows of ids into the tensors that networks take."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from guided_fairseq.nn.network import EOS, PAD


def pad_rows(rows: Sequence[Sequence[int] | Tensor]) -> Tensor:
    tensors = [torch.as_tensor(row, dtype=torch.long) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=PAD)


def distinct_rows(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The different rows, and which of them each row is."""
    # On the CPU, since Apple's MPS lacks this operation in the older releases of torch.
    distinct, which = rows.cpu().unique(dim=0, return_inverse=True)
    return distinct.to(rows.device), which.to(rows.device)


def row_strengths(source: Tensor, guidance: Tensor | None, strength: float) -> Tensor:
    """`strength` for the rows whose guidance holds a word, and 0 for the rest."""
    if guidance is None:
        return torch.zeros(len(source), device=source.device)
    return (guidance > EOS).any(1) * float(strength)
