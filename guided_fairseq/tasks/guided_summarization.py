"""`--task guided_summarization`"""

import json
import logging
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.tasks import FairseqTask, register_task
from torch import Tensor

from guided_fairseq.checkpoints.card import CARD_KEY, Card
from guided_fairseq.checkpoints.loading import bart_tokenizer
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.nn.acceleration import compile_feed_forward, recompute_activations
from guided_fairseq.nn.low_rank import add_low_rank
from guided_fairseq.runtime.allocator import keep_freed_memory
from guided_fairseq.runtime.choosing import make_engine
from guided_fairseq.runtime.devices import warn_once_of_slow_bf16, without_cudnn_attention
from guided_fairseq.runtime.engine import Engine
from guided_fairseq.runtime.formats import check_precision
from guided_fairseq.runtime.torch_engine import TorchEngine
from guided_fairseq.tasks import generators, interactive, validation_rouge
from guided_fairseq.tasks.config import GuidedSummarizationConfig, check_config
from guided_fairseq.tasks.origin import DataVocabulary, check_low_rank
from guided_fairseq.tasks.sample_summaries import SampleSummaries
from guided_fairseq.tasks.spelling import naming_flags
from guided_fairseq.tasks.triplets import TripletDataset, drop_inputs, has_stream
from guided_fairseq.text.tokenizer import Frames, Tokenizer
from guided_fairseq.text.vocabularies import Words

logger = logging.getLogger(__name__)


