"""BertExt and MatchSum, from `fairseq-train` to `gsum guide`. The texts are model-written."""

import importlib
import json
import os
import random
import shutil
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toy_task import ROOT, WORDS, read_rows, write_rows

from guided_fairseq import InputError
from guided_fairseq.checkpoints.extractor_file import ExtractorCard
from guided_fairseq.checkpoints.unpickling import read_torch_file
from guided_fairseq.nn.extractors import ranking_loss
from guided_fairseq.predictors import load_matcher
from guided_fairseq.predictors.loading import load_extractor
from guided_fairseq.predictors.selection import ScoredSentences
from guided_fairseq.text.sentences import split_sentences

ANIMALS = [word for word in WORDS if len(word) == 3]
TASK = ["--user-dir", ROOT / "guided_fairseq", "--task", "extraction", "--num-workers", 0, "--cpu"]


def news_rows(count, seed, sentences=None):
    """The reference is the one sentence, at any place, that holds the word "news"."""
    generator = random.Random(seed)
    rows = []
    for _ in range(count):
        texts = [generator.sample(ANIMALS, 3) for _ in range(sentences or generator.randint(3, 6))]
        (wanted := generator.choice(texts)).insert(generator.randint(0, 3), "news")
        source = " ".join(f"{' '.join(text).capitalize()}." for text in texts)
        rows.append({"source": source, "target": f"{' '.join(wanted).capitalize()}."})
    return rows


def run_fairseq(name, *arguments):
    module = importlib.import_module(f"fairseq_cli.{name}")
    vars(module.checkpoint_utils.save_checkpoint).pop("best", None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [str(argument) for argument in (name, *arguments, *TASK)])
        module.cli_main()


