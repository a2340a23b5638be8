"""The bundled headline model, and the choice among its headlines. The texts are model-written."""

import json
import subprocess
import unicodedata
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from toy_task import ROOT

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.places import checkpoint_file
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.guidance.value import KEYWORDS, Guidance
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.inference.model import Model
from guided_fairseq.metrics import score
from guided_fairseq.pipeline.headline_judge import Verdict
from guided_fairseq.pipeline.steering import Steering
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words
from guided_fairseq.writers import base, headline_choice
from guided_fairseq.writers.headline_choice import HeadlineChoice
from guided_fairseq.writers.planning import Part
from guided_fairseq.writers.searching import Written

NAME, FILE = "bangla-headlines", ROOT / "examples/article.bn.txt"
ARTICLE = unicodedata.normalize("NFC", FILE.read_text(encoding="utf-8").strip())
FILLER = " স্থানীয় লোকজন জানান, কয়েক দিন ধরে তাঁরা ঘর থেকে বের হতে পারছেন না।" * 12
LATE = " বজ্রপাতে তাহিরপুরে দুই কৃষকের মৃত্যু হয়েছে।"
EARLIER = "4578e689e525b7fdff47871dba3dbc59f76e85d8"  # the bundled `gru_copy`, as git names it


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
    assert set(words(headline)) <= set(words(ARTICLE)) and 3 <= len(words(headline)) <= 12


def test_an_editor_gets_headlines_that_differ(gsum, summarizer):
    row = json.loads(gsum("summarize", FILE, "--model", NAME, "--all-candidates").out)
    headlines = [each["summary"] for each in row["candidates"]]
    assert 5 <= len(headlines) == len({tuple(sorted(words(each))) for each in headlines}) <= 16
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


def test_a_rule_of_dashes_is_not_the_opening(summarizer):
    assert summarizer.summarize("— " * 100 + f"\n{ARTICLE}") == summarizer.summarize(ARTICLE)


def test_a_sentence_of_thousands_of_clauses_gets_a_short_headline(summarizer):
    assert 2 <= len(words(summarizer.summarize("চাল এসেছে এবং দাম কমেছে ও " * 2000))) <= 12


def test_a_clause_that_is_too_long_gives_way_and_is_not_announced(summarizer):
    found = summarizer.explain(ARTICLE, max_len=3)
    assert found.text and not any("key clause" in note for note in found.notes)


def test_one_beam_is_enough(summarizer):
    assert "বন্যা" in summarizer.summarize(ARTICLE, beam=1)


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


def test_text_in_a_bijoy_font_is_told_why_it_is_not_bangla(summarizer):
    found = summarizer.explain("XvKvq AvR fvix e„wó n‡q‡Q| iv¯Ívq cvwb R‡g †M‡Q|")
    assert found.text == "" and "Bijoy" in found.notes[1]


def test_the_command_finds_the_model_and_says_so(gsum, summarizer):
    found = gsum("summarize", FILE)
    assert found.out == summarizer.summarize(ARTICLE) + "\n"
    assert f"Used the model {NAME}" in found.err
    assert not gsum("summarize", FILE, "--model", NAME).err


@pytest.mark.parametrize(
    "asked", [["--focus", "কতটি বিদ্যালয় বন্ধ?"], ["--keywords", "বিদ্যালয়"], ["--bullets", 5]]
)
def test_guidance_needs_no_model_named_either(gsum, asked):
    assert "বিদ্যালয়" in gsum("summarize", FILE, *asked).out


def test_only_the_default_model_gives_way_and_only_for_bangla(small_bart, summarizer):
    named = Model.load(small_bart, "auto", "cpu", compile=False)
    default, texts = Summarizer(replace(named, name=DEFAULT_MODEL)), ["Otters swim.", ARTICLE]
    english, bangla = default.explain(texts)
    assert english == Summarizer(named).explain(texts[0])
    assert bangla.text == summarizer.summarize(ARTICLE) and NAME in bangla.notes[0]
    assert Summarizer(named).summarize(ARTICLE) == ""
    assert default.summarize(ARTICLE, raw=True) == Summarizer(named).summarize(ARTICLE, raw=True)


