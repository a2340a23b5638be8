"""The number formats, and which models they suit. None of this imports torch."""

import math
from collections.abc import Mapping
from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import BertAbsConfig, TransformerConfig

PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8")
# Smaller networks spend their time outside matrix products, so they gain nothing.
_LARGE_NETWORK = 30_000_000


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise InputError(f"Unknown precision {precision!r}. Use {', '.join(PRECISIONS)}.")


def has_int8(config: object) -> bool:
    return isinstance(config, TransformerConfig | BertAbsConfig)


def is_large(weights: Mapping[str, Any]) -> bool:
    """Of arrays or tensors. A Transformer's embeddings have two names, and count once."""
    own = (weight for key, weight in weights.items() if key != "encoder.embed_tokens.weight")
    return sum(math.prod(weight.shape) for weight in own) > _LARGE_NETWORK
