"""`gsum summarize`, `gsum prepare` and `Summarizer`."""

import pytest
import torch
from toy_task import read_rows, toy_rows, write_rows

from guided_fairseq import InputError, Summarizer, summarizer
from guided_fairseq.files.data_folder import read_manifest, stream_prefix
from guided_fairseq.summarizing.steering import Steering

ARTICLE = "The river rose. Two bridges closed. Schools stay open."


@pytest.fixture
def article(tmp_path):
    (tmp_path / "article.txt").write_text(ARTICLE + "\n")
    return tmp_path / "article.txt"


def test_rows_keep_their_order_and_fields(toy, gsum, tmp_path):
    rows = [row | {"extra": [1]} for row in toy_rows(300, 7)]
    rows[5] |= {"source": " ", "target": ""}
    file = write_rows(tmp_path / "rows.jsonl", rows)
    result = gsum("summarize", file, "--model", toy.checkpoint, "--output", file)
    written = read_rows(file)
    right = [row.pop("prediction") == row["target"] for row in written]
    assert written == rows
    assert sum(right) >= 285
    assert right[5]
    assert "300/300" in result.err


def test_mixed_lengths_equal_one_at_a_time(small_bart):
    model = Summarizer.from_pretrained(small_bart)
    documents = [" ".join((ARTICLE.split() * 9)[n % 3 : 4 + n * 7 % 60]) for n in range(32)]
    guidance = [ARTICLE[: n % 4 * 9] for n in range(32)]
    alone = [model.summarize(d, guidance=g) for d, g in zip(documents, guidance, strict=True)]
    assert model.summarize(documents, guidance=guidance) == alone
    assert len(set(alone)) > 8


def test_every_way_to_steer(small_bart, article, gsum, tmp_path):
    def summary(*flags):
        return gsum("summarize", article, "--model", small_bart, *flags).out

    (tmp_path / "guidance.txt").write_text("The river rose.\nSchools stay open.\n")
    plain, highlighted = summary(), summary("--highlight", "3,1")
    assert highlighted == summary("--guidance", tmp_path / "guidance.txt") != plain
    assert summary("--highlight", "1,3", "--strength", 0) == plain
    assert summary("--highlight", "1,3", "--strength", 0.9) != highlighted
    assert summary("--auto", "sentences") != plain
    by_python = Summarizer.from_pretrained(small_bart).summarize(
        ARTICLE, keywords=["two bridges", "river"]
    )
    assert summary("--keywords", "two bridges,river ") == by_python + "\n" != plain


def test_standard_input_and_the_count_of_truncated_documents(small_bart, command):
    result = command(
        "gsum", "summarize", "--lines", "--model", small_bart, stdin=f"{ARTICLE * 9}\n\nHi.\n"
    )
    assert [bool(line) for line in result.stdout.split("\n")] == [True, False, True, False]
    assert "Truncated the source of 1 of 3 documents to 64 tokens." in result.stderr


def test_resuming_gives_the_rows_of_an_unbroken_run(toy, gsum, tmp_path, monkeypatch):
    flags = [
        "summarize",
        write_rows(tmp_path / "rows.jsonl", toy_rows(300, 8)),
        "--model",
        toy.checkpoint,
    ]
    unbroken = gsum(*flags).out
    search, sizes = summarizer.beam_search, []

    def search_until_interrupted(network, source, *rest, **options):
        sizes.append(len(source))
        if sum(sizes[:-1]) == 128:
            raise KeyboardInterrupt
        return search(network, source, *rest, **options)

    monkeypatch.setattr(summarizer, "beam_search", search_until_interrupted)
    gsum(*flags, "--output", tmp_path / "out.txt", status=130)
    assert not (tmp_path / "out.txt").exists()
    monkeypatch.setattr(summarizer, "beam_search", search)
    resumed = gsum(*flags, "--output", tmp_path / "out.txt", "--resume", "--batch-size", 50)
    assert "Resuming after row 128." in resumed.err
    assert (tmp_path / "out.txt").read_text() == unbroken


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--highlight", "2,4"], "article.txt, line 1: cannot highlight sentence 4"),
        (["--lines", "--guidance", "two.txt"], "has 1 rows but two.txt has 2"),
        (["--guidance", "absent.txt"], "Cannot read absent.txt"),
        (["--strength", 2], "--strength"),
        (["--min-len", 9, "--max-len", 3], "--min-len"),
        (["--auto", "sentnces"], "sentences"),
        (["--no-guidance", "--keywords", "a"], "contradicts"),
        (["--device", "abacus"], "--device cpu"),
        (["--output", "."], "is a folder"),
        (["--output", "article.txt"], "is an input"),
        ([], "Cannot find the model './no/such/model'"),
    ],
)
def test_mistakes_are_found_before_the_model_is_needed(article, gsum, monkeypatch, flags, message):
    monkeypatch.chdir(article.parent)
    article.with_name("two.txt").write_text("a\nb\n")
    error = gsum("summarize", article, "--model", "./no/such/model", *flags, status=2).err
    assert message in error
    assert error.count("\n") == 1


