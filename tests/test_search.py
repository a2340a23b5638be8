"""Properties of the Transformer's cache and of beam search."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.decoding.beam_search import beam_search
from guided_fairseq.decoding.blocking import block_repeats
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.nn.batches import pad_rows, row_strengths
from guided_fairseq.nn.network import BOS, EOS, PAD
from guided_fairseq.nn.transformer import GuidedTransformer, TransformerConfig

SETTINGS = SearchSettings(beam=3, min_len=2, max_len=12)


@pytest.fixture
def network():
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


def search(network, sources, guidances, settings=SETTINGS):
    source, guidance = pad_rows(sources), pad_rows(guidances)
    strength = row_strengths(source, guidance, 0.4)
    return beam_search(
        network, source, guidance, strength, settings, force_bos=False, score_forced_end=True
    )


@torch.no_grad()
def uncached(network, source, guidance, previous):
    source, guidance = pad_rows([source]), pad_rows([guidance])
    strength = row_strengths(source, guidance, 0.4)
    return network(source, guidance, strength, torch.tensor([previous]))[0].log_softmax(-1)


def test_batched_equals_single(network):
    sources = rows(*range(0, 240, 8))
    sources += sources[:2]
    guidances = rows(*[n % 5 for n in range(32)])
    together = search(network, sources, guidances)
    assert len({len(found[0].tokens) for found in together}) > 2
    for source, guidance, batched in zip(sources, guidances, together, strict=True):
        (alone,) = search(network, [source], [guidance])
        assert [each.tokens.tolist() for each in alone] == [
            each.tokens.tolist() for each in batched
        ]


def test_cached_equals_uncached(network):
    sources, guidances = rows(3, 9, 20, 1), rows(2, 0, 5, 8)
    for source, guidance, found in zip(
        sources, guidances, search(network, sources, guidances), strict=True
    ):
        for hypothesis in found:
            log_probs = uncached(network, source, guidance, [EOS, *hypothesis.tokens[:-1].tolist()])
            expected = log_probs.gather(1, hypothesis.tokens[:, None])[:, 0]
            torch.testing.assert_close(hypothesis.token_scores, expected, atol=1e-4, rtol=0)


def test_one_beam_is_greedy(network):
    settings = SearchSettings(beam=1, min_len=0, max_len=8, no_repeat_ngram_size=0)
    for source, guidance in zip(rows(3, 9, 20), rows(2, 0, 5), strict=True):
        greedy = [EOS]
        while len(greedy) == 1 or greedy[-1] != EOS:
            log_probs = uncached(network, source, guidance, greedy)[-1]
            log_probs[PAD] = -math.inf
            greedy.append(int(log_probs.argmax()) if len(greedy) <= 8 else EOS)
        assert search(network, [source], [guidance], settings)[0][0].tokens.tolist() == greedy[1:]


def test_guidance_changes_the_logits_and_empty_guidance_is_none(network):
    source, one, other, empty = rows(6, 3, 3, 0)
    assert not uncached(network, source, one, [EOS]).allclose(
        uncached(network, source, other, [EOS])
    )
    unguided = network(pad_rows([source]), None, torch.zeros(1), torch.tensor([[EOS]]))
    assert uncached(network, source, empty, [EOS]).equal(unguided[0].log_softmax(-1))


def test_each_stream_has_its_own_top_layer(network):
    source, guidance = (pad_rows([row]) for row in rows(6, 3))
    network(source, None, torch.zeros(1), torch.tensor([[EOS]])).sum().backward()
    unused = {parameter for parameter in network.parameters() if parameter.grad is None}
    assert unused == set(network.guidance_parameters())
    network(source, guidance, torch.ones(1), torch.tensor([[EOS]])).sum().backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


def test_nan_is_reported_not_hidden(network):
    network.decoder.layers[0].fc1.bias.data[0] = math.nan
    with pytest.raises(InputError, match="NaN"):
        search(network, rows(3), rows(1))


@given(st.lists(st.integers(4, 6), max_size=12), st.integers(1, 4))
def test_blocking_equals_its_definition(history, size):
    log_probs = torch.zeros(1, 7)
    block_repeats(log_probs, torch.tensor([history], dtype=torch.long), size)
    seen = [history[start : start + size] for start in range(len(history) - size + 1)]
    for token in range(4, 7):
        assert log_probs[0, token].isinf() == ([*history, token][-size:] in seen)
