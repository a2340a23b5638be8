"""The sentence predictor, from its recipe to `gsum guide`."""

import gzip
import json
import random
from concurrent.futures import CancelledError

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from test_extractors import news_rows, run_fairseq
from toy_task import read_rows, write_rows

from guided_fairseq.checkpoints.extractor_file import read_extraction
from guided_fairseq.checkpoints.word_ext_card import WordExtCard
from guided_fairseq.guidance import sentence_predictor
from guided_fairseq.guidance.sentence_predictor import bundled_predictor
from guided_fairseq.guidance.word_features import numbered_vocabulary, tokens_of
from guided_fairseq.guidance.word_network import logits
from guided_fairseq.metrics import compare, score
from guided_fairseq.progress import Monitor
from guided_fairseq.text.sentences import split_sentences


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("word_ext")
    write_rows(folder / "train.jsonl", news_rows(400, 0))
    write_rows(folder / "valid.jsonl", news_rows(16, 1))
    write_rows(folder / "test.jsonl", news_rows(30, 2))
    run_fairseq(
        *("train", folder, "--criterion", "extraction", "--arch", "word_ext", "--sentences", 1),
        *("--optimizer", "adam", "--lr", 0.01, "--batch-size", 8, "--max-epoch", 2),
        *("--save-dir", folder / "model", "--no-epoch-checkpoints"),
    )
    return folder


def test_it_learns_what_its_rows_want_and_keeps_its_own_count(folder, gsum, tmp_path):
    def right(*flags):
        output = tmp_path / "guided.jsonl"
        gsum("guide", "sentences", folder / "test.jsonl", "--output", output, *flags)
        return sum(row["guidance"] == row["target"] for row in read_rows(output))

    assert right("--model", folder / "model") >= 28
    assert right("--top", 1) < 20


def test_training_on_other_rows_keeps_the_words_of_its_start(folder, tmp_path):
    start = folder / "model/checkpoint_last.pt"
    write_rows(tmp_path / "train.jsonl", news_rows(100, 5))
    run_fairseq(
        *("train", tmp_path, "--criterion", "extraction", "--arch", "word_ext", "--max-update", 1),
        *("--optimizer", "adam", "--batch-size", 2, "--disable-validation"),
        *("--finetune-from-model", start, "--save-dir", tmp_path),
    )
    before, after = (read_extraction(path)[0] for path in (start, tmp_path / start.name))
    assert after.vocabulary == before.vocabulary


def test_numpy_computes_what_torch_trained(folder):
    card, weights = read_extraction(folder / "model/checkpoint_last.pt")
    arrays = {name: weight.numpy() for name, weight in weights.items()}
    for text in ("Owl", "Cat news.", news_rows(1, 3)[0]["source"]):
        tokens = tokens_of(split_sentences(text), numbered_vocabulary(card.vocabulary))
        for ours, theirs in zip(
            logits(arrays, tokens), logits(weights, tokens, torch), strict=True
        ):
            np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_a_newer_a_damaged_and_a_misplaced_checkpoint_get_a_message(folder, gsum, tmp_path):
    def message(change):
        saved = torch.load(folder / "model/checkpoint_last.pt", weights_only=False)
        change(saved["model"], saved["task_state"][WordExtCard.key])
        torch.save(saved, path := tmp_path / "changed.pt")
        return gsum("guide", "sentences", folder / "test.jsonl", "--model", path, status=2).err

    assert "newer" in message(lambda weights, card: card.update(format=99))
    assert "damaged" in message(lambda weights, card: card.pop("count"))
    assert "missing: own" in message(lambda weights, card: weights.pop("own"))
    result = gsum("summarize", folder / "test.jsonl", "--model", folder / "model", status=2)
    assert "--guidance-model" in result.err


