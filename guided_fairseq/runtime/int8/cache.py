"""Keeps the int8 form of the last few large models on disk, for a quick start."""

import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import safetensors.torch
import torch
from torch import nn

from guided_fairseq.files.cache_folder import cache_folder
from guided_fairseq.files.job_keys import job_key
from guided_fairseq.files.staging import staged
from guided_fairseq.runtime.int8.kernels import top_weight_level
from guided_fairseq.runtime.int8.quantization import Quantized

logger = logging.getLogger(__name__)

_FORMAT_VERSION = 3
_MODELS_KEPT = 3


def cached(network: nn.Module, quantize: Callable[[], Quantized]) -> Quantized:
    path = cache_folder("int8") / f"{_fingerprint(network)}.safetensors"
    with suppress(OSError, safetensors.SafetensorError):
        quantized: Quantized = defaultdict(dict)
        for key, tensor in safetensors.torch.load_file(path).items():
            projection, _, part = key.rpartition(".")
            quantized[projection][part] = tensor
        return quantized
    quantized = quantize()
    tensors = {
        f"{name}.{part}": each[part].contiguous()
        for name, each in quantized.items()
        for part in each
    }
    try:
        with staged(path) as draft:
            safetensors.torch.save_file(tensors, draft)
        files = sorted(path.parent.glob("*.safetensors"), key=lambda file: file.stat().st_mtime)
        for file in files[:-_MODELS_KEPT]:
            file.unlink()
    except (OSError, safetensors.SafetensorError) as error:
        logger.warning("Could not keep the int8 weights in %s: %s", path.parent, error)
    return quantized


def _fingerprint(network: nn.Module) -> str:
    """Sums of the weights' bits, which are many times quicker than a hash of them."""
    sums = {
        name: [int(weight.view(torch.int32).sum(dtype=torch.int32)), weight.flatten()[:4].tolist()]
        for name, weight in network.named_parameters()
    }
    kind = {"format": _FORMAT_VERSION, "top_level": top_weight_level(), "config": network.config}
    return job_key(kind | sums, [])
