"""Our beam search behind fairseq's interface, and our networks behind fairseq's generator."""

from dataclasses import replace
from typing import Any

import torch
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, FairseqIncrementalDecoder
from torch import Tensor, nn

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.decoding.beam_search import beam_search, force
from guided_fairseq.decoding.blocking import block_repeats
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.nn.batches import row_strengths
from guided_fairseq.nn.network import BOS, EOS
from guided_fairseq.runtime.engine import Array, Engine
from guided_fairseq.runtime.torch_engine import TorchEngine

# The generation flags that our search lacks, with their values when off.
_FAIRSEQ_ONLY = {
    "sampling": False,
    "diverse_beam_groups": -1,
    "diversity_rate": -1.0,
    "match_source_len": False,
    "constraints": None,
    "prefix_size": 0,
    "temperature": 1.0,
    "lm_path": None,
    "max_len_a": 0,
}


def is_plain_beam_search(args: Any) -> bool:
    return all(getattr(args, flag, off) == off for flag, off in _FAIRSEQ_ONLY.items())


def search_settings(args: Any, card: Card) -> SearchSettings:
    """The flags' settings, and the model's own where fairseq has no flag."""
    return replace(
        SearchSettings(**card.search),
        beam=args.beam,
        min_len=args.min_len,
        max_len=args.max_len_b,
        lenpen=0.0 if args.unnormalized else args.lenpen,
        no_repeat_ngram_size=args.no_repeat_ngram_size,
        unkpen=args.unkpen,
        early_stopping=True,
        forced_end=True,
    )


def _given(engine: Engine, tensor: Tensor) -> Array:
    return tensor if isinstance(engine, TorchEngine) else tensor.numpy()


def _streams(
    engine: Engine, card: Card, source: Tensor, guidance: Tensor | None
) -> tuple[Array, Array | None, Array]:
    strength = row_strengths(source, guidance, card.config.strength)
    given_guidance = None if guidance is None else _given(engine, guidance)
    return _given(engine, source), given_guidance, _given(engine, strength)


class BeamGenerator:
    eos = EOS

    def __init__(self, engine: Engine, settings: SearchSettings) -> None:
        self.engine = engine
        self.settings = settings

    def generate(self, models: list[Any], sample: dict[str, Any], **_: Any) -> list[list[dict]]:
        (model,) = models
        source, guidance = sample["net_input"]["src_tokens"], sample["net_input"]["z_tokens"]
        opening = model.card.frames.target.opening
        found = beam_search(
            self.engine,
            *_streams(self.engine, model.card, source, guidance),
            self.settings,
            force_bos=bool(opening),
            bos=opening[0] if opening else BOS,
            score_forced_end=True,
            symbols=model.card.tokenizer.target.symbols if model.card.tokenizer else (),
        )
        return [
            [
                {
                    "tokens": torch.as_tensor(hypothesis.tokens),
                    "score": torch.tensor(hypothesis.score),
                    "positional_scores": torch.as_tensor(hypothesis.token_scores),
                    "attention": None,
                    "alignment": torch.empty(0),
                }
                for hypothesis in hypotheses
            ]
            for hypotheses in found
        ]


class _Inputs(FairseqEncoder):
    """Only carries the tokens. The decoder's first step encodes them, once a document."""

    def forward(self, src_tokens: Tensor, z_tokens: Tensor | None, **_: Any) -> list[Tensor | None]:
        return [src_tokens, z_tokens]

    def reorder_encoder_out(
        self, streams: list[Tensor | None], order: Tensor
    ) -> list[Tensor | None]:
        return [None if tokens is None else tokens[order] for tokens in streams]


class _Steps(FairseqIncrementalDecoder):
    """Treats each of fairseq's hypotheses as a document with one beam."""

    def __init__(self, engine: Engine, card: Card, steps: int) -> None:
        super().__init__(None)
        self.engine = engine
        self.card = card
        self.steps = min(steps, engine.max_positions)

    def max_positions(self) -> int:
        return self.steps

    def forward(self, tokens: Tensor, encoder_out: list[Any], incremental_state: dict) -> tuple:
        if not incremental_state:
            streams = _streams(self.engine, self.card, *encoder_out)
            incremental_state["state"] = self.engine.encode(*streams, 1, self.steps)
        newest = _given(self.engine, tokens[:, -1:])
        logits = torch.as_tensor(self.engine.step(newest, incremental_state["state"]))
        if tokens.size(1) == 1 and (opening := self.card.frames.target.opening):
            force(logits, opening[0])
        return logits, None

    def reorder_incremental_state_scripting(self, incremental_state: dict, order: Tensor) -> None:
        self.engine.reorder(incremental_state["state"], documents=_given(self.engine, order))


def for_fairseq_generator(engine: Engine, card: Card, args: Any) -> FairseqEncoderDecoderModel:
    longest_source = card.frames.source.limit
    steps = args.max_len_b + int(args.max_len_a * longest_source)
    steps = max(steps, longest_source) if args.match_source_len else steps
    return FairseqEncoderDecoderModel(_Inputs(None), _Steps(engine, card, steps + 1))


class RepeatBlocker(nn.Module):
    """Replaces fairseq's blocker, which does nothing without its CUDA extension."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(
        self, tokens: Tensor, log_probs: Tensor, _batch: int, _beam: int, step: int
    ) -> Tensor:
        block_repeats(log_probs, tokens[:, 1 : step + 1], self.size)
        return log_probs
