"""`gsum summarize` and `Summarizer`."""

import pytest
import torch
from toy_task import read_rows, toy_rows, write_rows

from guided_fairseq import InputError, Summarizer
from guided_fairseq.pipeline.request import Options
from guided_fairseq.writers import searching

ARTICLE = "The river rose. Two bridges closed. Schools stay open."


@pytest.fixture
def article(tmp_path):
    (tmp_path / "article.txt").write_text(ARTICLE + "\n")
    return tmp_path / "article.txt"


def test_rows_keep_their_order_and_fields(toy, gsum, tmp_path):
    rows = [row | {"extra": [1]} for row in toy_rows(300, 7)]
    rows[5] |= {"source": " ", "target": ""}
    file = write_rows(tmp_path / "rows.jsonl", rows)
    result = gsum("summarize", "--raw", file, "--model", toy.checkpoint, "--output", file)
    written = read_rows(file)
    right = [row.pop("prediction") == row["target"] for row in written]
    assert written[5].pop("notes") == ["Found no text that the model reads in this document."]
    assert written == rows
    assert sum(right) >= 285
    assert right[5]
    assert "300/300" in result.err


def test_mixed_lengths_equal_one_at_a_time(small_bart):
    model = Summarizer.from_pretrained(small_bart)
    documents = [" ".join((ARTICLE.split() * 9)[n % 3 : 4 + n * 7 % 60]) for n in range(32)]
    guidance = [ARTICLE[: n % 4 * 9] for n in range(32)]
    alone = [
        model.summarize(d, raw=True, guidance=g) for d, g in zip(documents, guidance, strict=True)
    ]
    assert model.summarize(documents, raw=True, guidance=guidance) == alone
    assert len(set(alone)) > 8


def test_every_way_to_steer(small_bart, article, gsum, tmp_path):
    def summary(*flags):
        return gsum("summarize", "--raw", article, "--model", small_bart, *flags).out

    (tmp_path / "guidance.txt").write_text("The river rose.\nSchools stay open.\n")
    plain, highlighted = summary(), summary("--highlight", "3,1")
    assert highlighted == summary("--guidance", tmp_path / "guidance.txt") != plain
    assert summary("--highlight", "1,3", "--strength", 0) == plain
    assert summary("--highlight", "1,3", "--strength", 0.9) != highlighted
    assert summary("--auto", "sentences", "--strength", 0.5) != plain
    by_python = Summarizer.from_pretrained(small_bart).summarize(
        ARTICLE, raw=True, keywords=["two bridges", "river"]
    )
    assert summary("--keywords", "two bridges,river ") == by_python + "\n" != plain


def test_standard_input_and_the_count_of_truncated_documents(small_bart, command):
    result = command(
        "gsum",
        "summarize",
        "--raw",
        "--lines",
        "--model",
        small_bart,
        stdin=f"{ARTICLE * 9}\n\nHi.\n",
    )
    assert [bool(line) for line in result.stdout.split("\n")] == [True, False, True, False]
    assert "Truncated the source of 1 of 3 documents to 64 tokens." in result.stderr


def test_resuming_gives_the_rows_of_an_unbroken_run(toy, gsum, tmp_path, monkeypatch):
    flags = [
        "summarize",
        "--raw",
        write_rows(tmp_path / "rows.jsonl", toy_rows(300, 8)),
        "--model",
        toy.checkpoint,
    ]
    unbroken = gsum(*flags).out
    search, sizes = searching.beam_search, []

    def search_until_interrupted(network, source, *rest, **options):
        sizes.append(len(source))
        if sum(sizes[:-1]) == 128:
            raise KeyboardInterrupt
        return search(network, source, *rest, **options)

    monkeypatch.setattr(searching, "beam_search", search_until_interrupted)
    gsum(*flags, "--output", tmp_path / "out.txt", status=130)
    assert not (tmp_path / "out.txt").exists()
    monkeypatch.setattr(searching, "beam_search", search)
    resumed = gsum(*flags, "--output", tmp_path / "out.txt", "--resume", "--batch-size", 50)
    assert "Resuming after row 128." in resumed.err
    assert (tmp_path / "out.txt").read_text() == unbroken


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--highlight", "2,4"], "article.txt: cannot highlight sentence 4"),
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
    error = gsum("summarize", "--raw", article, "--model", "./no/such/model", *flags, status=2).err
    assert message in error
    assert error.count("\n") == 1


def test_one_length_limit_leaves_room_beside_the_models_other(make_bart):
    model = Summarizer.from_pretrained(make_bart(generation={"min_length": 21, "max_length": 26}))
    lengths = [
        searching.search_settings(model._model, asked)
        for asked in (Options(), Options(max_len=10), Options(min_len=30))
    ]
    assert [(each.min_len, each.max_len) for each in lengths] == [(20, 24), (5, 10), (30, 60)]


def test_a_batch_that_runs_out_of_memory_is_split(toy, monkeypatch):
    model, rows = Summarizer.from_pretrained(toy.checkpoint), toy_rows(11, 3)
    pairs = [(row["source"], row["guidance"]) for row in rows]
    expected, search = list(model.stream(pairs, raw=True)), searching.beam_search

    def search_few(network, source, *rest, **options):
        if len(source) > room:
            torch.empty(2**60, dtype=torch.uint8)
        return search(network, source, *rest, **options)

    monkeypatch.setattr(searching, "beam_search", search_few)
    room = 2
    assert list(model.stream(pairs, raw=True)) == expected
    room = 0
    with pytest.raises(InputError, match="One document does not fit in memory"):
        list(model.stream(pairs, raw=True))


def test_retrieved_guidance_for_an_untrained_model_is_warned_of(small_bart, article, gsum):
    corpus = write_rows(
        article.with_name("corpus.jsonl"), [{"source": "A river.", "target": "Rain."}]
    )
    flags = ["--auto", "retrieved", "--corpus", corpus, "--index", article.with_name("index")]
    assert (
        "other articles' facts"
        in gsum("summarize", "--raw", article, "--model", small_bart, *flags).err
    )


def test_lists_of_different_lengths(toy):
    with pytest.raises(InputError, match="2 documents but 1 items of guidance"):
        Summarizer.from_pretrained(toy.checkpoint).summarize(["a", "b"], raw=True, guidance=["a"])


@pytest.mark.parametrize(
    ("message", "raised"),
    [
        ("DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes.", InputError),
        ("MPS backend out of memory", InputError),
        ("The size of tensor a (2) must match the size of tensor b (3)", RuntimeError),
    ],
)
def test_each_systems_words_for_running_out_of_memory(small_bart, monkeypatch, message, raised):
    def fail(*_, **__):
        raise RuntimeError(message)

    monkeypatch.setattr(searching, "beam_search", fail)
    with pytest.raises(raised):
        Summarizer.from_pretrained(small_bart).summarize([ARTICLE, "Rain."], raw=True)
