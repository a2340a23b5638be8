"""Makes the fastest engine for a torch network in memory."""

import torch

from guided_fairseq.nn.network import Network
from guided_fairseq.nn.tensors import arrays_of
from guided_fairseq.runtime.devices import loading_onto
from guided_fairseq.runtime.engine import Engine
from guided_fairseq.runtime.int8.converting import convert_to_engine
from guided_fairseq.runtime.precision import choose_precision
from guided_fairseq.runtime.torch_engine import TorchEngine


def make_engine(
    network: Network, precision: str, device: torch.device, compile: bool = False
) -> Engine:
    """`network` is left as it is."""
    precision = choose_precision(network, precision, device)
    if precision == "int8":
        return convert_to_engine(network.config, arrays_of(network.state_dict()))
    with loading_onto(device):
        return TorchEngine.optimized(network, precision, device, compile)
