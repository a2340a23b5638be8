"""Each fast path of training against the plain one, in values and gradients."""

import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from random_network import best, gradients, inputs, random_network, rows, search
from torch.nn.functional import scaled_dot_product_attention

from guided_fairseq.nn import attention, kernels
from guided_fairseq.nn.acceleration import (
    compile_feed_forward,
    compile_steps,
    recompute_activations,
)
from guided_fairseq.nn.fused_loss import projected_loss
from guided_fairseq.nn.transformer import Encoder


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
    apart.encoder.both = lambda source, guidance: (
        apart.encoder(source, Encoder.SOURCE_TOP),
        apart.encoder(guidance, Encoder.GUIDANCE_TOP),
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
def test_compiled_layers_equal_plain_ones():
    plain, compiled = random_network(), random_network()
    compile_feed_forward(compiled)
    torch.testing.assert_close(outcome(compiled), outcome(plain))
    compile_steps(compiled := random_network())
    streams = rows(3, 9, 20, 1), rows(2, 0, 5, 8)
    assert best(search(compiled, *streams)) == best(search(plain, *streams))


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
