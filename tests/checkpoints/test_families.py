"""T5, mT5, mBART and Pegasus against transformers, in both directions."""

import json
import shutil
from functools import cache
from itertools import islice

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from small_families import KINDS, save_family, their_summaries
from small_tokenizers import TEXT
from toy_task import OPTIMIZER, ROOT, TINY, printed, read_rows, toy_rows, write_rows

from guided_fairseq import InputError, Summarizer
from guided_fairseq.checkpoints.downloads import find_file
from guided_fairseq.checkpoints.loading import load_checkpoint, load_tokenizer
from guided_fairseq.decoding.arrays import padded
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.network import EOS, PAD, UNK
from guided_fairseq.runtime.choosing import make_engine

DOCUMENTS = [" ".join(TEXT.split()[start : 2 * start + 2]) for start in range(0, 30, 6)]
# The other three differ from these in little, and wait for the slow tests.
SOME = [
    kind if kind in ("t5", "mbart50", "pegasus") else pytest.param(kind, marks=pytest.mark.slow)
    for kind in KINDS
]


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    return cache(lambda kind: save_family(kind, tmp_path_factory.mktemp(kind)))


def our_summaries(model, documents=DOCUMENTS, **options):
    return Summarizer.from_pretrained(model, precision="fp32").summarize(
        documents, raw=True, **options
    )


@pytest.mark.parametrize("kind", SOME)
@torch.no_grad()
def test_tokens_and_logits_equal_theirs(family, kind):
    tokenizer = transformers.AutoTokenizer.from_pretrained(family(kind))
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(family(kind))
    card = load_checkpoint(family(kind)).card
    their_id = torch.tensor(card.tokenizer.source.original_ids)
    # Long rows are encoded one by one, and short ones together.
    for texts in (DOCUMENTS[:2], [TEXT[:400], "Rain."]):
        source = pad_rows([card.frames.source.wrap(card.tokenizer.encode_source(t)) for t in texts])
        inputs = tokenizer(["summarize: " * (kind == "t5") + text for text in texts], padding=True)
        assert their_id[source].tolist() == inputs.input_ids
        previous = torch.tensor([[EOS, *range(10, 40)], [EOS, *range(70, 40, -1)]])
        given = their_id[previous]
        given[:, 0] = model.generation_config.decoder_start_token_id
        theirs = model(their_id[source], source != PAD, given).logits[..., their_id]
        for start, strength in (("steering", 0.0), ("identity", 1.0), ("steering", 0.5)):
            network = load_checkpoint(family(kind), start).network()
            streams = source, source.flip(0), torch.full((2,), strength), previous
            error = (network(*streams) - theirs).abs().max()
            assert error > 0.1 if strength == 0.5 else error < 2e-3
        states, weight = network.features(*streams)
        torch.testing.assert_close(states @ weight.T, network(*streams))


@pytest.mark.parametrize("kind", SOME)
def test_summaries_equal_theirs_before_and_after_an_export(family, kind, gsum, tmp_path):
    ours = our_summaries(family(kind))
    assert len(set(ours)) > 2
    assert ours == their_summaries(family(kind), DOCUMENTS)
    gsum("convert", family(kind), "--output", tmp_path / "ours")
    told = gsum("convert", tmp_path / "ours", "--to", "transformers", "--output", tmp_path / "out")
    assert "guidance encoder and attention are left out" in told.err
    assert ('Start each input with "summarize: "' in told.err) == (kind == "t5")
    assert json.loads((tmp_path / "out/config.json").read_text())["model_type"] == KINDS[kind][0]
    assert ours[:3] == their_summaries(tmp_path / "out", DOCUMENTS[:3])
    before, after = (load_checkpoint(model).card for model in (family(kind), tmp_path / "out"))
    assert (before.frames, before.search) == (after.frames, after.search)


@pytest.mark.parametrize("kind", SOME)
def test_a_sentencepiece_file_alone_gives_the_same_tokens(family, kind, tmp_path):
    folder = shutil.copytree(family(kind), tmp_path / "bare")
    (folder / "tokenizer.json").unlink()
    bare, whole = (load_tokenizer(str(each)).source for each in (folder, family(kind)))
    assert (bare.symbols, bare.original_ids) == (whole.symbols, whole.original_ids)
    ids = bare.encode(text := f"{TEXT} ﬁrst </s> <pad> bn_IN <extra_id_0> বৃষ্টি")
    assert ids == whole.encode(text)
    assert min(ids) == UNK
    assert bare.decode(ids) == whole.decode(ids)


def test_an_mbart_is_given_its_language(family, gsum, tmp_path):
    for kind in ("mbart", "mbart50"):
        gsum("convert", family(kind), "--language", "hi_IN", "--output", tmp_path)
        card = load_checkpoint(tmp_path).card
        code = card.tokenizer.source.symbols.index("hi_IN")
        expected = (
            ([9, EOS, code], code, ()) if kind == "mbart" else ([code, 9, EOS], None, (code,))
        )
        found = card.frames.source.wrap([9]), card.config.decoder_start, card.frames.target.opening
        assert found == expected
    for model, cause in ((family("mbart"), "one of ar_AR"), (family("t5"), "Only an mBART")):
        assert cause in gsum("convert", model, "--language=xx", "--output", tmp_path, status=2).err


