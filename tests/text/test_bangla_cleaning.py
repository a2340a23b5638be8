"""The two cleanings of Bangla news. The sample texts are model-written."""

import gzip
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.text.bangla import clean_article, clean_headline, clean_lightly


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("<p>ঢাকা</p><p class='x'>খুলনা<br/>সিলেট</p>", "ঢাকা খুলনা সিলেট"),
        ('<a href="/dhaka">ঢাকা</a>র <B>খবর</B>', "ঢাকার খবর"),
        ("<script>if (a<b) go()</script>খবর<STYLE>p {}</STYLE><!-- <p>লুকানো</p> -->", "খবর"),
        ("চাল&nbsp;&amp; ডাল &#2535;০ টাকা", "চাল & ডাল ১০ টাকা"),
        ("৩ < ৫ এবং ৭ > ২", "৩ < ৫ এবং ৭ > ২"),
        ("GDP ৩.৫% কমেছে, ‘খারাপ’ খবর।", "GDP ৩.৫% কমেছে, ‘খারাপ’ খবর।"),
        ("আবেদন https://example.org/a?b=1 বা www.example.org থেকে", "আবেদন বা থেকে"),
        ("হামলা হলো।\nআরও পড়ুন: অন্য খবর\nএদিকে বৃষ্টি।", "হামলা হলো। এদিকে বৃষ্টি।"),
        ("<p>হামলা হলো।</p><p>আরো পড়ুন <a>অন্য খবর</a></p>বৃষ্টি।", "হামলা হলো। বৃষ্টি।"),
        ("হামলা হলো। আরও পড়ুন: এদিকে বৃষ্টি।", "হামলা হলো। এদিকে বৃষ্টি।"),
        ("আরও পড়ুন: এদিকে বৃষ্টি।", "এদিকে বৃষ্টি।"),
        ("এক\u2028দুই\r\n\tতিন ", "এক দুই তিন"),
        ("", ""),
    ],
)
def test_light_cleaning(raw, clean):
    assert clean_lightly(raw) == clean


def test_the_paper_drops_html_punctuation_numbers_and_foreign_words():
    raw = "<p>ঢাকা-খুলনা রুটে ৪টি ‘নতুন’ bus, BRTCর 20 চালক (৩.৫%) এবং ৳ হেলপার। दिल्ली</p>"
    assert clean_headline(raw) == "ঢাকা খুলনা রুটে নতুন চালক এবং হেলপার"
    assert clean_article(raw, {"এবং", "নতুন"}) == "ঢাকা খুলনা রুটে চালক হেলপার"


def test_the_word_limits_count_what_is_kept():
    raw = "এবং খবর ১২ " * 100
    assert clean_article(raw, {"এবং"}).split() == ["খবর"] * 60
    assert clean_headline(raw).split() == ["এবং", "খবর"] * 5


def test_a_stop_word_is_found_in_either_spelling():
    assert clean_article("খবর হ\u09df হ\u09af\u09bc", {"হ\u09af\u09bc"}) == "খবর"


@given(st.text(st.characters(min_codepoint=0x980, max_codepoint=0x9FE) | st.sampled_from(" \n।a")))
def test_canonically_equal_texts_are_cleaned_alike(text):
    for clean in (clean_lightly, clean_headline, lambda raw: clean_article(raw, set())):
        assert clean(text) == clean(unicodedata.normalize("NFD", text))
        assert unicodedata.is_normalized("NFC", clean(text))


def test_real_articles_come_out_normalized_and_nearly_whole(data):
    with gzip.open(data / "bangla/valid.jsonl.gz", "rt", encoding="utf-8") as file:
        articles = [json.loads(line)["source"] for line in file]
    assert not all(unicodedata.is_normalized("NFC", article) for article in articles)
    cleaned = [clean_lightly(article) for article in articles]
    assert all(text and unicodedata.is_normalized("NFC", text) for text in cleaned)
    assert len(" ".join(cleaned).split()) > 0.99 * len(" ".join(articles).split())
    names = {unicodedata.name(letter) for raw in articles for letter in clean_article(raw, set())}
    kinds = {" ".join(name.split()[:2]) for name in names}
    assert kinds <= {"SPACE", "BENGALI LETTER", "BENGALI VOWEL", "BENGALI SIGN", "BENGALI AU"}
