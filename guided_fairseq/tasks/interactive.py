"""Carries `source<TAB>guidance` through `fairseq-interactive`, which passes on one stream only."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from torch import Tensor

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.network import EOS, PAD
from guided_fairseq.tasks.triplets import Stream, TripletDataset
from guided_fairseq.text.tokenizer import Frame, Tokenizer


def pack_line(line: str, card: Card, tokenizer: Tokenizer, encode: Callable[[str], str]) -> Tensor:
    """The source's ids and then the guidance's. Each ends in EOS, which text never gives."""
    source, _, guidance = line.partition("\t")
    return torch.tensor(
        card.frames.source.wrap(tokenizer.encode_source(encode(source.strip())))
        + card.frames.guidance.wrap(tokenizer.encode_guidance(encode(guidance)))
    )


def packed_dataset(rows: Sequence[Tensor]) -> TripletDataset:
    sizes = np.array([len(row) for row in rows])
    return TripletDataset({"source": Stream(rows, sizes, Frame(int(sizes.max()), bos=False))})


def unpack(net_input: dict[str, Any]) -> dict[str, Any]:
    rows = [row[row != PAD] for row in net_input["src_tokens"]]
    lengths = [int((row == EOS).nonzero()[0]) + 1 for row in rows]
    return {
        "src_tokens": pad_rows([row[:end] for row, end in zip(rows, lengths, strict=True)]),
        "src_lengths": net_input["src_lengths"].new_tensor(lengths),
        "z_tokens": pad_rows([row[end:] for row, end in zip(rows, lengths, strict=True)]),
    }


class SubwordText:
    """Takes the place of `--bpe`, so that fairseq prints plain text."""

    def __init__(self, tokenizer: Tokenizer, dictionary: Dictionary) -> None:
        self.tokenizer = tokenizer
        self.dictionary = dictionary

    def encode(self, text: str) -> str:
        return text  # `pack_line` goes straight to ids

    def decode(self, symbols: str) -> str:
        return self.tokenizer.decode([self.dictionary.index(symbol) for symbol in symbols.split()])
