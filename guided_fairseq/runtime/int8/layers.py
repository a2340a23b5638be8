"""The layers of `nn/transformer.py` in a graph. Each is known by the name of its weights."""

from collections.abc import Callable
from dataclasses import dataclass

from guided_fairseq.nn.configs import TransformerConfig
from guided_fairseq.runtime.int8.attention import Attention, Rows
from guided_fairseq.runtime.int8.graph import Value
from guided_fairseq.runtime.int8.weighing import Weighing

# What an attention makes of the states that it is given.
Read = Callable[[Attention, Value], Value]

_ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "gelu": lambda states: states.op("Gelu", approximate="none"),
    "gelu_new": lambda states: states.op("Gelu", approximate="tanh"),
    "relu": lambda states: states.op("Relu"),
}


@dataclass(frozen=True)
class Layers:
    config: TransformerConfig
    weighing: Weighing

    def norm(self, name: str, states: Value) -> Value:
        """Where the model has no norm of this name, the states stay as they are."""
        weights, epsilon = self.weighing.weights, self.config.norm_epsilon
        if (gain := weights.get(f"{name}.weight")) is None:
            return states
        if self.config.norm == "rms":
            return states.op("RMSNormalization", gain, epsilon=epsilon)
        return states.op("LayerNormalization", gain, weights[f"{name}.bias"], epsilon=epsilon)

    def attention(self, name: str, heads: int) -> Attention:
        return Attention(name, heads, self.config.scale_attention, self.weighing)

    def encoder_layer(self, name: str, states: Value, rows: Rows) -> Value:
        attention = self.attention(f"{name}.self_attn", self.config.encoder_heads)
        norm = f"{name}.self_attn_layer_norm"
        states = self._after(norm, states + attention.within_rows(self._before(norm, states), rows))
        return self.norm(f"{name}.output_norm", self._feed_forward(name, states))

    def decoder_layer(
        self, name: str, states: Value, reads: tuple[Read, Read, Read], strength: Value | float
    ) -> Value:
        """`reads` are those of its own past, of the guidance and of the source."""
        shares = {
            "self_attn": 1.0,
            "z_encoder_attn": strength,
            "encoder_attn": 1 - strength if self.config.blended else 1.0,
        }
        for (block, share), read in zip(shares.items(), reads, strict=True):
            attention = self.attention(f"{name}.{block}", self.config.decoder_heads)
            norm = f"{name}.{block}_layer_norm"
            states = self._after(norm, states + read(attention, self._before(norm, states)) * share)
        return self._feed_forward(name, states)

    def _feed_forward(self, name: str, states: Value) -> Value:
        given = self._before(norm := f"{name}.final_layer_norm", states)
        activation = _ACTIVATIONS[self.config.activation]
        hidden = activation(self.weighing.after_norm(given, [f"{name}.fc1"]))
        if self.config.gated:
            hidden = hidden * self.weighing.after_norm(given, [f"{name}.gate"])
        return self._after(norm, states + self.weighing.after_activation(hidden, f"{name}.fc2"))

    def _before(self, norm: str, states: Value) -> Value:
        return self.norm(norm, states) if self.config.pre_norm else states

    def _after(self, norm: str, states: Value) -> Value:
        return states if self.config.pre_norm else self.norm(norm, states)
