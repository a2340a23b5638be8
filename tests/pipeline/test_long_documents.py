"""Work on a long document is bounded, and is not done twice. It is counted, and not timed."""

import zlib
from collections import Counter

import numpy as np
import pytest

from guided_fairseq import Document
from guided_fairseq.document import document, recent
from guided_fairseq.finding import by_words, narrowing, passages, search
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.pipeline import evidence, keywords
from guided_fairseq.pipeline.assemble import NOT_SAID
from guided_fairseq.rules import worth
from guided_fairseq.text.words import words
from guided_fairseq.writers.planning import encoded_opening

KEY, OWL = "A lost key costs £15.", "An owl nests in the north tower."
ABOUT_KEY = "What does a lost key cost?"


def log_of(days):
    """Each day is a passage of 40 words, and two more stand deep within."""
    day = "On day {} the warden walked along the quay and counted the boats that lay at anchor. "
    lines = [(day + day.replace("quay", "pier")).format(n, n) for n in range(days)]
    lines.insert(days * 2 // 3, KEY)
    lines.insert(days // 3, OWL)
    return "\n\n".join(lines)


@pytest.fixture(autouse=True)
def nothing_is_kept_yet(monkeypatch):
    monkeypatch.setattr(recent, "RECENT", recent.RecentDocuments())


@pytest.fixture
def read_by_networks(monkeypatch):
    """Stand-ins that compare words, for documents that count as very long from 3,000 words."""
    read = []

    def vectors(texts):
        found = np.full((len(texts), 256), 1e-3)
        for row, text in zip(found, texts, strict=True):
            row[[zlib.crc32(word[:4].encode()) % 256 for word in words(text)]] = 1
        return found / np.linalg.norm(found, axis=1, keepdims=True)

    def similarities(_, queries, texts):
        read.extend(texts)
        return vectors(queries) @ vectors(texts).T

    monkeypatch.setattr(Meaning, "similarities", similarities)
    monkeypatch.setattr(Meaning, "relevance", lambda _, a, b: similarities(_, [a], b)[0])
    for module in (search, keywords):
        monkeypatch.setattr(module, "MOST_READ_WHOLE", 3000)
    return read


def test_the_networks_read_no_more_of_ten_times_the_words(model, reading, read_by_networks):
    reading(KEY)
    counts = []
    for days in (120, 1200):
        assert model.summarize(log_of(days), focus=ABOUT_KEY) == KEY
        counts.append(len(read_by_networks))
        read_by_networks.clear()
    assert counts[1] <= 1.1 * counts[0] < 250


def test_they_read_all_of_an_ordinary_document(model, reading, read_by_networks):
    reading(KEY)
    model.summarize(text := log_of(80), focus=ABOUT_KEY)
    texts = passages.Passages(Document(text).sentences).texts
    assert len(texts) > narrowing.CANDIDATES and {*texts} <= {*read_by_networks}


@pytest.mark.parametrize("days", [20, 120])
def test_a_refusal_says_if_the_document_was_narrowed(model, reading, read_by_networks, days):
    reading(KEY, to_answer=-9)
    summary = model.explain(log_of(days), focus="Who sells fish?")
    assert summary.text == NOT_SAID
    assert any("very long" in note for note in summary.notes) == (days == 120)


def test_a_keyword_in_other_words_is_found_without_reading_every_sentence(read_by_networks):
    sentences = [each.text for each in Document(log_of(1200)).sentences]
    assert keywords.sentences_near(["towering"], sentences, Meaning()) == {"towering": [OWL]}
    assert len(read_by_networks) < 200


def test_where_few_passages_have_a_word_the_rest_are_spread_over_the_document():
    scores = np.zeros(100)
    scores[[7, 98]] = 0.5, 1
    assert narrowing.candidates(scores, 6) == [0, 7, 25, 50, 74, 98]
    assert narrowing.candidates(scores, 1) == [98]
    assert narrowing.candidates(scores[:3], 6) == [0, 1, 2]


@pytest.fixture
def calls(monkeypatch):
    """Of the functions that each pass over a document calls for each of its sentences."""
    calls = Counter()
    for module, name in [
        (document, "sentences_of"),
        (passages, "_line"),
        (by_words, "base_forms"),
        (by_words, "content_words"),
        (worth, "quotable"),
        (worth, "leans_back"),
        (evidence, "tokenize"),
    ]:
        function = getattr(module, name)

        def counting(*arguments, name=name, function=function):
            calls[name] += 1
            return function(*arguments)

        monkeypatch.setattr(module, name, counting)
    return calls


def test_a_second_request_passes_over_the_document_no_more(model, reading, calls):
    text = log_of(300)
    reading(KEY)
    assert model.summarize(text, focus=ABOUT_KEY) == KEY and model.check(text, OWL)
    assert len(calls) == 7 and calls["_line"] == 602
    calls.clear()
    reading(OWL)
    # A server gets a new copy with each request.
    assert model.summarize(text.encode().decode(), focus="Where does an owl nest?") == OWL
    assert model.check(text, KEY)
    assert calls.total() < 100


def test_only_the_very_same_document_shares_what_was_kept(model, reading):
    text = log_of(100)
    reading(KEY)
    assert model.summarize(text, focus=ABOUT_KEY) == KEY
    assert model.summarize(text.replace("£15", "£16"), focus=ABOUT_KEY) == "A lost key costs £16."
    for name in ("mine.txt", "yours.txt"):
        named = Document.together([(name, text)])
        assert model.summarize(named, focus=ABOUT_KEY) == f"{name}: {KEY}"
    assert "£15" not in str(vars(model.explain(text, focus=ABOUT_KEY, avoid="key")))
    # What is left of these two is one text, whose sentences have other numbers.
    sources = [
        model.explain(each, focus=ABOUT_KEY, avoid="zebra").evidence[0].sources[0]
        for each in (f"A zebra came.\n\n{text}", f"{text}\n\nA zebra came.")
    ]
    assert sources[0] == sources[1] + 1


def test_what_was_used_longest_ago_makes_room(monkeypatch, calls):
    first, second, third = (log_of(100) + end for end in "ABC")
    monkeypatch.setattr(recent, "MOST_KEPT", 2 * len(first))

    def is_split(text):
        calls.clear()
        assert Document(text).sentences
        return bool(calls["sentences_of"])

    texts = first, second, first, third, first, second, first * 3, first * 3, second
    assert list(map(is_split, texts)) == [True, True, False, True, False, True, True, True, False]


def test_only_the_opening_of_a_very_long_text_is_encoded_for_a_window(model):
    text, own = log_of(1500), model._model
    opening, whole = encoded_opening(text, own), own.tokenizer.encode_source(text)
    room = own.card.frames.source.room
    assert room < len(opening) < len(whole) and opening[:room] == whole[:room]
