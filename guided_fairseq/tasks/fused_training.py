"""`--criterion fused_cross_entropy` and `--optimizer fused_adamw`, neither of which needs apex."""

from ast import literal_eval
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdamConfig
from omegaconf import II
from torch import Tensor, nn


@dataclass
class FusedCrossEntropyConfig(FairseqDataclass):
    label_smoothing: float = field(default=0.0, metadata={"help": "0 means no smoothing"})
    sentence_avg: bool = II("optimization.sentence_avg")


@register_criterion("fused_cross_entropy", dataclass=FusedCrossEntropyConfig)
class FusedCrossEntropy(LabelSmoothedCrossEntropyCriterion):
    """The values of label_smoothed_cross_entropy, from the real tokens, a few at a time."""

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> tuple:
        loss, plain = model(**sample["net_input"], target=sample["target"], smoothing=self.eps)
        counts = {"ntokens": sample["ntokens"], "nsentences": len(sample["target"])}
        size = counts["nsentences" if self.sentence_avg else "ntokens"]
        logged = {"loss": loss.detach(), "nll_loss": plain.detach(), "sample_size": size}
        return loss, size, logged | counts


@dataclass
class FusedAdamWConfig(FairseqAdamConfig):
    """adam's flags. fairseq registers a class for one name only."""


@register_optimizer("fused_adamw", dataclass=FusedAdamWConfig)
class FusedAdamW(FairseqOptimizer):
    def __init__(self, cfg: Any, params: Iterable[nn.Parameter]) -> None:
        super().__init__(cfg)
        self._optimizer = torch.optim.AdamW(params, fused=True, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        betas = self.cfg.adam_betas
        return {
            "lr": self.cfg.lr[0],
            "betas": tuple(map(float, literal_eval(betas) if isinstance(betas, str) else betas)),
            "eps": self.cfg.adam_eps,
            "weight_decay": self.cfg.weight_decay,
        }

    @property
    def supports_flat_params(self) -> bool:
        return True

    def multiply_grads(self, factor: Tensor | float) -> None:
        if gradients := [each.grad for each in self.params if each.grad is not None]:
            torch._foreach_mul_(gradients, float(factor))
