"""`fairseq-train --lora-rank`, and the adapters that it gives."""

import numpy as np
import pytest
import torch
from toy_task import OPTIMIZER, printed, toy_rows, write_rows

from guided_fairseq import InputError
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.cli.main import main
from guided_fairseq.nn.low_rank import add_low_rank

BERT = ["--encoder-embed-dim", 32, "--encoder-layers", 2, "--encoder-attention-heads", 2]
BERT += ["--encoder-ffn-embed-dim", 32, "--decoder-layers", 1, "--decoder-attention-heads", 2]
FAMILIES = {
    "guided_bart_tiny": ["--dropout", 0.1],
    "guided_bert_abs": [*BERT, "--decoder-ffn-embed-dim", 32],
    "gru_copy": ["--encoder-units", 16, "--embedding-size", 16, "--encoder-layers", 1],
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("low-rank")
    file = write_rows(folder / "rows.jsonl", toy_rows(16, 0))
    splits = [f"--{split}={file}" for split in ("train", "valid", "test")]
    assert main(["prepare", *splits, "--tokenizer=words", f"--output={folder}/bin"]) == 0
    return folder / "bin"


@pytest.fixture
def train(fairseq, rows, tmp_path):
    def run(name, updates, *flags, arch="guided_bart_tiny"):
        fairseq(
            *(
                "train",
                rows,
                "--arch",
                arch,
                *FAMILIES[arch],
                *OPTIMIZER,
                "--batch-size",
                4,
                "--cpu",
            ),
            *("--save-dir", tmp_path / name, "--max-update", updates, "--disable-validation"),
            *("--no-epoch-checkpoints", *flags),
        )
        return tmp_path / name / "checkpoint_last.pt"

    return run


@pytest.mark.parametrize("arch", FAMILIES)
def test_every_family_trains_resumes_and_becomes_an_adapter(train, gsum, tmp_path, arch):
    base = train("base", 1, arch=arch)
    flags = ["--finetune-from-model", base, "--lora-rank", 2]
    unbroken = load_checkpoint(train("unbroken", 5, *flags, arch=arch))
    train("resumed", 2, *flags, arch=arch)
    resumed = load_checkpoint(train("resumed", 5, *flags, arch=arch))
    torch.testing.assert_close(resumed.weights, unbroken.weights, atol=0, rtol=0)

    before = load_checkpoint(base).weights
    changed = {key for key in before if (before[key] != unbroken.weights[key]).any()}
    assert changed and changed <= unbroken.factors.keys()
    for key in changed:
        assert np.linalg.matrix_rank(unbroken.weights[key] - before[key], tol=1e-6) <= 2

    gsum("convert", unbroken.name, "--base", base, "--output", tmp_path / "small")
    opened = load_checkpoint(tmp_path / "small")
    torch.testing.assert_close(opened.weights, dict(unbroken.weights), atol=5e-4, rtol=0)
    (stored,) = torch.load(tmp_path / "small/adapter.pt").values()
    assert {len(factors[1]) for factors in stored["changes"].values()} == {2}


def test_the_merged_model_is_the_one_that_was_trained(train, fairseq, rows, gsum):
    """Training adds each change as it runs, and every other command adds it beforehand."""
    flags = ["--finetune-from-model", train("base", 1), "--lora-rank", 4, "--lr", 0.05]
    tuned = train("tuned", 8, *flags)
    stored = torch.load(tuned, weights_only=False)["model"]
    checkpoint = load_checkpoint(tuned)
    merged, hooked = checkpoint.network(), load_checkpoint(flags[1]).network()
    add_low_rank(hooked.requires_grad_(True), 4)
    hooked.load_state_dict(stored)
    tokens = torch.tensor([[0, 5, 6, 7, 2]])
    inputs = tokens, tokens, torch.ones(1), tokens
    torch.testing.assert_close(merged(*inputs), hooked(*inputs), atol=1e-4, rtol=1e-4)

    gsum("convert", tuned, "--output", tuned.with_name("whole"))
    own, whole, base = (
        printed(fairseq("generate", rows, "--path", path, "--max-len-b", 4), "P")
        for path in (tuned, tuned.with_name("whole") / "model.pt", flags[1])
    )
    assert own == whole != base


def test_skipped_layers_do_not_change(train):
    flags = ["--finetune-from-model", train("base", 1), "--lora-rank", 2, "--lora-skip-layers", 1]
    factors = load_checkpoint(train("tuned", 1, *flags)).factors
    layers = {key.split(".")[2] for key in factors if key.startswith("encoder.layers.")}
    assert layers == {"1", "2"}


def test_mistakes_are_named(train):
    with pytest.raises(InputError, match="changes a trained model"):
        train("new", 1, "--lora-rank", 2)
    with pytest.raises(InputError, match="needs --lora-rank"):
        train("new", 1, "--lora-skip-layers", 2)
    start = ["--finetune-from-model", train("base", 1)]
    train("tuned", 1, *start, "--lora-rank", 2)
    for other in ([], ["--lora-rank", 4], ["--lora-rank", 2, "--lora-skip-layers", 1]):
        with pytest.raises(InputError, match="To resume it, pass the same"):
            train("tuned", 2, *start, *other)
