"""The int8 engine against the torch network with the same weights."""

import shutil
import sys
import threading
from concurrent.futures import CancelledError
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from random_network import best, random_network, rows, search
from toy_task import ROOT, read_rows

from guided_fairseq import InputError, Summarizer
from guided_fairseq.checkpoints.checkpoint import shapes_of
from guided_fairseq.checkpoints.fairseq_file import SIZE_FLAGS
from guided_fairseq.checkpoints.families import FAMILIES
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.decoding.arrays import padded
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.nn.bert_abs import GuidedBertAbs
from guided_fairseq.nn.configs import BertAbsConfig, TransformerConfig
from guided_fairseq.nn.placing import relative_bias
from guided_fairseq.nn.shapes import transformer_shapes
from guided_fairseq.nn.transformer import GuidedTransformer
from guided_fairseq.runtime.choosing import make_engine
from guided_fairseq.runtime.int8 import engine as int8_engine
from guided_fairseq.runtime.int8 import export
from guided_fairseq.runtime.int8.attention import Attention, Memory, Seating
from guided_fairseq.runtime.int8.calibration import Calibration, random_words
from guided_fairseq.runtime.int8.graph import Graph
from guided_fairseq.runtime.int8.products import multiply_rows, probe
from guided_fairseq.runtime.int8.rounding import weight_steps
from guided_fairseq.runtime.int8.sessions import Session, top_weight_level


def family(name, **switches):
    sizes = TransformerConfig(40, 64, 2, 2, 2, 2, 96, 96)
    own = {field: getattr(sizes, field) for field in ("vocabulary", *SIZE_FLAGS.values())}
    network = GuidedTransformer(replace(FAMILIES[name].config, **own, **switches, blended=True))
    for key, parameter in network.named_parameters():
        if "position_bias" in key:
            torch.nn.init.normal_(parameter, std=2)
    return network


NETWORKS = {
    "blended": lambda: GuidedTransformer(
        TransformerConfig(40, 64, 2, 2, 2, 4, 96, 96, blended=True)
    ),
    "paper": lambda: GuidedTransformer(
        TransformerConfig(40, 48, 1, 2, 3, 2, 50, 33, activation="relu", scale_embedding=True)
    ),
    "t5": lambda: family(
        "mt5", head_size=24, position_buckets=8, position_reach=20, decoder_start=1
    ),
    "pegasus": lambda: family("pegasus", tied_output=False, scale_output=True, decoder_start=1),
    "bert": lambda: GuidedBertAbs(
        BertAbsConfig(
            40, 64, 2, 2, 96, decoder_layers=2, new_heads=4, new_ffn_width=80, sentence_break=4
        )
    ),
}


def int8(network):
    return make_engine(network, "int8", torch.device("cpu"))


@pytest.fixture(scope="module")
def engine():
    return int8(random_network())


@torch.no_grad()
def both_log_probs(network, engine, source, guidance, strength, previous):
    streams = padded(source), padded(guidance), np.float32(strength)
    state, previous = engine.encode(*streams, 1, len(previous[0])), np.array(previous)
    found = [engine.step(tokens[:, None], state) for tokens in previous.T]
    exact = network(*map(torch.as_tensor, (*streams, previous))).log_softmax(-1)
    return exact.numpy(), np.concatenate(found, 1)


def error(network):
    """As a share of the difference that the guidance makes."""
    torch.manual_seed(0)
    sources, previous = [*rows(300, 7, 64), [0, 5, 4, 4, 6, 4, 4, 7, 2]], rows(*[30] * 4)
    given = sources, rows(9, 70, 0, 3), [0.4, 1.0, 0.0, 0.7], previous
    exact, found = both_log_probs(network, engine := int8(network), *given)
    unguided, _ = both_log_probs(network, engine, *given[:2], [0.0] * 4, previous)
    return np.abs(found - exact).mean() / np.abs(unguided - exact).mean()


def sharp(name):
    torch.manual_seed(0)
    network = NETWORKS[name]().eval()
    for parameter in network.parameters():
        parameter.data += 0.08 * torch.randn_like(parameter)
    for module in network.modules():
        if not getattr(module, "is_scaled", True):  # a real T5 has the scale in its weights
            module.q_proj.weight.data *= module.head_size**-0.5
    return network


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("has_vnni", [True, False])
def test_the_graphs_compute_what_the_network_does(name, has_vnni, monkeypatch):
    if not has_vnni:
        monkeypatch.setattr(export, "top_weight_level", lambda _: 63)
    assert 0 < error(sharp(name)) < 0.1


