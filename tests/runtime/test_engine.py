"""The interface between the search and whatever runs a network."""

import copy
from contextlib import nullcontext

import pytest
import torch
from random_network import SETTINGS, best, inputs, random_network, rows, search
from toy_task import ROOT

from guided_fairseq import Summarizer
from guided_fairseq.decoding.beam_search import beam_search
from guided_fairseq.nn.batches import pad_rows, row_strengths
from guided_fairseq.nn.gru import InputEncoder
from guided_fairseq.runtime.choosing import make_engine

CPU = torch.device("cpu")


class UncachedEngine:
    """Knows nothing of the network's cache: it runs `forward` on each whole hypothesis."""

    max_positions, workers, watched, array = 300, 1, nullcontext, staticmethod(torch.as_tensor)

    def encode(self, source, guidance, strength, beams, steps):
        self.network = random_network()
        return {
            "inputs": (source, guidance, strength),
            "written": source[:, None, :0].repeat(1, beams, 1),
        }

    @torch.no_grad()
    def step(self, tokens, state):
        state["written"] = torch.cat([state["written"], tokens[..., None]], -1)
        beams = state["written"].unbind(1)
        logits = [self.network(*state["inputs"], beam)[:, -1] for beam in beams]
        return torch.stack(logits, 1).log_softmax(-1)

    def reorder(self, state, *, parents=None, documents=None):
        if parents is not None:
            state["written"] = state["written"].take_along_dim(parents[..., None], 1)
        if documents is not None:
            state["written"] = state["written"][documents]
            state["inputs"] = [each[documents] for each in state["inputs"]]


def test_another_engine_can_stand_behind_the_search():
    network, streams = random_network(), (rows(3, 9, 20, 1), rows(2, 0, 5, 8))
    source, guidance = map(pad_rows, streams)
    strength = row_strengths(source, guidance, 0.4)
    options = {"force_bos": False, "score_forced_end": True}
    found = beam_search(UncachedEngine(), source, guidance, strength, SETTINGS, **options)
    assert best(found) == best(search(network, *streams))


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_making_an_engine_leaves_the_network_able_to_train(precision):
    network = random_network().train()
    layout, weights = repr(network), copy.deepcopy(network.state_dict())
    search(make_engine(network, precision, CPU), rows(3), rows(2))
    assert (repr(network), network.training) == (layout, True)
    torch.testing.assert_close(network.state_dict(), weights, rtol=0, atol=0)
    network(*inputs()).sum().backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


@pytest.mark.parametrize("name", ["guided_bart", "guided_bert_abs"])
def test_candidates_and_steering_again_encode_a_document_once(name):
    model, encoded = Summarizer.from_pretrained(ROOT / f"tests/stored/v1/{name}.pt"), []
    network = model._model.engine._network
    top = network.source_top if name == "guided_bert_abs" else network.encoder.layers[-2]
    top.register_forward_pre_hook(lambda _, given: encoded.extend(given[1].lengths))
    model.candidates("cat dog owl pig", raw=True, guidance="owl", max_len=3, min_len=1)
    again = model.summarize("cat dog owl pig", raw=True, guidance="pig")
    assert len(encoded) == 1
    fresh = Summarizer.from_pretrained(ROOT / f"tests/stored/v1/{name}.pt")
    assert again == fresh.summarize("cat dog owl pig", raw=True, guidance="pig")


def test_a_gru_encodes_a_document_once_for_each_strength(monkeypatch):
    model, encoded = Summarizer.from_pretrained(ROOT / "tests/stored/v1/gru_copy.pt"), []
    forward = InputEncoder.forward

    def spy(encoder, tokens, states):
        encoded.append(len(tokens))
        return forward(encoder, tokens, states)

    monkeypatch.setattr(InputEncoder, "forward", spy)
    found = model.candidates("cat dog owl pig", raw=True, guidance="owl", strength=0.5)
    assert encoded == [len({each.strength for each in found})] * 2 == [3, 3]
