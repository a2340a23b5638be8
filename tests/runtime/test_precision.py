"""The number formats and merged products of decoding, against the plain fp32 network."""

import pytest
import torch
from random_network import best, inputs, random_network, rows, search
from toy_task import ROOT, read_rows

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.runtime import linears, precision
from guided_fairseq.runtime.int8 import quantization
from guided_fairseq.runtime.int8.kernels import (
    FbgemmProduct,
    OneDnnProduct,
    top_weight_level,
    weight_scales,
)
from guided_fairseq.runtime.linears import Int8Linear
from guided_fairseq.runtime.precision import copy_for_inference
from guided_fairseq.runtime.projections import find_projections

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "guided-fairseq/int8"


def prepared(network, name):
    return copy_for_inference(network, name, CPU)


def test_merged_and_packed_products_change_nothing():
    streams = rows(3, 9, 200, 1), rows(2, 0, 5, 8)
    merged = prepared(random_network(), "fp32")
    assert best(search(merged, *streams)) == best(search(random_network(), *streams))
    with torch.no_grad():
        torch.testing.assert_close(
            merged(*inputs()), random_network()(*inputs()), atol=1e-4, rtol=0
        )


@pytest.fixture(params=[OneDnnProduct, FbgemmProduct])
def top(request, monkeypatch):
    """Puts each library to use, and gives the largest weight that it takes."""
    level = top_weight_level() if request.param is OneDnnProduct else 63
    monkeypatch.setattr(linears, "best_product", lambda: (request.param, level))
    return level


def test_an_int8_product_is_exact_on_whole_numbers_of_any_size(top):
    torch.manual_seed(0)
    levels = torch.randint(-top, top + 1, (48, 96), dtype=torch.int8)
    states = torch.randint(-127, 128, (7, 96)).float()
    levels[0], states[0], states[:, 0] = top, 127, 127
    states *= 10.0 ** torch.arange(-3, 4)[:, None]
    found = Int8Linear(levels, torch.ones(48), torch.zeros(48))(states)
    expected = states @ levels.float().T
    assert ((found - expected).norm(dim=1) < 1e-4 * expected.norm(dim=1)).all()


@pytest.mark.parametrize("width", [2, 33, 1024])
@pytest.mark.parametrize("count", [1, 40])
def test_rounded_weights_use_all_8_bits_and_never_overflow(top, width, count):
    torch.manual_seed(0)
    weight = torch.randn(200, width) ** 3
    weight[:2] = torch.tensor([[1.0], [-1.0]])
    levels = (weight / weight_scales(weight, top)).round()
    assert levels.abs().max() == 127
    states = 127 * torch.randn(count, width).sign()
    states[0] = 127
    found = Int8Linear(levels.to(torch.int8), torch.ones(200), torch.zeros(200))(states)
    torch.testing.assert_close(found, states @ levels.T, rtol=1e-5, atol=8)


def test_coarse_weights_are_made_up_for_in_the_encoders_attention(monkeypatch):
    monkeypatch.setattr(quantization, "top_weight_level", lambda: 63)
    network = random_network().eval().requires_grad_(False)
    projections = list(find_projections(network))
    (qkv,) = (
        product for product in projections if product.name == "encoder.layers.0.self_attn.qkv"
    )
    parts = quantization.quantize(network, projections)[qkv.name]
    torch.manual_seed(0)
    states = torch.randn(200, qkv.weight().size(1))
    exact = torch.nn.functional.linear(states, qkv.weight(), qkv.bias())
    fine, coarse = Int8Linear(**parts), Int8Linear(**parts | {"rest_levels": None})
    assert (fine(states) - exact).norm() < 0.9 * (coarse(states) - exact).norm()


def test_an_int8_product_of_zeros_is_the_bias(top):
    layer = Int8Linear(torch.ones(48, 96, dtype=torch.int8), torch.ones(48), torch.arange(48.0))
    assert torch.equal(layer(torch.zeros(2, 3, 96)), torch.arange(48.0).expand(2, 3, -1))


