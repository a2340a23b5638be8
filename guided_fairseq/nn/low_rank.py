"""Low-rank training (LoRA, Hu et al. 2022): each matrix stays as it is, and gains `up @ down`."""

import re

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

Factors = dict[str, tuple[Tensor, Tensor]]  # for a weight's key, its `up` and its `down`

_UP, _DOWN = "lora_up", "lora_down"
_ENCODER_LAYER = re.compile(r"(?:encoder|bert)\.layers\.(\d+)\.")
# The fused loss reads this weight itself, and would miss a change to it.
_OUTPUT = "decoder.output_projection"


def add_low_rank(network: nn.Module, rank: int, skipped_layers: int = 0) -> None:
    """Of the parameters that were to be trained, only the changes of the linear layers now are.

    Nothing is trained in the encoder's lowest `skipped_layers`, so they need no backward pass.
    """
    chosen = [
        module
        for name, module in network.named_modules()
        if isinstance(module, nn.Linear) and module.weight.requires_grad and name != _OUTPUT
        if not (layer := _ENCODER_LAYER.match(name)) or int(layer[1]) >= skipped_layers
    ]
    network.requires_grad_(False)
    for module in chosen:
        outputs, inputs = module.weight.shape
        module.register_parameter(_UP, nn.Parameter(torch.zeros(outputs, rank)))
        module.register_parameter(_DOWN, nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5))
        module.register_forward_hook(_with_change)


def _with_change(module: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    return output + linear(linear(inputs[0], getattr(module, _DOWN)), getattr(module, _UP))


def factors_in(weights: dict[str, Tensor]) -> Factors:
    names = (key.removesuffix(_UP) for key in weights if key.endswith(_UP))
    return {f"{name}weight": (weights[name + _UP], weights[name + _DOWN]) for name in names}


def merged(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights of a plain network that computes the same."""
    plain = {key: tensor for key, tensor in weights.items() if not key.endswith((_UP, _DOWN))}
    for key, (up, down) in factors_in(weights).items():
        plain[key] = plain[key].float() + up.float() @ down.float()
    return plain


def fitted_to(own: dict[str, Tensor], stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """`stored` for a network whose weights are `own`. Changes go on if it has the same ones."""
    if shapes_in(own) == shapes_in(stored):
        return stored
    return merged(stored) | {key: own[key] for key in own if key.endswith((_UP, _DOWN))}


def shapes_in(weights: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {key: up.shape for key, (up, _) in factors_in(weights).items()}
