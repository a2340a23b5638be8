"""`--optimizer two_adams --lr-scheduler two_rates`: one curve for BERT, and one for the rest."""

from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from torch import nn

from guided_fairseq.errors import InputError

# The new layers come first, because fairseq reports the first group's rate.
_GROUPS = ["new", "bert"]


def mark_as_bert(module: nn.Module) -> None:
    # An optimizer gets no names. fairseq copies this attribute to the fp32 weights of --fp16.
    for parameter in module.parameters():
        vars(parameter)["param_group"] = "bert"


@register_optimizer("two_adams", dataclass=FairseqAdamConfig)
class TwoAdams(FairseqAdam):
    supports_flat_params = False

    def __init__(self, cfg: FairseqAdamConfig, params: list[nn.Parameter]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        groups = [
            {
                "name": name,
                "params": [p for p in params if vars(p).get("param_group", "new") == name],
            }
            for name in _GROUPS
        ]
        self._optimizer = torch.optim.AdamW(groups, fused=True, **self.optimizer_config)


@dataclass
class TwoRatesConfig(FairseqDataclass):
    warmup_updates: int = field(default=10_000, metadata={"help": "of the new layers"})
    bert_lr: float = field(default=0.002, metadata={"help": "what --lr is to the new layers"})
    bert_warmup_updates: int = field(default=20_000, metadata={"help": "of BERT"})
    lr: Any = "${optimization.lr}"


@register_lr_scheduler("two_rates", dataclass=TwoRatesConfig)
class TwoRates(FairseqLRScheduler):
    """Both rates depend on the update's number alone, so a resumed run needs no state of ours."""

    def __init__(self, cfg: TwoRatesConfig, optimizer: FairseqOptimizer) -> None:
        super().__init__(cfg, optimizer)
        if [group.get("name") for group in optimizer.param_groups] != _GROUPS:
            raise InputError("--lr-scheduler two_rates needs --optimizer two_adams.")
        self._curves = [(cfg.lr[0], cfg.warmup_updates), (cfg.bert_lr, cfg.bert_warmup_updates)]
        if len(cfg.lr) > 1 or not all(scale >= 0 and warmup >= 1 for scale, warmup in self._curves):
            raise InputError(
                "two_rates needs one --lr and a --bert-lr of 0 or more, "
                "and --warmup-updates and --bert-warmup-updates of 1 or more."
            )

    def step_update(self, num_updates: int) -> float:
        step = num_updates + 1
        new, bert = (scale * min(step**-0.5, step * warmup**-1.5) for scale, warmup in self._curves)
        # Not `set_lr`, which gives every group one rate.
        for group, rate in zip(self.optimizer.param_groups, (new, bert), strict=True):
            group["lr"] = rate
        metrics.log_scalar("bert_lr", bert, weight=0, priority=300)
        return new
