"""guided_bert_abs, through the stock fairseq commands."""

import io
import random

import pytest
import torch
import transformers
from toy_task import WORDS, printed, read_rows, toy_rows, write_rows

from guided_fairseq import InputError, Summarizer
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.checkpoints.unpickling import read_torch_file
from guided_fairseq.cli.main import main
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.bert_abs import GuidedBertAbs
from guided_fairseq.nn.configs import BertAbsConfig
from guided_fairseq.nn.network import BOS, EOS, PAD
from guided_fairseq.text.vocabularies import SENTENCE_BREAK, WordPieces

TWO_RATES = ["--optimizer", "two_adams", "--lr-scheduler", "two_rates"]
SMALL = [
    *("--encoder-embed-dim", 64, "--encoder-layers", 1, "--decoder-layers", 2),
    *("--encoder-attention-heads", 4, "--decoder-attention-heads", 4),
    *("--encoder-ffn-embed-dim", 64, "--decoder-ffn-embed-dim", 64),
]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """A small random BERT that transformers saved, with a vocabulary for the toy task."""
    folder = tmp_path_factory.mktemp("bert")
    pieces = ["[PAD]", ".", *(word for word in WORDS if word != "gnu"), "gn", "##u"]
    pieces += WordPieces.SPECIAL[:1] + WordPieces.SPECIAL[2:]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    assert main(["convert", str(folder), "--output", str(folder / "start")]) == 0
    return folder


def prepare(folder, tokenizer, **splits):
    files = [f"--{name}={write_rows(folder / f'{name}.jsonl', s)}" for name, s in splits.items()]
    assert main(["prepare", *files, f"--tokenizer={tokenizer}", f"--output={folder}/bin"]) == 0
    return folder / "bin"


@pytest.fixture(scope="module")
def toy_bin(bert, tmp_path_factory):
    """The split `valid` is `test` under shuffled guidance."""
    test = toy_rows(200, 1)
    others = random.Random(0).sample(test, len(test))
    shuffled = [row | {"guidance": o["guidance"]} for row, o in zip(test, others, strict=True)]
    folder = tmp_path_factory.mktemp("toy")
    return prepare(folder, bert, train=toy_rows(4000, 0), valid=shuffled, test=test)


@pytest.fixture
def train(fairseq, tmp_path):
    def run(data, updates, *flags, name="model"):
        fairseq(
            *("train", data, "--arch", "guided_bert_abs", *TWO_RATES, "--cpu", "--batch-size", 4),
            *("--save-dir", tmp_path / name, "--max-update", updates),
            *("--no-epoch-checkpoints", "--disable-validation", *flags),
        )
        return tmp_path / name / "checkpoint_last.pt"

    return run


def exact_match(summaries, rows):
    return sum(s == row["target"] for s, row in zip(summaries, rows, strict=True)) / len(rows)


@pytest.mark.slow
def test_the_model_solves_the_task_by_its_guidance(toy_bin, train, fairseq, gsum, tmp_path):
    checkpoint = train(
        *(toy_bin, 400, *SMALL, "--batch-size", 32, "--dropout", 0, "--bert-dropout", 0),
        *("--lr", 0.02, "--warmup-updates", 40, "--bert-lr", 0.02, "--bert-warmup-updates", 60),
        *("--adam-betas", "(0.9, 0.98)", "--clip-norm", 1),
    )
    rows = read_rows(toy_bin.parent / "test.jsonl")
    flags = ["--path", checkpoint, "--beam", 1, "--max-len-b", 12]
    guided = exact_match(printed(fairseq("generate", toy_bin, *flags)), rows)
    shuffled = printed(fairseq("generate", toy_bin, *flags, "--gen-subset", "valid"))
    assert guided >= 0.95
    assert exact_match(shuffled, rows) <= 0.05

    output = tmp_path / "summaries.jsonl"
    gsum(
        "summarize",
        "--raw",
        toy_bin.parent / "test.jsonl",
        "--model",
        checkpoint,
        "--output",
        output,
    )
    summaries = [row["prediction"] for row in read_rows(output)]
    assert exact_match(summaries, rows) >= 0.95
    summarizer = Summarizer.from_pretrained(checkpoint)
    single = [
        summarizer.summarize(row["source"], raw=True, guidance=row["guidance"]) for row in rows[:10]
    ]
    assert single == summaries[:10]


@pytest.mark.slow
def test_both_rates_continue_across_a_resume(bert, toy_bin, train, monkeypatch):
    used = []
    step = torch.optim.AdamW.step

    def spy(optimizer, *arguments):
        used.append([group["lr"] for group in optimizer.param_groups])
        return step(optimizer, *arguments)

    monkeypatch.setattr(torch.optim.AdamW, "step", spy)
    flags = ["--finetune-from-model", bert / "start/model.pt", "--lr", 0.02, "--bert-lr", 0.001]
    flags += ["--warmup-updates", 2, "--bert-warmup-updates", 4]
    train(toy_bin, 3, *flags)
    resumed = load_checkpoint(train(toy_bin, 6, *flags)).weights
    new = [0.02 * rate for rate in (2**-1.5, 2**-0.5, 3**-0.5, 1 / 2, 5**-0.5, 6**-0.5)]
    pretrained = [0.001 * rate for rate in (1 / 8, 2 / 8, 3 / 8, 4 / 8, 5**-0.5, 6**-0.5)]
    torch.testing.assert_close(used, list(zip(new, pretrained, strict=True)))
    unbroken = load_checkpoint(train(toy_bin, 6, *flags, name="unbroken")).weights
    torch.testing.assert_close(resumed, unbroken)


