"""`--task guided_translation`: the flags and conventions of the GSum authors' fork of fairseq."""

from argparse import Namespace
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from fairseq.tasks import register_task

from guided_fairseq.checkpoints.fairseq_file import authors_card
from guided_fairseq.errors import InputError
from guided_fairseq.files.data_folder import stream_prefix
from guided_fairseq.tasks.config import GuidedSummarizationConfig
from guided_fairseq.tasks.guided_summarization import GuidedSummarizationTask
from guided_fairseq.tasks.triplets import has_stream
from guided_fairseq.text.tokenizer import Frames

TASK = "guided_translation"


@dataclass
class GuidedTranslationConfig(GuidedSummarizationConfig):
    source_lang: str = field(default="source", metadata={"help": "must be source"})
    target_lang: str = field(default="target", metadata={"help": "must be target"})
    truncate_source: bool = field(default=False, metadata={"help": "always on, for every stream"})


@register_task(TASK, dataclass=GuidedTranslationConfig)
class GuidedTranslationTask(GuidedSummarizationTask):
    def __init__(self, cfg: GuidedTranslationConfig, **options: Any) -> None:
        if (cfg.source_lang, cfg.target_lang) != ("source", "target"):
            raise InputError("Binarize and train with --source-lang source --target-lang target.")
        super().__init__(cfg, **options)

    def build_model(self, args: Namespace, from_checkpoint: bool = False) -> Any:
        if not from_checkpoint:
            if not (self.cfg.no_guidance or has_stream(self.folder, "train", "guidance")):
                raise InputError(
                    f"{stream_prefix(self.folder, 'train', 'guidance')}.bin does not exist. "
                    "Binarize the guidance too, or pass --no-guidance."
                )
            vars(args).setdefault("guidance_start", "random")
        elif self._stored_card is None and args.task == TASK:
            # fairseq shows a task only the flags of a checkpoint, and the authors' has no card.
            self._stored_card = authors_card(vars(args), len(self.source_dictionary))
        model = super().build_model(args, from_checkpoint)
        self._stored_card = None  # the next model of an ensemble has its own
        return model

    def load_dataset(self, split: str, **options: Any) -> None:
        """The authors decode with `<s>` before every stream, but compute the loss without it."""
        card = self.card
        if "epoch" in options:  # which fairseq passes in training and validation alone
            frames = {name: replace(frame, bos=False) for name, frame in vars(card.frames).items()}
            self.card = replace(card, frames=Frames(**frames))
        try:
            super().load_dataset(split, **options)
        finally:
            self.card = card
        # Their --max-tokens does not count guidance. Counting it would halve their batches.
        dataset = self.datasets[split]
        counted = [stream.sizes for name, stream in dataset.streams.items() if name != "guidance"]
        dataset.sizes = np.max(counted, axis=0)