@pytest.mark.parametrize(
    ("guidance", "read"),
    [
        ("school, Bridge", "Two bridges closed.\nSchools stay open."),
        ("river, U.S.", "The river rose.\nU.S."),
        ("volcano", "volcano"),
        ("The bridges are closed.", "The bridges are closed."),
        ("river\nThe river rose.", "The river rose."),
    ],
)
def test_keywords_stand_for_their_sentences(guidance, read):
    assert Steering(guidance).guidance(ARTICLE, trained_on=()) == read
    assert Steering(guidance).guidance(ARTICLE, trained_on=["sentences"]) == guidance


def test_only_a_model_that_saw_keywords_gets_them_bare():
    steering = Steering(keywords=["bridges", "Yahoo!"])
    assert steering.guidance(ARTICLE, ["sentences"]) == "Two bridges closed.\nYahoo!"
    assert steering.guidance(ARTICLE, ["sentences", "keywords"]) == "bridges, Yahoo!"


def test_one_length_limit_leaves_room_beside_the_models_other(make_bart):
    model = Summarizer.from_pretrained(make_bart(generation={"min_length": 21, "max_length": 26}))
    lengths = [model._settings(asked) for asked in ({}, {"max_len": 10}, {"min_len": 30})]
    assert [(each.min_len, each.max_len) for each in lengths] == [(20, 24), (5, 10), (30, 60)]


def test_steering_again_does_not_encode_the_document_again(small_bart):
    model, passes = Summarizer.from_pretrained(small_bart), []
    source_top = model._network.encoder.encoder.layers[-2]
    source_top.register_forward_hook(lambda *_: passes.append(1))
    model.summarize(ARTICLE)
    again = model.summarize(ARTICLE, highlight=[2])
    assert len(passes) == 1
    assert again == Summarizer.from_pretrained(small_bart).summarize(ARTICLE, highlight=[2])


def test_a_batch_that_runs_out_of_memory_is_split(toy, monkeypatch):
    model, rows = Summarizer.from_pretrained(toy.checkpoint), toy_rows(11, 3)
    pairs = [(row["source"], row["guidance"]) for row in rows]
    expected, search = list(model.stream(pairs)), summarizer.beam_search

    def search_few(network, source, *rest, **options):
        if len(source) > room:
            torch.empty(2**60, dtype=torch.uint8)
        return search(network, source, *rest, **options)

    monkeypatch.setattr(summarizer, "beam_search", search_few)
    room = 2
    assert list(model.stream(pairs)) == expected
    room = 0
    with pytest.raises(InputError, match="One document does not fit in memory"):
        list(model.stream(pairs))


def test_retrieved_guidance_for_an_untrained_model_is_warned_of(small_bart, article, gsum):
    corpus = write_rows(article.with_name("corpus.jsonl"), toy_rows(9, 0))
    flags = ["--auto", "retrieved", "--corpus", corpus, "--index", article.with_name("index")]
    assert "other articles' facts" in gsum("summarize", article, "--model", small_bart, *flags).err


def test_lists_of_different_lengths(toy):
    with pytest.raises(InputError, match="2 documents but 1 items of guidance"):
        Summarizer.from_pretrained(toy.checkpoint).summarize(["a", "b"], guidance=["a"])


def binarized(folder, split, stream):
    from fairseq.data.indexed_dataset import MMapIndexedDataset

    rows = MMapIndexedDataset(stream_prefix(folder, split, stream))
    return [
        read_manifest(folder).tokenizer.decode(rows[index].tolist()) for index in range(len(rows))
    ]


def test_prepare_keeps_the_oracle_out_of_the_test_split(gsum, tmp_path):
    (tmp_path / "a.source").write_text(ARTICLE + "\n")
    (tmp_path / "a.target").write_text("Schools are open\n")
    splits = [f"--{split}={tmp_path / 'a.source'}" for split in ("train", "valid", "test")]
    gsum("prepare", *splits, "--top", 1, "--output", tmp_path / "bin")
    assert binarized(tmp_path / "bin", "train", "guidance") == ["Schools stay open."]
    assert binarized(tmp_path / "bin", "test", "guidance") == ["The river rose."]
    assert binarized(tmp_path / "bin", "test", "source") == [ARTICLE]
    assert read_manifest(tmp_path / "bin").guidance_kinds == ["sentences"]

    (tmp_path / "a.target").write_text("One\nTwo\n")
    assert "has 2" in gsum("prepare", *splits, "--output", tmp_path / "bin", status=2).err
    assert binarized(tmp_path / "bin", "valid", "target") == ["Schools are open"]
