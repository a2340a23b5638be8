"""The fastest way to compute attention on each machine."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from guided_fairseq.nn.dropout import dropout

_SCORES_IN_CACHE = 2**21


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor | None, drop: float, causal: bool
) -> Tensor:
    """The tensors are `[documents, heads, length, size]`."""
    # A CPU's fused kernel takes no dropout.
    if not (keys.is_cpu and (drop or (keys.dtype == torch.bfloat16 and _products_are_faster()))):
        return scaled_dot_product_attention(queries, keys, values, visible, drop, is_causal=causal)
    if causal:
        visible = torch.ones(queries.size(2), keys.size(2), dtype=torch.bool).tril()
    hidden = None if visible is None else torch.where(visible, 0.0, -math.inf).to(keys.dtype)
    heads = queries.size(1)
    if len(queries) == 1:
        heads = max(1, _SCORES_IN_CACHE // (queries.size(2) * keys.size(2)))
    scaled = queries * queries.size(-1) ** -0.5
    groups = zip(*(part.split(heads, 1) for part in (scaled, keys, values)), strict=True)
    return torch.cat([_by_products(q, k, v, hidden, drop) for q, k, v in groups], 1)


@cache
def _products_are_faster() -> bool:
    """Without AMX, the fused kernel leaves the bf16 instructions unused, which oneDNN does not."""
    return torch.cpu._is_avx512_bf16_supported() and not torch.cpu._is_amx_tile_supported()


def _by_products(
    queries: Tensor, keys: Tensor, values: Tensor, hidden: Tensor | None, drop: float
) -> Tensor:
    # oneDNN would copy a slice of the cache too, but transposed, which is twice as slow.
    scores = queries @ keys.contiguous().mT
    if hidden is not None:
        scores += hidden
    return dropout(scores.softmax(-1), drop) @ values
