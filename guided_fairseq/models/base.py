"""Any of our networks as a fairseq model."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint, Weights
from guided_fairseq.checkpoints.networks import new_network
from guided_fairseq.errors import InputError
from guided_fairseq.guidance.value import FOCUS
from guided_fairseq.nn.batches import row_strengths
from guided_fairseq.nn.fused_loss import projected_loss, smoothed_loss
from guided_fairseq.nn.low_rank import fitted_to
from guided_fairseq.nn.network import PAD, Network
from guided_fairseq.tasks.origin import DataVocabulary, starting_checkpoint


def add_flags(parser: ArgumentParser, names: Iterable[str], kind: type) -> None:
    for name in names:
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=kind.__name__.upper())


def given_flags(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Architectures set no defaults in `args`, so that a starting checkpoint can supply them."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


class GuidedModel(BaseFairseqModel):
    family: str
    network: Network

    def __init__(self, card: Card, args: Namespace) -> None:
        super().__init__()
        self.card = card
        # Adopting the network's children, not the network, keeps its parameters' names.
        self.__dict__["network"] = new_network(card)
        for name, child in self.network.named_children():
            self.add_module(name, child)

    @classmethod
    def new_card(
        cls, args: Namespace, vocabulary: DataVocabulary, guided: bool, origin: Checkpoint | None
    ) -> Card:
        """The model that the flags describe, or `origin`'s where training goes on from one."""
        raise NotImplementedError

    @classmethod
    def training_card(cls, args: Namespace, vocabulary: DataVocabulary, guided: bool) -> Card:
        # Only the identity start leaves a model that never sees guidance exactly as it was.
        args.guidance_start = getattr(args, "guidance_start", "steering") if guided else "identity"
        origin = starting_checkpoint(args, args.guidance_start)
        if origin:
            if origin.card.family != cls.family:
                raise InputError(f"{origin.name} is a {origin.card.family}, not a {args.arch}.")
            origin = replace(origin, card=vocabulary.fit(origin.card, origin.name))
        elif getattr(args, "lora_rank", 0):
            raise InputError(
                "--lora-rank changes a trained model. Name one: --finetune-from-model."
            )
        card = cls.new_card(args, vocabulary, guided, origin)
        if FOCUS in vocabulary.guidance_kinds:
            card = card.for_questions()
        tokenizer = card.tokenizer or vocabulary.new_tokenizer()
        kinds = (
            tuple(dict.fromkeys([*card.trained_on, *vocabulary.guidance_kinds])) if guided else ()
        )
        return replace(card, tokenizer=tokenizer, takes_guidance=guided, trained_on=kinds)

    def train(self, mode: bool = True) -> Self:
        self.network.train(mode)
        return super().train(mode)

    def choose_trained_parameters(self, guidance_only: bool) -> None:
        # DDP waits for every parameter's gradient, so those that get none must be frozen.
        self.requires_grad_(not guidance_only)
        for parameter in self.network.guidance_parameters():
            parameter.requires_grad_(self.card.takes_guidance)

    def load_state_dict(self, weights: Weights, strict: bool = True, **options: Any) -> Any:
        return super().load_state_dict(fitted_to(self.state_dict(), weights), strict, **options)

    def forward(
        self,
        src_tokens: Tensor,
        z_tokens: Tensor | None,
        prev_output_tokens: Tensor,
        target: Tensor | None = None,
        smoothing: float = 0.0,
        **_unused: Any,
    ) -> tuple[Tensor, Tensor | None]:
        """The logits and None. With `target`, the smoothed loss and the plain one, both summed.

        The fused loss is computed here and not by another method, because
        DistributedDataParallel averages the gradients only of what passes through `forward`.
        """
        strength = row_strengths(src_tokens, z_tokens, self.card.config.strength)
        inputs = src_tokens, z_tokens, strength, prev_output_tokens
        if target is None:
            return self.network(*inputs), None
        is_token = target != PAD
        if features := self.network.features(*inputs):
            states, weight = features
            return projected_loss(states[is_token], weight, target[is_token], smoothing)
        loss, plain, _ = smoothed_loss(self.network(*inputs)[is_token], target[is_token], smoothing)
        return loss, plain

    def get_normalized_probs(
        self, net_output: tuple, log_probs: bool, sample: Any = None
    ) -> Tensor:
        normalize = torch.log_softmax if log_probs else torch.softmax
        return normalize(net_output[0], dim=-1, dtype=torch.float32)
