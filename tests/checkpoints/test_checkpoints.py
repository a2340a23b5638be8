"""Importing BARTs, and refusing what is not one."""

import json
import os
import re
import shutil
import sys
import types
from argparse import Namespace

import pytest
import safetensors.torch
import torch
from toy_task import TINY

from guided_fairseq import InputError, Summarizer
from guided_fairseq.checkpoints.card import CARD_KEY
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.tensors import tensors_of

TEXT = "The river rose overnight."


@pytest.fixture
def fairseq_bart(toy, tmp_path, monkeypatch):
    """A three-layer BART that fairseq built, saved as fairseq 0.9 did, and its logits."""
    from fairseq.data import Dictionary
    from fairseq.models.bart import BARTModel, bart_base_architecture

    dictionary = Dictionary.load(str(toy.bin / "dict.source.txt"))
    dictionary.add_symbol("<mask>")
    args = Namespace(arch="bart_base", task="translation", criterion="cross_entropy", data="")
    vars(args).update(
        encoder_embed_dim=16, encoder_ffn_embed_dim=24, encoder_layers=3, decoder_layers=1
    )
    vars(args).update(
        encoder_attention_heads=2, decoder_attention_heads=4, max_source_positions=1024
    )
    bart_base_architecture(args)
    model = BARTModel.build_model(
        args, Namespace(source_dictionary=dictionary, target_dictionary=dictionary)
    )
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)

    meter = type("AverageMeter", (), {"__module__": "fairseq.meters"})
    content = {
        "args": args,
        "model": model.state_dict(),
        "optimizer_history": [{"criterion_name": "", "lr_scheduler_state": {}, "num_updates": 9}],
        "extra_state": {"train_iterator": {"epoch": 1}, "train_meters": {"loss": meter()}},
    }
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "fairseq.meters", types.SimpleNamespace(AverageMeter=meter))
        torch.save(content, tmp_path / "bart.pt", _use_new_zipfile_serialization=False)
    source, previous = pad_rows([[0, 9, 30, 31, 2], [0, 7, 2]]), pad_rows([[2, 0, 8], [2, 0, 50]])
    logits = model.eval()(source, None, previous)[0]
    return Namespace(path=tmp_path / "bart.pt", source=source, previous=previous, logits=logits)


def test_a_plain_fairseq_bart_converts(fairseq_bart, toy, gsum, tmp_path):
    assert (
        "--tokenizer"
        in gsum("convert", fairseq_bart.path, "--output", tmp_path / "out", status=2).err
    )
    gsum("convert", fairseq_bart.path, "--tokenizer", toy.checkpoint, "--output", tmp_path / "out")
    network = load_checkpoint(tmp_path / "out").network()
    logits = network(fairseq_bart.source, None, torch.zeros(2), fairseq_bart.previous)
    torch.testing.assert_close(logits, fairseq_bart.logits, atol=1e-3, rtol=0)


@pytest.mark.parametrize("start", ["steering", "random"])
def test_training_starts_from_a_plain_fairseq_bart(fairseq_bart, toy, fairseq, tmp_path, start):
    fairseq(
        *("train", toy.bin, *TINY, "--restore-file", fairseq_bart.path, "--guidance-start", start),
        *("--reset-optimizer", "--reset-dataloader", "--reset-meters", "--lr", 1e-9),
        *("--max-update", 1, "--save-dir", tmp_path / "model"),
    )
    plain, trained = (
        torch.load(fairseq_bart.path)["model"],
        tensors_of(load_checkpoint(tmp_path / "model").weights),
    )
    for layer in (2, 3):
        torch.testing.assert_close(
            trained[f"encoder.layers.{layer}.fc1.weight"], plain["encoder.layers.2.fc1.weight"]
        )
    keys = trained["decoder.layers.0.z_encoder_attn.k_proj.weight"]
    if start == "random":
        assert keys.std() == pytest.approx(0.02, rel=0.2)
    else:
        torch.testing.assert_close(keys, plain["decoder.layers.0.encoder_attn.k_proj.weight"])

    added = r"encoder.layers.3\.|decoder.layers.0.z_encoder_attn(\.(q|k|v|out)_proj|_layer_norm)\."
    assert all(re.match(added, key) for key in trained.keys() - plain.keys())
    assert plain.keys() - trained.keys() == {
        "encoder.version",
        "decoder.version",
        "decoder.output_projection.weight",
    }


def test_a_converted_model_summarizes_as_its_original(small_bart, gsum, tmp_path):
    for _ in range(2):  # the second run replaces the first
        gsum("convert", small_bart, "--output", tmp_path / "out")
    summaries = [
        Summarizer.from_pretrained(model).summarize([TEXT] * 2, raw=True, guidance=["", "bridges"])
        for model in (small_bart, tmp_path / "out")
    ]
    assert summaries[0] == summaries[1]
    assert len(set(summaries[0])) == 2
    assert "overwrite" in gsum("convert", small_bart, "--output", small_bart, status=2).err
    assert "other files" in gsum("convert", small_bart, "--output", tmp_path, status=2).err


def test_older_and_sharded_folders(small_bart, bart_tokenizer, tmp_path):
    folder = shutil.copytree(small_bart, tmp_path / "old")
    weights = safetensors.torch.load_file(small_bart / "model.safetensors")
    shards = {key: f"part{number % 2}.bin" for number, key in enumerate(weights)}
    for shard in set(shards.values()):
        torch.save({key: weights[key] for key in weights if shards[key] == shard}, folder / shard)
    (folder / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": shards}))
    for file in ("vocab.json", "merges.txt"):
        shutil.copy(bart_tokenizer / file, folder / file)
    for file in ("model.safetensors", "tokenizer.json"):
        (folder / file).unlink()
    old, new = (
        Summarizer.from_pretrained(model).summarize(TEXT + "</s>", raw=True)
        for model in (folder, small_bart)
    )
    assert old == new


def test_every_missing_weight_is_listed(small_bart, tmp_path):
    folder = shutil.copytree(small_bart, tmp_path / "holed")
    weights = safetensors.torch.load_file(small_bart / "model.safetensors")
    del weights["model.encoder.layers.0.fc1.bias"], weights["model.decoder.layers.1.fc2.weight"]
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    with pytest.raises(
        InputError, match=r"missing: decoder.layers.1.fc2.weight, encoder.layers.0.fc1.bias"
    ):
        load_checkpoint(folder)


def test_a_checkpoint_never_runs_code(toy, gsum, fairseq, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": Payload()}, tmp_path / "hostile.pt")
    gsum("summarize", "--raw", toy.test, "--model", tmp_path / "hostile.pt", status=2)
    with pytest.raises(Exception, match="Weights only load failed"):
        fairseq("generate", toy.bin, "--path", tmp_path / "hostile.pt")
    assert not (tmp_path / "ran").exists()


def test_damaged_foreign_and_newer_files(toy, tmp_path):
    (tmp_path / "cut.pt").write_bytes(toy.checkpoint.read_bytes()[:100_000])
    torch.save({"weights": torch.zeros(1)}, tmp_path / "foreign.pt")
    content = load_checkpoint(toy.checkpoint).card.to_dict() | {"format": 99}
    torch.save({"task_state": {CARD_KEY: content}}, tmp_path / "newer.pt")
    causes = {
        "cut": "cut short",
        "foreign": "not a fairseq BART",
        "newer": "Upgrade",
        "absent": "does not exist",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=rf"{name}\.pt.*{cause}"):
            load_checkpoint(tmp_path / f"{name}.pt")