@pytest.mark.parametrize(
    ("change", "library"),
    [("", "FbgemmProduct"), ("del torch._make_per_channel_quantized_tensor", "OneDnnProduct")],
)
def test_a_cpu_without_vnni_gets_weights_that_cannot_overflow(command, change, library):
    script = f"""from guided_fairseq.runtime.int8.kernels import *
{change}
print(best_product()[0].__name__, top_weight_level())"""
    found = command("python", "-c", script, env={"ONEDNN_MAX_CPU_ISA": "AVX2"})
    assert (found.stdout, found.stderr) == (f"{library} 63\n", "")


@torch.no_grad()
@pytest.mark.slow
@pytest.mark.parametrize("size", ["base", "large-cnn"])
def test_int8_predicts_as_fp32_does_on_real_weights(size):
    checkpoint = load_checkpoint(f"facebook/bart-{size}")
    text = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
    ids = checkpoint.card.tokenizer.encode_source(text)
    streams = [
        pad_rows([row]) for row in ([0, *ids[:200], 2], [0, *ids[:60], 2], [2, 0, *ids[:80]])
    ]
    arguments = *streams[:2], torch.tensor([0.5]), streams[2]
    exact = checkpoint.network()(*arguments)[0].log_softmax(-1)
    rounded = prepared(checkpoint.network(), "auto")(*arguments)[0].log_softmax(-1)
    divergence = (exact.exp() * (exact - rounded)).sum(1) / (127 / top_weight_level()) ** 2
    assert 0 < divergence.mean() < 0.002
    assert divergence[:2].max() < 0.05  # the first word decides much of a summary


@pytest.mark.parametrize("name", ["int8", "bf16", "fp16"])
def test_every_precision_solves_the_toy_task(toy, name):
    rows = read_rows(toy.test)[:60]
    model = Summarizer.from_pretrained(toy.checkpoint, precision=name)
    found = model.stream((row["source"], row["guidance"]) for row in rows)
    assert sum(summary == row["target"] for summary, row in zip(found, rows, strict=True)) >= 57


@pytest.mark.parametrize(
    ("large", "int8", "bf16", "expected"),
    [
        (False, 127, True, "fp32"),
        (True, 63, False, "int8"),
        (True, 0, True, "bf16"),
        (True, 0, False, "fp32"),
    ],
)
def test_auto_takes_what_the_cpu_does_fast(monkeypatch, large, int8, bf16, expected):
    monkeypatch.setattr(precision, "is_large", lambda network: large)
    monkeypatch.setattr(precision, "top_weight_level", lambda: int8)
    monkeypatch.setattr(precision, "has_fast_bf16", lambda device: bf16)
    assert precision._choose_precision(random_network(), CPU) == expected


@torch.no_grad()
def test_int8_weights_are_kept_and_made_again_if_changed_or_damaged(cache, monkeypatch):
    quantize, made = precision.quantize, []
    monkeypatch.setattr(precision, "_LARGE_NETWORK", 0)
    monkeypatch.setattr(precision, "quantize", lambda *given: made.append(1) or quantize(*given))

    def logits(change=0.0):
        network = random_network()
        network.decoder.layers[1].fc2.weight[5, 5] += change
        return prepared(network, "int8")(*inputs())

    first = logits()
    assert logits().equal(first) and len(made) == 1
    (file,) = cache.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert logits().equal(first) and len(made) == 2
    for change in (1.0, 2.0, 3.0):
        assert not logits(change).equal(first)
    assert len(list(cache.iterdir())) == 3


@pytest.mark.slow
@pytest.mark.xdist_group("compiler")  # which is slow to start in each worker
def test_an_int8_model_can_be_compiled(small_bart):
    plain, compiled = (
        Summarizer.from_pretrained(small_bart, precision="int8", compile=compile).summarize(
            ["The cat sat on the mat."], beam=2, max_len=4
        )
        for compile in (False, True)
    )
    assert compiled == plain
