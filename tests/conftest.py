"""Fixtures that every test file may use."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from huggingface_hub import constants
from hypothesis import settings
from small_tokenizers import save_bart_tokenizer, save_bert_tokenizer
from toy_task import PLUGIN, ROOT, TINY, toy_rows, write_rows

from guided_fairseq.cli.main import main
from guided_fairseq.files import binarizing

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """The plain tests download nothing. One that asks the hub fails, whatever has been cached."""
    if config.option.markexpr == "not slow":
        constants.HF_HUB_OFFLINE, constants.HF_HUB_CACHE = True, str(ROOT / "tests/no-hub-cache")
        os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": constants.HF_HUB_CACHE}


@pytest.fixture(scope="session")
def missing():
    """Call with what a test lacks: it skips on a laptop and fails in CI."""
    return lambda what: (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def data(missing):
    """The folder of real corpora."""
    folder = os.environ.get("GSUM_DATA")
    if not folder or not Path(folder).is_dir():
        missing("real corpora in $GSUM_DATA")
    return Path(folder).resolve()


@pytest.fixture
def gsum(capsys):
    """Runs `gsum` in this process, and checks its exit status."""

    def run(*arguments, status=0):
        try:
            returned = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            returned = stop.code
        output = capsys.readouterr()
        assert returned == status, output.err
        return output

    return run


@pytest.fixture(scope="session")
def command():
    """Runs an installed program in a process of its own, and checks its exit status."""

    def run(*arguments, status=0, stdin="", cwd=ROOT, env=None):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        result = subprocess.run(
            [str(argument) for argument in arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env=os.environ | {"PATH": path} | (env or {}),
            timeout=900,
        )
        assert result.returncode == status, result.stdout[-2000:] + result.stderr[-4000:]
        return result

    return run


@pytest.fixture
def fairseq(capsys, monkeypatch):
    """Runs a stock fairseq command in this process, which saves importing fairseq each time."""

    def run(name, data, *flags):
        arguments = [name, data, *PLUGIN, "--num-workers", 0, *flags]
        monkeypatch.chdir(ROOT)
        monkeypatch.setattr(sys, "argv", [str(argument) for argument in arguments])
        module = importlib.import_module(f"fairseq_cli.{name}")
        vars(module.checkpoint_utils.save_checkpoint).pop("best", None)
        module.cli_main()
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="session", autouse=True)
def preprocess_in_this_process():
    """Saves importing fairseq for each `gsum prepare`. Under `command` it starts as usual."""

    def run(arguments, cwd, **_):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(cwd)
            patch.setattr(sys, "argv", arguments[2:])
            module = importlib.import_module(arguments[2])
            patch.setattr(module.logger, "handlers", [])
            module.cli_main()
        return SimpleNamespace(returncode=0)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(binarizing, "subprocess", SimpleNamespace(run=run))
        yield


@pytest.fixture(scope="session")
def toy(tmp_path_factory, command):
    """`guided_bart_tiny`, trained by the real commands on a task that needs the guidance."""
    base = tmp_path_factory.getbasetemp()
    # Parallel workers share the folder above their own, and the first trains for all.
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "toy"
    checkpoint = folder / "model/checkpoint_last.pt"
    with FileLock(f"{folder}.lock"):
        if not checkpoint.exists():
            train_toy(folder, command)
    return SimpleNamespace(bin=folder / "bin", checkpoint=checkpoint, test=folder / "test.jsonl")


def train_toy(folder, command):
    folder.mkdir(exist_ok=True)
    for seed, (split, count) in enumerate({"train": 4000, "valid": 50, "test": 200}.items()):
        write_rows(folder / f"{split}.jsonl", toy_rows(count, seed))
    splits = [f"--{split}={split}.jsonl" for split in ("train", "valid", "test")]
    command("gsum", "prepare", *splits, "--tokenizer=sentencepiece", "--output=bin", cwd=folder)
    command(
        *("fairseq-train", folder / "bin", *PLUGIN, *TINY, "--save-dir", folder / "model"),
        *("--max-update", 300, "--warmup-updates", 40, "--lr-scheduler", "polynomial_decay"),
        *("--total-num-update", 300, "--no-epoch-checkpoints", "--num-workers", 0),
    )


@pytest.fixture(scope="session")
def bart_tokenizer(tmp_path_factory):
    return save_bart_tokenizer(tmp_path_factory.mktemp("bart-tokenizer"))


@pytest.fixture(scope="session")
def bert_tokenizer(tmp_path_factory):
    return save_bert_tokenizer(tmp_path_factory.mktemp("bert-tokenizer"))


@pytest.fixture(scope="session")
def make_bart(tmp_path_factory, bart_tokenizer):
    """Has transformers save a small random BART. `tokenizer` may name a real one on the hub."""
    import torch
    import transformers

    def make(generation=(), ends_early=False, tokenizer=bart_tokenizer, **sizes):
        pieces = transformers.AutoTokenizer.from_pretrained(tokenizer)
        folder = tmp_path_factory.mktemp("bart")
        small = {"d_model": 32, "encoder_layers": 2, "decoder_layers": 2, "init_std": 0.4}
        small |= {
            "encoder_attention_heads": 4,
            "encoder_ffn_dim": 48,
            "max_position_embeddings": 64,
        }
        small |= {"decoder_attention_heads": 2, "decoder_ffn_dim": 40, "vocab_size": len(pieces)}
        torch.manual_seed(0)
        model = transformers.BartForConditionalGeneration(transformers.BartConfig(**small | sizes))
        for name, parameter in model.named_parameters():
            if "norm" in name or "bias" in name:
                parameter.data += 0.2 * torch.randn_like(parameter)
        # Otherwise its favourite token may be one that prints as nothing.
        vocabulary = pieces.get_vocab().items()
        likely = "Ġ?[A-Za-z]+" + "|</s>" * ends_early
        others = [id for piece, id in vocabulary if not re.fullmatch(likely, piece)]
        model.model.shared.weight.data[others] *= 0.3
        if ends_early:  # makes EOS about as likely as the model's favourite words
            last_norm = model.model.decoder.layers[-1].final_layer_norm
            last_norm.bias.data += 0.8 * model.model.shared.weight.data[2]
        settings = {
            "num_beams": 2,
            "max_length": 10,
            "early_stopping": True,
            "no_repeat_ngram_size": 3,
        }
        model.generation_config.update(**settings | {"forced_bos_token_id": 0} | dict(generation))
        model.save_pretrained(folder)
        pieces.save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def small_bart(make_bart):
    return make_bart()
