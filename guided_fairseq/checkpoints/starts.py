"""Three ways to give a plain BART its guidance weights. docs/architecture.md has the algebra."""

from dataclasses import replace

import torch

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint, Weights, check_shapes
from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import TransformerConfig
from guided_fairseq.nn.skeleton import without_weights
from guided_fairseq.nn.transformer import GuidedTransformer

STARTS = ("steering", "identity", "random")
STEERING_STRENGTH = 0.5
_SMALLEST_GAIN = 1e-3


def add_guidance(name: str, card: Card, plain: Weights, start: str) -> Checkpoint:
    """`plain` has fairseq BART's names, and `card` its sizes."""
    if start not in STARTS:
        raise InputError(f"Unknown start {start!r}. Use {', '.join(STARTS)}.")
    config: TransformerConfig = card.config
    guidance_top = f"encoder.layers.{config.encoder_layers}."
    with without_weights():
        guided = GuidedTransformer(config).state_dict()
    wanted = {
        key: tensor.shape
        for key, tensor in guided.items()
        if not key.startswith(guidance_top) and "z_encoder_attn" not in key
    }
    check_shapes(name, wanted, {key: tensor.shape for key, tensor in plain.items()})

    weights = plain | _copy(plain, f"encoder.layers.{config.encoder_layers - 1}.", guidance_top)
    generator = torch.Generator().manual_seed(0)
    for index in range(config.decoder_layers):
        prefix = f"decoder.layers.{index}."
        layer = _copy(plain, prefix, "", clone=False)
        added = _random(layer, generator) if start == "random" else _transparent(layer, start)
        weights |= {prefix + key: tensor for key, tensor in added.items()}
    if start == "steering":
        config = replace(config, strength=STEERING_STRENGTH, blended=True)
    # The other two starts make no use of guidance until they are trained.
    return Checkpoint(
        name, replace(card, config=config, takes_guidance=start == "steering"), weights
    )


def _copy(weights: Weights, old: str, new: str, clone: bool = True) -> Weights:
    return {
        new + key.removeprefix(old): tensor.clone() if clone else tensor
        for key, tensor in weights.items()
        if key.startswith(old)
    }


def _plain_norm(name: str, like: torch.Tensor) -> Weights:
    return {f"{name}.weight": torch.ones_like(like), f"{name}.bias": torch.zeros_like(like)}


def _random(layer: Weights, generator: torch.Generator) -> Weights:
    """The paper's start (§4.3)."""
    added = _copy(layer, "encoder_attn.", "z_encoder_attn.")
    for key, tensor in added.items():
        tensor.normal_(std=0.02, generator=generator) if key.endswith("weight") else tensor.zero_()
    return added | _plain_norm("z_encoder_attn_layer_norm", layer["final_layer_norm.bias"])


def _transparent(layer: Weights, start: str) -> Weights:
    """Leaves the layer as it was whenever guidance attention adds nothing.

    The gain and shift of the self-attention norm move to the new norm after it. Guidance attention
    is a copy of source attention that makes up for standing before them.
    """
    gain = layer["self_attn_layer_norm.weight"].float()
    shift = layer["self_attn_layer_norm.bias"].float()
    copy = {key: tensor.float() for key, tensor in _copy(layer, "encoder_attn.", "").items()}
    copy["q_proj.bias"] += copy["q_proj.weight"] @ shift
    copy["q_proj.weight"] *= gain
    undo_gain = (1 / gain).where((gain.abs() >= _SMALLEST_GAIN) & (start == "steering"), 0.0)
    copy["out_proj.weight"] *= undo_gain[:, None]
    copy["out_proj.bias"] *= undo_gain
    return (
        {f"z_encoder_attn.{key}": tensor for key, tensor in copy.items()}
        | _copy(layer, "self_attn_layer_norm.", "z_encoder_attn_layer_norm.")
        | _plain_norm("self_attn_layer_norm", gain)
    )
