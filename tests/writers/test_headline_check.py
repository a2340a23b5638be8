"""What a Bangla headline may say, and where its article starts. The texts are model-written."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.pipeline.headline_check import HeadlineCheck
from guided_fairseq.text.bangla_clauses import opening_clauses
from guided_fairseq.text.bangla_openings import story_sentences
from guided_fairseq.text.words import normalize, words

SENTENCES = normalize("""\
নাটোরের সিংড়ায় বাস উল্টে তিনজন নিহত ও ১২ জন আহত হয়েছেন।
পুলিশ এখনো বাসের চালককে আটক করতে পারেনি।
এই সড়কে ভাড়া ৭০ থেকে ৮০ টাকা বেড়েছে।
সেতুটি নিরাপদ নয় বলে জানিয়েছেন প্রকৌশলী রফিক উদ্দিন।""").split("\n")
CHECK, STORY = HeadlineCheck(SENTENCES), " ".join(SENTENCES)


@pytest.mark.parametrize(
    "headline",
    [
        "নাটোরে বাস উল্টে নিহত ৩",
        "সিংড়ায় বাস উল্টে ১২ জন আহত",
        "চালককে আটক করতে পারেনি পুলিশ",
        "ভাড়া বাড়ল",
        "সেতু নিরাপদ নয়: প্রকৌশলী",
    ],
)
def test_other_endings_and_other_spellings_of_a_number_pass(headline):
    assert CHECK.faults(normalize(headline)) == []


@pytest.mark.parametrize(
    ("headline", "fault"),
    [
        ("পাবনায় বাস উল্টে নিহত ৩", "পাবনায়"),
        ("সেতু নিরাপদ নয়: শফিক উদ্দিন", "শফিক"),
        ("নাটোড়ায় বাস উল্টে নিহত ৩", "নাটোড়ায়"),
        ("বাস উল্টে নিহত ৪", "৪"),
        ("বাস উল্টে ১২ নিহত", "১২"),
        ("ভাড়া বাড়ল ৮০ টাকা", "৮০"),
        ("বাসের চালক আটক", "পারেনি"),
        ("সেতু নিরাপদ: প্রকৌশলী", "নয়"),
        ("ভাড়া বাড়ছে না", "না"),
    ],
)
def test_a_changed_name_word_number_or_negation_is_a_fault(headline, fault):
    assert CHECK.faults(normalize(headline)) == [normalize(fault)]


@given(st.sampled_from(SENTENCES), st.data())
def test_a_sentence_passes_until_it_gains_a_foreign_word(sentence, data):
    said = words(sentence)
    assert CHECK.faults(" ".join(said)) == []
    said.insert(data.draw(st.integers(0, len(said))), "কুমিল্লা")
    assert "কুমিল্লা" in CHECK.faults(" ".join(said))


@pytest.mark.parametrize(
    "above",
    [
        "আজকের খবর\r\nনিজস্ব প্রতিবেদক, নাটোর\r\nপ্রকাশ: ১২ মে ২০২৪, ১০:৩০\r\n\r\n",
        "উল্টে যাওয়া বাসটি সরানো হচ্ছে। ছবি: সংগৃহীত\n",
        "<h1>আজকের খবর</h1><p>",
        "\ufeffনাটোর প্রতিনিধি: ",
        "ঢাকা, ১২ মে ২০২৪ (বাসস) : ",
        "স্টাফ রিপোর্টার | নাটোর | ",
        "স্টাফ রিপোর্টার ॥ ",
        "প্রকাশ: ১২ মে ২০২৪ | ০৯:১৫ | আপডেট: ১২ মে ২০২৪ | ১০:৩০ ",
        f"{SENTENCES[0]}\n",
    ],
)
def test_what_stands_above_the_story_is_skipped(above):
    assert story_sentences(unicodedata.normalize("NFD", above + STORY)) == SENTENCES


@pytest.mark.parametrize(
    "first", ["মন্ত্রী বলেছেন: সেতুটি আগামী মাসে খুলবে।", "সকাল ১০:৩০ মিনিটে ট্রেনটি ছেড়েছে।"]
)
def test_a_colon_within_the_story_stays(first):
    assert story_sentences(f"{first} {STORY}") == [normalize(first), *SENTENCES]


@pytest.mark.parametrize(
    ("sentence", "clauses"),
    [
        ("করিম (৪০) জিতেছেন এবং পদক পেয়েছেন।", ["করিম জিতেছেন", "করিম জিতেছেন এবং পদক পেয়েছেন"]),
        ("চাল ও ডাল এসেছে।", ["চাল ও ডাল এসেছে"]),
        ("দাম কমবে এবং চাল আসবে বলে তিনি জানান।", ["দাম কমবে এবং চাল আসবে বলে তিনি জানান"]),
    ],
)
def test_a_quoted_clause_is_a_whole_statement(sentence, clauses):
    assert list(opening_clauses(normalize(sentence))) == list(map(normalize, clauses))
