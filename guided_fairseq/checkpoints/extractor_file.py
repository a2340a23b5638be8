"""The checkpoint of a sentence extractor: fairseq's file, with a card of its own."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from torch import nn

from guided_fairseq.checkpoints.checkpoint import Weights, check_shapes
from guided_fairseq.checkpoints.unpickling import read_torch_file
from guided_fairseq.checkpoints.word_ext_card import WordExtCard
from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import BertConfig
from guided_fairseq.nn.extractors import BertExt, ExtractorConfig, MatchSum
from guided_fairseq.nn.skeleton import without_weights
from guided_fairseq.text.tokenizer import Tokenizer

FORMAT_VERSION = 1
_NETWORKS = {"bert_ext": BertExt, "match_sum": MatchSum}


@dataclass(frozen=True)
class ExtractorCard:
    key: ClassVar[str] = "guided_fairseq_extractor"  # in a fairseq checkpoint's "task_state"

    family: str
    config: ExtractorConfig
    tokenizer: Tokenizer
    limit: int  # the tokens of a document that are read
    counts: tuple[int, ...]  # the sentences in a selection; MatchSum may have several sizes
    # MatchSum's candidates are made of the `pool` sentences that this BertExt likes best.
    pruner: "ExtractorCard | None" = None
    pool: int = 0

    def new_networks(self) -> nn.ModuleDict:
        networks = nn.ModuleDict({"network": _NETWORKS[self.family](self.config)})
        if self.pruner:
            networks["pruner"] = BertExt(self.pruner.config)
        return networks

    def networks_with(self, weights: Weights, name: str) -> nn.ModuleDict:
        with without_weights():
            networks = self.new_networks()
        wanted = {key: tensor.shape for key, tensor in networks.state_dict().items()}
        check_shapes(name, wanted, {key: tensor.shape for key, tensor in weights.items()})
        networks.load_state_dict(weights, assign=True)
        return networks.eval()

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "family": self.family,
            "config": asdict(self.config),
            "tokenizer": self.tokenizer.to_dict(),
            "limit": self.limit,
            "counts": list(self.counts),
            "pruner": self.pruner and self.pruner.to_dict(),
            "pool": self.pool,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], name: str) -> Self:
        if stored["format"] > FORMAT_VERSION or stored["family"] not in _NETWORKS:
            raise InputError(f"{name} was saved by a newer guided-fairseq. Upgrade to open it.")
        encoder = BertConfig(**stored["config"]["encoder"])
        return cls(
            stored["family"],
            ExtractorConfig(**stored["config"] | {"encoder": encoder}),
            Tokenizer.from_dict(stored["tokenizer"]),
            stored["limit"],
            tuple(stored["counts"]),
            stored["pruner"] and cls.from_dict(stored["pruner"], name),
            stored["pool"],
        )


def checkpoint_file(name: str | Path) -> Path:
    """The file itself, or the best checkpoint in a --save-dir."""
    path = Path(name)
    for file in (path, path / "checkpoint_best.pt", path / "checkpoint_last.pt"):
        if file.is_file():
            return file
    raise InputError(
        f"There is no checkpoint at {name}. Name a file that fairseq-train saved, or its folder."
    )


def stored_card(task_state: dict[str, Any], name: str) -> ExtractorCard | WordExtCard | None:
    for kind in (ExtractorCard, WordExtCard):
        if stored := task_state.get(kind.key):
            return kind.from_dict(stored, name)
    return None


def read_extraction(path: Path) -> tuple[ExtractorCard | WordExtCard | None, Weights]:
    """What `--task extraction` saved. A checkpoint of another task gives no card."""
    content = read_torch_file(path)
    try:
        if not (card := stored_card(content.get("task_state") or {}, str(path))):
            return None, {}
        return card, {key: tensor.float() for key, tensor in content["model"].items()}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is a damaged extractor ({error!r}).") from None


def read_extractor(path: Path) -> tuple[ExtractorCard, nn.ModuleDict] | None:
    """BertExt or MatchSum, or None for a checkpoint of another kind."""
    card, weights = read_extraction(path)
    if not isinstance(card, ExtractorCard):
        return None
    return card, card.networks_with(weights, str(path))
