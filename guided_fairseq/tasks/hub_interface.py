"""What fairseq's `from_pretrained` gives for our checkpoints, whichever class it is called on."""

from collections.abc import Iterator
from typing import Any

import torch
from fairseq.hub_utils import GeneratorHubInterface
from fairseq.sequence_scorer import SequenceScorer
from torch import Tensor

from guided_fairseq.errors import InputError
from guided_fairseq.tasks.guided_summarization import GuidedSummarizationTask
from guided_fairseq.text.vocabularies import EOS

_BATCH_SIZE = 16


class GuidedHubInterface(GeneratorHubInterface):
    """A line is `source<TAB>guidance`, as in `fairseq-interactive`."""

    def encode(self, sentence: str) -> Tensor:
        return self.task.get_interactive_tokens_and_lengths([sentence], str)[0][0]

    def decode(self, tokens: Tensor) -> str:
        return self.task.tokenizer.decode(tokens.tolist())

    def score(self, sentences: str | list[str]) -> Any:
        """For `source<TAB>guidance<TAB>summary`, what `--score-reference` gives the summary."""
        if not isinstance(sentences, str):
            return list(map(self.score, sentences))
        given, tab, summary = sentences.rpartition("\t")
        if not tab:
            raise InputError("A line to score is source<TAB>guidance<TAB>summary.")
        ids = self.task.card.frames.target.wrap(self.task.tokenizer.encode_target(summary))
        packed = self.encode(given)[None].to(self.device)
        net_input = self.task.unpacked({"src_tokens": packed, "src_lengths": packed[:, 0]})
        net_input["prev_output_tokens"] = packed.new_tensor([[EOS, *ids[:-1]]])
        sample = {"net_input": net_input, "target": packed.new_tensor([ids])}
        return SequenceScorer(self.tgt_dict).generate(self.models, sample)[0][0]

    def _build_batches(self, *arguments: Any) -> Iterator[dict[str, Any]]:
        for batch in super()._build_batches(*arguments):
            yield batch | {"net_input": self.task.unpacked(batch["net_input"])}


_plain_init = GeneratorHubInterface.__init__


def _init(self: GeneratorHubInterface, cfg: Any, task: Any, models: list[torch.nn.Module]) -> None:
    """fairseq asks the flags for a tokenizer, and not the task, so it would split at spaces."""
    _plain_init(self, cfg, task, models)
    if isinstance(task, GuidedSummarizationTask):
        self.__class__ = GuidedHubInterface
        # Training's limit can be less than one whole line.
        cfg.dataset.max_tokens, cfg.dataset.batch_size = None, _BATCH_SIZE


GeneratorHubInterface.__init__ = _init
