"""The recipe of the answer writer that ships, on a small random model and a few of its rows."""

import json
from itertools import combinations

import pytest
from toy_task import ROOT, read_rows

from guided_fairseq.checkpoints.loading import load_checkpoint

WRITTEN = sorted(ROOT.glob("examples/answers/written/*.txt"))


def test_no_question_of_the_benchmark_is_about_a_training_document():
    def runs(text):
        said = text.lower().split()
        return {tuple(said[at : at + 12]) for at in range(len(said) - 11)}

    trained = runs(" ".join(file.read_text("utf-8") for file in WRITTEN))
    asked = {
        file.parent / json.loads(line)["file"]
        for file in ROOT.glob("benchmarks/questions/*/questions.jsonl")
        for line in file.read_text("utf-8").splitlines()
    }
    assert trained and asked
    assert not [file.name for file in asked if runs(file.read_text("utf-8")) & trained]


@pytest.mark.slow
def test_the_recipe_gives_an_adapter_and_keeps_its_splits_apart(command, data, make_bart, tmp_path):
    options = {"BASE": str(make_bart(max_position_embeddings=1024)), "SCALE": "0.006"}
    flags = ["--lora-skip-layers", 0, "--warmup-updates", 0, "--cpu"]
    command("examples/answer_writer.sh", data / "answers", tmp_path, *flags, env=options)
    assert load_checkpoint(tmp_path / "adapter").card.trained_on == ("focus",)

    splits = [read_rows(tmp_path / f"rows/{name}.jsonl") for name in ("train", "valid", "test")]
    assert {row["set"] for row in splits[0]} >= {"squad", *(file.stem for file in WRITTEN)}
    for pair in combinations(splits, 2):
        assert not set.intersection(*({row["source"] for row in rows} for rows in pair))