def test_what_does_not_work_is_refused(family, gsum, tmp_path):
    folder = shutil.copytree(family("t5"), tmp_path / "holed")
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    gone = ["decoder.block.1.layer.2.DenseReluDense.wi.weight", "encoder.final_layer_norm.weight"]
    kept = {key: tensor for key, tensor in weights.items() if key not in gone}
    safetensors.torch.save_file(kept, folder / "model.safetensors")
    with pytest.raises(InputError, match=f"missing: {', '.join(gone)}.$"):
        load_checkpoint(folder)
    (folder / "config.json").write_text('{"model_type": "marian"}')
    refused = gsum("summarize", "--raw", ROOT / "examples/article.txt", "--model", folder, status=2)
    assert "a marian model. The types that work are bart, mbart, pegasus, t5, mt5." in refused.err
    with pytest.raises(InputError, match="overflow fp16"):
        Summarizer.from_pretrained(family("t5"), precision="fp16")
    for name in ("gru_copy", "guided_bert_abs"):
        model = ROOT / f"tests/stored/v1/{name}.pt"
        refused = gsum("convert", model, "--to=transformers", "--output", tmp_path / "x", status=2)
        assert "which transformers does not have" in refused.err
        assert not (tmp_path / "x").exists()


@pytest.mark.parametrize(
    ("file", "change", "status", "said"),
    [
        ("config.json", [], 2, "config.json does not hold a model's settings"),
        ("config.json", {"model_type": ""}, 2, "names no model_type"),
        ("config.json", {"d_model": "32"}, 2, "is '32', not a number from 1 up"),
        ("config.json", {"d_ff": -1}, 2, "The d_ff of"),
        ("generation_config.json", {"max_length": "9"}, 2, "The max_length of"),
        ("generation_config.json", {"repetition_penalty": 2.5}, 0, "asks for repetition_penalty,"),
    ],
)
def test_a_setting_that_cannot_be_followed_is_named(
    family, gsum, tmp_path, file, change, status, said
):
    path = shutil.copytree(family("t5"), tmp_path / "model") / file
    path.write_text(json.dumps(change and json.loads(path.read_text()) | change))
    assert said in gsum("convert", path.parent, "--output", tmp_path / "out", status=status).err


@pytest.mark.parametrize(
    ("document", "note"),
    [
        ("আজ ঢাকায় ভারী বৃষ্টি হয়েছে।", 'Bangla script. For a Bangla headline, use `model="bangla-'),
        ("Сегодня в городе сильный дождь.", "cannot read Cyrillic script"),
        ("Hôm nay thành phố có mưa lớn và gió mạnh.", "cannot read many of its letters"),
        (f"{TEXT[:200]} — the café {{closed}}.", None),
    ],
)
def test_letters_that_become_unknown_tokens_get_a_note(family, document, note):
    summary = Summarizer.from_pretrained(family("t5")).explain(document)
    assert bool(summary.text) == (note is None)
    assert note is None or note in summary.notes[0]


def test_empty_guidance_is_none_though_guidance_has_a_prefix(family):
    found = our_summaries(family("t5"), [DOCUMENTS[3]] * 2, guidance=["", "Two bridges closed."])
    assert found[0] == our_summaries(family("t5"), DOCUMENTS[3]) != found[1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["flan", "mbart", "mbart50", "pegasus"])
