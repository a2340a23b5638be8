"""Draws where a headline model looks in an article, as an SVG file.

    python examples/attention_picture.py bangla-headlines examples/article.bn.txt attention.svg

The words stay text, so that the browser shapes the Bangla with a font of its own.
"""

import argparse
import sys
from html import escape
from pathlib import Path

import torch
from torch import Tensor

from guided_fairseq import InputError
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.cli.main import run_for_user
from guided_fairseq.decoding.beam_search import beam_search
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.files.input_file import read_text
from guided_fairseq.files.staging import staged
from guided_fairseq.nn.gru import GRUAttention
from guided_fairseq.nn.gru_pointer import GRUPointer
from guided_fairseq.runtime.torch_engine import TorchEngine
from guided_fairseq.text.vocabularies import Vocabulary

CELL, LEFT, TOP = 26, 150, 130


def whole_words(ids: list[int], vocabulary: Vocabulary) -> tuple[list[str], Tensor]:
    """The words, and which tokens `[words, tokens]` make each. Half a conjunct cannot be drawn."""
    numbers = [
        max(len(vocabulary.decode(ids[: end + 1]).split()) - 1, 0) for end in range(len(ids))
    ]
    return vocabulary.decode(ids).split(), torch.nn.functional.one_hot(
        torch.tensor(numbers)
    ).T.float()


def draw(article: list[str], headline: list[str], weights: Tensor) -> str:
    width, height = LEFT + CELL * len(article) + 60, TOP + CELL * len(headline) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-size="14" '
        'font-family="Noto Sans Bengali, sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for column, word in enumerate(article):
        place = f"translate({LEFT + CELL * column + 16} {TOP - 6}) rotate(-60)"
        parts.append(f'<text transform="{place}">{escape(word)}</text>')
    for row, word in enumerate(headline):
        y = TOP + CELL * row
        parts.append(f'<text x="{LEFT - 8}" y="{y + 18}" text-anchor="end">{escape(word)}</text>')
        parts += (
            f'<rect x="{LEFT + CELL * column}" y="{y}" width="{CELL}" height="{CELL}" '
            f'stroke="#ddd" fill="#08519c" fill-opacity="{weight:.2f}"/>'
            for column, weight in enumerate(weights[row].tolist())
        )
    return "\n".join([*parts, "</svg>\n"])


@torch.inference_mode()
def write_picture(model: str, article: Path, output: Path) -> None:
    text, checkpoint = read_text(article), load_checkpoint(model)
    card, network = checkpoint.card, checkpoint.network().float()
    if not isinstance(network, GRUAttention | GRUPointer) or card.tokenizer is None:
        raise InputError(f"{model} is not a GRU headline model.")
    source = torch.tensor([card.frames.source.wrap(card.tokenizer.encode_source(text))])
    if source.size(1) < 2:
        raise InputError(f"{article} has no text that the model reads.")
    inputs = (source, None, torch.zeros(1))
    settings = SearchSettings(**card.search)
    tokens = beam_search(TorchEngine(network), *inputs, settings, force_bos=False)[0][0].tokens
    weights = network.source_attention(*inputs, tokens.roll(1)[None])[0, :-1, :-1]
    read, of_source = whole_words(source[0, :-1].tolist(), card.tokenizer.source)
    written, of_headline = whole_words(tokens[:-1].tolist(), card.tokenizer.target)
    weights = of_headline @ weights @ of_source.T / of_headline.sum(1, keepdim=True)
    with staged(output) as draft:
        draft.write_text(draw(read, written, weights), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("article", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    sys.exit(
        run_for_user(parser.prog, lambda: write_picture(args.model, args.article, args.output))
    )
