"""examples/miniature.sh, on a tiny BART."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from toy_task import ROOT, read_rows, toy_rows, write_rows

from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.metrics import score

SCRIPT = ROOT / "examples/miniature.sh"
MODELS = ("unguided", "oracle", "predicted")


def articles(count, seed):
    rows = toy_rows(4 * count, seed)
    sentences = [f"{row['source'].capitalize()}." for row in rows]
    return [
        {"source": " ".join(sentences[at : at + 4]), "target": sentences[at + at // 4 % 4]}
        for at in range(0, len(rows), 4)
    ]


def kill_at(line, arguments, env):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(arguments, env=os.environ | env | {"PATH": path}, **options) as recipe:
        assert any(re.search(line, printed) for printed in recipe.stdout)
        os.killpg(recipe.pid, signal.SIGKILL)


@pytest.mark.slow
def test_killed_halfway_and_run_again_it_gives_the_same_result(command, make_bart, tmp_path):
    train = write_rows(tmp_path / "train.jsonl", articles(400, 0))
    test = write_rows(tmp_path / "test.jsonl", articles(6, 1))
    base = make_bart(max_position_embeddings=512)
    env = {"BASE": str(base), "UPDATES": "40", "TEST_ROWS": "4"}
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    command(SCRIPT, train, test, whole, env=env)

    kill_at(r"Saved checkpoint .*trained-predicted", [SCRIPT, train, test, cut], env)
    assert not (cut / "done/predicted-train").exists()
    # As a kill during fairseq's copy leaves it.
    last = cut / "trained-predicted/checkpoint_last.pt"
    last.write_bytes(last.read_bytes()[:1000])
    again = command(SCRIPT, train, test, cut, env=env)
    assert "== oracle-train: already done" in again.stderr
    assert re.search(r"Loaded checkpoint .*checkpoint_last.pt \(epoch 1 @ [123]0 ", again.stdout)

    trained = {}
    for name in MODELS:
        one, other = (load_checkpoint(work / f"trained-{name}") for work in (whole, cut))
        assert all((weight == other.weights[key]).all() for key, weight in one.weights.items())
        assert one.card.trained_on == (() if name == "unguided" else ("sentences",))
        trained[name] = one.weights["decoder.layers.0.fc1.weight"]
    assert (trained["oracle"] != trained["predicted"]).any()
    written = (*whole.glob("oracle/*.txt"), *whole.glob("predicted/*.txt"), whole / "table.md")
    results = [path.relative_to(whole) for path in written]
    assert len(results) == 7
    assert all((whole / path).read_text() == (cut / path).read_text() for path in results)

    assert len(read_rows(whole / "oracle/train.jsonl")) == 8 * 40
    table = [re.split(r" *\| *", line)[1:] for line in (whole / "table.md").read_text().split("\n")]
    cells = {tuple(row[:2]): row[2:] for row in table[2:-1]}
    assert len(cells) == 9
    for guidance in ("oracle", "predicted"):
        rows = read_rows(whole / guidance / "test.jsonl")
        quoted = score([row["guidance"] for row in rows], [row["target"] for row in rows])
        assert cells[guidance.title(), "Quoted"][0].startswith(f"{quoted['rouge1']:.1f} /")
        # A random model scores nothing, but each has a length of its own.
        length = len((whole / guidance / "predicted.txt").read_text().split()) / len(rows)
        assert cells[guidance.title(), "Trained on predicted"][1] == str(round(length))
