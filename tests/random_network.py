"""A small random Transformer that ends its summaries at different lengths, and rows for it."""

import torch

from guided_fairseq.decoding.beam_search import beam_search
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.nn.batches import pad_rows, row_strengths
from guided_fairseq.nn.configs import TransformerConfig
from guided_fairseq.nn.network import BOS, EOS
from guided_fairseq.nn.transformer import GuidedTransformer
from guided_fairseq.runtime.torch_engine import TorchEngine

SETTINGS = SearchSettings(beam=3, min_len=2, max_len=12)


def random_network():
    torch.manual_seed(1)
    network = GuidedTransformer(TransformerConfig(12, 16, 2, 2, 2, 4, 24, 24, 300, blended=True))
    for name, parameter in network.named_parameters():
        if "norm" not in name:
            torch.nn.init.normal_(parameter, std=0.4)
    network.decoder.layers[-1].final_layer_norm.bias.data += (
        0.6 * network.decoder.embed_tokens.weight[EOS]
    )
    return network.eval()


def rows(*lengths):
    return [[BOS, *torch.randint(4, 12, (length,)).tolist(), EOS] for length in lengths]


def search(network, sources, guidances, settings=SETTINGS, **options):
    """`network` may be an engine."""
    engine = TorchEngine(network) if isinstance(network, torch.nn.Module) else network
    source, guidance = pad_rows(sources), pad_rows(guidances)
    streams = source, guidance, row_strengths(source, guidance, 0.4)
    options = {"force_bos": False, "score_forced_end": True} | options
    return beam_search(
        engine, *(engine.array(each.numpy()) for each in streams), settings, **options
    )


def best(found):
    return [hypotheses[0].tokens.tolist() for hypotheses in found]


def inputs(device="cpu"):
    """For `forward`: rows of mixed lengths, one of them unguided."""
    torch.manual_seed(2)
    streams = (rows(30, 4, 17), rows(5, 0, 9), rows(6, 2, 8))
    source, guidance, previous = (pad_rows(stream).to(device) for stream in streams)
    return source, guidance, row_strengths(source, guidance, 0.4), previous


def gradients(network):
    return {name: parameter.grad for name, parameter in network.named_parameters()}
