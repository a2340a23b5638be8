"""`--criterion copying_cross_entropy`, the fast loss of `gru_copy` and `gru_pointer`."""

from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.criterions.cross_entropy import CrossEntropyCriterion, CrossEntropyCriterionConfig

from guided_fairseq.errors import InputError
from guided_fairseq.nn.batches import row_strengths
from guided_fairseq.nn.gru_pointer import GRUPointer


@dataclass
class CopyingCrossEntropyConfig(CrossEntropyCriterionConfig):
    """cross_entropy's flags. fairseq registers a class for one name only."""


@register_criterion("copying_cross_entropy", dataclass=CopyingCrossEntropyConfig)
class CopyingCrossEntropy(CrossEntropyCriterion):
    """The values of cross_entropy, from the probabilities of the right tokens alone."""

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> tuple:
        network, inputs = model.network, sample["net_input"]
        if not getattr(network.config, "copying", isinstance(network, GRUPointer)):
            raise InputError(
                "copying_cross_entropy is for --arch gru_copy and gru_pointer. Use cross_entropy."
            )
        source, guidance = inputs["src_tokens"], inputs["z_tokens"]
        strength = row_strengths(source, guidance, network.config.strength)
        loss = network.copying_loss(
            source, guidance, strength, inputs["prev_output_tokens"], sample["target"]
        )
        counts = {"ntokens": sample["ntokens"], "nsentences": len(source)}
        size = counts["nsentences" if self.sentence_avg else "ntokens"]
        return loss, size, {"loss": loss.detach(), "sample_size": size} | counts
