"""Summaries of a few validation rows, beside the curves in TensorBoard."""

import html
from pathlib import Path
from typing import Any

import regex
from fairseq import utils
from fairseq.logging import progress_bar

from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.runtime.torch_engine import TorchEngine
from guided_fairseq.tasks.generators import BeamGenerator
from guided_fairseq.tasks.triplets import TripletDataset
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.words import one_line

_ROWS = 4
_MARKDOWN = regex.compile(r"[\\`*_\[\]]")


class SampleSummaries:
    """The same rows at every validation, so that a slider shows the model learn."""

    def __init__(self, log_folder: str) -> None:
        # A run of its own, since TensorBoard follows only the newest file in a folder.
        self._writer = progress_bar.SummaryWriter(str(Path(log_folder, "samples")))
        self._last_update = -1

    @classmethod
    def if_wanted(cls, log_folder: str | None) -> "SampleSummaries | None":
        """Where TensorBoard is not installed, fairseq itself says so."""
        return cls(log_folder) if log_folder and progress_bar.SummaryWriter else None

    def write(self, model: Any, rows: TripletDataset, tokenizer: Tokenizer, update: int) -> None:
        if update == self._last_update:  # the next of several validation sets
            return
        self._last_update = update
        items = [rows[index] for index in range(min(_ROWS, len(rows)))]
        engine = TorchEngine(model.eval().network)
        sample = utils.apply_to_sample(lambda each: each.to(engine.device), rows.collater(items))
        generator = BeamGenerator(engine, SearchSettings(**model.card.search))
        for item, found in zip(items, generator.generate([model], sample), strict=True):
            texts = {
                "Summary": tokenizer.decode(found[0]["tokens"].tolist()),
                "Reference": tokenizer.decode(item["target"]),
                "Guidance": tokenizer.source.decode(item.get("guidance", [])),
                "Source": tokenizer.source.decode(item["source"]),
            }
            page = "\n\n".join(f"**{name}:** {_as_text(text)}" for name, text in texts.items())
            self._writer.add_text(f"row {item['id'] + 1}", page, update)
        self._writer.flush()


def _as_text(text: str) -> str:
    """TensorBoard reads Markdown."""
    return _MARKDOWN.sub(r"\\\g<0>", html.escape(one_line(text), quote=False))
