"""Batches that are searched side by side."""

import threading

import pytest
import torch
from random_network import best, inputs, random_network, rows, search
from toy_task import read_rows

from guided_fairseq import Summarizer
from guided_fairseq.runtime import torch_engine
from guided_fairseq.runtime.torch_engine import TorchEngine
from guided_fairseq.runtime.workers import side_by_side


@pytest.fixture(autouse=True)
def two_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    left = torch.get_num_threads()
    torch.set_num_threads(before)
    assert left == 2


def test_each_batch_comes_back_with_its_own_result():
    network = random_network()
    batches = [(rows(3 + n, 9, 140), rows(2, 0, n)) for n in range(5)]
    found = dict(
        side_by_side(
            lambda n: best(search(network, *batches[n])), range(5), TorchEngine(network), 2
        )
    )
    assert found == {n: best(search(network, *batch)) for n, batch in enumerate(batches)}


def test_a_failure_stops_the_batch_beside_it():
    network, running, ended = random_network(), threading.Event(), []

    def work(fails):
        if fails:
            assert running.wait(60)
            raise KeyboardInterrupt
        for _ in range(2000):
            network(*inputs())
            running.set()
        ended.append(True)

    with pytest.raises(KeyboardInterrupt):
        list(side_by_side(work, [False, True], TorchEngine(network), 2))
    assert not ended


@pytest.mark.parametrize("batch_size", [1, 5])
def test_two_workers_summarize_as_one_does(toy, monkeypatch, batch_size):
    pairs = [(row["source"], row["guidance"]) for row in read_rows(toy.test)[:30]]
    expected = list(Summarizer.from_pretrained(toy.checkpoint).stream(pairs, raw=True))
    monkeypatch.setattr(torch_engine, "is_large", lambda weights: True)
    model, counts = Summarizer.from_pretrained(toy.checkpoint, device="cpu"), []
    assert (
        list(model.stream(pairs, raw=True, batch_size=batch_size, on_progress=counts.append))
        == expected
    )
    assert (sum(counts), max(counts)) == (30, max(1, batch_size // 2))