def test_each_rate_moves_its_own_weights_and_no_guidance_trains(bert, toy_bin, train):
    start = bert / "start/model.pt"
    flags = ["--lr", 0.01, "--bert-lr", 0.001, "--warmup-updates", 1, "--bert-warmup-updates", 1]
    trained = train(toy_bin, 1, "--finetune-from-model", start, "--no-guidance", *flags)
    before, after = (read_torch_file(path)["model"] for path in (start, trained))
    # Adam's first step is the size of its rate. A key's bias has no gradient but rounding.
    for key in (key for key in before if not key.endswith("k_proj.bias")):
        rate = 0.001 if key.startswith("bert.") else 0.01
        expected = 0 if "guidance_top" in key or "z_encoder_attn" in key else rate
        assert float((after[key] - before[key]).abs().max()) == pytest.approx(expected, rel=0.1), (
            key
        )
    with pytest.raises(InputError, match="not been trained with guidance"):
        Summarizer.from_pretrained(trained).summarize("ant bee", raw=True, guidance="bee")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--optimizer", "adam"], "needs --optimizer two_adams"),
        (["--bert-warmup-updates", 0], "of 1 or more"),
        (["--decoder-attention-heads", 5], "multiple of the attention heads"),
    ],
)
def test_bad_flags_are_named(toy_bin, train, flags, cause):
    with pytest.raises(InputError, match=cause):
        train(toy_bin, 1, *SMALL, *flags)


def test_every_path_gives_bert_the_same_input(bert, train, fairseq, tmp_path, monkeypatch):
    from guided_fairseq.nn.bert import Bert

    row = {"source": "ant bee. E gnu [SEP]. E cat dog owl.", "guidance": "E gnu. <q> E f."}
    rows = [row | {"target": "ant"}]
    data = prepare(tmp_path, bert, train=rows, valid=rows, test=rows)
    seen = []
    packed = Bert.packed

    def spy(network, tokens, segments, packing):
        seen.append((tokens[0].tolist(), segments[0].tolist()))
        return packed(network, tokens, segments, packing)

    monkeypatch.setattr(Bert, "packed", spy)
    start = ["--finetune-from-model", bert / "start/model.pt"]
    checkpoint = train(data, 1, *start, "--max-source-positions", 18)
    flags = ["--path", checkpoint, "--max-len-b", 2]
    fairseq("generate", data, *flags)
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{row['source']}\t{row['guidance']}\n"))
    fairseq("interactive", data, *flags)
    Summarizer.from_pretrained(checkpoint).summarize(
        row["source"], raw=True, guidance=row["guidance"], max_len=2
    )
    assert seen == seen[:2] * 4
    symbols = load_checkpoint(checkpoint).card.tokenizer.source.symbols
    assert [" ".join(symbols[id] for id in tokens) for tokens, _ in seen[:2]] == [
        "<s> ant bee . </s> <s> E gn ##u <unk> <unk> <unk> . </s> <s> E cat </s>",
        "<s> E gn ##u . </s> <s> E f . </s>",
    ]
    assert seen[0][1] == [0] * 5 + [1] * 9 + [0] * 4


@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_cached_batched_steps_equal_each_row_alone_and_uncached(seed):
    torch.manual_seed(seed)
    sizes = {"width": 16, "heads": 2, "new_heads": 4, "ffn_width": 24, "new_ffn_width": 20}
    config = BertAbsConfig(30, layers=1, decoder_layers=2, sentence_break=SENTENCE_BREAK, **sizes)
    network = GuidedBertAbs(config).eval()
    for parameter in network.parameters():
        parameter += 0.1 * torch.randn_like(parameter)

    def rows(*lengths):
        return pad_rows([[BOS, *torch.randint(3, 30, (n,)).tolist(), EOS] for n in lengths])

    source, guidance, strength = rows(4, 500, 9), rows(7, 2, 0), torch.tensor([1, 0.5, 0])
    previous = torch.randint(2, 30, (3, 2, 5))
    state = network.start(source, guidance, strength, beams=2, steps=5)
    cached = torch.stack([network.step(tokens, state) for tokens in previous.unbind(2)], 2)
    for row in range(3):
        alone = [tokens[row][tokens[row] != PAD].expand(2, -1) for tokens in (source, guidance)]
        alone[1] = alone[1] if strength[row] else None
        uncached = network(*alone, strength[row].expand(2), previous[row])
        torch.testing.assert_close(cached[row], uncached, atol=1e-4, rtol=1e-4)
