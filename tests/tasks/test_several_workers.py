"""Two gloo workers against one process with the same total batch.

Unless a case names another, the wrapper is fairseq's default, which a run on GPUs gets.
"""

import json
import math
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from toy_task import FUSED, ROOT, toy_rows, write_rows

from guided_fairseq.cli.main import main

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workers")]

# With its usual epsilon, Adam makes whole steps of the rounding errors in a gradient of zero.
COMMON = f"--user-dir {ROOT / 'guided_fairseq'} --cpu --num-workers 0 --batch-size 2 --dropout 0"
COMMON += " --optimizer adam --lr 0.003 --adam-eps 1e-3 --no-save --disable-validation"
FAST = " ".join([*FUSED, "--label-smoothing 0.1"])
WORDS = "words --task guided_summarization"
SIZES = "--encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 16"
SIZES += " --encoder-ffn-embed-dim 16 --decoder-ffn-embed-dim 16"
BART = f"{WORDS} --arch guided_bart_tiny {SIZES}"
STEERED = "subwords --arch guided_bart_tiny --finetune-from-model start/model.pt"
STEERED += " --attention-dropout 0"
T5 = "pieces --task guided_summarization --arch guided_transformer"
T5 += " --finetune-from-model t5/model.pt --attention-dropout 0 --activation-dropout 0"
BERT_ABS = f"{WORDS} --arch guided_bert_abs {SIZES} --bert-dropout 0"
BERT_ABS += " --encoder-attention-heads 2 --decoder-attention-heads 2"
GRU = "--embedding-size 8 --encoder-units 8 --encoder-layers 1 --recurrent-dropout 0"
EXTRACTION = ". --task extraction --criterion extraction --pretrained-encoder encoder"
EXTRACTION += " --pooling mean"
PRUNER = ROOT / "tests/stored/v1/bert_ext.pt"
# Each case's flags, and the steps that a worker takes for one update.
CASES = {
    "fused": (f"{BART} {FAST}", 1),
    "accumulated": (f"{BART} {FAST} --checkpoint-activations --gradient-as-bucket-view", 2),
    "legacy_ddp": (f"{BART} {FAST} --ddp-backend legacy_ddp", 2),
    "compiled": (f"{BART} {FAST} --compile --bucket-cap-mb 1", 1),
    "unguided": (f"{BART} {FAST} --no-guidance", 1),
    "unused_guidance": (f"{BART} {FAST} --guidance-dropout 1 --find-unused-parameters", 2),
    "adapter": (f"{STEERED} --task guided_summarization {FAST} --train-guidance-only", 1),
    "authors_flags": (
        f"{STEERED} --task guided_translation --criterion label_smoothed_cross_entropy"
        " --ddp-backend c10d --find-unused-parameters",
        1,
    ),
    "t5": (f"{T5} {FAST}", 1),
    "t5_unguided": (f"{T5} {FAST} --no-guidance", 1),
    "bert_abs": (f"{BERT_ABS} {FAST} --optimizer two_adams", 1),
    "gru_attention": (f"{WORDS} --arch gru_attention {GRU} --criterion cross_entropy", 1),
    "gru_copy": (f"{WORDS} --arch gru_copy {GRU} {FAST}", 1),
    "bert_ext": (f"{EXTRACTION} --arch bert_ext --sentences 1 --sentence-ffn-width 16", 1),
    "match_sum": (f"{EXTRACTION} --arch match_sum --pruner {PRUNER} --sentences 1,2 --pool 3", 1),
}
# Three batches an epoch, so one worker has none in every other update and in validation.
UNEVEN = f"three --task guided_summarization --arch guided_bart_tiny {FAST} --eval-rouge"
UNEVEN += f" --user-dir {ROOT / 'guided_fairseq'} --cpu --num-workers 0 --batch-size 1 --lr 0.003"
UNEVEN += ' --save-dir uneven --max-epoch 2 --guidance-dropout 0.9 --summary-settings {"max_len":4}'
UNEVEN += " --tensorboard-logdir log"


def updates(case):
    return 20 if case == "fused" else 4


def flags(case, workers):
    own, steps = CASES[case]
    data, *rest = own.split()
    length = ["--update-freq", steps * 2 // workers, "--max-update", updates(case)]
    return [data, *COMMON.split(), *rest, *length]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, small_bart, bert_tokenizer):
    import transformers
    from small_families import save_family

    folder = tmp_path_factory.mktemp("workers")
    rows = toy_rows(200, 0)
    for row in rows:  # in sentences, for the extractors
        words = row["source"].split()
        row["source"] = " ".join(
            f"{a.title()} {b}." for a, b in zip(words[::2], words[1::2], strict=False)
        )
    many = write_rows(folder / "train.jsonl", rows)
    three = write_rows(folder / "three.jsonl", rows[:3])
    flan = save_family("flan", tmp_path_factory.mktemp("flan"))
    for name, file, tokenizer in (
        ("pieces", many, flan),
        ("words", many, "words"),
        ("subwords", many, small_bart),
        ("three", three, "words"),
    ):
        arguments = ["--train", file, "--valid", file, "--tokenizer", tokenizer]
        assert main(["prepare", *map(str, arguments), "--output", str(folder / name)]) == 0
    for name, model in (("start", small_bart), ("t5", flan)):
        assert main(["convert", str(model), "--output", str(folder / name)]) == 0
    pieces = transformers.AutoTokenizer.from_pretrained(bert_tokenizer)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    torch.manual_seed(0)
    for part in (transformers.BertModel(config), pieces):
        part.save_pretrained(folder / "encoder")
    return folder


@pytest.fixture(scope="module")
def workers(folder, command):
    """What each of the two workers recorded, for each case."""
    jobs = {case: flags(case, workers=2) for case in CASES} | {"uneven": UNEVEN.split()}
    (folder / "jobs.json").write_text(json.dumps(jobs))
    script = ROOT / "tests/tasks/recorded_training.py"
    loopback = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}

    def work(rank):
        command("python", script, folder / "jobs.json", rank, cwd=folder, env=loopback)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2)))
    return {job: [torch.load(folder / f"{job}.{rank}.pt") for rank in range(2)] for job in jobs}


@pytest.mark.parametrize("case", CASES)
def test_two_workers_learn_what_one_process_does(folder, workers, monkeypatch, case):
    from recorded_training import record

    first, second = workers[case]
    legacy = "Legacy" * (case == "legacy_ddp")
    assert first["wrapper"] == f"{legacy}DistributedDataParallel"
    assert first["updates"] == updates(case)
    for kind in ("gradients", "weights"):
        torch.testing.assert_close(first[kind], second[kind], atol=0, rtol=0)

    monkeypatch.chdir(folder)
    alone = record(flags(case, workers=1))
    assert max(gradient.abs().max() for gradient in alone["gradients"].values()) > 1e-3
    torch.testing.assert_close(first["gradients"], alone["gradients"], atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(first["weights"], alone["weights"], atol=1e-4, rtol=0)


def test_a_worker_with_no_batch_keeps_in_step(folder, workers):
    first, second = workers["uneven"]
    assert first["updates"] == 4
    torch.testing.assert_close(first["weights"], second["weights"], atol=0, rtol=0)
    saved = torch.load(folder / "uneven/checkpoint_last.pt", weights_only=False)
    assert math.isfinite(saved["extra_state"]["val_loss"])
    assert len(list(folder.glob("log/samples/events*"))) == 1  # from the first worker alone
