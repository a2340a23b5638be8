"""Runs a `GRUPointer` on numpy, so that a headline needs no torch. See `nn/gru_pointer.py`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from guided_fairseq.nn.configs import PointerConfig
from guided_fairseq.nn.trail import Layout, Trail, found_in, source_marks
from guided_fairseq.runtime.watches import Watched
from guided_fairseq.text.vocabularies import PAD

_NEVER, _NORM_EPSILON = np.float32(-1e4), 1e-5


@dataclass
class _State:
    layout: Layout
    states: np.ndarray  # [documents, length, width]
    keys: np.ndarray  # [documents, 2 × attention size, length]
    salience: np.ndarray  # [documents, length]
    hidden: np.ndarray  # [documents, beams, width]
    trail: Trail


class PointerEngine(Watched):
    """An `Engine`, in fp32."""

    workers, batch_tokens = 1, 14_000

    def __init__(self, config: PointerConfig, weights: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self.max_positions, self._config = config.max_positions, config
        self._weights = {name: each.astype(np.float32) for name, each in weights.items()}
        shares = np.array([config.copied_tokens, config.copied_pairs], np.float32)
        self._share_mark = self._linear("share_mark", 4 * shares - 2)

    def array(self, values: np.ndarray) -> np.ndarray:
        return values

    def use_cores(self, share: float) -> None:
        pass

    def encode(
        self,
        source: np.ndarray,
        guidance: np.ndarray | None,
        strength: np.ndarray,
        beams: int,
        steps: int,
    ) -> _State:
        # An article's draws share its encoding.
        rows = np.column_stack([source, strength, *([] if guidance is None else [guidance])])
        _, first, documents = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        source = source[first]
        states = self._embed(source) + self._linear("source_mark", source_marks(np, source))
        if guidance is not None:
            marks = found_in(np, source, guidance[first]) * strength[first, None, None]
            states += self._linear("guidance_mark", marks)
        for depth in range(self._config.encoder_layers):
            read = self._both_ways(f"layers.{depth}", states, (source != PAD).sum(1))
            states = states + read if depth else read
        states = self._norm("source_norm", states)
        layout = Layout.of(source, self._weights["embedding.kinds"])
        salience = self._linear("salience", states)[..., 0]
        gist = np.exp(_log_softmax(np.where(layout.is_padding, _NEVER, salience[:, None])))
        hidden = np.tanh(gist @ states).repeat(beams, 1)
        keys = self._linear("keys", states).mT.copy()
        state = _State(layout, states, keys, salience, hidden, Trail.empty(np, layout, beams))
        self.reorder(state, documents=documents.ravel())
        return state

    def step(self, tokens: np.ndarray, state: _State) -> np.ndarray:
        self.watch()
        size, heads, states = self._config.attention_size, self._config.heads, state.states
        state.trail = state.trail.after(np, tokens, state.layout)
        read = state.trail.reading().astype(np.float32) @ states
        given = self._gates("decoder", "ih", np.concatenate([self._embed(tokens), read], -1))
        state.hidden = self._next_hidden("decoder", given, state.hidden)
        trail = state.trail.features(np, state.layout).astype(np.float32)

        def attention(asked: np.ndarray, keys: np.ndarray, heads: int) -> np.ndarray:
            queries, weights = (_split(each, heads) for each in np.split(asked, [size], -1))
            keys = keys.reshape(len(keys), heads, size // heads, -1)
            scores = (queries.swapaxes(1, 2) * (size // heads) ** -0.5) @ keys
            known = weights[..., :-1] @ trail + weights[..., -1:] * state.salience[:, None, None]
            scores += known.swapaxes(1, 2)
            return _log_softmax(np.where(state.layout.is_padding[:, None], _NEVER, scores))

        hidden = state.hidden + self._share_mark
        weights = np.exp(attention(self._linear("reader", hidden), state.keys[:, :size], heads))
        read = (weights @ _split(states, heads).swapaxes(1, 2)).swapaxes(1, 2)
        hidden += self._linear("read", read.reshape(hidden.shape))
        inner = self._linear("expand", self._norm("read_norm", hidden)).clip(0)
        hidden = self._norm("choice_norm", hidden + self._linear("contract", inner))
        pointed = attention(self._linear("pointer", hidden), state.keys[:, size:], 1)[:, 0]
        features = np.concatenate([hidden, np.exp(pointed) @ states], -1)
        return self._log_probabilities(features, pointed, state.layout.tokens)

    def reorder(
        self,
        state: _State,
        *,
        parents: np.ndarray | None = None,
        documents: np.ndarray | None = None,
    ) -> None:
        if parents is not None:
            beams = np.arange(len(parents))[:, None], parents
            state.hidden, state.trail = state.hidden[beams], state.trail[beams]
        if documents is not None:
            vars(state).update({name: each[documents] for name, each in vars(state).items()})

    def _log_probabilities(
        self, features: np.ndarray, pointed: np.ndarray, source: np.ndarray
    ) -> np.ndarray:
        """Of writing a token or copying it. Only the article's own tokens are computed twice."""
        gate = self._linear("copy_gate", features)
        both = np.logaddexp(0, gate)
        found = _log_softmax(self._linear("embedding", self._linear("output", features)), both)
        copied = np.exp(pointed + gate - both) @ (source.mT == source).astype(np.float32)
        index = np.broadcast_to(source, copied.shape)
        mixed = np.logaddexp(np.take_along_axis(found, index, -1), np.log(copied.clip(1e-37)))
        np.put_along_axis(found, index, mixed, -1)
        return found

    def _both_ways(self, name: str, inputs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Each row is mirrored within its own length, so padding is read last both ways."""
        rows, length, _ = inputs.shape
        mirror = np.arange(rows)[:, None], (lengths[:, None] - 1 - np.arange(length)) % length
        leftward = self._one_way(f"{name}.leftward", inputs[mirror])[mirror]
        return np.concatenate([self._one_way(f"{name}.rightward", inputs), leftward], -1)

    def _one_way(self, name: str, inputs: np.ndarray) -> np.ndarray:
        states = [np.zeros((len(inputs), self._config.encoder_units), np.float32)]
        for given in self._gates(name, "ih", inputs).swapaxes(0, 1):
            states.append(self._next_hidden(name, given, states[-1]))
        return np.stack(states[1:], 1)

    def _next_hidden(self, name: str, given: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        recalled, units = self._gates(name, "hh", hidden), hidden.shape[-1]
        gates = 0.5 + 0.5 * np.tanh(0.5 * (given[..., :-units] + recalled[..., :-units]))
        new = np.tanh(given[..., -units:] + gates[..., :units] * recalled[..., -units:])
        return new + gates[..., units:] * (hidden - new)

    def _gates(self, name: str, side: str, inputs: np.ndarray) -> np.ndarray:
        weight, bias = (self._weights[f"{name}.gru.{of}_{side}_l0"] for of in ("weight", "bias"))
        return _product(inputs, weight) + bias

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        outputs = _product(inputs.astype(np.float32, copy=False), self._weights[f"{name}.weight"])
        bias = self._weights.get(f"{name}.bias")
        return outputs if bias is None else outputs + bias

    def _norm(self, name: str, inputs: np.ndarray) -> np.ndarray:
        centred = inputs - inputs.mean(-1, keepdims=True)
        centred /= np.sqrt((centred * centred).mean(-1, keepdims=True) + _NORM_EPSILON)
        return centred * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]

    def _embed(self, tokens: np.ndarray) -> np.ndarray:
        return self._weights["embedding.weight"][tokens] * self._config.embedding_size**0.5


def _product(inputs: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """As one product, where numpy would make one for each document."""
    return (inputs.reshape(-1, inputs.shape[-1]) @ weight.T).reshape(*inputs.shape[:-1], -1)


def _split(values: np.ndarray, heads: int) -> np.ndarray:
    return values.reshape(*values.shape[:-1], heads, -1)


def _log_softmax(scores: np.ndarray, less: np.ndarray | float = 0.0) -> np.ndarray:
    """In place."""
    scores -= scores.max(-1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(-1, keepdims=True)) + less
    return scores
