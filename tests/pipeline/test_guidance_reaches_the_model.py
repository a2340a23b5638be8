"""Guidance arrives as it was meant, through every front. The texts are model-written."""

import json

import numpy as np
import pandas as pd
import pytest
from toy_task import ROOT, TINY, read_rows, write_rows

from guided_fairseq import Guidance, InputError, Summarizer
from guided_fairseq.writers import searching

ARTICLE = "The river rose. Two bridges closed. Schools stay open."
REPORT = "The budget is 26,000 pounds.\nBudget\nTaxes rise in New York. The news came in 2026."


@pytest.fixture(scope="module")
def bart(make_bart):
    return make_bart(max_position_embeddings=128)


@pytest.fixture(scope="module")
def model(bart):
    return Summarizer.from_pretrained(bart)


@pytest.fixture
def asked(monkeypatch):
    """The source, the guidance and the favoured keywords of each request, as text."""
    found, search = [], searching._search

    def spy(model, settings, batch):
        read = model.tokenizer.decode
        found.extend((read(r.source), read(r.guidance), list(map(read, r.keywords))) for r in batch)
        return search(model, settings, batch)

    monkeypatch.setattr(searching, "_search", spy)
    return found


@pytest.mark.parametrize(
    ("guidance", "read", "favoured"),
    [
        ("school, Bridge", "Two bridges closed. Schools stay open.", []),
        ("river, U.S.", "The river rose. U.S.", ["river"]),
        ("volcano", "volcano", []),
        ("The bridges are closed.", "The bridges are closed.", []),
        ("river\nThe river rose.", "The river rose.", ["river"]),
        (Guidance.of("text", "river, bridges"), "river, bridges", []),
        (Guidance.of("relations", ["river rose"]), "river rose", []),
    ],
)
def test_only_plain_text_is_taken_for_keywords_by_its_look(model, asked, guidance, read, favoured):
    model.summarize(ARTICLE, raw=True, guidance=guidance)
    assert asked == [(ARTICLE, read, favoured)]


@pytest.mark.parametrize(
    ("flags", "read", "favoured"),
    [
        (["--keywords", "26,000"], "The budget is 26,000 pounds.", ["26,000"]),
        (["--keywords", '"pounds, sterling", 2026'], None, ["2026"]),
        (["--keywords", "news"], "The news came in 2026.", ["news"]),
        (["--keywords", "tax"], "Taxes rise in New York.", []),
        (["--highlight", 2], "Budget", []),
        (["--highlight", 2, "--keywords", "news"], "Budget The news came in 2026.", ["news"]),
        (["--auto", "sentences", "--top", 4, "--strength", 1], " ".join(REPORT.split()), []),
    ],
)
def test_flags(gsum, bart, asked, tmp_path, flags, read, favoured):
    (tmp_path / "report.txt").write_text(REPORT)
    gsum("summarize", "--raw", tmp_path / "report.txt", "--model", bart, *flags)
    [(_, guidance, keywords)] = asked
    assert (guidance if read else None, keywords) == (read, favoured)


@pytest.mark.parametrize(
    ("keywords", "other", "meant"),
    [
        ("Mars", "Rain marred it.", "A probe reached Mars."),
        ("building", "They built a road.", "The building fell."),
        ("26,000", "Only 26 came and 1,000 left.", "It costs 26,000 pounds."),
        ("North Korea, South Korea", "North and South like Korea.", "North Korea met South Korea."),
        ("tax rise", "Rivers rise and we tax.", "Taxes rising fast."),
        ("wall sales", "Rain fell.", "A sale of walls."),
    ],
)
def test_the_closest_match_stands_for_a_keyword(model, asked, keywords, other, meant):
    model.summarize(f"{other} {meant}", raw=True, keywords=keywords)
    assert asked[0][1] == meant


def test_an_avoided_name_is_no_common_word(model, asked):
    model.summarize("A man fell. They like Manning. The Mannings left.", raw=True, avoid="Manning")
    assert asked[0][0] == "A man fell."


def test_a_heading_in_a_version_1_file_is_a_sentence(model, asked):
    model.summarize(REPORT, raw=True, guidance="Budget")
    assert asked[0][1:] == ("Budget", [])


@pytest.mark.parametrize(
    ("avoid", "hidden"),
    [
        ("news", "The news came in 2026."),
        ("tax", "Taxes rise in New York."),
        ("TAXING", "Taxes rise in New York."),
        ("26,000", "The budget is 26,000 pounds."),
        ("come", "The news came in 2026."),
        ("new york", "Taxes rise in New York."),
        ("pound sterling, udget, !", ""),
    ],
)
def test_whole_words_are_avoided_in_any_inflection(model, asked, avoid, hidden):
    model.summarize(REPORT, raw=True, highlight=[1, 2, 3, 4], avoid=avoid)
    kept = " ".join(REPORT.replace(hidden, "").split())
    assert asked == [(kept, kept, [])]


def test_an_avoided_keyword_goes_and_the_others_stay(model, asked):
    model.summarize(ARTICLE, raw=True, guidance="river, bridges", avoid="bridge")
    assert asked[0][1:] == ("The river rose.", ["river"])


@pytest.mark.parametrize("column", [list, np.array, lambda cells: pd.Series(cells, [2, 0, 1])])
def test_columns_are_read_by_position(model, column):
    documents = [ARTICLE, REPORT, "Rain fell. Schools closed."]
    cells = ["Schools stay open.", "Budget", "Rain fell."]
    expected = [
        model.summarize(d, raw=True, guidance=g) for d, g in zip(documents, cells, strict=True)
    ]
    assert model.summarize(column(documents), raw=True, guidance=column(cells)) == expected
    assert len(set(expected)) == 3


