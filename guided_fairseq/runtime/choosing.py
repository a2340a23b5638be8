"""Makes the fastest engine for a network in memory."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import torch
import xxhash

from guided_fairseq.nn.network import Network
from guided_fairseq.runtime.devices import loading_onto
from guided_fairseq.runtime.engine import Engine
from guided_fairseq.runtime.int8 import cache
from guided_fairseq.runtime.int8.engine import Int8Engine
from guided_fairseq.runtime.int8.export import export
from guided_fairseq.runtime.precision import choose_precision, copy_to, is_large
from guided_fairseq.runtime.torch_engine import TorchEngine


def make_engine(
    network: Network,
    precision: str,
    device: torch.device,
    compile: bool = False,
    keep: Callable[[cache.Convert], cache.Converted] | None = None,
) -> Engine:
    """`network` is left as it is. A large one that is converted to int8 goes into the cache.

    It is known there by its weights, unless `keep` puts it there in another way.
    """
    precision = choose_precision(network, precision, device)
    if precision != "int8":
        with loading_onto(device):
            return TorchEngine.optimized(network, precision, device, compile)
    plain = copy_to(network, device, torch.float)

    def convert(folder: Path) -> cache.About:
        export(plain, folder)  # type: ignore[arg-type]
        return {}

    if not is_large(network):
        converted = cache.convert_once(convert)
    else:
        converted = keep(convert) if keep else cache.find_or_convert(_fingerprint(plain), convert)
    return Int8Engine(converted.graphs, network.config.max_positions)


def _fingerprint(network: Network) -> object:
    digest = xxhash.xxh3_128()
    for weight in network.parameters():
        digest.update(weight.contiguous().numpy().data)
    return asdict(network.config), digest.hexdigest()
