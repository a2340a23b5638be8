"""The parts of the GRU network: recurrent layers, attention and copying."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from guided_fairseq.nn.gru_steps import GRUSteps
from guided_fairseq.nn.network import PAD

# The score of padding. It is finite, so that no gradient becomes NaN, and it fits in fp16.
NEVER = -1e4


def drop_per_sequence(inputs: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout that hides the same units at every position of `[rows, length, units]`."""
    if not (training and rate):
        return inputs
    return inputs * F.dropout(torch.ones_like(inputs[:, :1]), rate)


class DropoutGRU(nn.Module):
    """One left-to-right GRU layer, with dropout on its inputs and on what its gates recall.

    A mask lasts for a whole sequence. With `exact_masks` each row draws its own recurrent mask,
    as in Keras. Otherwise the batch shares one, which folds into the weights of torch's fused GRU.
    """

    def __init__(
        self, inputs: int, units: int, dropout: float, recurrent_dropout: float, exact_masks: bool
    ) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, units, batch_first=True)
        self.dropout = dropout
        self.recurrent_dropout = recurrent_dropout
        self.exact_masks = exact_masks
        input_weight, recurrent_weight, *_ = self.gru.parameters()
        for gate in recurrent_weight.detach().chunk(3):
            nn.init.orthogonal_(gate)
        nn.init.xavier_uniform_(input_weight)

    def forward(self, inputs: Tensor, hidden: Tensor | None = None) -> Tensor:
        """The states `[rows, length, units]` that follow `hidden` `[rows, units]`."""
        # Under any autocast, cuDNN's GRU runs in fp16. Training in bf16 does not scale the loss,
        # so its small gradients would be lost.
        if inputs.is_cuda and torch.get_autocast_dtype("cuda") == torch.bfloat16:
            with torch.autocast("cuda", enabled=False):
                return self._states(inputs, hidden)
        return self._states(inputs, hidden)

    def _states(self, inputs: Tensor, hidden: Tensor | None) -> Tensor:
        weight: Tensor = self.gru.get_parameter("weight_hh_l0")
        inputs = drop_per_sequence(inputs, self.dropout, self.training).to(weight.dtype)
        if hidden is None:
            hidden = weight.new_zeros(len(inputs), self.gru.hidden_size)
        hidden = hidden.to(weight.dtype).contiguous()
        if not self.training:
            return self.gru(inputs, hidden[None])[0]
        if self.recurrent_dropout:
            mask = torch.ones_like(hidden if self.exact_masks else hidden[:1])
            mask = F.dropout(mask, self.recurrent_dropout)
            if self.exact_masks:
                return self._unrolled(inputs, hidden, mask)
            weight = weight * mask
        if inputs.is_cpu:
            input_weight, _, input_bias, recurrent_bias = self.gru.parameters()
            given = F.linear(inputs.transpose(0, 1).contiguous(), input_weight, input_bias)
            others = (each.to(given.dtype) for each in (hidden, weight, recurrent_bias))
            return GRUSteps.apply(given, *others).transpose(0, 1)
        if not self.recurrent_dropout:
            return self.gru(inputs, hidden[None])[0]
        return functional_call(self.gru, {"weight_hh_l0": weight}, (inputs, hidden[None]))[0]

    def _unrolled(self, inputs: Tensor, hidden: Tensor, mask: Tensor) -> Tensor:
        input_weight, recurrent_weight, input_bias, recurrent_bias = self.gru.parameters()
        states = []
        for given in F.linear(inputs, input_weight, input_bias).unbind(1):
            recalled = F.linear(hidden * mask, recurrent_weight, recurrent_bias)
            reset_given, update_given, new_given = given.chunk(3, -1)
            reset_recalled, update_recalled, new_recalled = recalled.chunk(3, -1)
            reset = torch.sigmoid(reset_given + reset_recalled)
            update = torch.sigmoid(update_given + update_recalled)
            new = torch.tanh(new_given + reset * new_recalled)
            hidden = new + update * (hidden - new)
            states.append(hidden)
        return torch.stack(states, 1)


class BidirectionalGRU(nn.Module):
    """Reads right-padded rows both ways, without packed sequences, which are slow on a CPU."""

    def __init__(self, rightward: DropoutGRU, leftward: DropoutGRU) -> None:
        super().__init__()
        self.rightward = rightward
        self.leftward = leftward

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Both directions' states, side by side: `[rows, length, 2 × units]`."""
        rows, length, _ = inputs.shape
        positions = torch.arange(length, device=inputs.device)
        # Each row is mirrored within its own length, so padding is read last in both directions.
        mirrored = (lengths[:, None] - 1 - positions) % length
        order = (mirrored + length * torch.arange(rows, device=inputs.device)[:, None]).flatten()

        def mirror(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, order).view(rows, length, -1)

        return torch.cat([self.rightward(inputs), mirror(self.leftward(mirror(inputs)))], -1)


