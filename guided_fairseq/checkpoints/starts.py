"""Three ways to give a plain Transformer its guidance weights, and one to take them away.

The paper starts guidance attention at random, so its model is of no use until it is trained. The
steering start makes it a copy of source attention instead. At strength s, its output is scaled by
s and source attention's by 1 - s, and a row with no guidance has s = 0. After the other starts, s
scales guidance attention alone, and defaults to 1.
"""

from dataclasses import replace

import numpy as np

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Arrays, Checkpoint, check_shapes, shapes_of
from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import TransformerConfig
from guided_fairseq.nn.shapes import Shapes, transformer_shapes

STARTS = ("steering", "identity", "random")
# Chosen for BART. On CNN validation articles, t5-small scores alike from 0.4 to 0.7.
STEERING_STRENGTH = 0.5
_SMALLEST_GAIN = 1e-3


def plain_shapes(config: TransformerConfig) -> Shapes:
    """Of the weights that a model has before it is given guidance."""
    guidance_top = f"encoder.layers.{config.encoder_layers}."
    return {
        key: shape
        for key, shape in transformer_shapes(config).items()
        if not key.startswith(guidance_top) and "z_encoder_attn" not in key
    }


def add_guidance(
    name: str, card: Card, plain: Arrays, start: str, strength: float = STEERING_STRENGTH
) -> Checkpoint:
    """`plain` has fairseq BART's names, and `card` its sizes. `strength` is for steering."""
    if start not in STARTS:
        raise InputError(f"Unknown start {start!r}. Use {', '.join(STARTS)}.")
    config: TransformerConfig = card.config
    check_shapes(name, plain_shapes(config), shapes_of(plain))

    tops = (f"encoder.layers.{config.encoder_layers + place}." for place in (-1, 0))
    weights = plain | _copy(plain, next(tops), next(tops))
    generator = np.random.RandomState(0)
    transparent = _copied if config.pre_norm else _folded
    for index in range(config.decoder_layers):
        prefix = f"decoder.layers.{index}."
        layer = _copy(plain, prefix, "", clone=False)
        added = _random(layer, generator) if start == "random" else transparent(layer, start)
        weights |= {prefix + key: array for key, array in added.items()}
    if start == "steering":
        config = replace(config, strength=strength, blended=True)
    # The other two starts make no use of guidance until they are trained.
    return Checkpoint(
        name, replace(card, config=config, takes_guidance=start == "steering"), weights
    )


def remove_guidance(checkpoint: Checkpoint) -> tuple[Arrays, bool]:
    """The plain model that computes what this one does with no guidance, and whether exactly.

    A post-norm layer has two norms in a row, which become one. That is exact unless training has
    given the first a shift or an uneven gain.
    """
    config, weights, is_exact = checkpoint.card.config, checkpoint.weights, True
    plain = {key: weights[key] for key in plain_shapes(config)}
    for index in range(0 if config.pre_norm else config.decoder_layers):
        first, second = (
            _copy(weights, f"decoder.layers.{index}.{name}_layer_norm.", "")
            for name in ("self_attn", "z_encoder_attn")
        )
        gain, shift = (first[part].astype(np.float32) for part in ("weight", "bias"))
        is_exact &= bool(np.abs(gain - gain[0]).max() < 1e-6 and not shift.any())
        shift = shift - shift.mean()
        scale = second["weight"] / np.sqrt((gain**2 + shift**2).mean())
        name = f"decoder.layers.{index}.self_attn_layer_norm"
        plain |= {f"{name}.weight": scale * gain, f"{name}.bias": scale * shift + second["bias"]}
    return plain, is_exact


def _copy(weights: Arrays, old: str, new: str, clone: bool = True) -> Arrays:
    return {
        new + key.removeprefix(old): array.copy() if clone else array
        for key, array in weights.items()
        if key.startswith(old)
    }


def _plain_norm(name: str, layer: Arrays) -> Arrays:
    fills = {"weight": 1.0, "bias": 0.0}
    like = _copy(layer, "final_layer_norm.", "", clone=False)
    return {f"{name}.{key}": np.full_like(array, fills[key]) for key, array in like.items()}


def _random(layer: Arrays, generator: np.random.RandomState) -> Arrays:
    """The paper's start (§4.3)."""
    added = _copy(layer, "encoder_attn.", "z_encoder_attn.")
    for key, array in added.items():
        array[...] = generator.normal(0, 0.02, array.shape) if key.endswith("weight") else 0
    return added | _plain_norm("z_encoder_attn_layer_norm", layer)


def _copied(layer: Arrays, start: str) -> Arrays:
    """In a pre-norm layer, guidance attention and its norm are plain copies of the source's."""
    added = _copy(layer, "encoder_attn", "z_encoder_attn")
    for key, array in added.items():
        if start == "identity" and "out_proj" in key:
            array[...] = 0
    return added


def _folded(layer: Arrays, start: str) -> Arrays:
    """Leaves a post-norm layer as it was whenever guidance attention adds nothing.

    After self-attention it holds gain * n + shift, where n is normalized, and one more norm would
    change that. So the gain and shift move to the new norm after guidance attention, as normalizing
    n twice changes nothing. The copy of source attention now stands before them, so they are folded
    into its queries, and its output is divided by the gain.
    """
    gain = layer["self_attn_layer_norm.weight"].astype(np.float32)
    shift = layer["self_attn_layer_norm.bias"].astype(np.float32)
    source = _copy(layer, "encoder_attn.", "", clone=False)
    copy = {key: array.astype(np.float32) for key, array in source.items()}
    copy["q_proj.bias"] += copy["q_proj.weight"] @ shift
    copy["q_proj.weight"] *= gain
    is_undone = (np.abs(gain) >= _SMALLEST_GAIN) & (start == "steering")
    undo_gain = np.divide(1, gain, out=np.zeros_like(gain), where=is_undone)
    copy["out_proj.weight"] *= undo_gain[:, None]
    copy["out_proj.bias"] *= undo_gain
    return (
        {f"z_encoder_attn.{key}": array for key, array in copy.items()}
        | _copy(layer, "self_attn_layer_norm.", "z_encoder_attn_layer_norm.")
        | _plain_norm("self_attn_layer_norm", layer)
    )
