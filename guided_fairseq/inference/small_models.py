"""Opens a small pretrained encoder on the int8 runtime, which converts it on first use."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from guided_fairseq.checkpoints.places import stamp
from guided_fairseq.runtime.int8 import cache
from guided_fairseq.runtime.int8.encoder import Int8Encoder
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import BOS, EOS, BytePairs


class SmallModel:
    def __init__(self, name: str) -> None:
        key = ["encoder", stamp(name)]
        found = cache.find(key) or cache.find_or_convert(key, partial(_convert, name))
        self.labels: list[str] = found.about["labels"]
        self._vocabulary = Tokenizer.from_dict(found.about["tokenizer"]).source
        self._room = found.about["positions"] - 4
        self._encoder = Int8Encoder(found.graphs, has_head=bool(self.labels))

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """Of length 1. A text that is too long is cut."""
        ids = (self._vocabulary.encode(text)[: self._room] for text in texts)
        vectors = self._encoder([([BOS, *each, EOS], []) for each in ids])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def logits(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """One for each of `labels`."""
        # RoBERTa puts two separators between the texts, and BERT one.
        opening = [EOS] if isinstance(self._vocabulary, BytePairs) else []
        rows = []
        for pair in pairs:
            first, second = map(self._vocabulary.encode, pair)
            second = second[: max(self._room // 2, self._room - len(first))]
            rows.append(([BOS, *first[: self._room - len(second)], EOS], [*opening, *second, EOS]))
        return self._encoder(rows)


def _convert(name: str, folder: Path) -> cache.About:
    from guided_fairseq.checkpoints.hub import read_config
    from guided_fairseq.checkpoints.transformers_bert import import_bert, import_head
    from guided_fairseq.runtime.int8.export import export_encoder

    config, weights, tokenizer = import_bert(name)
    export_encoder(config, weights, head := import_head(name), folder)
    names = (read_config(name) or {}).get("id2label", {})
    labels = [names.get(str(id), "").lower() for id in range(len(head[-1][1]))] if head else []
    return {"tokenizer": tokenizer.to_dict(), "positions": config.max_positions, "labels": labels}
