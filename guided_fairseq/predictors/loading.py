"""Opens a checkpoint as a predictor of guidance."""

import logging
from pathlib import Path

import torch
from torch import nn

from guided_fairseq.checkpoints.checkpoint import Weights, check_shapes
from guided_fairseq.checkpoints.extractor_file import (
    ExtractorCard,
    checkpoint_file,
    read_extraction,
    read_extractor,
)
from guided_fairseq.checkpoints.word_ext_card import WordExtCard
from guided_fairseq.errors import InputError
from guided_fairseq.guidance.options import Predictor
from guided_fairseq.guidance.sentence_predictor import SentencePredictor
from guided_fairseq.guidance.word_network import shapes
from guided_fairseq.inference.model import Model
from guided_fairseq.predictors.selection import Extractor, Matcher
from guided_fairseq.runtime.devices import choose_device, loading_onto
from guided_fairseq.summarizer import Summarizer
from guided_fairseq.text.sentences import split_sentences

logger = logging.getLogger(__name__)


class _SentencePredictor:
    kinds: tuple[str, ...] = ("sentences",)

    def __init__(self, path: Path, extractor: Extractor | Matcher) -> None:
        self.name, self.files = str(path), [path]
        self._extractor = extractor
        limit = (extractor.card.pruner or extractor.card).limit
        logger.info("%s chooses from the first %d tokens of a document.", path, limit)

    def predict(self, kind: str, sources: list[str], count: int) -> list[str]:
        return self._extractor.select(sources, count)


class WordExt:
    kinds: tuple[str, ...] = ("sentences",)

    def __init__(self, path: Path, card: WordExtCard, weights: Weights) -> None:
        self.name, self.files = str(path), [path]
        wanted = {key: torch.Size(shape) for key, shape in shapes(len(card.vocabulary)).items()}
        check_shapes(self.name, wanted, {key: tensor.shape for key, tensor in weights.items()})
        arrays = {key: tensor.numpy() for key, tensor in weights.items()}
        self.predictor, self._count = SentencePredictor(card.vocabulary, arrays), card.count

    def predict(self, kind: str, sources: list[str], count: int) -> list[str]:
        return ["\n".join(self.predictor.select(text, count or self._count)) for text in sources]


class _SequencePredictor:
    """A summarizer whose targets were oracle guidance (GSum §3.2)."""

    kinds: tuple[str, ...] = ("keywords", "relations")

    def __init__(self, path: Path, device: str | None) -> None:
        self.name, self.files = str(path), [path]
        model = Model.load(path, "auto", device, compile=False)
        if model.card.takes_guidance:
            raise InputError(
                f"{path} is a guided summarizer, not a model of guidance. "
                "Train one with examples/extractors.sh or examples/predictor.sh."
            )
        self._summarizer = Summarizer(model)

    def predict(self, kind: str, sources: list[str], count: int) -> list[str]:
        texts = self._summarizer.stream(((source, "") for source in sources), raw=True)
        return [as_guidance(kind, text, count) for text in texts]


def as_guidance(kind: str, written: str, count: int) -> str:
    """A predictor's one line in the oracle's layout, without repeats. A `count` of 0 keeps all."""
    # A comma with no space after it is part of a number.
    items = f"{written} ".split(", ") if kind == "keywords" else split_sentences(written)
    distinct: dict[str, str] = {}
    for item in filter(None, map(str.strip, items)):
        distinct.setdefault(item.casefold(), item)
    return (", " if kind == "keywords" else "\n").join(list(distinct.values())[: count or None])


def _extractor(
    card: ExtractorCard, networks: nn.ModuleDict, device: str | None
) -> Extractor | Matcher:
    with loading_onto(chosen := choose_device(device)):
        networks.to(chosen)
    if card.pruner:
        return Matcher(card, networks["network"], networks["pruner"])
    return Extractor(card, networks["network"])


def load_extractor(path: str | Path, device: str | None = None) -> Extractor | Matcher | None:
    """BertExt or MatchSum. None for a checkpoint that is neither."""
    return _extractor(*found, device) if (found := read_extractor(checkpoint_file(path))) else None


def load_matcher(path: str | Path, device: str | None = None) -> Matcher:
    """A MatchSum checkpoint, whose `score` ranks any summaries of a document."""
    if not isinstance(matcher := load_extractor(path, device), Matcher):
        raise InputError(f"{path} is not a MatchSum model. Train one with examples/extractors.sh.")
    return matcher


def load_predictor(path: str | Path, device: str | None = None) -> Predictor:
    """An extractor of sentences, or a predictor of keywords or relations: a file or its folder."""
    card, weights = read_extraction(file := checkpoint_file(path))
    if isinstance(card, ExtractorCard):
        networks = card.networks_with(weights, str(file))
        return _SentencePredictor(file, _extractor(card, networks, device))
    return WordExt(file, card, weights) if card else _SequencePredictor(file, device)