@dataclass(frozen=True)
class Memory:
    """An encoded input: `tokens` is `[documents, length]`, and the others add a width."""

    tokens: Tensor
    states: Tensor
    keys: Tensor

    def select(self, documents: Tensor) -> "Memory":
        return Memory(self.tokens[documents], self.states[documents], self.keys[documents])

    def trail(self, previous: Tensor) -> Tensor:
        """Where the headline so far lies in this input, after each token of `previous`.

        `[documents, ..., steps]` gives `[documents, ..., steps, length, 3]`: whether a position
        holds the last token, whether it ends the last two, and whether its token has been written.
        """
        tokens = self.tokens.view(len(self.tokens), *[1] * (previous.dim() - 1), -1)
        last = (previous[..., None] == tokens) & (tokens != PAD)
        last_two = last & F.pad(last, (1, -1, 1, -1))
        return torch.stack([last, last_two, last.cumsum(-2) > 0], -1).to(self.keys.dtype)


class Attention(nn.Module):
    """Scores an input's positions: additively (Bahdanau et al. 2014), or by a dot product."""

    def __init__(self, width: int, size: int, additive: bool, copying: bool) -> None:
        super().__init__()
        self.key = nn.Linear(width, size, bias=False)
        self.query = nn.Linear(width, size)
        self.energy = nn.Linear(size, 1, bias=False) if additive else None
        self.trail_weights = nn.Linear(width, 3) if copying else None
        if self.trail_weights is not None:
            with torch.no_grad():
                self.trail_weights.bias.copy_(torch.tensor([2.0, 2.0, -2.0]))

    def forward(self, hidden: Tensor, memory: Memory, trail: Tensor | None) -> Tensor:
        """Log-weights `[documents, queries, length]` for `hidden` `[documents, queries, width]`."""
        queries = self.query(hidden)
        if self.energy is None:
            scores = (queries * queries.size(-1) ** -0.5) @ memory.keys.mT
        else:
            scores = self.energy(torch.tanh(queries[:, :, None] + memory.keys[:, None]))[..., 0]
        scores = scores.float()
        if self.trail_weights is not None and trail is not None:
            # Favours the position after the one just copied, and avoids what has been said.
            last, last_two, written = (trail * self.trail_weights(hidden)[:, :, None]).unbind(-1)
            scores = scores + F.pad(last + last_two, (1, -1)) + written
        return scores.masked_fill(memory.tokens[:, None] == PAD, NEVER).log_softmax(-1)


def add_copies(generated: Tensor, tokens: Tensor, copied: Tensor) -> Tensor:
    """Logits `log(exp(generated) + the sum of exp(copied) over the positions of each token)`.

    `generated` is `[documents, queries, vocabulary]`, `tokens` is `[documents, length]` and
    `copied` is `[documents, queries, length]`. Only the input's own tokens are recomputed.
    """
    # A token's mass is gathered at its first position, and the other positions add nothing.
    first = (tokens[:, :, None] == tokens[:, None]).byte().argmax(-1)
    index = tokens[:, None].expand_as(copied)
    odds = (copied - generated.gather(-1, index)).clamp(max=60).exp()
    odds = torch.zeros_like(odds).scatter_add(-1, first[:, None].expand_as(odds), odds)
    return generated.scatter_add(-1, index, odds.log1p())


def copying_cross_entropy(
    features: Tensor,
    generate: Callable[[Tensor], Tensor],
    tokens: Tensor,
    copied: Tensor,
    target: Tensor,
) -> Tensor:
    """That of `add_copies`, summed, where `generate` makes logits of `features`."""
    is_token = target != PAD
    is_match = tokens[:, None] == target[..., None]
    copied = copied[is_token]
    # In bf16, a CPU compiles a kernel for each new shape, so there had better be few.
    spare = -len(copied) % 32
    logits = generate(F.pad(features[is_token], (0, 0, 0, spare))).float()
    losses = F.cross_entropy(logits, F.pad(target[is_token], (0, spare)), reduction="none")
    generated = -losses[: len(copied)]
    right = torch.logaddexp(generated, copied.where(is_match[is_token], NEVER).logsumexp(-1))
    return (F.softplus(copied.logsumexp(-1)) - right).sum()