def test_the_stock_commands_train_and_decode_each_family(family, kind, gsum, fairseq, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", toy_rows(6, 0))
    data, start, tuned = (tmp_path / name for name in ("bin", "start", "tuned"))
    gsum("convert", family(kind), "--output", start)
    splits = (f"--{split}={rows}" for split in ("train", "valid", "test"))
    gsum("prepare", *splits, "--tokenizer", family(kind), "--output", data)
    fairseq(
        *("train", data, "--arch", "guided_transformer", "--cpu", "--batch-size", 6, *OPTIMIZER),
        *("--finetune-from-model", start / "model.pt", "--save-dir", tuned, "--lr", 0.01),
        *("--criterion", "fused_cross_entropy", "--dropout", 0, "--attention-dropout", 0.01),
        *("--activation-dropout", 0, "--max-update", 100, "--total-num-update", 100),
        *("--lr-scheduler", "polynomial_decay", *["--checkpoint-activations"] * (kind == "flan")),
        *("--validate-interval", 100, "--save-interval", 100, "--no-epoch-checkpoints"),
    )
    sources, guidances, targets = (
        [row[role] for row in read_rows(rows)] for role in ("source", "guidance", "target")
    )
    # A wider search stops once it has enough short hypotheses, whatever their scores.
    greedy = "--path", tuned / "checkpoint_last.pt", "--cpu", "--beam", 1
    for flags in ([], ["--fairseq-search"], ["--precision", "int8"]):
        assert printed(fairseq("generate", data, *greedy, *flags)) == targets
    gsum("convert", tuned, "--base", family(kind), "--output", tmp_path / "adapter")
    assert our_summaries(tmp_path / "adapter", sources, guidance=guidances, min_len=1) == targets
    gsum("convert", tuned, "--to", "transformers", "--output", tmp_path / "out")
    assert their_summaries(tmp_path / "out", sources) == our_summaries(tuned, sources)


def test_an_exported_bart_has_its_own_weights_back(small_bart, gsum, tmp_path):
    gsum("convert", small_bart, "--to", "transformers", "--output", tmp_path)
    before, after = (
        safetensors.torch.load_file(folder / "model.safetensors")
        for folder in (small_bart, tmp_path)
    )
    del before["final_logits_bias"]
    torch.testing.assert_close(after, before, atol=0, rtol=0)
    assert their_summaries(tmp_path, DOCUMENTS[:2]) == our_summaries(small_bart, DOCUMENTS[:2])


@pytest.mark.slow
@pytest.mark.parametrize("tokenizer", ["sentencepiece", "words"])
def test_a_model_trained_without_guidance_exports_exactly(tokenizer, gsum, fairseq, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", toy_rows(64, 0))
    splits = (f"--{split}={rows}" for split in ("train", "valid"))
    gsum("prepare", *splits, "--tokenizer", tokenizer, "--output", tmp_path / "bin")
    fairseq(
        *("train", tmp_path / "bin", *TINY, "--no-guidance", "--weight-decay", 0.1),
        *("--max-update", 60, "--save-dir", tmp_path / "model", "--no-epoch-checkpoints"),
        *("--validate-interval", 30, "--save-interval", 30),
    )
    told = gsum("convert", tmp_path / "model", "--to=transformers", "--output", tmp_path / "out")
    assert told.err.count("\n") == 1  # nothing is lost
    sources = [row["source"] for row in toy_rows(8, 1)]
    ours = our_summaries(tmp_path / "model", sources)
    assert len(set(ours)) > 2
    assert their_summaries(tmp_path / "out", sources) == ours


def test_the_export_of_a_trained_guided_bart_says_what_is_lost(toy, gsum, tmp_path):
    told = gsum("convert", toy.checkpoint, "--to", "transformers", "--output", tmp_path)
    assert "are left out" in told.err
    assert "may differ from the unguided ones" in told.err
    sources = [row["source"] for row in read_rows(toy.test)[:4]]
    first_words = [summary.split()[0] for summary in their_summaries(tmp_path, sources)]
    assert first_words == [summary.split()[0] for summary in our_summaries(toy.checkpoint, sources)]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["google-t5/t5-small", "google/flan-t5-small"])
def test_summaries_of_real_articles_equal_theirs(data, model):
    articles = [row.source for row in islice(RowFile(data / "cnn/valid.jsonl.gz"), 5)]
    assert our_summaries(model, articles) == their_summaries(model, articles, limit=512)


@pytest.mark.slow
def test_only_the_guidance_of_a_flan_t5_is_asked_for_highlights():
    for model, asked in (("google-t5/t5-small", "summarize:"), ("google/flan-t5-small", "Write")):
        card = load_checkpoint(model).card
        assert card.tokenizer.decode(card.frames.source.prefix) == "summarize:"
        assert card.tokenizer.decode(card.frames.guidance.prefix).startswith(asked)
        assert card.config.strength == (0.7 if "flan" in model else 0.5)


@pytest.mark.slow
@torch.no_grad()
def test_a_real_t5_in_int8_predicts_as_it_does_in_fp32():
    checkpoint = load_checkpoint("google/flan-t5-small")
    network, frame = checkpoint.network(), checkpoint.card.frames.source
    ids = checkpoint.card.tokenizer.encode_source(TEXT)
    streams = padded([frame.wrap(ids)]), padded([frame.wrap(ids[:60])]), np.float32([0.5])
    previous = np.array([[EOS, *ids[:60]]])
    exact = network(*map(torch.as_tensor, (*streams, previous))).log_softmax(-1).numpy()
    engine = make_engine(network, "int8", torch.device("cpu"))
    state = engine.encode(*streams, 1, previous.size)
    found = np.concatenate([engine.step(tokens[:, None], state) for tokens in previous.T], 1)
    assert 0 < (np.exp(exact) * (exact - found)).sum(-1).mean() < 0.003


@pytest.mark.slow
def test_a_real_sentencepiece_file_gives_the_tokens_of_its_json(tmp_path):
    for file in ("config.json", "spiece.model"):
        shutil.copy(find_file("google-t5/t5-small", file), tmp_path / file)
    bare, whole = (load_tokenizer(name).source for name in (str(tmp_path), "google-t5/t5-small"))
    assert (bare.symbols, bare.encode(TEXT)) == (whole.symbols, whole.encode(TEXT))