def test_every_option_takes_a_column_with_empty_cells(model, asked):
    table = pd.DataFrame(
        {
            "documents": [ARTICLE, "Rain fell. Sun shone.", None],
            "guidance": [None, "Sun shone.", None],
            "keywords": ["river", None, None],
            "highlight": [[3], None, None],
            "avoid": [None, ["rain"], None],
        },
        index=[1, 2, 0],
    )
    assert model.summarize([], raw=True, keywords=[]) == []
    assert model.summarize(["", ""], raw=True, keywords=[None, None]) == ["", ""]
    assert model.summarize(**table, raw=True)[2] == ""
    assert asked == [
        (ARTICLE, "Schools stay open. The river rose.", ["river"]),
        ("Sun shone.", "Sun shone.", []),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"guidance": {1: "a", 0: "b"}}, "`guidance` takes a list or a column, not a dict"),
        ({"guidance": {"a", "b"}}, "A set has no order"),
        ({"guidance": [1, 2]}, "`guidance` takes text, not int"),
        ({"highlight": "1,2"}, "`highlight` takes whole numbers, not '1,2'"),
        ({"keywords": [2026]}, "`keywords` takes strings, not 2026"),
        ({"keywords": pd.Series(["a"])}, "2 documents but 1 items of keywords"),
        ({"documents": pd.DataFrame({"text": ["a"]})}, "not a DataFrame"),
        ({"documents": ["a", 5]}, "Document 2 is int"),
    ],
)
def test_an_argument_of_the_wrong_shape(model, arguments, cause):
    with pytest.raises(InputError, match=cause):
        model.summarize(**{"documents": [ARTICLE, REPORT]} | arguments)


def test_a_guidance_file_keeps_the_kind_of_each_line(gsum, bart, asked, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [{"source": REPORT}])
    guided, options = (
        tmp_path / "guided.jsonl",
        ["--top", "keywords=2,sentences=1", "--tagger=none"],
    )
    gsum("guide", "sentences,keywords", rows, *options, "--output", guided)
    assert read_rows(guided)[0]["guidance_kinds"] == "sentences,keywords"
    pd.DataFrame(read_rows(guided)).rename(columns=str.upper).to_csv(tmp_path / "guided.csv")
    for way in (
        [rows, "--auto", "sentences,keywords", *options],
        [guided],
        [tmp_path / "guided.csv"],
        [rows, "--guidance", guided],
    ):
        gsum("summarize", "--raw", *way, "--model", bart)
    assert asked == asked[:1] * 4
    assert len(asked[0][2]) == 2


def test_guidance_that_a_script_has_rewritten_is_plain_text_again(gsum, bart, asked, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [{"source": ARTICLE}])
    gsum("guide", "keywords,sentences", rows, "--tagger=none", "--output", rows)
    write_rows(rows, [row | {"guidance": "bridges"} for row in read_rows(rows)])
    gsum("summarize", "--raw", rows, "--model", bart)
    assert asked == [(ARTICLE, "Two bridges closed.", ["bridges"])]


MARKED = {"source": ARTICLE, "guidance": "river", "guidance_format": 2, "guidance_kinds": "text"}


def test_recorded_kinds_describe_only_their_own_text(gsum, bart, asked, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [MARKED | {"other": "bridges"}])
    (tmp_path / "lines.z").write_text("bridges\n")
    flags = ["summarize", "--raw", rows, "--model", bart, "--evidence"]
    gsum(*flags)
    gsum(*flags, "--guidance-field", "other")
    assert "gsum_guidance_kinds" not in json.loads(
        gsum(*flags, "--guidance", tmp_path / "lines.z").out
    )
    assert [each[1] for each in asked] == ["river", "Two bridges closed.", "Two bridges closed."]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"guidance_format": 3}, "line 1: this guided-fairseq reads guidance_format 2, not 3"),
        ({"guidance_kinds": "keyword"}, "line 1: guidance_kinds names the kind 'keyword'"),
        ({"guidance_kinds": "text,keywords"}, "line 1: the guidance has 1 lines, but"),
    ],
)
def test_kinds_that_cannot_be_read_are_refused_first(gsum, tmp_path, change, cause):
    rows = write_rows(tmp_path / "rows.jsonl", [MARKED | change])
    assert cause in gsum("summarize", "--raw", rows, "--model", "./absent", status=2).err


def test_a_model_trained_on_guided_sentences_follows_keywords(gsum, fairseq, asked, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [{"source": ARTICLE, "target": "Schools open"}])
    gsum("guide", "sentences", rows, "--oracle", "--output", rows)
    gsum(
        "prepare",
        "--train",
        rows,
        "--valid",
        rows,
        "--tokenizer=words",
        "--output",
        tmp_path / "bin",
    )
    fairseq("train", tmp_path / "bin", *TINY, "--max-update", 1, "--save-dir", tmp_path / "model")
    trained = Summarizer.from_pretrained(tmp_path / "model")
    assert trained.trained_on == ("sentences",)
    trained.summarize(ARTICLE, raw=True, keywords="bridges", max_len=2)
    trained.summarize(ARTICLE, raw=True, guidance="bridges", max_len=2)
    assert [each[1:] for each in asked] == [("Two bridges closed.", ["bridges"]), ("bridges", [])]


def test_a_model_that_saw_keywords_gets_them_bare(asked):
    Summarizer.from_pretrained(ROOT / "tests/stored/v1/guided_bart.pt").summarize(
        "cat dog owl", raw=True, keywords=["owl"]
    )
    assert asked == [("cat dog owl", "owl", [])]
