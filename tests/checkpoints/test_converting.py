"""What `gsum convert` makes of several checkpoints, of an extractor and of a prefix."""

import shutil
from dataclasses import replace

import torch
from toy_task import ROOT

from guided_fairseq.checkpoints.extractor_file import read_extractor
from guided_fairseq.checkpoints.fairseq_file import write_fairseq_file
from guided_fairseq.checkpoints.loading import load_checkpoint, load_tokenizer

STORED = ROOT / "tests/stored/v2"


def test_checkpoints_are_averaged_and_one_that_is_named_twice_counts_once(gsum, tmp_path):
    first = load_checkpoint(STORED / "guided_bart.pt")
    files = [tmp_path / f"checkpoint{shift}.pt" for shift in (0, 1, 5)]
    for file, shift in zip(files, (0, 1, 5), strict=True):
        weights = {key: weight + shift for key, weight in first.weights.items()}
        write_fairseq_file(replace(first, weights=weights), file)
    gsum("convert", files[0], "--average", *files, "--output", tmp_path / "mean")
    mean = load_checkpoint(tmp_path / "mean")
    torch.testing.assert_close(mean.weights, {key: each + 2 for key, each in first.weights.items()})
    assert mean.card.trained_on == first.card.trained_on

    other = "--average", STORED / "guided_t5.pt", "--output", tmp_path / "mixed"
    assert "differ in their sizes" in gsum("convert", files[0], *other, status=2).err


def test_bert_abs_can_start_from_an_extractor(gsum, tmp_path):
    gsum("convert", extractor := STORED / "bert_ext.pt", "--output", tmp_path)
    start, (_, networks) = load_checkpoint(tmp_path), read_extractor(extractor)
    assert start.card.family == "guided_bert_abs"
    torch.testing.assert_close(
        start.network().bert.state_dict(), networks["network"].encoder.state_dict()
    )
    assert load_tokenizer(str(extractor)).to_dict() == start.card.tokenizer.to_dict()


def test_a_prefix_replaces_the_models_own(gsum, tmp_path):
    for prefix in ("", "cat dog"):
        gsum("convert", STORED / "guided_t5.pt", "--prefix", prefix, "--output", tmp_path)
        card = load_checkpoint(tmp_path).card
        assert card.tokenizer.decode(card.frames.source.prefix) == prefix


def test_a_bart_with_berts_vocabulary_is_refused(gsum, small_bart, bert_tokenizer, tmp_path):
    shutil.copytree(small_bart, model := tmp_path / "model")
    shutil.copytree(bert_tokenizer, model, dirs_exist_ok=True)
    assert "WordPiece" in gsum("convert", model, "--output", tmp_path / "out", status=2).err