def test_the_model_that_was_bundled_before_gives_the_headlines_that_it_gave(tmp_path):
    stored = subprocess.run(["git", "cat-file", "blob", EARLIER], cwd=ROOT, capture_output=True)
    if stored.returncode:
        pytest.skip("needs the repository's history")
    (tmp_path / "earlier.pt").write_bytes(stored.stdout)
    earlier = Summarizer.from_pretrained(tmp_path / "earlier.pt")
    found = earlier.summarize([ARTICLE, ARTICLE, LATE], keywords=[None, ["ত্রাণ"], None], raw=True)
    assert found == [
        "তলিয়ে গেছে হাওরের বোরো ধান, পানিবন্দি ৫০ হাজার মানুষ",
        "তলিয়ে গেছে হাওরের বোরো ধান, পানিবন্দি ৫০ হাজার মানুষ",
        "বজ্রপাতে দুই কৃষকের মৃত্যু",
    ]


@pytest.fixture
def ranked(monkeypatch):
    """With a judge that trusts the headlines, but for those in `doubted`, above any clause."""

    def rank(texts, keywords="", doubted=()):
        chances = {text: 0.4 if text in doubted else 0.9 for text in texts}

        def verdicts(_, headlines):
            return [
                Verdict(chances.get(each, 0.6), 5.0 if each in texts else 1.0) for each in headlines
            ]

        judge = SimpleNamespace(verdicts=verdicts)
        steering = Steering(Guidance.of(KEYWORDS, keywords), 1.0)
        choice = HeadlineChoice(ARTICLE, Part("\n".join(split_sentences(ARTICLE)), steering))
        with monkeypatch.context() as patch:
            patch.setattr(headline_choice, "bundled_judge", lambda: judge)
            return [each.summary for each in choice.ranked(texts)[0]]

    return rank


@pytest.fixture
def writing(monkeypatch):
    """Call with the one headline that every search is to find."""

    def write(text):
        found = Written([text], False)
        monkeypatch.setattr(base, "search_all", lambda asked, *_: dict.fromkeys(asked, found))

    return write


@pytest.mark.parametrize(
    "wrong",
    [
        "সুনামগঞ্জে ৪০ হাজার মানুষ পানিবন্দি",
        "সুনামগঞ্জে ৫০ মানুষ পানিবন্দি",
        "সুনামগঞ্জে পাঁচ হাজার মানুষ পানিবন্দি",
        "সিলেটে ৫০ হাজার মানুষ পানিবন্দি",
        "৫০ হাজার মানুষ পানিবন্দি নয়",
        "সুনামবন্দি ৫০ হাজার মানুষ পানিবন্দি",
    ],
)
def test_a_changed_name_number_negation_or_word_is_never_printed(
    summarizer, writing, ranked, wrong
):
    right = "প্রায় ৫০ হাজার মানুষ পানিবন্দি"
    best, clause = ranked([wrong, right])
    assert best == right and clause in ARTICLE
    writing(wrong)
    found = summarizer.explain(ARTICLE)
    assert found.evidence and all(each.sentence in ARTICLE for each in found.evidence)
    assert "its own key clause" in found.notes[0]
    assert summarizer.summarize(ARTICLE, raw=True) == wrong


def test_a_keyword_is_quoted_where_no_headline_has_it_and_told_where_the_article_lacks_it(
    summarizer, writing, ranked
):
    without, held = "সুনামগঞ্জে বন্যা", "ত্রাণ বিতরণ শুরু"
    assert ranked([without, held], "ত্রাণ")[::2] == [held, without]
    assert "ত্রাণ বিতরণ শুরু হয়েছে" in ranked([without], "ত্রাণ")[0]
    writing(without)
    found = summarizer.explain(ARTICLE, keywords="ক্রিকেট")
    assert found.text and 'Did not find "ক্রিকেট" in this document.' in found.notes


def test_a_doubted_headline_is_not_even_listed(ranked):
    doubted, sound = "সুনামগঞ্জে মানুষ তলিয়ে গেছে", "সুনামগঞ্জে বন্যা"
    assert doubted in ranked([doubted, sound])
    assert doubted not in ranked([doubted, sound], doubted=[doubted])


def test_half_a_quotation_loses_its_mark(ranked):
    assert "সুনামগঞ্জে ‘বন্যা’" in ranked(["‘সুনামগঞ্জে ‘বন্যা’"])


def test_the_page_is_shown_no_unchecked_draft_of_a_headline(summarizer):
    drafts = []
    assert "".join(summarizer.stream_text(ARTICLE, on_draft=drafts.append)) and not drafts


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
