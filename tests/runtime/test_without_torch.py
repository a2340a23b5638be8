"""What a plain install does, in a process that cannot import torch."""

import shutil
from dataclasses import replace

import pytest
from toy_task import ROOT

from guided_fairseq.checkpoints.adapter import Adapter
from guided_fairseq.checkpoints.loading import load_checkpoint

ARTICLE, EXTRACTOR = ROOT / "examples/article.txt", ROOT / "tests/stored/v2/bert_ext.pt"
# The machine seems to have a GPU's driver.
PLAIN = """import sys
sys.modules["torch"] = None
from guided_fairseq.runtime import machine
machine.may_have_gpu = lambda: True
from guided_fairseq.cli.main import main
sys.exit(main())"""


@pytest.fixture
def plain(command, tmp_path):
    def run(*arguments, status=0):
        cache = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        return command("python", "-c", PLAIN, *arguments, status=status, env=cache)

    return run


def test_a_stock_model_and_an_adapter_summarize_as_in_int8_with_torch(
    plain, gsum, small_bart, tmp_path
):
    base = load_checkpoint(small_bart)
    changed = {key: -each for key, each in base.weights.items() if "fc2" in key}
    tuned = replace(base, weights=base.weights | changed)
    Adapter.between(base, tuned, rank=8).write(adapter := tmp_path / "adapter.pt", tmp_path)
    asked = ["summarize", ARTICLE, "--raw", "--keywords", "otters", "--model"]
    found = [plain(*asked, model).stdout for model in (small_bart, adapter)]
    assert found == [gsum(*asked, model, "--precision=int8").out for model in (small_bart, adapter)]
    assert found[0] != found[1]


def test_bangla_gets_the_headline_that_it_gets_with_torch(plain, gsum):
    asked = ["summarize", ROOT / "examples/article.bn.txt"]
    assert plain(*asked).stdout == gsum(*asked).out != ""


@pytest.mark.parametrize(
    ("arguments", "purpose"),
    [
        (["summarize", ARTICLE, "--precision", "fp32"], "The precision fp32"),
        (["summarize", ARTICLE, "--device", "cuda"], "The device cuda"),
        (["summarize", ARTICLE, "--model", EXTRACTOR.with_name("gru_copy.pt")], "The checkpoint"),
        (["guide", "sentences", ARTICLE, "--model", EXTRACTOR], "A trained model of guidance"),
        (["convert", "facebook/bart-base", "--output", "unwritten"], "This command"),
    ],
)
def test_what_needs_torch_names_the_extra(plain, arguments, purpose):
    (line,) = plain(*arguments, status=2).stderr.splitlines()
    assert purpose in line and line.endswith('pip install ".[torch]"')


def test_weights_in_torchs_own_format_name_the_extra(plain, small_bart, tmp_path):
    folder = shutil.copytree(small_bart, tmp_path / "older")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    error = plain("summarize", ARTICLE, "--model", folder, status=2).stderr
    assert "not a safetensors file, needs the torch extra" in error
