"""The recipes, their stages and shards, and the installed package."""

import csv
import os
import socket
import sys
from pathlib import Path

import pytest
import torch
from corpus_layouts import write_corpus
from toy_task import ROOT, printed, read_rows, toy_rows

from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.text.words import words

ON_CPUS = ["--cpu", "--distributed-backend", "gloo", "--ddp-backend", "legacy_ddp"]
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}


@pytest.fixture
def stages(command, tmp_path):
    """Runs lines of a recipe, in which `note` adds a word to the log."""

    def run(lines, status=0, work=tmp_path / "work"):
        start = f'WORK=$1; source {ROOT}/examples/recipe.sh; note() {{ echo "$1" >>"$WORK/log"; }}'
        result = command("bash", "-c", f"{start}\n{lines}", "-", work, status=status, cwd=tmp_path)
        return (tmp_path / "work/log").read_text().split(), result.stderr

    return run


def test_stages_stop_at_an_error_and_go_on_from_it(stages):
    recipe = 'stage a note a "$WORK"; stage b {}; stage c note c'
    assert stages(recipe.format("false"), status=1)[0] == ["a"]
    assert stages(recipe.format("note b"))[0] == ["a", "b", "c"]
    assert stages(recipe.format("note b"), work="./work/")[0] == ["a", "b", "c"]


def test_a_stage_made_under_other_options_is_never_reused(stages):
    stages("stage a note one; quick_stage b note b")
    log, message = stages("stage a note two; quick_stage b note b", status=2)
    assert log == ["one", "b"]
    assert "< one" in message and "> two" in message
    assert stages("stage a note one; quick_stage b note B")[0] == ["one", "b", "B"]
    assert stages("stage a note one; depends_on x; quick_stage b note B")[0][3:] == ["B"]


def test_changed_data_is_noticed_and_moved_data_is_not(stages, tmp_path):
    (raw := tmp_path / "raw").mkdir()
    (raw / "train").write_text("a"), (raw / "test").write_text("b")
    recipe = 'depends_on "$(contents {})"; stage rows note rows'
    stages(recipe.format("raw"))
    raw = raw.rename(tmp_path / "moved")
    (raw / ".DS_Store").write_text("c")
    assert stages(recipe.format("moved"))[0] == ["rows"]
    (raw / "train").write_text("b"), (raw / "test").write_text("a")
    assert "other options or data" in stages(recipe.format("moved"), status=2)[1]


def test_a_recipes_own_output_is_not_its_data(stages):
    for _ in range(2):
        assert stages('depends_on "$(contents .)"; stage rows note rows')[0] == ["rows"]


def test_a_recipe_takes_one_gpu_unless_it_is_told(stages):
    shown = 'command() { note "$*"; }; fairseq-train data --lr 1'
    assert stages(shown)[0][-4:] == ["--distributed-world-size", "1", "--lr", "1"]


def test_interrupted_training_resumes_only_under_its_own_options(stages):
    training = """
        train() { note "$1"; touch -t 209901010000 "$WORK/checkpoint_last.pt"; false; }
        stage train train """
    for _ in range(2):
        stages(f"{training} slow", status=1)
    assert stages(f"{training} fast", status=2)[0] == ["slow", "slow"]


def test_shards_merge_in_row_order_or_not_at_all(toy, fairseq, command, tmp_path):
    flags = ["--path", toy.checkpoint, "--batch-size", 16, "--beam", 1]
    shards = [tmp_path / f"shard{rank}" for rank in range(3)]
    for rank, shard in enumerate(shards):
        place = ["--distributed-world-size", 3, "--distributed-rank", rank]
        shard.write_text(fairseq("generate", toy.bin, *flags, *place))
    output = tmp_path / "test.hypo"

    def merge(*files, status=2):
        arguments = ["examples/merge_shards.py", toy.bin, *files, "--output", output]
        return command("python", *arguments, status=status).stderr

    lost = len(printed(shards[2].read_text()))
    assert f"{lost} of 200 rows have no summary" in merge(*shards[:2])
    assert "a second time" in merge(*shards, shards[0])
    whole = shards[2].read_text()
    (tmp_path / "cut").write_text(whole[: whole.index("\n", whole.rindex("\nD-") + 1) - 1])
    assert "1 of 200 rows have no summary" in merge(*shards[:2], tmp_path / "cut")
    assert not output.exists()
    merge(*shards[::-1], status=0)
    assert output.read_text().splitlines() == printed(fairseq("generate", toy.bin, *flags))