@pytest.mark.parametrize("name", NETWORKS)
@torch.no_grad()
def test_before_rounding_each_layer_reads_just_what_it_does_in_torch(name, monkeypatch):
    """The graphs repeat the layers of `nn/`, and rounding would hide a small difference."""
    network, theirs, seen, samples = sharp(name), {}, [], Calibration.samples
    monkeypatch.setattr(Calibration, "samples", lambda self: seen.append(samples(self)) or seen[0])
    int8(network)
    for key, layer in network.named_modules():
        layer.register_forward_pre_hook(lambda _, given, key=key: theirs.update({key: given}))
    words = random_words(40, network.config.max_positions)
    streams = [0, *words, 2], [0, *words[:32], 2], 0.5, [2, 0, *words[:48]]
    network(*(torch.tensor([each]) for each in streams))
    assert {"decoder.output_projection", "decoder.layers.1.z_encoder_attn.k_proj"} < {*seen[0]}
    for key, ours in seen[0].items():
        np.testing.assert_allclose(ours, theirs[key][0].flatten(0, -2), atol=2e-4, err_msg=key)


@pytest.mark.parametrize("name", ["blended", "paper", "t5", "pegasus"])
def test_the_shapes_are_known_without_building_the_network(name):
    network = NETWORKS[name]()
    assert transformer_shapes(network.config) == shapes_of(network.state_dict())


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("buckets", "reach"), [(32, 128), (8, 12), (64, 256), (32, 1000)])
def test_numpy_and_torch_put_each_offset_in_the_same_bucket(buckets, reach, causal):
    ours, theirs = (
        relative_bias(xp.arange(buckets)[:, None] * 1.0, xp.arange(-2000, 2000), reach, causal, xp)
        for xp in (np, torch)
    )
    assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("has_many_rows", [False, True])
@pytest.mark.parametrize("width", [2, 33, 1024])
def test_products_of_whole_numbers_of_any_size_are_exact(has_many_rows, width):
    torch.manual_seed(0)
    weight = torch.randn(200, width) ** 3
    weight[:2] = torch.tensor([[1.0], [-1.0]])
    levels = (
        weight / torch.tensor(weight_steps(weight.numpy(), top_weight_level(probe())))
    ).round()
    assert levels.abs().max() == 127
    states = 127 * torch.randn(8, width).sign()
    states[0], states[1] = 127, 0
    states *= 10.0 ** torch.arange(-4, 4)[:, None]
    graph = Graph(has_many_rows=has_many_rows)
    product = multiply_rows(graph.input("rows"), levels.T.to(torch.int8).numpy(), np.float32(1))
    found = Session(graph.serialized({"product": product}), 1).run({"rows": states.numpy()})
    expected = (states @ levels.T).numpy()
    errors = np.linalg.norm(found["product"] - expected, axis=1)
    assert (errors <= 1e-4 * np.linalg.norm(expected, axis=1)).all()


@pytest.mark.parametrize("length", [1, 2, 3, 64, 65, 900])
def test_attention_that_is_spread_evenly_reads_the_largest_values_whole(length):
    """Large shares of the top level are where a CPU without VNNI would overflow."""
    graph, width = Graph(), 64
    unchanged = SimpleNamespace(
        weights={"a.q_proj.weight": np.eye(width)},
        after_norm=lambda states, _: states,
        after_activation=lambda states, _: states,
    )
    top = np.full((1, 1, length, width), 127, np.int8)
    ones = np.ones((1, 1, 1, width), np.float32)
    parts = {"keys": top.swapaxes(2, 3), "values": top, "value_centres": 0 * ones}
    parts |= {"key_steps": ones / 100, "value_steps": ones / 127}
    seating = np.arange(4)[None, None], np.arange(4)[:, None], np.zeros(length, np.float32)
    memory = Memory(
        {name: graph.constant(part) for name, part in parts.items()},
        Seating(*map(graph.constant, seating)),
    )
    read = Attention("a", 1, True, unchanged).read(graph.input("rows"), memory)
    found = Session(graph.serialized({"read": read}), 1).run({"rows": ones[0, 0].repeat(4, 0)})
    np.testing.assert_allclose(found["read"], 1, atol=0.02)


@pytest.mark.slow
def test_a_cpu_without_vnni_is_found_out_and_multiplies_exactly(command, missing, tmp_path):
    if not shutil.which("qemu-x86_64"):
        missing("qemu-user")
    script = """from guided_fairseq.runtime.int8.products import *
from guided_fairseq.runtime.int8.sessions import *
print(level := top_weight_level(probe()))
graph, weights = Graph(), np.tile(np.int8([127, 1]), (64, 32)).T
products = {
    "weights": multiply_rows(graph.input("rows"), weights, np.float32(1)),
    "keys": multiply_queries(graph.input("same"), graph.input("k", np.int8)),
}
rows, keys = np.ones((4, 64), np.float32), np.full((64, 64), 127, np.int8)
found = Session(graph.serialized(products), 1).run({"rows": rows, "same": rows, "k": keys})
print(*(np.unique(each.round()).item() for each in found.values()))"""
    found = command("qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", script)
    assert found.stdout.split() == ["63", f"{32 * 128}.0", f"{64 * 127}.0"]


