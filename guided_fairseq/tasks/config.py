"""The task's flags."""

from dataclasses import dataclass, field
from typing import Any, Optional

from fairseq.dataclass import FairseqDataclass

from guided_fairseq.errors import InputError


def _flag(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


# fairseq reads these annotations, and knows only the Optional spelling.
# ruff: noqa: UP045
@dataclass
class GuidedSummarizationConfig(FairseqDataclass):
    data: Optional[str] = _flag(None, "a folder that `gsum prepare` made")
    no_guidance: bool = _flag(False, "leave the guidance stream out")
    strength: Optional[float] = _flag(None, "from 0 to 1 (default: the model's own)")
    precision: str = _flag(
        "auto",
        "auto, fp32, bf16, fp16 or int8; auto trains in fp32, and decodes in the fastest one",
    )
    compile: bool = _flag(False, "torch.compile the feed-forward blocks")
    checkpoint_activations: bool = _flag(False, "compute each layer twice, to save memory")
    max_source_positions: Optional[int] = _flag(None, "truncate sources to this many tokens")
    max_guidance_positions: Optional[int] = _flag(None, "truncate guidance to this many tokens")
    max_target_positions: Optional[int] = _flag(None, "truncate targets to this many tokens")
    source_dropout: float = _flag(0.0, "share of training rows that lose their source")
    guidance_dropout: float = _flag(0.0, "share of training rows that lose their guidance")
    train_guidance_only: bool = _flag(False, "freeze all but the guidance parameters")
    lora_rank: int = _flag(0, "train only a change of this rank to each linear layer")
    lora_skip_layers: int = _flag(0, "leave so many of the encoder's lowest layers unchanged")
    summary_settings: str = _flag(
        "{}", 'JSON, such as {"beam": 6}: how --eval-rouge and `gsum summarize` decode this model'
    )
    eval_rouge: bool = _flag(False, "report rouge1, rouge2 and rougeL on the validation set")
    eval_rouge_lang: str = _flag("en", "the language for --eval-rouge: en or bn")
    fairseq_search: bool = _flag(False, "use fairseq's generator for plain beam search too")


def check_config(config: GuidedSummarizationConfig) -> None:
    if config.strength is not None and not 0 <= config.strength <= 1:
        raise InputError(f"--strength must be from 0 to 1, not {config.strength}.")
    shares = (config.source_dropout, config.guidance_dropout)
    if min(shares) < 0 or sum(shares) > 1:
        raise InputError("--source-dropout and --guidance-dropout are shares, at most 1 together.")
    if min(config.lora_rank, config.lora_skip_layers) < 0:
        raise InputError("--lora-rank and --lora-skip-layers must be 0 or more.")
    if config.lora_skip_layers and not config.lora_rank:
        raise InputError("--lora-skip-layers needs --lora-rank.")
    if config.eval_rouge_lang not in ("en", "bn"):
        raise InputError(f"--eval-rouge-lang must be en or bn, not {config.eval_rouge_lang}.")