def train(folder, arch, save_dir, *flags):
    run_fairseq(
        *("train", folder, "--criterion", "extraction", "--arch", arch, "--save-dir", save_dir),
        *("--pretrained-encoder", folder / "encoder", "--optimizer", "adam", "--lr", 0.003),
        *("--batch-size", 16, "--dropout", 0, "--no-epoch-checkpoints", *flags),
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Rows, a random BERT that transformers saved, and both extractors trained on them."""
    import tokenizers
    import transformers

    folder = tmp_path_factory.mktemp("extractors")
    write_rows(folder / "train.jsonl", [*news_rows(1000, 0), {"source": "", "target": "Owl."}])
    write_rows(folder / "valid.jsonl", news_rows(16, 1))
    symbols = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "news", *ANIMALS]
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    sizes |= {"num_hidden_layers": 2, "max_position_embeddings": 64, "vocab_size": len(symbols)}
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(folder / "encoder")
    pieces = tokenizers.BertWordPieceTokenizer({symbol: id for id, symbol in enumerate(symbols)})
    pieces.save(str(folder / "encoder/tokenizer.json"))

    flags = ["--pooling", "mean", "--max-update", 40]
    train(folder, "bert_ext", folder / "ext", *flags, "--sentences", 1, "--sentence-ffn-width", 32)
    # Its own copy of the pruner must be all that MatchSum needs.
    pruner = shutil.copy(folder / "ext/checkpoint_last.pt", folder / "pruner.pt")
    flags += ["--pruner", pruner, "--sentences", "1,2", "--pool", 3, "--batch-size", 8]
    train(folder, "match_sum", folder / "match", *flags)
    os.remove(pruner)
    return folder


@pytest.fixture
def select(gsum, tmp_path):
    def run(model, sources, *flags):
        path = write_rows(tmp_path / "rows.jsonl", [{"source": source} for source in sources])
        gsum("guide", "sentences", path, "--model", model, *flags, "--output", path)
        return [row["guidance"] for row in read_rows(path)]

    return run


@pytest.mark.parametrize("model", ["ext", "match"])
def test_training_finds_what_neither_position_nor_centrality_shows(folder, select, model):
    rows = news_rows(100, 2)
    found = select(folder / model, [row["source"] for row in rows])
    assert sum(text == row["target"] for text, row in zip(found, rows, strict=True)) >= 90


@pytest.mark.parametrize("model", ["ext", "match"])
@pytest.mark.parametrize("top", [1, 2, 6])
def test_documents_of_any_length_get_a_selection_in_their_own_order(folder, select, model, top):
    sources = [news_rows(1, 3, count)[0]["source"] for count in (1, 2, 4, 40)]
    sources += ["owl " * 500, "[CLS] [SEP] <s> </s> <pad>", "ঢাকায় বৃষ্টি। স্কুল বন্ধ।", "\u200b"]
    *found, empty = select(folder / model, [*sources, " "], "--top", top)
    assert empty == ""
    for source, text in zip(sources, found, strict=True):
        sentences = iter(split_sentences(source) or [""])
        assert 1 <= len(text.split("\n")) <= top
        assert all(line in sentences for line in text.split("\n"))


def test_a_batch_scores_as_its_documents_do_alone(folder):
    sources = [row["source"] for row in news_rows(8, 4)]
    extractor = load_extractor(folder / "ext")
    for source, together in zip(sources, extractor.read(sources), strict=True):
        torch.testing.assert_close(together.logits, extractor.read([source])[0].logits)


def test_a_matcher_scores_any_summaries(folder):
    matcher = load_matcher(folder / "match/checkpoint_last.pt")
    document = "Ant bee cat. Owl news pig ram. Yak elk hen."
    summaries = ["Pig owl news.", "Ant bee cat.", "", document]
    scores = matcher.score(document, summaries)
    assert scores[0] > scores[1] and scores[3] == pytest.approx(1)
    alone = [matcher.score(document, [summary])[0] for summary in summaries]
    assert scores == pytest.approx(alone, abs=1e-5)
    assert matcher.score(document, []) == []
    with pytest.raises(InputError, match="not a MatchSum"):
        load_matcher(folder / "ext")


def test_a_repeated_trigram_is_passed_over():
    sentences = ["Dogs bark.", "The Dam Broke today.", "Then the dam broke.", "Cats nap."]
    scored = ScoredSentences(sentences, torch.tensor([1.0, 2, 3, 0]))
    assert scored.best(2) == "Dogs bark.\nThen the dam broke."


@pytest.mark.parametrize("length, count", [(1, 1), (2, 1), (3, 4), (4, 10), (5, 20), (9, 20)])
def test_candidates_are_the_pairs_and_triples_of_the_best_five(length, count):
    scored = ScoredSentences(list(map(str, range(length))), torch.arange(float(length)))
    candidates = scored.candidates(5, (2, 3))
    assert len(set(candidates)) == len(candidates) == count
    assert {line for text in candidates for line in text.split()} == set(scored.sentences[-5:])


@given(st.lists(st.integers(-100, 100), min_size=2, max_size=8))
def test_the_ranking_loss_is_torchs_margin_loss_over_every_gap(hundredths):
    reference, *rest = (torch.tensor([each / 100]) for each in hundredths)
    scores, hinge = torch.cat(rest), torch.nn.functional.margin_ranking_loss
    expected = hinge(reference.expand_as(scores), scores, torch.ones(1)) + sum(
        hinge(scores[:-gap], scores[gap:], torch.ones(1), 0.01 * gap)
        for gap in range(1, len(scores))
    )
    torch.testing.assert_close(ranking_loss(scores, reference[0], 0.01), expected)


def test_frozen_layers_and_the_pruner_stay_as_they_were_across_a_resume(folder, tmp_path):
    def weights_after(updates):
        flags = ["--pruner", folder / "ext", "--frozen-layers", 1, "--precision", "bf16"]
        train(folder, "match_sum", tmp_path, *flags, "--batch-size", 1, "--max-update", updates)
        saved = read_torch_file(tmp_path / "checkpoint_last.pt")
        assert saved["optimizer_history"][-1]["num_updates"] == updates
        return {key: tensor.clone() for key, tensor in saved["model"].items()}

    first, second = weights_after(1), weights_after(2)
    changed = {key for key in first if not first[key].equal(second[key])}
    assert changed and all(key.startswith("network.encoder.layers.1.") for key in changed)


def test_fairseq_validate_needs_only_the_checkpoint(folder, capsys):
    flags = ["--path", folder / "match/checkpoint_last.pt", "--log-format", "json"]
    run_fairseq("validate", folder, *flags, "--batch-size", 8)
    report = json.loads(capsys.readouterr().out.rpartition(" | ")[2])
    assert float(report["valid_rouge"]) > 85


@pytest.mark.parametrize(
    "arch, flags, message",
    [
        ("match_sum", [], "needs --pruner"),
        ("match_sum", ["--pruner", "absent.pt"], "no checkpoint at absent.pt"),
        ("bert_ext", ["--sentences", "0"], "--sentences takes counts"),
        ("bert_ext", ["--frozen-layers", 3], "from 0 to 2"),
        ("bert_ext", ["--max-source-positions", 65], "from 3 to 64"),
        ("bert_ext", ["--criterion", "cross_entropy"], "needs --criterion extraction"),
        ("bert_ext", ["--valid-subset", "dev"], "one file of dev rows"),
        ("bert_ext", ["--restore-file", "absent.pt"], "absent.pt is not a file"),
        ("guided_bart_tiny", None, "trains word_ext, bert_ext or"),
    ],
)
def test_mistaken_training_flags_are_named(folder, tmp_path, arch, flags, message):
    with pytest.raises(InputError, match=message):
        if flags is None:
            run_fairseq("train", folder, "--arch", arch, "--batch-size", 1, "--save-dir", tmp_path)
        train(folder, arch, tmp_path, "--max-update", 1, *flags)


class RunsCode:
    def __reduce__(self):
        return print, ("ran",)


def test_unusable_models_give_one_message(folder, gsum, tmp_path):
    def refusal(model, kind="sentences", *flags):
        output = gsum("guide", kind, folder / "valid.jsonl", "--model", model, *flags, status=2)
        assert not output.out
        return output.err

    assert "can predict sentences, not keywords" in refusal(folder / "ext", "keywords")
    assert "only keywords is asked for" in refusal(f"sentences={folder / 'ext'}", "keywords")
    assert "Drop one" in refusal(folder / "ext", "sentences", "--oracle")
    assert "no checkpoint at" in refusal(tmp_path)
    saved, path = read_torch_file(folder / "ext/checkpoint_last.pt"), tmp_path / "model.pt"
    torch.save(saved | {"extra": RunsCode()}, path)
    assert "could run code" in refusal(path)
    del saved["model"]["network.output.bias"]
    torch.save(saved, path)
    assert "missing: network.output.bias" in refusal(path)
    saved["task_state"][ExtractorCard.key]["format"] += 1
    torch.save(saved, path)
    assert "newer guided-fairseq" in refusal(path)


def test_guiding_needs_no_fairseq(folder, command):
    script = "import sys; from guided_fairseq.cli.main import main; main(sys.argv[1:]); "
    script += "print('fairseq' in sys.modules)"
    arguments = ["guide", "sentences", "-", "--model", folder / "match"]
    document = "Ant bee cat. Owl news pig ram. Yak elk hen."
    result = command("python", "-c", script, *arguments, stdin=document)
    assert result.stdout == "Owl news pig ram.\nFalse\n"


@pytest.mark.slow
def test_the_recipe_trains_both_on_a_real_encoder(data, command, select, tmp_path):
    command("examples/extractors.sh", data / "cnn", tmp_path, env={"SMALL": "1"})
    article = (ROOT / "examples/article.txt").read_text()
    for model in ("bert_ext", "match_sum"):
        (text,) = select(tmp_path / model, [article])
        assert len(set(text.split("\n")) & set(split_sentences(article))) == 2
