"""The bundled headline model, and the choice among its headlines. The texts are model-written."""

import json
import unicodedata
from pathlib import Path

import pytest
from toy_task import ROOT

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.places import checkpoint_file
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.guidance.value import KEYWORDS, Guidance
from guided_fairseq.inference.model import Model
from guided_fairseq.metrics import score
from guided_fairseq.pipeline.steering import Steering
from guided_fairseq.text.words import words
from guided_fairseq.writers import base
from guided_fairseq.writers.headline import ranked_headlines
from guided_fairseq.writers.planning import Part
from guided_fairseq.writers.searching import Written

NAME, FILE = "bangla-headlines", ROOT / "examples/article.bn.txt"
ARTICLE = unicodedata.normalize("NFC", FILE.read_text(encoding="utf-8").strip())
FILLER = " স্থানীয় লোকজন জানান, কয়েক দিন ধরে তাঁরা ঘর থেকে বের হতে পারছেন না।" * 12
LATE = " বজ্রপাতে তাহিরপুরে দুই কৃষকের মৃত্যু হয়েছে।"


@pytest.fixture(scope="module")
def model():
    return Model.load(NAME, "auto", "cpu", compile=False)


@pytest.fixture(scope="module")
def summarizer(model):
    return Summarizer(model)


def test_the_model_is_small_and_gives_way_to_a_file_of_its_name(tmp_path, monkeypatch):
    assert checkpoint_file(NAME).stat().st_size <= 12_000_000
    monkeypatch.chdir(tmp_path)
    Path(NAME).touch()
    assert checkpoint_file(NAME) == Path(NAME)


def test_the_command_prints_one_headline(gsum):
    (headline,) = gsum("summarize", FILE, "--model", NAME).out.splitlines()
    assert "পানিবন্দি" in headline and 3 <= len(words(headline)) <= 12


def test_an_editor_gets_headlines_that_differ(gsum, summarizer):
    row = json.loads(gsum("summarize", FILE, "--model", NAME, "--all-candidates").out)
    headlines = [each["summary"] for each in row["candidates"]]
    assert 5 <= len(headlines) == len({frozenset(words(each)) for each in headlines}) <= 16
    assert headlines[0] == summarizer.summarize(ARTICLE) == "".join(summarizer.stream_text(ARTICLE))


def test_a_raw_article_gets_the_headline_of_its_opening(summarizer):
    whole = ARTICLE + FILLER
    raw = [
        f"আজকের খবর\nনিজস্ব প্রতিবেদক, সিলেট\nপ্রকাশ: ১২ মে ২০২৪, ১০:৩০\n\n{whole}{LATE}",
        f"<html><script>\nvar a = 'ক্রিকেট খেলা।';\n</script>\n<p>{whole}</p></html>",
        unicodedata.normalize("NFD", whole),
    ]
    found = summarizer.explain(raw)
    assert [(each.text, each.notes) for each in found] == [(summarizer.summarize(whole), [])] * 3


def test_keywords_and_highlights_are_followed_wherever_they_stand(summarizer):
    whole = ARTICLE + FILLER + LATE
    plain = summarizer.summarize(whole)
    for keyword in ("ত্রাণ", "বজ্রপাত"):
        assert keyword not in plain and keyword in summarizer.summarize(whole, keywords=[keyword])
    assert "মৃত্যু" in summarizer.summarize(whole, highlight=[18])
    assert summarizer.summarize(whole, keywords=["বজ্রপাত"], strength=0) == plain


def test_a_search_with_one_beam_is_kept_apart_from_the_draws(summarizer):
    assert "৫০ হাজার" in summarizer.summarize(ARTICLE, beam=1)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("The river rose on Monday.", "reads only Bangla"),
        ("<p>।</p>", "only Bangla"),
        ("", "no text"),
    ],
)
def test_other_text_gets_a_note_and_no_headline(summarizer, text, note):
    found = summarizer.explain(text)
    assert found.text == "" and note in found.notes[0]


def ranked(model, texts, keywords=""):
    """The first text is the model's favourite, and most of its draws."""
    search = Written(texts, False, [-0.5 - 0.2 * place for place in range(len(texts))])
    draws = [Written([text], False, [-0.9]) for text in (texts[0], texts[0], *texts)]
    part = Part(ARTICLE, Steering(Guidance.of(KEYWORDS, keywords), 1.0))
    return [each.summary for each in ranked_headlines(part, [search, *draws], model)]


@pytest.fixture
def writing(monkeypatch):
    """Call with the one headline that the search and every draw are to find."""

    def write(text):
        found = Written([text], False, [-0.5])
        monkeypatch.setattr(base, "search_all", lambda asked, *_: dict.fromkeys(asked, found))

    return write


@pytest.mark.parametrize(
    "wrong",
    [
        "সুনামগঞ্জে ৪০ হাজার মানুষ পানিবন্দি",
        "সুনামগঞ্জে ৫০ মানুষ পানিবন্দি",
        "সুনামগঞ্জে পাঁচ হাজার মানুষ পানিবন্দি",
        "সুনামবন্দি ৫০ হাজার মানুষ পানিবন্দি",
    ],
)
def test_a_changed_number_or_a_broken_word_is_never_printed(model, summarizer, writing, wrong):
    right = "সুনামগঞ্জে ৩ জেলার ৫০ হাজার মানুষ পানিবন্দি"
    assert ranked(model, [wrong, right]) == [right]
    writing(wrong)
    found = summarizer.explain(ARTICLE)
    assert found.evidence and all(each.sentence in ARTICLE for each in found.evidence)
    assert "so it is quoted" in found.notes[0]
    assert summarizer.summarize(ARTICLE, raw=True) == wrong


def test_a_keyword_that_is_left_out_is_told(model, summarizer, writing):
    without, held = "সুনামগঞ্জে বন্যা", "সুনামগঞ্জে ত্রাণ বিতরণ"
    assert ranked(model, [without, held], "ত্রাণ") == [held, without]
    writing(without)
    found = summarizer.explain(ARTICLE, keywords="ত্রাণ")
    assert found.text == without
    assert found.notes == ['The summary of this document does not mention "ত্রাণ".']


def test_half_a_quotation_loses_its_mark(model):
    assert ranked(model, ["‘বন্যা’ দেখা দিল ‘সুনামগঞ্জে"]) == ["‘বন্যা’ দেখা দিল সুনামগঞ্জে"]


@pytest.mark.slow
def test_real_headlines_beat_the_opening_words(data, summarizer):
    rows = list(RowFile(data / "bangla/test.jsonl.gz"))[:150]
    articles, references = [row.source for row in rows], [row.target for row in rows]
    leads = [" ".join(words(article)[:15]) for article in articles]
    ours, theirs = (
        score(each, references, lang="bn", samples=0)["rouge1"]
        for each in (summarizer.summarize(articles), leads)
    )
    assert ours > theirs + 8
