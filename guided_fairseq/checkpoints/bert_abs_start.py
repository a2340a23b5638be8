"""The checkpoint that BertAbs's training starts from: a pretrained BERT under random layers."""

from dataclasses import asdict, replace

import torch

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Arrays, Checkpoint
from guided_fairseq.checkpoints.extractor_file import read_extractor
from guided_fairseq.checkpoints.networks import new_network
from guided_fairseq.checkpoints.places import checkpoint_file
from guided_fairseq.checkpoints.transformers_bert import import_bert
from guided_fairseq.nn.configs import BertAbsConfig, BertConfig
from guided_fairseq.nn.tensors import arrays_of
from guided_fairseq.text.tokenizer import Frames, Tokenizer
from guided_fairseq.text.vocabularies import SENTENCE_BREAK, WordPieces


def bert_abs_card(config: BertAbsConfig, tokenizer: Tokenizer | None) -> Card:
    if tokenizer and tokenizer.marks_sentences:
        config = replace(config, sentence_break=SENTENCE_BREAK)
    search = {
        "beam": 5,
        "max_len": min(200, config.max_positions - 1),
        "lenpen": 0.95,
        "length_penalty": "gnmt",
        "block_whole_words": bool(tokenizer and isinstance(tokenizer.target, WordPieces)),
    }
    frames = Frames.uniform(config.max_positions, input_bos=True, target_bos=False)
    return Card("guided_bert_abs", config, frames, tokenizer, False, search)


def start_bert_abs(name: str) -> Checkpoint:
    """The same weights every time, with the paper's search settings for CNN/DM."""
    bert, pretrained, tokenizer = _encoder_of(name)
    config = BertAbsConfig(**asdict(bert))
    if config.width % config.new_heads:
        config = replace(config, new_heads=bert.heads)
    card = bert_abs_card(config, tokenizer.marking_sentences())
    card = replace(card, search=card.search | {"min_len": card.search["max_len"] // 4})
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        weights = arrays_of(new_network(card).state_dict())
    weights.update({f"bert.{key}": array for key, array in pretrained.items()})
    weights["decoder.embed_tokens.weight"] = pretrained["embed_tokens.weight"].copy()
    return Checkpoint(name, card, weights)


def _encoder_of(name: str) -> tuple[BertConfig, Arrays, Tokenizer]:
    """An extractor's makes the model BertExtAbs (Liu and Lapata, 2019)."""
    if (path := checkpoint_file(name)) and (extractor := read_extractor(path)):
        card, networks = extractor
        return (
            card.config.encoder,
            arrays_of(networks.get_submodule("network.encoder").state_dict()),
            card.tokenizer,
        )
    return import_bert(name)