def test_the_features_count_as_a_person_would():
    tokens = tokens_of(
        ['Floods came, "said Flooding Ltd".', "No.", "The floods came 2."], {"no": 7}
    )
    texts = np.array(tokens.texts)
    is_word, _, has_capital, is_number, is_quoted, count, earlier, first = tokens.features.T[:8]
    assert list(texts[is_word == 0]) == [",", '"', '"', ".", ".", "."]
    assert list(texts[has_capital == 1]) == ["floods", "flooding", "ltd", "no", "the"]
    assert list(texts[is_number == 1]) == ["2"] and list(texts[tokens.ids == 7]) == ["no"]
    assert list(texts[is_quoted * is_word == 1]) == ["said", "flooding", "ltd"]
    floods = np.char.startswith(texts, "flood")
    found = np.expm1(2 * np.stack([count, earlier, first])[:, floods])
    np.testing.assert_allclose(found, [[3, 3, 3], [0, 1, 2], [0, 0, 0]], atol=1e-5)


PIECES = ["Rain fell.", "It is.", "***", '"Go', "৪২ জন।", "\u00ad", "İ", "\n", "\n\n", " ", "?"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8)).map(" ".join), st.integers(0, 5))
def test_any_text_gives_that_many_of_its_sentences_in_order(text, count):
    sentences, chosen = split_sentences(text), bundled_predictor().select(text, count)
    assert len(chosen) == min(count, len(sentences))
    rest = iter(sentences)
    assert all(sentence in rest for sentence in chosen)


def test_a_repeated_sentence_is_a_last_resort():
    generator = random.Random(0)
    for row in news_rows(20, 4, sentences=2):
        sentences = [*split_sentences(row["source"]) * 3, "Lunch was nice."]
        generator.shuffle(sentences)
        assert len(set(bundled_predictor().select(" ".join(sentences), 2))) == 2


def test_the_bundled_predictor_beats_the_opening_by_peoples_summaries(data):
    with gzip.open(data / "cnn/valid.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    ours, opening = (
        score(["\n".join(pick(row["source"])) for row in rows], [row["target"] for row in rows])
        for pick in (
            lambda text: bundled_predictor().select(text, 2),
            lambda text: split_sentences(text)[:2],
        )
    )
    assert compare(ours, opening)["rouge1"]["difference"] > 2.5


def test_in_a_language_that_it_never_saw_it_is_near_the_opening(data):
    with gzip.open(data / "bangla/valid.jsonl.gz") as file:
        rows = list(map(json.loads, file))[:400]
    ours, opening = (
        score([pick(row["source"])[0] for row in rows], [row["target"] for row in rows], lang="bn")
        for pick in (lambda text: bundled_predictor().select(text, 1), split_sentences)
    )
    assert ours["rouge1"] > opening["rouge1"] - 2


def test_it_runs_without_torch(command, folder):
    arguments = ["-m", "guided_fairseq", "guide", "sentences", folder / "test.jsonl"]
    result = command("python", "-X", "importtime", *arguments)
    assert "sentence_predictor" in result.stderr and " torch\n" not in result.stderr


@pytest.mark.slow
def test_the_recipe_packs_a_file_that_chooses_as_its_checkpoint_does(
    command, folder, gsum, tmp_path, monkeypatch
):
    command("examples/sentence_predictor.sh", folder, tmp_path, env={"UPDATES": "75"})
    output = tmp_path / "guided.jsonl"
    flags = ["--model", tmp_path / "model", "--top", 1, "--output", output]
    gsum("guide", "sentences", folder / "test.jsonl", *flags)
    monkeypatch.setattr(sentence_predictor, "BUNDLED", tmp_path / "sentences.safetensors")
    packed = bundled_predictor.__wrapped__()
    for row in read_rows(output):
        assert packed.select(row["source"], 1) == [row["guidance"]] == [row["target"]]


@pytest.mark.parametrize("step", ["tokens_of", "logits"])
def test_each_step_stops_once_it_is_cancelled(step, monkeypatch):
    monitor, work = Monitor(), getattr(sentence_predictor, step)

    def cancelled_on_the_way(*given):
        monitor.cancel()
        work(*given)
        pytest.fail("it ran to its end")

    monkeypatch.setattr(sentence_predictor, step, cancelled_on_the_way)
    with monitor.attached(), pytest.raises(CancelledError):
        bundled_predictor().select("It rained all day. The river rose. The town was dry.", 1)