def test_a_recipe_checks_its_options_before_any_work(command, tmp_path):
    assert "examples/nyt.sh RAW WORK" in command("examples/nyt.sh", status=2).stderr
    for name in ("NETWORK", "TEST_GUIDANCE", "GUIDANCE_MODEL", "CHECKPOINT", "GPUS"):
        result = command("examples/nyt.sh", tmp_path, tmp_path, env={name: "typo"}, status=2)
        assert name in result.stderr and "typo" in result.stderr


@pytest.fixture(scope="module")
def recipe(command, make_bart, tmp_path_factory):
    """Runs a corpus's small mode on a tiny BART. Each corpus keeps its WORK between calls."""
    folder, bart = tmp_path_factory.mktemp("recipes"), make_bart(max_position_embeddings=256)

    def run(corpus, *flags, status=0, through=(), **options):
        raw, work = folder / f"{corpus}-raw", folder / corpus
        if not raw.exists():
            write_corpus(corpus, raw)
        options = {"SMALL": 1, "BART": bart} | options
        environment = {name: str(value) for name, value in options.items()}
        script = f"examples/{corpus}.sh"
        result = command(*through, script, raw, work, *flags, env=environment, status=status)
        assert status or "ROUGE-L" in result.stdout
        return work, result

    return run


def stages_run(result):
    lines = result.stderr.splitlines()
    return [line[3:] for line in lines if line.startswith("== ") and "already" not in line]


def summaries(folder):
    return (folder / "test.hypo").read_text().splitlines()


@pytest.mark.slow
def test_the_cnn_recipe_runs_from_stories_to_rouge(data, command, gsum, tmp_path):
    def run():
        return command("examples/cnn_dm.sh", data / "raw/cnn", tmp_path, env={"SMALL": "1"})

    first = run().stdout
    assert "'precision': 'auto'" in first  # bf16 would crawl on most laptops
    rows = read_rows(tmp_path / "test-auto/guided.jsonl")
    # The model reads the opening, and guidance that can come from anywhere.
    read = [{*words(row["source"])[:200], *words(row["guidance"])} for row in rows]
    for row, summary in zip(rows, summaries(tmp_path / "test-auto"), strict=True):
        overlaps = [len(own.intersection(words(summary))) for own in read]
        assert rows[overlaps.index(max(overlaps))] is row
    again = run()
    assert not stages_run(again)
    assert first.endswith(again.stdout)
    flags = ["--model", tmp_path / "model/checkpoint_best.pt", "--min-len", 10, "--max-len", 20]
    assert (
        "flood"
        in gsum("summarize", "--raw", ROOT / "examples/article.txt", "--highlight", 1, *flags).out
    )


@pytest.mark.slow
@pytest.mark.xdist_group("xsum")  # trained once for both tests
def test_xsum_is_tested_again_with_the_oracle_but_not_trained_again(recipe):
    work, _ = recipe("xsum")
    _, again = recipe("xsum", TEST_GUIDANCE="oracle")
    assert stages_run(again) == ["test-oracle-guide", "test-oracle-prepare", "test-oracle-decode"]
    for mode in ("auto", "oracle"):
        rows = read_rows(work / f"test-{mode}/guided.jsonl")
        assert len(rows) == len(summaries(work / f"test-{mode}")) == 4
        assert max(len(row["guidance"].split("\n")) for row in rows) <= 2
    assert "> auto" in recipe("xsum", TRAIN_GUIDANCE="auto", status=2)[1].stderr


@pytest.mark.slow
@pytest.mark.xdist_group("xsum")  # trained once for both tests
def test_reddit_unguided_and_then_as_the_predictor_for_another_corpuss_model(recipe):
    work, _ = recipe("reddit", GUIDANCE="none")
    assert not load_checkpoint(work / "model").card.takes_guidance
    assert len(summaries(work / "test-unguided")) == 1
    theirs = recipe("xsum")[0] / "model/checkpoint_best.pt"
    _, result = recipe(
        "reddit", CHECKPOINT=theirs, GUIDANCE="keywords", GUIDANCE_MODEL=f"keywords={work}/model"
    )
    assert stages_run(result) == [
        f"transfer-auto-{name}" for name in ("guide", "prepare", "decode")
    ]
    (row,) = read_rows(work / "transfer-auto/guided.jsonl")
    assert not set(words(row["guidance"])) <= set(words(row["source"]))  # a random model wrote it


