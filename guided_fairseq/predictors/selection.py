"""From text to a selection of sentences, by the same steps in training and in use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import torch
from torch import Tensor, nn

from guided_fairseq.checkpoints.extractor_file import ExtractorCard
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.tokenizer import Frame
from guided_fairseq.text.words import words

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 2_048, 32_768
_SHORTEST_SENTENCE = 3  # tokens, with BOS and EOS


def _run(network: nn.Module, rows: Sequence[list[int]]) -> list[Tensor]:
    """The network's output for each row. Rows of like length go through together."""
    device = next(network.parameters()).device
    budget = _CPU_BATCH_TOKENS if device.type == "cpu" else _GPU_BATCH_TOKENS
    waiting = sorted(range(len(rows)), key=lambda place: -len(rows[place]))
    outputs: dict[int, Tensor] = {}
    while len(outputs) < len(rows):
        size = max(1, budget // len(rows[waiting[len(outputs)]]))
        batch = waiting[len(outputs) : len(outputs) + size]
        tokens = pad_rows([rows[place] for place in batch]).to(device)
        outputs |= zip(batch, network(tokens), strict=True)
    return [outputs[place] for place in range(len(rows))]


@dataclass(frozen=True)
class ScoredSentences:
    """The sentences of a document that BertExt read, and a logit for each."""

    sentences: list[str]
    logits: Tensor

    def ranking(self) -> list[int]:
        return self.logits.argsort(descending=True, stable=True).tolist()

    def best(self, count: int) -> str:
        """In the document's order. One that repeats a trigram of a better one is passed over."""
        chosen: list[int] = []
        seen: set[tuple[str, str, str]] = set()
        for place in self.ranking():
            text = words(self.sentences[place])
            trigrams = set(zip(text, text[1:], text[2:], strict=False))
            if len(chosen) < count and seen.isdisjoint(trigrams):
                chosen.append(place)
                seen |= trigrams
        return self._joined(chosen)

    def candidates(self, pool: int, sizes: Sequence[int]) -> list[str]:
        """Every selection of these sizes from the `pool` best. A short document gives them all."""
        best = self.ranking()[: max(pool, *sizes)]
        possible = sorted({min(size, len(best)) for size in sizes})
        return [self._joined(places) for size in possible for places in combinations(best, size)]

    def _joined(self, places: Sequence[int]) -> str:
        return "\n".join(self.sentences[place] for place in sorted(places))


class Extractor:
    """BertExt."""

    def __init__(self, card: ExtractorCard, network: nn.Module) -> None:
        self.card = card
        self._network = network

    def _encode(self, document: str) -> tuple[list[str], list[int]]:
        """The sentences that start within the limit, and their ids."""
        sentences: list[str] = []
        ids: list[int] = []
        for sentence in split_sentences(document) or [""]:
            if (room := self.card.limit - len(ids)) < _SHORTEST_SENTENCE:
                break
            sentences.append(sentence)
            ids += Frame(room, bos=True).wrap(self.card.tokenizer.encode_source(sentence))
        return sentences, ids

    def read(self, documents: Sequence[str]) -> list[ScoredSentences]:
        encoded = [self._encode(document) for document in documents]
        logits = _run(self._network, [ids for _, ids in encoded])
        return [
            ScoredSentences(sentences, row[: len(sentences)])
            for (sentences, _), row in zip(encoded, logits, strict=True)
        ]

    @torch.inference_mode()
    def select(self, documents: Sequence[str], count: int = 0) -> list[str]:
        """At most `count` sentences of each document, one a line. 0 is the model's own count."""
        return [scored.best(count or self.card.counts[0]) for scored in self.read(documents)]


class Matcher:
    """MatchSum."""

    def __init__(self, card: ExtractorCard, network: nn.Module, pruner: nn.Module) -> None:
        assert card.pruner is not None
        self.card = card
        self._network = network
        self._pruner = Extractor(card.pruner, pruner)

    @torch.no_grad()
    def candidates(self, documents: Sequence[str], count: int = 0) -> list[list[str]]:
        sizes = [min(size, count or size) for size in self.card.counts]
        return [each.candidates(self.card.pool, sizes) for each in self._pruner.read(documents)]

    def similarities(
        self, documents: Sequence[str], summaries: Sequence[Sequence[str]]
    ) -> list[Tensor]:
        """For each document, its cosine with each of its summaries."""
        tokenizer, frame = self.card.tokenizer, Frame(self.card.limit, bos=True)
        wholes = [frame.wrap(tokenizer.encode_source(document)) for document in documents]
        parts = [frame.wrap(tokenizer.encode_target(text)) for own in summaries for text in own]
        vectors = torch.stack(_run(self._network, parts)).split([len(own) for own in summaries])
        # Not a matrix product, which autocast would round by more than the margin.
        return [
            (own * whole).sum(1)
            for own, whole in zip(vectors, _run(self._network, wholes), strict=True)
        ]

    @torch.inference_mode()
    def score(self, document: str, candidates: Iterable[str]) -> list[float]:
        """How well each summary matches the document, from -1 to 1. They may be any text."""
        texts = list(candidates)
        return self.similarities([document], [texts])[0].tolist() if texts else []

    @torch.inference_mode()
    def select(self, documents: Sequence[str], count: int = 0) -> list[str]:
        """The best candidate of each document, one sentence a line. `count` caps their sizes."""
        candidates = self.candidates(documents, count)
        scores = self.similarities(documents, candidates) if documents else []
        return [own[int(row.argmax())] for own, row in zip(candidates, scores, strict=True)]
