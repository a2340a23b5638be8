"""Properties of the Transformer's cache and of beam search."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from random_network import best, random_network, rows, search

from guided_fairseq.decoding import beam_search, sampling
from guided_fairseq.decoding.batching import Search, batches
from guided_fairseq.decoding.blocking import block_repeats
from guided_fairseq.decoding.keyword_bonus import KeywordBonus
from guided_fairseq.decoding.sampling import Sampler
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.nn.batches import pad_rows, row_strengths
from guided_fairseq.nn.network import EOS, PAD
from guided_fairseq.runtime.torch_engine import TorchEngine


@pytest.fixture
def network():
    return random_network()


@torch.no_grad()
def uncached(network, source, guidance, previous):
    source, guidance = pad_rows([source]), pad_rows([guidance])
    strength = row_strengths(source, guidance, 0.4)
    return network(source, guidance, strength, torch.tensor([previous]))[0].log_softmax(-1)


def test_batched_equals_single(network):
    sources = rows(*range(0, 240, 8))
    sources += sources[:2] + sources[:8]
    guidances = rows(*[n % 5 for n in range(32)])
    guidances += guidances[:8]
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
    asked = SearchSettings(beam=1, min_len=0, max_len=8, no_repeat_ngram_size=0)
    for source, guidance in zip(rows(3, 9, 20), rows(2, 0, 5), strict=True):
        greedy = [EOS]
        while len(greedy) == 1 or greedy[-1] != EOS:
            log_probs = uncached(network, source, guidance, greedy)[-1]
            log_probs[PAD] = -math.inf
            greedy.append(int(log_probs.argmax()) if len(greedy) <= 8 else EOS)
        assert search(network, [source], [guidance], asked)[0][0].tokens.tolist() == greedy[1:]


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


@given(st.lists(st.integers(4, 7), max_size=12), st.integers(1, 3))
def test_blocking_whole_words_equals_its_definition(tail, size):
    """Tokens 4 and 5 start a word, and 6 and 7 continue one."""

    def ngrams(tokens):
        words = "".join(f" {token}" if token < 6 else str(token) for token in tokens).split()
        return [words[start : start + size] for start in range(len(words) - size + 1)]

    history, log_probs = [4, *tail], torch.zeros(1, 8)
    block_repeats(log_probs, torch.tensor([history]), size, torch.arange(8) >= 6)
    for token in range(4, 8):
        *earlier, last = ngrams([*history, token]) or [None]
        assert log_probs[0, token].isinf() == (last in earlier)


@pytest.mark.parametrize("vocabulary", [50, 2048, 5003])
def test_the_quick_choice_of_continuations_is_topk(vocabulary):
    torch.manual_seed(0)
    log_probs, totals = torch.randn(5, 4, vocabulary), torch.randn(5, 4)
    log_probs[0, 0, -1], log_probs[1, 2, :8] = 9, torch.arange(9, 17)
    found, beams, words = beam_search._best_continuations(log_probs, totals, 8)
    expected = (log_probs + totals[..., None]).flatten(1).topk(8)
    assert found.equal(expected.values)
    assert (beams * vocabulary + words).equal(expected.indices)


def test_looking_for_finished_documents_less_often_changes_nothing(network, monkeypatch):
    sources, guidances = rows(*range(16)), rows(*[3] * 16)
    expected = best(search(network, sources, guidances))
    monkeypatch.setitem(beam_search._STEPS_BETWEEN_LOOKS, "cpu", 5)
    assert best(search(network, sources, guidances)) == expected


def test_draws_follow_the_tempered_distribution():
    count, probabilities = 2000, torch.tensor([0.1, 0.6, 0.0, 0.3])
    log_probs = probabilities.log().repeat(count, 1, 1)
    Sampler.of(range(count), 1, torch.as_tensor).apply(log_probs, torch.full((count, 1, 1), EOS))
    assert (log_probs.isfinite().sum(-1) == 1).all()
    expected = probabilities ** (1 / sampling._TEMPERATURE)
    shares = log_probs.isfinite().float().mean(0)[0]
    torch.testing.assert_close(shares, expected / expected.sum(), atol=0.03, rtol=0)


def test_a_draw_depends_on_its_seed_and_not_on_its_batch(network):
    def drawn(seeds):
        asked = SearchSettings(beam=1, min_len=2, max_len=12)
        streams = [[[0, 5, 6, 7, 2]] * len(seeds), [[0, 6, 2]] * len(seeds)]
        return best(
            search(network, *streams, asked, processors=[Sampler.of(seeds, 12, torch.as_tensor)])
        )

    together = drawn(range(8))
    assert together == [drawn([seed])[0] for seed in range(8)]
    assert len(set(map(tuple, together))) > 4


def test_the_chances_are_torchs():
    theirs = torch.rand(50, generator=torch.Generator().manual_seed(7))
    assert Sampler.of([7], 50, torch.as_tensor).chances[0].equal(1 - theirs)


class InNumpy(TorchEngine):
    """The same numbers as numpy's arrays."""

    array = staticmethod(np.asarray)

    def encode(self, *given):
        return super().encode(*map(torch.as_tensor, given[:3]), *given[3:])

    def step(self, tokens, state):
        return super().step(torch.as_tensor(tokens), state).numpy()

    def reorder(self, state, **orders):
        super().reorder(state, **{name: torch.as_tensor(order) for name, order in orders.items()})


@settings(max_examples=30)
@given(st.integers(1, 4), st.integers(0, 3), st.booleans(), st.booleans(), st.booleans())
def test_the_search_is_the_same_in_numpy_and_in_torch(beam, ngram, whole_words, early, draws):
    network, streams = random_network(), (rows(3, 9, 20), rows(2, 0, 5))
    asked = SearchSettings(beam, 2, 9, 1.0, ngram, 0.5, early, block_whole_words=whole_words)

    def found(engine):
        sizes, stops = np.full(3, 2, np.float32), np.array([0, 2])
        processors = [KeywordBonus.of([[[5, 6]], [], [[7], [7, 8]]], sizes, stops, engine.array)]
        if draws and beam == 1:
            processors.append(Sampler.of(range(3), 9, engine.array))
        options = {"processors": processors, "symbols": ["a"] * 9 + ["##a"] * 3, "force_bos": early}
        results = search(engine, *streams, asked, **options)
        return [[(each.tokens.tolist(), round(each.score, 3)) for each in own] for own in results]

    assert found(InNumpy(network)) == found(TorchEngine(network))


@given(st.lists(st.integers(1, 1000), max_size=40), st.integers(1, 2))
def test_batches_hold_each_request_once_and_keep_to_the_budget(lengths, at_once):
    requests = [Search([4] * length, [2], 0.0) for length in lengths]
    found = batches(requests, 4, 8000, None, at_once)
    assert sorted(id(each) for batch in found for each in batch) == sorted(map(id, requests))
    for batch in found:
        sources = {len(each.source) for each in batch}
        assert len(sources) * max(sources) <= 8000 // at_once


def test_two_workers_get_equal_shares():
    requests = [Search([number] * 500, [2], 0.0) for number in range(12)]
    assert list(map(len, batches(requests, 4, 10_000, None, 2))) == [3] * 4
