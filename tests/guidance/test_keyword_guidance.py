import gzip
import json
from itertools import islice

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.guidance import english
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.guidance.textrank import textrank
from guided_fairseq.text.words import words

PLAIN = ("--tagger", "none")


@given(st.lists(st.sampled_from("abcdefghij"), max_size=30).filter(lambda text: len(set(text)) > 1))
def test_textrank_is_networkx_pagerank(text):
    graph = networkx.Graph(
        (word, other)
        for place, word in enumerate(text)
        for other in text[place + 1 : place + 4]
        if word != other
    )
    expected = networkx.pagerank(graph, alpha=0.85, tol=1e-9, max_iter=500)
    found = {word: value / len(graph) for word, value in textrank(text).items()}
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("source", "target", "keywords"),
    [
        ("The art show drew a crowd.", "A party drew crowds", "drew"),
        ("The Cat Sat on the mat.", "the cat sat", "Cat, Sat"),
        ("(CNN)The U.S. paid $26,000.", "CNN: U.S. paid 26,000", "U.S., paid, 26,000"),
        ("It had 26,000 views.", "26 views", "views"),
        ("O’Brien's dog didn't bark.", "O'Brien didn't bark", "O’Brien, bark"),
        ("ঢাকায় বন্যা হয়েছে এবং স্কুল বন্ধ।", "ঢাকা ও বন্যা এবং স্কুল", "বন্যা, স্কুল"),
        ("Flood.", "flood", "Flood"),
        ("It is.", "it is", ""),
        ("Flood.", "", ""),
    ],
)
def test_oracle_keeps_whole_words_of_the_reference(guide, source, target, keywords):
    assert guide("keywords", [(source, target)], "--oracle", *PLAIN) == [keywords]


def test_oracle_keywords_come_from_the_oracle_sentences(guide):
    row = (
        "A zebra ran off into the hills. The flood closed schools.",
        "flood closed schools zebra",
    )
    flags = ("--oracle", *PLAIN, "--top")
    assert guide("keywords", [row], *flags, "sentences=1") == ["flood, closed, schools"]
    assert guide("keywords", [row], *flags, "4") == ["zebra, flood, closed, schools"]


def test_automatic_finds_the_recurring_words(guide):
    source = (
        "Yesterday brought a flood to the harbour. Crews fought the flood. Boats left the harbour. "
        "Engineers blame the flood on rain. Ferries avoid the harbour. Schools stay shut."
    )
    assert guide("keywords", [{"source": source}], "--top", 2, *PLAIN) == ["flood, harbour"]
    assert len(guide("keywords", [{"source": source}], *PLAIN)[0].split(", ")) == 10


def test_spacy_drops_adverbs_and_says_that_it_is_used(guide, spacy_model):
    rows = [("The river rose quickly.", "River rose quickly")]
    assert guide("keywords", rows, "--oracle") == ["river, rose"]
    assert "en_core_web_sm" in guide.messages
    assert guide("keywords", rows, "--oracle", *PLAIN) == ["river, rose, quickly"]
    assert "no parts of speech" in guide.messages


def test_works_without_spacy_and_says_so(guide, monkeypatch):
    monkeypatch.setattr(english, "is_installed", lambda module: False)
    monkeypatch.delattr(english, "tokens")
    assert guide("keywords", [{"source": "The river rose quickly."}]) == ["river, rose, quickly"]
    assert "no parts of speech" in guide.messages


def test_most_shared_words_of_bangla_headlines_come_out(guide, data, monkeypatch):
    monkeypatch.delattr(english, "tokens")  # Bangla never waits for the English model
    with gzip.open(data / "bangla/test.jsonl.gz") as file:
        rows = [json.loads(line) for line in islice(file, 200)]
    found = shared = 0
    for row, guidance in zip(rows, guide("keywords", rows, "--oracle"), strict=True):
        both = set(content_words(row["source"])) & set(words(row["target"]))
        assert set(content_words(guidance)) <= both
        found, shared = found + len(both & set(words(guidance))), shared + len(both)
    assert found > 0.9 * shared > 400
