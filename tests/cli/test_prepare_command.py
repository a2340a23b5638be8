"""`gsum prepare`"""

import pytest

from guided_fairseq.files.data_folder import read_manifest, stream_prefix
from guided_fairseq.guidance.sentence_predictor import bundled_predictor

ARTICLE = "The river rose. Two bridges closed. Schools stay open."


def binarized(folder, split, stream):
    from fairseq.data.indexed_dataset import MMapIndexedDataset

    rows = MMapIndexedDataset(stream_prefix(folder, split, stream))
    return [
        read_manifest(folder).tokenizer.decode(rows[index].tolist()) for index in range(len(rows))
    ]


def test_prepare_keeps_the_oracle_out_of_the_test_split(gsum, small_bart, tmp_path):
    (tmp_path / "a.source").write_text(ARTICLE + "\n")
    (tmp_path / "a.target").write_text("Two bridges are closed\n")
    splits = [f"--{split}={tmp_path / 'a.source'}" for split in ("train", "valid", "test")]
    splits.append(f"--tokenizer={small_bart}")
    gsum("prepare", *splits, "--top", 1, "--output", tmp_path / "bin")
    assert binarized(tmp_path / "bin", "train", "guidance") == ["Two bridges closed."]
    automatic = bundled_predictor().select(ARTICLE, 1)
    assert binarized(tmp_path / "bin", "test", "guidance") == automatic != ["Two bridges closed."]
    assert binarized(tmp_path / "bin", "test", "source") == [ARTICLE]
    assert read_manifest(tmp_path / "bin").guidance_kinds == ["sentences"]

    (tmp_path / "a.target").write_text("One\nTwo\n")
    assert "has 2" in gsum("prepare", *splits, "--output", tmp_path / "bin", status=2).err
    assert binarized(tmp_path / "bin", "valid", "target") == ["Two bridges are closed"]


@pytest.mark.parametrize(
    ("kinds", "name", "recorded"),
    [
        ("sentences", "guided.jsonl", ["sentences"]),
        ("keywords", "guided.jsonl", ["keywords"]),
        ("sentences,keywords", "guided.jsonl", ["sentences", "keywords"]),
        # A file of lines has no room for kinds, but whole sentences are known for what they are.
        ("sentences", "rows.z", ["sentences"]),
        ("keywords", "rows.z", ["given"]),
    ],
)
def test_the_kinds_that_guide_found_are_recorded(gsum, tmp_path, kinds, name, recorded):
    (rows := tmp_path / "rows.source").write_text(f"{ARTICLE}\nRain fell.\n")
    (tmp_path / "rows.target").write_text("Schools are open\nRain\n")
    guided = tmp_path / name
    gsum(
        "guide",
        kinds,
        rows,
        "--oracle",
        "--references",
        tmp_path / "rows.target",
        "--output",
        guided,
    )
    rows = guided if name.endswith(".jsonl") else rows
    gsum(
        "prepare",
        "--train",
        rows,
        "--valid",
        rows,
        "--tokenizer=words",
        "--output",
        tmp_path / "bin",
    )
    assert read_manifest(tmp_path / "bin").guidance_kinds == recorded
