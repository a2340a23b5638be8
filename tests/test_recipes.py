"""The corpus readers, the recipes and the installed package."""

import shutil
import site
from pathlib import Path

import pytest
from toy_task import PLUGIN, ROOT, printed, read_rows

from guided_fairseq.text.rows import RowFile
from guided_fairseq.text.words import words


def test_cnn_stories_equal_the_hubs_export(data, command, tmp_path):
    command("python", "preprocess/cnn_dm.py", data / "raw/cnn", "--output", tmp_path)
    splits = {split: read_rows(tmp_path / f"{split}.jsonl") for split in ("train", "valid", "test")}
    assert [len(rows) for rows in splits.values()] == [10, 10, 0]
    ours = {row["id"]: row for rows in splits.values() for row in rows}
    shared = [row for row in RowFile(data / "raw/cnn/hub-export.csv") if row.id in ours]
    assert shared
    for theirs in shared:
        for role in ("source", "target"):
            # The export adds " ." to lines that have no full stop.
            assert words(ours[theirs.id][role]) == words(getattr(theirs, role))


@pytest.mark.slow
def test_the_cnn_recipe_runs_from_stories_to_rouge(data, command, gsum, tmp_path):
    def run():
        return command("examples/cnn_dm.sh", data / "raw/cnn", tmp_path, env={"SMALL": "1"})

    first = run().stdout
    rows, summaries = (
        read_rows(tmp_path / "rows/valid.jsonl"),
        (tmp_path / "test.hypo").read_text().splitlines(),
    )
    for row, summary in zip(rows, summaries, strict=True):
        overlaps = [len(set(words(summary)) & set(words(other["source"])[:200])) for other in rows]
        assert rows[overlaps.index(max(overlaps))] is row
    again = run()
    assert again.stderr.count("already done") == 5
    assert first.endswith(again.stdout)
    flags = ["--model", tmp_path / "model/checkpoint_best.pt", "--min-len", 10, "--max-len", 20]
    assert "flood" in gsum("summarize", ROOT / "examples/article.txt", "--highlight", 1, *flags).out


@pytest.mark.slow
def test_the_demo_gives_three_steered_summaries(command):
    plain, otters, tax = (
        part.partition("\n")[2]
        for part in command("python", "examples/demo.py").stdout.strip().split("\n\n")
    )
    assert "council" in plain
    assert "otters" in otters and "otters" not in plain + tax
    assert "tax" in tax and "tax" not in plain + otters


@pytest.mark.slow
def test_a_wheel_works_in_a_new_environment_with_the_newest_pip(toy, command, tmp_path):
    """The environment borrows this one's torch and fairseq, which take gigabytes and minutes."""
    clean = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, tmp_path / "source", ignore=clean)
    command("python", "-m", "build", "--wheel", "--outdir", tmp_path, tmp_path / "source")
    command("python", "-m", "venv", "--upgrade-deps", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    (packages,) = (tmp_path / "env/lib").glob("python*/site-packages")
    # A link would have --user-dir look for the plugin beside the original.
    shutil.copytree(Path(site.getsitepackages()[0], "fairseq"), packages / "fairseq")
    for entry in Path(site.getsitepackages()[0]).iterdir():
        if not (packages / entry.name).exists() and "guided_fairseq" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    command(python, "-m", "pip", "install", *tmp_path.glob("*.whl"))
    assert not (packages / "guided_fairseq").is_symlink()

    flags = ["--model", toy.checkpoint, "--keywords", "owl"]
    summary = command(
        python.with_name("gsum"), "summarize", *flags, stdin="cat dog owl pig ram rat", cwd=tmp_path
    )
    assert summary.stdout == "cat owl\n"
    flags = [toy.bin, *PLUGIN, "--path", toy.checkpoint]
    assert (
        len(printed(command(python, "-m", "fairseq_cli.generate", *flags, cwd=tmp_path).stdout))
        == 200
    )
