"""The pointer network: its steps, its loss, its twin on numpy, and the file that twin reads."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from test_gru_network import VOCABULARY, batch, padded
from torch.nn import functional as F
from torch.testing import assert_close

from guided_fairseq import InputError
from guided_fairseq.checkpoints.checkpoint import shapes_of
from guided_fairseq.checkpoints.fairseq_file import read_fairseq_file, write_fairseq_file
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.checkpoints.places import checkpoint_file
from guided_fairseq.inference.model import Model
from guided_fairseq.nn.configs import PointerConfig
from guided_fairseq.nn.gru_pointer import GRUPointer
from guided_fairseq.nn.network import EOS
from guided_fairseq.nn.shapes import pointer_shapes
from guided_fairseq.nn.tensors import arrays_of
from guided_fairseq.nn.trail import Layout, Trail, token_kinds
from guided_fairseq.runtime.pointer_engine import PointerEngine
from guided_fairseq.runtime.torch_engine import TorchEngine
from guided_fairseq.tasks.muon import orthogonalized

CONFIG = PointerConfig(VOCABULARY, VOCABULARY, 12, 2, 8, 8, 2)
ROWS = st.lists(st.integers(4, 9), max_size=9).map(lambda row: [*row, EOS])


def tiny(config=CONFIG):
    torch.manual_seed(0)
    network = GRUPointer(config).eval()
    network.embedding.kinds.bernoulli_(0.6)
    return network


def test_steps_give_the_logits_of_training_and_padding_changes_none():
    network, (*inputs, previous) = tiny(), batch()
    whole, state = network(*inputs, previous), network.start(*inputs, 1, 5)
    assert_close(torch.cat([network.step(each, state) for each in previous.split(1, 1)], 1), whole)
    source, guidance, strength = (each[2:] for each in inputs)
    assert_close(network(source[:, :4], guidance, strength, previous[2:]), whole[2:])


def test_the_loss_is_the_cross_entropy_given_the_share_that_was_copied():
    network = tiny(replace(CONFIG, copied_tokens=0.75, copied_pairs=0.25))
    source, target = padded([[4, 5, 6, 7, EOS]]), padded([[4, 5, 7, 11, EOS]])
    inputs = source, None, torch.zeros(1), target.roll(1, 1)
    theirs = F.cross_entropy(network(*inputs).mT, target, reduction="sum")
    assert_close(network.copying_loss(*inputs, target), theirs)


def test_training_also_asks_for_the_tokens_that_dropout_hid():
    source, target = padded([[4, 5, 6, 7, EOS], [4, EOS]]), padded([[4, EOS], [4, EOS]])
    inputs, asked = (source, None, torch.zeros(2), target.roll(1, 1), target), []
    for share in (0.0, 1.0):
        network = tiny(replace(CONFIG, token_dropout=share)).train()
        network.output.register_forward_hook(lambda _, given, __: asked.append(len(given[0])))
        assert network.copying_loss(*inputs).isfinite()
    assert asked[1::2] == [0, 7]  # all but padding


def test_any_criterion_gets_token_dropout():
    config = replace(CONFIG, dropout=0, recurrent_dropout=0, token_dropout=1)
    network, inputs = tiny(config), batch()
    assert not torch.allclose(network.train()(*inputs), network.eval()(*inputs), atol=1e-3)


@settings(max_examples=15)
@given(st.lists(st.tuples(ROWS, ROWS, st.sampled_from([0, 0.5, 1])), min_size=1, max_size=3))
def test_numpy_computes_what_torch_does(rows):
    network, random = tiny(), np.random.default_rng(0)
    sources, guidances, strengths = zip(*rows, rows[0], strict=True)
    inputs = padded(sources).numpy(), padded(guidances).numpy(), np.float32(strengths)
    engines = PointerEngine(CONFIG, arrays_of(network.state_dict())), TorchEngine(network)
    states = [engine.encode(*map(engine.array, inputs), 2, 5) for engine in engines]
    for step in range(5):
        tokens = random.integers(4, 11, (len(sources), 2)) if step else [[EOS] * 2] * len(sources)
        moves = {"parents": random.integers(0, 2, (len(sources), 2))}
        moves["documents"] = random.permutation(len(sources))
        found = []
        for engine, state in zip(engines, states, strict=True):
            found.append(np.asarray(engine.step(engine.array(np.array(tokens)), state)))
            engine.reorder(state, **{name: engine.array(each) for name, each in moves.items()})
        np.testing.assert_allclose(*found, atol=1e-4)


def test_the_place_follows_a_copied_word_and_stays_for_a_new_ending():
    symbols = ["<s>", "<pad>", "</s>", "<unk>", "▁নদী", "র", "▁পানি", "▁ঢাকা"]
    layout = Layout.of(np.array([[4, 5, 6, 7, 6, EOS]]), token_kinds(symbols))
    trail, places = Trail.empty(np, layout, 1), []
    for token in (EOS, 7, 5, 6, 4, 5):
        trail = trail.after(np, np.array([[token]]), layout)
        places.append(np.flatnonzero(trail.place).tolist())
    assert places == [[], [3], [3], [4], [0], [1]]


def test_the_shapes_are_known_without_torch():
    assert pointer_shapes(CONFIG) == shapes_of(tiny().state_dict())


def test_a_packed_pointer_is_a_fairseq_file_too_and_is_checked(tmp_path):
    ours = load_checkpoint("bangla-headlines")
    theirs = read_fairseq_file(checkpoint_file("bangla-headlines"), "steering")
    assert all(np.array_equal(each, ours.weights[key]) for key, each in theirs.weights.items())
    weights = {key: each for key, each in ours.weights.items() if key != "read.bias"}
    write_fairseq_file(replace(ours, weights=weights), tmp_path / "cut.pt")
    with pytest.raises(InputError, match=r"missing: read\.bias"):
        Model.load(tmp_path / "cut.pt", "auto", "cpu", compile=False)


@pytest.mark.parametrize("shape", [(24, 8), (8, 24)])
def test_muon_keeps_a_steps_directions_and_evens_their_sizes(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    sizes = left.T @ orthogonalized(left * torch.logspace(0, 2, 8) @ right) @ right.T
    assert_close(sizes, sizes.diag().diag(), atol=1e-3, rtol=0)
    assert sizes.diag().min() > 0.6 and sizes.diag().max() < 1.3
