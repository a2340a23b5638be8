"""A GRU encoder and decoder with global attention (Amin et al. 2021, section III-C)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from guided_fairseq.nn.batches import distinct_rows
from guided_fairseq.nn.configs import GRUConfig
from guided_fairseq.nn.gru_layers import (
    NEVER,
    Attention,
    BidirectionalGRU,
    DropoutGRU,
    Memory,
    add_copies,
    copying_cross_entropy,
    drop_per_sequence,
)
from guided_fairseq.nn.network import PAD, Network
from guided_fairseq.nn.trail import source_marks

PRESETS = {
    "paper": GRUConfig(),
    "copying": GRUConfig(
        source_vocabulary=8_000,
        target_vocabulary=8_000,
        embedding_size=128,
        encoder_layers=1,
        encoder_units=128,
        additive_attention=False,
        dropout=0.1,
        recurrent_dropout=0.0,
        copying=True,
        guided=True,
    ),
}


@dataclass
class GRUState:
    """`hidden` is `[documents, beams, width]`, and `written` is `[documents, beams, steps]`."""

    source: Memory
    guidance: Memory | None
    strength: Tensor
    hidden: Tensor
    written: Tensor

    def follow(self, parents: Tensor) -> None:
        documents = torch.arange(len(parents), device=parents.device)[:, None]
        self.hidden = self.hidden[documents, parents]
        self.written = self.written[documents, parents]

    def select(self, documents: Tensor) -> None:
        self.source = self.source.select(documents)
        if self.guidance is not None:
            self.guidance = self.guidance.select(documents)
        self.strength = self.strength[documents]
        self.hidden = self.hidden[documents]
        self.written = self.written[documents]


@dataclass(frozen=True)
class _Choice:
    """What the next token is chosen from."""

    features: Tensor  # that the output layer reads
    weights: Tensor  # of the attention over the source
    tokens: Tensor | None = None  # that can be copied
    copied: Tensor | None = None  # the log-odds of copying each, against generating


def _gru(config: GRUConfig, inputs: int, units: int) -> DropoutGRU:
    return DropoutGRU(inputs, units, config.dropout, config.recurrent_dropout, config.exact_masks)


def _embedding(tokens: int, size: int) -> nn.Embedding:
    embedding = nn.Embedding(tokens, size)
    nn.init.normal_(embedding.weight, std=size**-0.5)
    return embedding


class InputEncoder(nn.Module):
    """What one input needs: an encoder, an attention and, for copying, a gate."""

    def __init__(self, config: GRUConfig, layers: int) -> None:
        super().__init__()
        units, width = config.encoder_units, 2 * config.encoder_units
        self.layers = nn.ModuleList(
            BidirectionalGRU(_gru(config, inputs, units), _gru(config, inputs, units))
            for inputs in [config.embedding_size] + [width] * (layers - 1)
        )
        self.is_residual = config.rich_encoder
        self.attention = Attention(
            width, config.attention_size, config.additive_attention, config.copying
        )
        if config.copying:
            self.copy_gate = nn.Linear(2 * width, 1)

    def forward(self, tokens: Tensor, states: Tensor) -> Memory:
        lengths = (tokens != PAD).sum(1)
        for depth, layer in enumerate(self.layers):
            read = layer(states, lengths)
            states = states + read if depth and self.is_residual else read
        keys = self.attention.key(states)
        return Memory(tokens, states.to(keys.dtype), keys)


class GRUAttention(Network):
    """The decoder's GRU never waits for the attention, so training runs it fused over a headline.

    Guidance has a one-layer encoder and an attention of its own, whose result shifts the state
    that attends to the source. It also marks the source tokens that it holds.
    """

    config: GRUConfig

    def __init__(self, config: GRUConfig) -> None:
        super().__init__()
        self.config = config
        size, width = config.embedding_size, 2 * config.encoder_units
        self.embedding = _embedding(config.source_vocabulary, size)
        self.source = InputEncoder(config, config.encoder_layers)
        if config.copying:
            self.decoder = _gru(config, size + width, width)
            self.output = nn.Linear(2 * width, size)
        else:
            self.target_embedding = _embedding(config.target_vocabulary, size)
            self.decoder = _gru(config, size, width)
            self.output = nn.Linear(2 * width, config.target_vocabulary)
        if config.rich_encoder:
            self.repeat_mark = nn.Linear(4, size, bias=False)
        if config.guided:
            self.guidance = InputEncoder(config, layers=1)
            self.guidance_mark = nn.Linear(1, size, bias=False)
            self.guidance_output = nn.Linear(width, width)

    def guidance_parameters(self) -> Iterator[nn.Parameter]:
        return (value for name, value in self.named_parameters() if name.startswith("guidance"))

    def forward(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> Tensor:
        return self._logits(self._teacher_forced(source, guidance, strength, previous))

    def copying_loss(
        self,
        source: Tensor,
        guidance: Tensor | None,
        strength: Tensor,
        previous: Tensor,
        target: Tensor,
    ) -> Tensor:
        """The summed cross-entropy of `forward`'s logits, without computing them all."""
        choice = self._teacher_forced(source, guidance, strength, previous)
        assert choice.tokens is not None and choice.copied is not None

        def generate(features: Tensor) -> Tensor:
            return F.linear(self.output(features), self.embedding.weight)

        return copying_cross_entropy(
            choice.features, generate, choice.tokens, choice.copied, target
        )

    def source_attention(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> Tensor:
        """Weights `[documents, length, source length]` behind the token after each `previous`."""
        return self._teacher_forced(source, guidance, strength, previous).weights

    def start(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, beams: int, steps: int
    ) -> GRUState:
        # Guidance and its strength mark the source, so only rows equal in all three are shared.
        levels = strength.unique(return_inverse=True)[1][:, None]
        rows = torch.cat([source, levels, *([] if guidance is None else [guidance])], 1)
        distinct, documents = distinct_rows(rows)
        first = (
            (documents == torch.arange(len(distinct), device=rows.device)[:, None]).byte().argmax(1)
        )
        guidance = None if guidance is None else guidance[first]
        state = self._encode(source[first], guidance, strength[first], beams)
        state.select(documents)
        return state

    def _encode(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, beams: int
    ) -> GRUState:
        embedded = self._embed(self.embedding, source)
        if self.training and (share := self.config.token_dropout):
            embedded = embedded * (torch.rand_like(embedded[..., :1]) >= share)
        if self.config.rich_encoder:
            embedded = embedded + self.repeat_mark(source_marks(torch, source).to(embedded.dtype))
        strength = strength.to(embedded.dtype)[:, None, None]
        guide = None
        if guidance is not None and self.config.guided:
            guide = self.guidance(guidance, self._embed(self.embedding, guidance))
            marked = (source[:, :, None] == guidance[:, None]).any(-1, keepdim=True)
            embedded = embedded + self.guidance_mark(marked * strength)
        memory = self.source(source, embedded)
        rightward, leftward = memory.states.chunk(2, -1)
        documents = torch.arange(len(source), device=source.device)
        hidden = torch.cat([rightward[documents, (source != PAD).sum(1) - 1], leftward[:, 0]], -1)
        written = source.new_empty(len(source), beams, 0)
        return GRUState(memory, guide, strength, hidden[:, None].expand(-1, beams, -1), written)

    def step(self, tokens: Tensor, state: GRUState) -> Tensor:
        state.written = torch.cat([state.written, tokens[..., None]], -1)
        trails = [trail[:, :, -1] for trail in self._trails(state.written, state)]
        inputs = self._decoder_inputs(tokens, state, *trails[:1])
        hidden = self.decoder(inputs.flatten(0, 1)[:, None], state.hidden.flatten(0, 1))
        state.hidden = hidden.view(*tokens.shape, -1)
        return self._logits(self._choose(state.hidden, state, *trails))

    def _teacher_forced(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> _Choice:
        state = self._encode(source, guidance, strength, beams=1)
        trails = self._trails(previous, state)
        inputs = self._decoder_inputs(previous, state, *trails[:1])
        return self._choose(self.decoder(inputs, state.hidden[:, 0]), state, *trails)

    def _embed(self, embedding: nn.Embedding, tokens: Tensor) -> Tensor:
        return embedding(tokens) * self.config.embedding_size**0.5

    def _trails(self, previous: Tensor, state: GRUState) -> list[Tensor]:
        memories = [state.source, state.guidance] if self.config.copying else []
        return [memory.trail(previous) for memory in memories if memory is not None]

    def _decoder_inputs(
        self, tokens: Tensor, state: GRUState, trail: Tensor | None = None
    ) -> Tensor:
        if trail is None:
            return self._embed(self.target_embedding, tokens)
        # The decoder also reads the source where its last token stands (Gu et al. 2016), above
        # all where the last two do. That is how it keeps its place in a name it has never seen.
        places = trail[..., 0] + 8 * trail[..., 1]
        read = (places / places.sum(-1, keepdim=True).clamp(min=1)) @ state.source.states
        return torch.cat([self._embed(self.embedding, tokens), read], -1)

    def _choose(
        self,
        hidden: Tensor,
        state: GRUState,
        source_trail: Tensor | None = None,
        guidance_trail: Tensor | None = None,
    ) -> _Choice:
        """`hidden` is `[documents, steps or beams, width]`."""
        source, guide = state.source, state.guidance
        if guide is not None:
            guide_scores = self.guidance.attention(hidden, guide, guidance_trail)
            advice = guide_scores.exp().to(guide.states.dtype) @ guide.states
            hidden = hidden + state.strength * self.guidance_output(advice)
        scores = self.source.attention(hidden, source, source_trail)
        weights = scores.exp()
        features = torch.cat([hidden, weights.to(source.states.dtype) @ source.states], -1)
        if not self.config.copying:
            return _Choice(features, weights)

        tokens, copied = source.tokens, scores + self.source.copy_gate(features)
        if guide is not None:
            gate = self.guidance.copy_gate(torch.cat([hidden, advice], -1))
            gate = gate + state.strength.log().clamp(min=NEVER)
            tokens = torch.cat([tokens, guide.tokens], -1)
            copied = torch.cat([copied, guide_scores + gate], -1)
        features = drop_per_sequence(features, self.config.dropout, self.training)
        return _Choice(features, weights, tokens, copied)

    def _logits(self, choice: _Choice) -> Tensor:
        output = self.output(choice.features)
        if choice.tokens is None or choice.copied is None:
            return output
        generated = F.linear(output, self.embedding.weight).log_softmax(-1, dtype=torch.float32)
        return add_copies(generated, choice.tokens, choice.copied)