@register_task("guided_summarization", dataclass=GuidedSummarizationConfig)
class GuidedSummarizationTask(FairseqTask):
    """fairseq builds a task from flags, but BOS and truncation must be as they were in training.

    So they are on the model's card, which `build_model` settles before any data is loaded.
    """

    card: Card

    def __init__(self, cfg: GuidedSummarizationConfig, **_: Any) -> None:
        super().__init__(cfg)
        check_config(cfg)
        check_precision(cfg.precision)
        keep_freed_memory()
        self.folder = Path(cfg.data or ".")
        self.vocabulary = DataVocabulary(self.folder)
        self._stored_card: Card | None = None
        self._training_flags = Namespace()

    @property
    def source_dictionary(self) -> Dictionary:
        return self.vocabulary.source

    @property
    def target_dictionary(self) -> Dictionary:
        return self.vocabulary.target

    @property
    def tokenizer(self) -> Tokenizer:
        if self.card.tokenizer is None:
            self.card = replace(self.card, tokenizer=bart_tokenizer())
        assert self.card.tokenizer is not None
        return self.card.tokenizer

    def state_dict(self) -> dict[str, Any]:
        return {CARD_KEY: self.card.to_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if CARD_KEY in state:
            self._stored_card = Card.from_dict(state[CARD_KEY], "The checkpoint")

    def build_model(self, args: Namespace, from_checkpoint: bool = False) -> Any:
        model_class = ARCH_MODEL_REGISTRY[args.arch]
        if not hasattr(model_class, "training_card") or (from_checkpoint and not self._stored_card):
            raise InputError(
                f"{args.arch} is not an architecture of this task. Train a guided one, or turn a "
                "plain BART into one with `gsum convert`."
            )
        if from_checkpoint:
            assert self._stored_card is not None
            card = self.vocabulary.fit(self._stored_card, "the checkpoint")
        else:
            guided = not self.cfg.no_guidance and has_stream(self.folder, "train", "guidance")
            self._check_training_flags(guided)
            card = model_class.training_card(args, self.vocabulary, guided)
        self.card = self._with_flags(card)
        model = model_class(self.card, args)
        if not from_checkpoint:
            self._training_flags = args
            model.choose_trained_parameters(self.cfg.train_guidance_only)
            if self.cfg.lora_rank:
                add_low_rank(model.network, self.cfg.lora_rank, self.cfg.lora_skip_layers)
            check_low_rank(args, model.state_dict())
            with naming_flags():
                if self.cfg.compile:
                    compile_feed_forward(model, training=True)
                if self.cfg.checkpoint_activations:
                    recompute_activations(model)
        return model

    def _check_training_flags(self, guided: bool) -> None:
        if self.cfg.precision == "fp16":
            raise InputError("To train in fp16, pass fairseq's --fp16, which scales the loss.")
        if self.cfg.precision == "int8":
            raise InputError("--precision int8 is for decoding only.")
        if not guided and (self.cfg.train_guidance_only or self.cfg.source_dropout):
            raise InputError("--train-guidance-only and --source-dropout need a guidance stream.")
        logger.info("training %s guidance", "with" if guided else "without")

    def _with_flags(self, card: Card) -> Card:
        frames = {}
        for stream in ("source", "guidance", "target"):
            frame = getattr(card.frames, stream)
            limit = getattr(self.cfg, f"max_{stream}_positions") or frame.limit
            if not 3 <= limit <= card.config.max_positions:
                raise InputError(
                    f"--max-{stream}-positions must be from 3 to {card.config.max_positions}."
                )
            frames[stream] = replace(frame, limit=limit)
        try:
            search = SearchSettings(**(card.search | json.loads(self.cfg.summary_settings)))
        except (TypeError, json.JSONDecodeError):
            names = ", ".join(asdict(SearchSettings()))
            raise InputError(f"--summary-settings must be a JSON object of {names}.") from None
        strength = card.config.strength if self.cfg.strength is None else self.cfg.strength
        config = replace(card.config, strength=strength)
        return replace(card, config=config, frames=Frames(**frames), search=asdict(search))

    def load_dataset(self, split: str, **_: Any) -> None:
        dictionaries = {"source": self.source_dictionary}
        if not self.cfg.no_guidance:
            if has_stream(self.folder, split, "guidance"):
                self._check_takes_guidance()
                dictionaries["guidance"] = self.source_dictionary
            elif self.card.takes_guidance:
                logger.warning("%s has no guidance stream, so it runs unguided", split)
        if has_stream(self.folder, split, "target") or split in ("train", "valid"):
            dictionaries["target"] = self.target_dictionary
        self.datasets[split] = TripletDataset.load(
            self.folder, split, dictionaries, self.card.frames
        )

    def _check_takes_guidance(self) -> None:
        if not self.card.takes_guidance:
            raise InputError(
                "This model has not been trained with guidance, and would ignore it. "
                "Pass --no-guidance, or use a guided model."
            )

    def _autocast(self, sample: dict[str, Any], amp: bool = False) -> torch.autocast:
        device = sample["target"].device
        if bf16 := self.cfg.precision == "bf16":
            warn_once_of_slow_bf16(device)
        return torch.autocast(device.type, torch.bfloat16 if bf16 else torch.float16, bf16 or amp)

    def train_step(
        self,
        sample: dict[str, Any],
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> tuple[Tensor, int, dict[str, Any]]:
        model.train()
        model.set_num_updates(update_num)
        shares = self.cfg.source_dropout, self.cfg.guidance_dropout
        sample = sample | {"net_input": drop_inputs(sample["net_input"], *shares)}
        # Around the backward pass too, where a recomputed layer must get the same kernel.
        with without_cudnn_attention(sample["target"].device):
            with self._autocast(sample, amp=isinstance(optimizer, AMPOptimizer)):
                loss, sample_size, logging_output = criterion(model, sample)
            optimizer.backward(loss * 0 if ignore_grad else loss)
        return loss, sample_size, logging_output

    def valid_step(
        self, sample: dict[str, Any], model: Any, criterion: Any
    ) -> tuple[Tensor, int, dict[str, Any]]:
        with self._autocast(sample), without_cudnn_attention(sample["target"].device):
            loss, sample_size, logging_output = super().valid_step(sample, model, criterion)
            if self.cfg.eval_rouge:
                generator = generators.BeamGenerator(
                    TorchEngine(model.network), SearchSettings(**self.card.search)
                )
                best = [found[0]["tokens"] for found in generator.generate([model], sample)]
                logging_output |= validation_rouge.batch_statistics(
                    [self.tokenizer.decode(tokens.tolist()) for tokens in best],
                    [self.tokenizer.decode(tokens) for tokens in sample["target"].tolist()],
                    self.cfg.eval_rouge_lang,
                )
        return loss, sample_size, logging_output

    @cached_property
    def _samples(self) -> SampleSummaries | None:
        is_first = not torch.distributed.is_initialized() or torch.distributed.get_rank() == 0
        folder = getattr(self._training_flags, "tensorboard_logdir", None)
        return SampleSummaries.if_wanted(folder if is_first else None)

    def post_validate(self, model: Any, stats: dict[str, Any], _: Any) -> None:
        if self._samples:
            rows = self.dataset(self._training_flags.valid_subset.split(",")[0])
            self._samples.write(model, rows, self.tokenizer, stats["num_updates"])

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        validation_rouge.log_means(logging_outputs)

    @naming_flags()
    def build_generator(self, models: list[Any], args: Any, **options: Any) -> Any:
        if args.print_alignment:
            raise InputError(
                "--print-alignment is not supported: fused attention keeps no weights."
            )
        if args.score_reference:
            return super().build_generator(models, args, **options)
        engines = list(map(self._engine, models))
        if (
            len(models) == 1
            and generators.is_plain_beam_search(args)
            and not (self.cfg.fairseq_search or options.get("prefix_allowed_tokens_fn"))
        ):
            return generators.BeamGenerator(engines[0], generators.search_settings(args, self.card))
        adapted = [
            generators.for_fairseq_generator(engine, model.card, args)
            for engine, model in zip(engines, models, strict=True)
        ]
        generator = super().build_generator(adapted, args, **options)
        generator.repeat_ngram_blocker = generators.RepeatBlocker(args.no_repeat_ngram_size)
        return generator

    def _engine(self, model: Any) -> Engine:
        weight = next(model.parameters())
        precision = "fp16" if weight.dtype == torch.float16 else self.cfg.precision
        return make_engine(model.network, precision, weight.device, self.cfg.compile)

    def build_bpe(self, args: Any) -> Any:
        if isinstance(self.tokenizer.source, Words):
            return super().build_bpe(args)
        return interactive.SubwordText(self.tokenizer, self.target_dictionary)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        if not self.cfg.no_guidance and any("\t" in line for line in lines):
            self._check_takes_guidance()
        rows = [interactive.pack_line(line, self.card, self.tokenizer, encode_fn) for line in lines]
        return rows, [len(row) for row in rows]

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], constraints: Any = None
    ) -> TripletDataset:
        if constraints is not None:
            raise InputError("--constraints is not supported: a tab starts the guidance here.")
        return interactive.packed_dataset(src_tokens)

    @naming_flags()
    def inference_step(
        self, generator: Any, models: list[Any], sample: dict, **options: Any
    ) -> Any:
        if "z_tokens" not in sample["net_input"]:
            sample = sample | {"net_input": self.unpacked(sample["net_input"])}
        return super().inference_step(generator, models, sample, **options)

    def unpacked(self, packed: dict[str, Any]) -> dict[str, Any]:
        is_guided = self.card.takes_guidance and not self.cfg.no_guidance
        return interactive.unpack(packed) | ({} if is_guided else {"z_tokens": None})