@pytest.mark.slow
def test_wikihow_on_bert_abs(recipe, tmp_path):
    import transformers

    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    bert = transformers.BertModel(transformers.BertConfig(num_hidden_layers=1, **sizes))
    bert.save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    tokenizer.save_pretrained(tmp_path)
    options = {"GUIDANCE": "keywords,retrieved", "TRAIN_GUIDANCE": "auto"}
    work, _ = recipe("wikihow", NETWORK="bert_abs", BERT=tmp_path, **options)
    card = load_checkpoint(work / "model").card
    assert (card.family, card.trained_on) == ("guided_bert_abs", ("keywords", "retrieved"))
    assert len(summaries(work / "test-auto")) == 4


def assert_two_workers(work, result):
    assert "training on 2 devices" in result.stdout
    assert {"valid", "samples"} <= {run.name for run in (work / "tensorboard").iterdir()}
    saved = torch.load(work / "model/checkpoint_last.pt", weights_only=False)
    assert saved["optimizer_history"][-1]["num_updates"] == 3
    assert len(list(work.glob("test-auto/shards/*/generate-test.txt"))) == 2
    assert len(summaries(work / "test-auto")) == 4


@pytest.mark.slow
def test_nyt_under_torchrun(recipe):
    assert_two_workers(*recipe("nyt", *ON_CPUS, "--precision", "bf16", GPUS=2, **LOOPBACK))


@pytest.mark.slow
def test_pubmed_under_a_stand_in_for_slurm(recipe, tmp_path):
    programs = {
        "scontrol": "echo 127.0.0.1; echo second-node",
        "srun": "shift; export SLURM_STEP_NUM_TASKS=2 SLURM_LOCALID=0\n"
        'SLURM_PROCID=1 "$@" & SLURM_PROCID=0 "$@" && wait $!',
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    job = {"SLURM_JOB_NODELIST": "-", "SLURM_JOB_NUM_NODES": 2, "SLURM_NTASKS_PER_NODE": 1}
    path = os.pathsep.join(map(str, [tmp_path, Path(sys.executable).parent, os.environ["PATH"]]))
    job |= {"MASTER_PORT": port, "PATH": path, **LOOPBACK}
    assert_two_workers(
        *recipe("pubmed", *ON_CPUS, through=["bash", "examples/slurm.sbatch"], **job)
    )


@pytest.mark.slow
def test_the_demo_gives_four_steered_summaries(command):
    plain, against, otters, tax = (
        part.partition("\n")[2]
        for part in command("python", "examples/demo.py").stdout.strip().split("\n\n")
    )
    assert "council" in plain
    assert "Conservation" in against and "afford" in against
    assert "otters" in otters and "otters" not in plain + tax
    assert "end of the year" not in otters  # the model writes it, and the article says three years
    assert "tax" in tax and "tax" not in plain


@pytest.mark.slow
def test_the_tiny_model_goes_from_a_csv_to_scores_with_no_download(command, tmp_path):
    rows = [(f"{row['source']}.\nThe end.", row["target"]) for row in toy_rows(60, 0)]
    with (tmp_path / "my rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Article", "Summary"), *rows])
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "no-cache")}
    script = ROOT / "examples/tiny_model.sh"
    result = command(script, "my rows.csv", "work", "--max-update", 3, cwd=tmp_path, env=offline)
    assert "Difference from one sentence, quoted" in result.stdout
    held_out = read_rows(tmp_path / "work/oracle-keywords.jsonl")
    assert [row["Summary"] for row in held_out] == [target for _, target in rows[19::20]]
    assert len(read_rows(tmp_path / "work/train.jsonl")) == 57
    # After three updates it babbles, and no sentence of a document may stand in for that.
    assert not [
        row for row in held_out if row["prediction"] in row["Article"] and " " in row["prediction"]
    ]
    assert "(--raw), in fp32" in result.stderr
    assert list(tmp_path.glob("work/tensorboard/samples/events*"))
