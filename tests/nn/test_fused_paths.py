"""Each fast path of training against the plain one, in values and gradients."""

from functools import partial

import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from random_network import best, gradients, inputs, random_network, rows, search
from torch.nn.functional import scaled_dot_product_attention

from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.nn import attention, kernels
from guided_fairseq.nn.acceleration import compile_feed_forward, recompute_activations
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.configs import TransformerConfig
from guided_fairseq.nn.dropout import dropout
from guided_fairseq.nn.fused_loss import projected_loss
from guided_fairseq.nn.transformer import GuidedTransformer
from guided_fairseq.runtime.torch_engine import TorchEngine


def outcome(network):
    logits = network(*inputs())
    logits.square().mean().backward()
    return logits, gradients(network)


@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 1e-5), (True, 1e-2)])
@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_chunked_loss_is_fairseqs(smoothing, bf16, tolerance):
    torch.manual_seed(0)
    states, weight = (torch.randn(count, 16).mul(0.5).requires_grad_() for count in (300, 91))
    targets = torch.randint(91, (300,))
    expected = label_smoothed_nll_loss((states @ weight.T).log_softmax(-1), targets, smoothing)
    with torch.autocast("cpu", torch.bfloat16, bf16):
        found = projected_loss(states, weight, targets, smoothing)
    torch.testing.assert_close(found, expected, atol=0, rtol=tolerance)
    both = (torch.autograd.grad(3 * losses[0], (states, weight)) for losses in (found, expected))
    for ours, theirs in zip(*both, strict=True):
        assert (ours - theirs).norm() < tolerance * theirs.norm()


def test_both_streams_together_equal_each_alone():
    together, apart = random_network(), random_network()
    apart.encode_both = lambda source, guidance: (
        apart.encode_source(source),
        apart.encode_guidance(guidance),
    )
    torch.testing.assert_close(outcome(together), outcome(apart))


@pytest.mark.parametrize("path", ["_row_by_row", "_jagged"])
def test_packed_attention_equals_padded(monkeypatch, path):
    expected = outcome(random_network())
    monkeypatch.setattr(attention.Attention, "_padded", getattr(attention.Attention, path))
    torch.testing.assert_close(outcome(random_network()), expected)


def test_recomputing_activations_draws_the_same_dropout():
    plain, frugal, passes = random_network().train(), random_network().train(), []
    recompute_activations(frugal)
    frugal.decoder.layers[0].fc1.register_forward_hook(lambda *_: passes.append(1))
    torch.testing.assert_close(outcome(frugal), outcome(plain))
    assert len(passes) == 2


@pytest.mark.slow
@pytest.mark.xdist_group("compiler")  # which is slow to start in each worker
def test_compiled_layers_equal_plain_ones():
    plain, compiled = random_network(), random_network()
    compile_feed_forward(compiled, training=False)
    torch.testing.assert_close(outcome(compiled), outcome(plain))
    streams = rows(3, 9, 20, 1), rows(2, 0, 5, 8)
    assert best(search(compiled, *streams)) == best(search(plain, *streams))


@pytest.mark.slow
@pytest.mark.xdist_group("compiler")
@pytest.mark.parametrize("use", ["decoding", "training"])
def test_compiling_stays_well_below_torchs_limit_of_eight_graphs(monkeypatch, use):
    graphs = []

    def count(graph, _):
        graphs.append(graph)
        return graph.forward

    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=count))
    network = GuidedTransformer(TransformerConfig(12, 16, 9, 9, 2, 2, 24, 24))
    engine = TorchEngine.optimized(network, "fp32", torch.device("cpu"), use == "decoding")
    if use == "training":
        compile_feed_forward(network, training=True)
    for lengths in ([3, 9, 20], [7], [5, 5], [1, 30, 2, 8]):
        for beam in (1, 3):
            if use == "decoding":
                search(engine, rows(*lengths), rows(*lengths), SearchSettings(beam=beam, max_len=4))
                continue
            tokens = pad_rows(rows(*lengths))
            with torch.set_grad_enabled(beam == 1):  # validation has neither gradients nor dropout
                network.train(beam == 1)(tokens, tokens, torch.ones(len(tokens)), tokens)
    # One for each stack, and one more for a step of a single token.
    assert 0 < len(graphs) <= (3 if use == "decoding" else 2)


@pytest.mark.parametrize(
    ("rows", "length", "causal"), [(1, 900, False), (3, 20, False), (3, 20, True)]
)
def test_attention_by_products_equals_the_fused_kernel(monkeypatch, rows, length, causal):
    monkeypatch.setattr(kernels, "_products_are_faster", lambda: True)
    torch.manual_seed(0)
    exact = [torch.randn(rows, 4, length, 8).bfloat16().float().requires_grad_() for _ in "qkv"]
    rounded = [part.detach().bfloat16().requires_grad_() for part in exact]
    visible = None if causal else torch.arange(length) < torch.randint(5, length, (rows, 1, 1, 1))
    expected = scaled_dot_product_attention(*exact, visible, is_causal=causal)
    found = kernels.attend(*rounded, visible, 0.0, causal)
    for read in (expected, found):
        read.square().sum().backward()
    pairs = [(found, expected), *((a.grad, b.grad) for a, b in zip(rounded, exact, strict=True))]
    for ours, theirs in pairs:
        assert (ours - theirs).norm() < 0.02 * theirs.norm()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_and_passes_the_gradient_through_the_rest(rate, dtype):
    torch.manual_seed(0)
    states = torch.ones(301, 333, dtype=dtype).T.requires_grad_()
    found = dropout(states, rate)
    found.sum().backward()
    assert (found == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert found.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=0.005)
    assert torch.equal(states.grad, found)


def test_dropout_follows_torchs_seed():
    def two_masks(seed):
        torch.manual_seed(seed)
        return [dropout(torch.ones(99), 0.5).tolist() for _ in range(2)]

    assert two_masks(0) == two_masks(0) != two_masks(1)
    assert two_masks(0)[0] != two_masks(0)[1]


@pytest.mark.parametrize("causal", [False, True])
def test_attention_with_dropout_averages_to_attention_without(causal):
    torch.manual_seed(0)
    parts = [torch.randn(1, 2, 6, 4).expand(4000, -1, -1, -1) for _ in "qkv"]
    visible = None if causal else (torch.arange(6) < 4).view(1, 1, 1, 6)
    expected = scaled_dot_product_attention(*parts, visible, is_causal=causal)[0]
    found = kernels.attend(*parts, visible, 0.2, causal)
    assert not torch.equal(found[0], found[1])
    torch.testing.assert_close(found.mean(0), expected, atol=0.06, rtol=0)
