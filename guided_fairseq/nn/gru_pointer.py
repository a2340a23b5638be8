"""A GRU network that shortens an article into a headline, mostly by pointing at its words.

`runtime/pointer_engine.py` computes the same on numpy.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from guided_fairseq.nn.configs import PointerConfig
from guided_fairseq.nn.gru_layers import (
    NEVER,
    BidirectionalGRU,
    DropoutGRU,
    add_copies,
    copying_cross_entropy,
    drop_per_sequence,
)
from guided_fairseq.nn.network import EOS, PAD, Network
from guided_fairseq.nn.trail import (
    GUIDANCE_MARKS,
    SOURCE_MARKS,
    TRAIL_FEATURES,
    Layout,
    Trail,
    found_in,
    source_marks,
)

_SALIENCE_LOSS, _DENOISING_LOSS = 0.5, 0.4  # their weights beside the headline's
_SHARE_NOISE = 0.05  # exact shares would give a headline's length away


@dataclass
class PointerState:
    layout: Layout
    states: Tensor  # [documents, length, width]
    keys: Tensor  # [documents, length, 2 × attention size]: for reading, and for pointing
    salience: Tensor  # [documents, length]: the log-odds that the headline holds each token
    shares: Tensor  # [documents, 1, 2]: of the tokens and the pairs that are to be copied
    hidden: Tensor  # [documents, beams, width]
    trail: Trail

    def follow(self, parents: Tensor) -> None:
        beams = torch.arange(len(parents), device=parents.device)[:, None], parents
        self.hidden, self.trail = self.hidden[beams], self.trail[beams]

    def select(self, documents: Tensor) -> None:
        vars(self).update({name: each[documents] for name, each in vars(self).items()})


class TokenTable(nn.Embedding):
    """The embeddings, and what `token_kinds` says of each token."""

    kinds: Tensor

    def __init__(self, tokens: int, size: int) -> None:
        super().__init__(tokens, size)
        nn.init.normal_(self.weight, std=size**-0.5)
        self.register_buffer("kinds", torch.zeros(tokens, 2))


class GRUPointer(Network):
    """Each step reads the article with several heads, and then points at a token or writes one.

    Guidance only marks the article's tokens that it holds.
    """

    config: PointerConfig

    def __init__(self, config: PointerConfig) -> None:
        super().__init__()
        self.config = config
        size, units, width = config.embedding_size, config.encoder_units, 2 * config.encoder_units

        def gru(inputs: int, units: int) -> DropoutGRU:
            return DropoutGRU(inputs, units, config.dropout, config.recurrent_dropout, False)

        self.embedding = TokenTable(config.source_vocabulary, size)
        self.source_mark = nn.Linear(SOURCE_MARKS, size, bias=False)
        self.guidance_mark = nn.Linear(GUIDANCE_MARKS, size, bias=False)
        self.layers = nn.ModuleList(
            BidirectionalGRU(gru(inputs, units), gru(inputs, units))
            for inputs in [size] + [width] * (config.encoder_layers - 1)
        )
        self.source_norm = nn.LayerNorm(width)
        self.salience = nn.Linear(width, 1)
        self.keys = nn.Linear(width, 2 * config.attention_size, bias=False)
        self.share_mark = nn.Linear(2, width)
        self.decoder = gru(size + width, width)
        # Beside its query, each head has a weight for each feature of the trail, and for salience.
        self.reader = nn.Linear(width, config.attention_size + config.heads * (TRAIL_FEATURES + 1))
        self.read = nn.Linear(width, width)
        self.read_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, 2 * width)
        self.contract = nn.Linear(2 * width, width)
        self.choice_norm = nn.LayerNorm(width)
        self.pointer = nn.Linear(width, config.attention_size + TRAIL_FEATURES + 1)
        self.copy_gate = nn.Linear(2 * width, 1)
        self.output = nn.Linear(2 * width, size)
        with torch.no_grad():  # it starts by going on with what it copied, and not repeating
            self.pointer.bias[config.attention_size :][:4] = torch.tensor([2.0, 2.0, 1.0, -2.0])

    def guidance_parameters(self) -> Iterator[nn.Parameter]:
        return self.guidance_mark.parameters()

    def forward(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> Tensor:
        state = self.start(source, guidance, strength, 1, 0)
        return self._logits(state, *self._teacher_forced(state, previous))

    def copying_loss(
        self,
        source: Tensor,
        guidance: Tensor | None,
        strength: Tensor,
        previous: Tensor,
        target: Tensor,
    ) -> Tensor:
        """The summed cross-entropy, given how much `target` copies.

        Training adds that of salience, and of guessing the tokens that dropout hid.
        """
        is_hidden = self._hidden_tokens(source)
        state = self._read(source, is_hidden, guidance, strength, 1)
        lengths = (target > EOS).sum(1).clamp(min=1)[:, None, None]
        state.shares = found_in(torch, target, source).sum(1, keepdim=True) / lengths
        if self.training:
            state.shares = state.shares + _SHARE_NOISE * torch.randn_like(state.shares)
        features, copied = self._teacher_forced(state, previous)
        loss = copying_cross_entropy(features, self._generated, source, copied, target)
        if not self.training:
            return loss
        token, pair = found_in(torch, source, target).unbind(-1)
        # Endings are alike in many words, so one counts only with the token before it.
        is_kept = token.where(state.layout.starts_word[:, 0], pair).float()
        salience = F.binary_cross_entropy_with_logits(
            state.salience.float(), is_kept, (source != PAD).float(), reduction="sum"
        )
        # A hidden token is written from its state, as if the decoder had pointed at it.
        is_hidden &= source != PAD
        guessed = self._generated(F.pad(state.states[is_hidden], (state.states.size(-1), 0)))
        denoising = F.cross_entropy(guessed.float(), source[is_hidden], reduction="sum")
        return loss + _SALIENCE_LOSS * salience + _DENOISING_LOSS * denoising

    def source_attention(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> Tensor:
        """Weights `[documents, length, source length]` behind the token after each `previous`."""
        state = self.start(source, guidance, strength, 1, 0)
        return self._teacher_forced(state, previous)[1].softmax(-1)

    def start(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, beams: int, steps: int
    ) -> PointerState:
        return self._read(source, self._hidden_tokens(source), guidance, strength, beams)

    def _hidden_tokens(self, source: Tensor) -> Tensor:
        if not self.training:
            return torch.zeros_like(source, dtype=torch.bool)
        return torch.rand_like(source.float()) < self.config.token_dropout

    def _read(
        self,
        source: Tensor,
        is_hidden: Tensor,
        guidance: Tensor | None,
        strength: Tensor,
        beams: int,
    ) -> PointerState:
        config, states = self.config, self._embed(source) * ~is_hidden[..., None]
        states = states + self.source_mark(source_marks(torch, source).to(states.dtype))
        if guidance is not None:
            marks = found_in(torch, source, guidance) * strength[:, None, None]
            states = states + self.guidance_mark(marks.to(states.dtype))
        for depth, layer in enumerate(self.layers):
            read = layer(states, (source != PAD).sum(1))
            states = states + read if depth else read
        states = self._drop(self.source_norm(states))
        keys, salience = self.keys(states), self.salience(states)[..., 0]
        states, layout = states.to(keys.dtype), Layout.of(source, self.embedding.kinds)
        gist = salience[:, None].masked_fill(layout.is_padding, NEVER).softmax(-1)
        hidden = (gist.to(states.dtype) @ states).tanh().expand(-1, beams, -1)
        asked = states.new_ones(len(source), 1, 1)
        shares = torch.cat([asked * config.copied_tokens, asked * config.copied_pairs], -1)
        trail = Trail.empty(torch, layout, beams)
        return PointerState(layout, states, keys, salience, shares, hidden, trail)

    def step(self, tokens: Tensor, state: PointerState) -> Tensor:
        state.trail = state.trail.after(torch, tokens, state.layout)
        inputs = self._decoder_inputs(tokens, state).flatten(0, 1)[:, None]
        state.hidden = self.decoder(inputs, state.hidden.flatten(0, 1)).view(state.hidden.shape)
        return self._logits(state, *self._choose(state.hidden, state))

    def _teacher_forced(self, state: PointerState, previous: Tensor) -> tuple[Tensor, Tensor]:
        """The steps stand where a search has its beams."""
        trails = [state.trail]
        for tokens in previous.split(1, 1):
            trails.append(trails[-1].after(torch, tokens, state.layout))
        parts = zip(*(vars(each).values() for each in trails[1:]), strict=True)
        state.trail = Trail(*(torch.cat(part, 1) for part in parts))
        hidden = self.decoder(self._decoder_inputs(previous, state), state.hidden[:, 0])
        return self._choose(hidden, state)

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.embedding(tokens) * self.config.embedding_size**0.5

    def _drop(self, states: Tensor) -> Tensor:
        return drop_per_sequence(states, self.config.dropout / 2, self.training)

    def _decoder_inputs(self, tokens: Tensor, state: PointerState) -> Tensor:
        read = state.trail.reading().to(state.states.dtype) @ state.states
        return torch.cat([self._embed(tokens), read], -1)

    def _choose(self, hidden: Tensor, state: PointerState) -> tuple[Tensor, Tensor]:
        """What a token is written from, and the log-odds of copying each position instead."""
        size, heads, states = self.config.attention_size, self.config.heads, state.states
        trail = state.trail.features(torch, state.layout).to(states.dtype)

        def attention(asked: Tensor, keys: Tensor, heads: int) -> Tensor:
            """Log-weights `[documents, heads, beams, length]`."""
            queries, weights = (
                each.unflatten(-1, (heads, -1)) for each in (asked[..., :size], asked[..., size:])
            )
            keys = keys.unflatten(-1, (heads, -1)).permute(0, 2, 3, 1)
            scores = (queries.transpose(1, 2) * (size // heads) ** -0.5) @ keys
            known = weights[..., :-1] @ trail + weights[..., -1:] * state.salience[:, None, None]
            scores = (scores + known.transpose(1, 2)).float()
            return scores.masked_fill(state.layout.is_padding[:, None], NEVER).log_softmax(-1)

        hidden = hidden + self.share_mark(4 * state.shares.to(states.dtype) - 2)
        weights = attention(self.reader(hidden), state.keys[..., :size], heads).exp()
        read = weights.to(states.dtype) @ states.unflatten(-1, (heads, -1)).transpose(1, 2)
        hidden = hidden + self._drop(self.read(read.transpose(1, 2).flatten(2)))
        inner = self._drop(self.expand(self.read_norm(hidden)).relu())
        hidden = self.choice_norm(hidden + self._drop(self.contract(inner)))
        pointed = attention(self.pointer(hidden), state.keys[..., size:], 1)[:, 0]
        features = torch.cat([hidden, pointed.exp().to(states.dtype) @ states], -1)
        return self._drop(features), pointed + self.copy_gate(features)

    def _generated(self, features: Tensor) -> Tensor:
        return F.linear(self.output(features), self.embedding.weight)

    def _logits(self, state: PointerState, features: Tensor, copied: Tensor) -> Tensor:
        generated = self._generated(features).log_softmax(-1, dtype=torch.float32)
        return add_copies(generated, state.layout.tokens[:, 0], copied)
