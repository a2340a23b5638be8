"""The number formats and merged products of decoding, against the plain fp32 network."""

import pytest
import torch
from random_network import best, inputs, random_network, rows, search
from toy_task import ROOT, read_rows

from guided_fairseq import InputError, Summarizer
from guided_fairseq.runtime import precision
from guided_fairseq.runtime.precision import copy_for_inference

CPU = torch.device("cpu")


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


@pytest.mark.parametrize("name", ["int8", "bf16", "fp16"])
def test_every_precision_solves_the_toy_task(toy, name):
    rows = read_rows(toy.test)[:60]
    model = Summarizer.from_pretrained(toy.checkpoint, precision=name)
    found = model.stream(((row["source"], row["guidance"]) for row in rows), raw=True)
    assert sum(summary == row["target"] for summary, row in zip(found, rows, strict=True)) >= 57


@pytest.mark.parametrize(
    ("large", "device", "bf16", "expected"),
    [
        (False, "cpu", True, "fp32"),
        (True, "cpu", False, "int8"),
        (True, "cuda", True, "bf16"),
        (True, "cuda", False, "fp32"),
    ],
)
def test_auto_takes_what_the_device_does_fast(monkeypatch, large, device, bf16, expected):
    monkeypatch.setattr(precision, "is_large", lambda weights: large)
    monkeypatch.setattr(precision, "has_fast_bf16", lambda device: bf16)
    assert precision.choose_precision(random_network(), "auto", torch.device(device)) == expected


def test_a_gru_is_refused_int8():
    with pytest.raises(InputError, match="int8 is for Transformers"):
        Summarizer.from_pretrained(ROOT / "tests/stored/v1/gru_copy.pt", precision="int8")


def test_compile_changes_nothing_in_int8(small_bart):
    plain, compiled = (
        Summarizer.from_pretrained(small_bart, precision="int8", compile=compile).summarize(
            ["The cat sat on the mat."], raw=True, beam=2, max_len=4
        )
        for compile in (False, True)
    )
    assert compiled == plain


@pytest.mark.parametrize("search", [[], ["--fairseq-search"]])
def test_fairseq_generate_solves_the_toy_task_in_int8(toy, fairseq, search):
    flags = ["--path", toy.checkpoint, "--beam", 3, "--precision", "int8", "--batch-size", 20]
    lines = fairseq("generate", toy.bin, *flags, "--num-shards", 4, *search).splitlines()
    targets, found = (
        [line.split("\t")[-1] for line in lines if line[:2] == kind] for kind in ("T-", "D-")
    )
    assert sum(map(str.__eq__, targets, found)) >= 0.95 * len(targets) > 30
