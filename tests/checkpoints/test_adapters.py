"""`gsum convert --base`"""

import shutil

import numpy as np
import pytest
import torch
from toy_task import PLUGIN, TINY, toy_rows, write_rows

from guided_fairseq import InputError, Summarizer
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.cli.main import main

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("adapters")]
KEY = "decoder.layers.1.z_encoder_attn.v_proj.weight"


@pytest.fixture(scope="module")
def tuned(small_bart, command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    rows = write_rows(folder / "rows.jsonl", toy_rows(32, 0))
    main(["convert", str(small_bart), f"--output={folder}/start"])
    splits = [f"--train={rows}", f"--valid={rows}"]
    main(["prepare", *splits, f"--tokenizer={small_bart}", f"--output={folder}/bin"])
    command(
        *("fairseq-train", folder / "bin", *PLUGIN, *TINY, "--train-guidance-only", "--lr", 0.02),
        *("--finetune-from-model", folder / "start/model.pt", "--save-dir", folder / "model"),
        *("--max-update", 4, "--no-epoch-checkpoints", "--num-workers", 0),
    )
    return folder / "model"


def test_an_adapter_is_the_tuned_model(tuned, small_bart, gsum, fairseq, tmp_path):
    gsum("convert", tuned, "--base", small_bart, "--output", tmp_path / "small")
    whole, opened = load_checkpoint(tuned), load_checkpoint(tmp_path / "small")
    torch.testing.assert_close(opened.weights, dict(whole.weights), atol=5e-4, rtol=0)
    assert opened.card.to_dict() == whole.card.to_dict()
    (stored,) = torch.load(tmp_path / "small/adapter.pt").values()
    assert all("z_encoder_attn." in key or "encoder.layers.2." in key for key in stored["changes"])

    def summary(model):
        return Summarizer.from_pretrained(model).summarize(
            "cat dog owl", raw=True, guidance="The owl."
        )

    gsum("convert", tmp_path / "small", "--output", tmp_path / "whole")
    assert summary(tmp_path / "small") == summary(tmp_path / "whole") != summary(small_bart)
    flags = [*TINY, "--finetune-from-model", tmp_path / "small/adapter.pt", "--save-dir", tmp_path]
    with pytest.raises(InputError, match="is an adapter"):
        fairseq("train", tuned.with_name("bin"), *flags)


def test_a_low_rank_keeps_the_largest_part_of_each_change(tuned, small_bart, gsum, tmp_path):
    gsum("convert", tuned, "--base", small_bart, "--rank", 3, "--output", tmp_path)
    before = load_checkpoint(small_bart).weights[KEY]
    whole, kept = (load_checkpoint(model).weights[KEY] - before for model in (tuned, tmp_path))
    dropped = np.linalg.norm(np.linalg.svdvals(whole)[3:])
    assert np.linalg.norm(whole - kept) == pytest.approx(dropped, rel=0.02)


def test_the_wrong_base_is_refused(tuned, small_bart, make_bart, toy, gsum, tmp_path):
    def refusal(model, base):
        return gsum("convert", model, "--base", base, "--output", tmp_path / "x", status=2).err

    base = shutil.copytree(small_bart, tmp_path / "base")
    gsum("convert", tuned, "--base", base, "--output", tmp_path / "small")
    assert "sizes differ" in refusal(tuned, make_bart(encoder_layers=1))
    assert "steering start" in refusal(toy.checkpoint, base)
    assert "is an adapter" in refusal(tuned, tmp_path / "small")
    shutil.copytree(make_bart(init_std=0.3), base, dirs_exist_ok=True)
    with pytest.raises(InputError, match="no longer the model"):
        load_checkpoint(tmp_path / "small")