def test_a_summary_does_not_depend_on_its_batch(engine):
    torch.manual_seed(0)
    sources, guidances = rows(*range(0, 240, 12)), rows(*[n % 5 for n in range(24)])
    sources += sources[:4]
    together = best(search(engine, sources, guidances))
    assert len(set(map(len, together))) > 2
    pairs = zip(sources, guidances, strict=True)
    assert together == [best(search(engine, [one], [other]))[0] for one, other in pairs]


@pytest.fixture
def runs(monkeypatch):
    found, run = [], Session.run
    monkeypatch.setattr(Session, "run", lambda *given: found.append(given[1]) or run(*given))
    return found


def test_looking_ahead_saves_passes_and_changes_no_score(engine, runs, monkeypatch):
    def scores(seed):
        torch.manual_seed(seed)
        asked = SearchSettings(1 + seed % 4, 2 * seed, 2 * seed + 5, no_repeat_ngram_size=4)
        return search(engine, rows(40), rows(6), asked)[0][0].token_scores.round(3).tolist()

    ahead, passes = list(map(scores, range(24))), len(runs)
    monkeypatch.setattr(int8_engine, "_ROWS_AHEAD", {127: 0, 63: 0})
    # Sums in another order can, once in a thousand steps, round to another level.
    assert sum(each == scores(seed) for seed, each in enumerate(ahead)) >= 22
    assert passes < 0.9 * (len(runs) - passes)  # a random network is hard to guess


def test_relative_positions_hold_among_beams_and_guesses():
    network = sharp("t5")
    torch.manual_seed(0)
    source, guidance = rows(40, 6)
    for engine, error in ((network, 1e-4), (int8(network), 0.05)):
        found = search(
            engine, [source], [guidance], SearchSettings(3, 25, 25, no_repeat_ngram_size=6)
        )
        tokens = torch.as_tensor(found[0][0].tokens)
        streams = *map(torch.tensor, ([source], [guidance], [0.4])), tokens.roll(1)[None]
        exact = network(*streams)[0].log_softmax(-1)[range(len(tokens)), tokens]
        assert (exact - torch.as_tensor(found[0][0].token_scores)).abs().mean() < error


def test_steering_again_encodes_only_the_guidance(engine, runs):
    source, one, other = rows(40, 5, 6)
    search(engine, [source], [one])
    runs.clear()
    search(engine, [source] * 3, [other] * 3)
    assert [each["tokens"].tolist() for each in runs if "positions" not in each] == [[other]] * 2


def test_nan_is_reported_not_hidden():
    network = random_network()
    network.decoder.layers[0].fc1.weight.data[0, 0] = torch.nan
    with pytest.raises(InputError, match="NaN"):
        search(int8(network), rows(3), rows(1))


def test_a_long_run_stops_at_the_next_operator():
    graph = Graph()
    value = square = graph.input("square")
    for _ in range(3000):  # minutes of work
        value = value @ square
    session, before = Session(graph.serialized({"power": value}), 1), threading.active_count()

    def cancel():
        raise CancelledError

    with pytest.raises(CancelledError):
        session.run_watched({"square": np.eye(2048, dtype=np.float32)}, cancel)
    assert threading.active_count() == before


def test_running_out_of_memory_is_told_from_other_errors():
    graph = Graph()
    huge = graph.input("one").op("Expand", graph.input("shape", np.int64))
    session, one = Session(graph.serialized({"huge": huge}), 1), np.ones(2, np.float32)
    with pytest.raises(MemoryError):
        session.run({"one": one, "shape": np.array([2**50, 2])})
    with pytest.raises(Exception, match="expand"):
        session.run({"one": one, "shape": np.array([3])})


def test_two_workers_and_a_stream_summarize_as_one_does(toy, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    model = Summarizer.from_pretrained(toy.checkpoint, precision="int8")
    pairs, counts = [(row["source"], row["guidance"]) for row in read_rows(toy.test)[:10]], []
    together = list(model.stream(pairs, raw=True, on_progress=counts.append))
    assert len([count for count in counts if count]) == 2
    assert together == [
        "".join(model.stream_text(one, raw=True, guidance=other)) for one, other in pairs
    ]


@pytest.mark.slow
@pytest.mark.parametrize("size", ["base", "large-cnn"])
def test_int8_predicts_as_fp32_does_on_real_weights(size):
    checkpoint = load_checkpoint(f"facebook/bart-{size}")
    text = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
    ids, engine = (
        checkpoint.card.tokenizer.encode_source(text),
        Summarizer.from_pretrained(checkpoint.name, device="cpu")._model.engine,
    )
    given = [[0, *ids[:200], 2]], [[0, *ids[:60], 2]], [0.5], [[2, 0, *ids[:80]]]
    exact, found = both_log_probs(checkpoint.network(), engine, *given)
    divergence = (np.exp(exact) * (exact - found))[0].sum(1) / (
        127 / top_weight_level(probe())
    ) ** 2
    assert 0 < divergence.mean() < 0.002
    assert divergence[:2].max() < 0.05  # the first word decides much of a summary
