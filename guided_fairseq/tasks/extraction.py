"""`--task extraction` and `--criterion extraction`, which train the models that pick sentences."""

import logging
from argparse import Namespace
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Optional

import numpy as np
import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.tasks import FairseqTask, register_task
from torch import Tensor

from guided_fairseq.checkpoints.extractor_file import ExtractorCard, stored_card
from guided_fairseq.checkpoints.word_ext_card import WordExtCard
from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import file_format
from guided_fairseq.files.row_file import RowFile, files_beside, has_fields
from guided_fairseq.metrics import LANGUAGES
from guided_fairseq.runtime.allocator import keep_freed_memory
from guided_fairseq.runtime.devices import warn_once_of_slow_bf16, without_cudnn_attention
from guided_fairseq.tasks.datasets import WholeDataset
from guided_fairseq.text.rows import Row

logger = logging.getLogger(__name__)


def _flag(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


# fairseq reads these annotations, and knows only the Optional spelling.
# ruff: noqa: UP045
@dataclass
class ExtractionConfig(FairseqDataclass):
    data: Optional[str] = _flag(None, "a folder of row files, such as train.jsonl and valid.csv")
    source_field: Optional[str] = _flag(None, "the field with the document")
    target_field: Optional[str] = _flag(None, "the field with the reference")
    precision: str = _flag("fp32", "fp32, or bf16 for autocast")
    rouge_lang: str = _flag("en", "the language of the ROUGE that ranks candidates: en, bn or any")


class RowDataset(WholeDataset):
    """Rows as text. The model tokenizes them, exactly as it will in use."""

    def __init__(self, rows: list[Row], limit: int, shuffle: bool) -> None:
        self.rows = rows
        self.limit = limit
        self.shuffle = shuffle

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    def collater(self, rows: list[Row]) -> dict[str, Any]:
        return {"rows": rows} if rows else {}

    def num_tokens(self, index: int) -> int:
        # Most documents fill a limit.
        return self.limit or len(self.rows[index].source.split())

    def size(self, index: int) -> int:
        return self.num_tokens(index)

    def ordered_indices(self) -> np.ndarray:
        return np.random.permutation(len(self)) if self.shuffle else np.arange(len(self))


@register_task("extraction", dataclass=ExtractionConfig)
class ExtractionTask(FairseqTask):
    card: ExtractorCard | WordExtCard
    source_dictionary = target_dictionary = None

    def __init__(self, cfg: ExtractionConfig, **_: Any) -> None:
        super().__init__(cfg)
        if cfg.precision not in ("fp32", "bf16"):
            raise InputError("--precision must be fp32 or bf16. For fp16, pass fairseq's --fp16.")
        if cfg.rouge_lang not in LANGUAGES:
            raise InputError(f"--rouge-lang must be one of {', '.join(LANGUAGES)}.")
        keep_freed_memory()
        self._rows = cache(self._read_rows)  # a model may need them before fairseq asks

    def state_dict(self) -> dict[str, Any]:
        return {self.card.key: self.card.to_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if not (card := stored_card(state, "The checkpoint")):
            raise InputError("The checkpoint was not trained with --task extraction.")
        self.card = card

    def build_model(self, args: Namespace, from_checkpoint: bool = False) -> Any:
        model_class = ARCH_MODEL_REGISTRY[args.arch]
        if not hasattr(model_class, "untrained"):
            raise InputError(
                f"--task extraction trains word_ext, bert_ext or match_sum, not {args.arch}."
            )
        if from_checkpoint:
            return model_class(self.card, args, self.cfg.rouge_lang)
        # fairseq would train from the start after a mistyped --restore-file.
        if args.restore_file != "checkpoint_last.pt" and not Path(args.restore_file).is_file():
            raise InputError(f"The starting checkpoint {args.restore_file} is not a file.")
        model = model_class.untrained(args, self.cfg.rouge_lang, lambda: self._rows("train"))
        self.card = model.card
        return model

    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if cfg._name != "extraction":
            raise InputError("--task extraction needs --criterion extraction.")
        return ExtractionCriterion(self)

    def _split_file(self, split: str) -> Path:
        found = [
            path
            for path in sorted(Path(self.cfg.data).glob(f"{split}.*"))
            if path.name.removesuffix(".gz").count(".") == 1
            and (has_fields(path) or file_format(path) == ".source")
        ]
        if len(found) != 1:
            raise InputError(
                f"{self.cfg.data} must hold one file of {split} rows, such as {split}.jsonl, or "
                f"{split}.source beside {split}.target. It has {len(found)}."
            )
        return found[0]

    def _read_rows(self, split: str) -> list[Row]:
        path = self._split_file(split)
        names = {"source": self.cfg.source_field, "target": self.cfg.target_field}
        file = RowFile(path, need=("source", "target"), names=names, parallel=files_beside(path))
        rows = [replace(row, fields={}) for row in file if row.source and row.target]
        if not rows:
            raise InputError(f"{path} has no row with both a document and a reference.")
        if empty := len(file) - len(rows):
            logger.warning("%s: left out %d rows with an empty document or reference", path, empty)
        return rows

    def load_dataset(self, split: str, **_: Any) -> None:
        rows, limit = self._rows(split), self.card.limit
        extent = f"up to {limit} tokens" if limit else "whole"
        logger.info("%s: %d rows, each read %s", self._split_file(split), len(rows), extent)
        self.datasets[split] = RowDataset(rows, limit, shuffle=split == "train")


@register_criterion("extraction", dataclass=FairseqDataclass)
class ExtractionCriterion(FairseqCriterion):
    """Each model's own loss. Also reports `rouge`: its selections' mean of ROUGE-1, 2 and L."""

    def forward(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, int, dict[str, Any]]:
        rows = sample["rows"]
        device = next(model.parameters()).device
        if is_bf16 := self.task.cfg.precision == "bf16":
            warn_once_of_slow_bf16(device)
        precision = torch.autocast(device.type, torch.bfloat16) if is_bf16 else nullcontext()
        with precision, without_cudnn_attention(device):
            loss, rouge = model(rows)
        report = {"loss": loss.detach(), "rouge": rouge, "nsentences": len(rows)}
        return loss, len(rows), report | {"ntokens": len(rows) * self.task.card.limit}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        rows = sum(log.get("nsentences", 0) for log in logging_outputs)
        for name in ("loss", "rouge"):
            total = sum(log.get(name, 0) for log in logging_outputs)
            metrics.log_scalar(name, total / max(rows, 1), rows, round=3)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
