"""`focus` and `words` with a random model, which writes nothing that passes the check.

The small models are not downloaded, so words alone are compared. The texts are model-written.
"""

import json
import random

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_task import ROOT, read_rows, write_rows

from guided_fairseq import InputError, Summarizer
from guided_fairseq.decoding.blocking import BannedPhrases
from guided_fairseq.rules.quoting import quotable
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.writers import base, searching
from guided_fairseq.writers.searching import Written

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
SENTENCES = split_sentences(ARTICLE)
MEETING = """Ann: Um , okay , so what do we do about the roof ?
Bob: The the builders can start on the roof in March .
Ann: Mm-hmm .
Ann: The car park is uh full on most days now .
Bob: The price is too high . We must close the old branch in the spring .
Ann: I will send you the minutes of this meeting ."""


@settings(max_examples=15)
@given(st.integers(12, 200))
def test_words_gives_about_that_many_in_whole_sentences_and_in_order(model, words):
    summary = model.summarize(ARTICLE, words=words, beam=1)
    assert abs(len(summary.split()) - words) <= max(5, words / 5)
    places = list(map(SENTENCES.index, split_sentences(summary)))
    assert len(set(places)) == len(places)


def test_a_focus_is_found_past_the_window_of_a_long_document(model):
    generator = random.Random(0)
    filler = [" ".join(generator.sample(SENTENCES[:8], 3)) for _ in range(300)]
    late = "The ferry will stop running in November."
    assert late in model.summarize("\n".join([*filler, late, *filler[:9]]), focus="ferries")


def test_each_of_several_topics_gets_a_sentence_or_a_note(model):
    summary = model.explain(ARTICLE, focus="hospital, exhibition, volcano")
    assert "hospital" in summary.text and "exhibition" in summary.text
    assert any('"volcano"' in note for note in summary.notes)
    assert any("by its words alone" in note for note in summary.notes)


def test_a_sentence_that_fails_gives_way_to_a_better_one_or_to_the_documents_own(
    model, writing, trusting
):
    true, false = (
        f"The storm {verb} 640 homes and closed the hospital." for verb in ("damaged", "spared")
    )
    trusting.add(false)
    wrong = [
        false,
        true.replace("640", "950"),
        true.replace("hospital.", "hospital, says www.a.org."),
    ]
    writing(*wrong, true)
    assert model.summarize(ARTICLE, focus="hospital", words=11) == true
    writing(*wrong)
    assert model.summarize(ARTICLE, focus="hospital", words=11) == SENTENCES[3]
    (flagged,) = model.explain(ARTICLE, raw=True).evidence
    assert (flagged.follows, flagged.unsupported) == (False, [false])


def test_a_summary_is_never_padded(model):
    text = " ".join(SENTENCES[:2])
    summary = model.explain(text, words=200)
    assert (summary.text, len(summary.notes)) == (text, 1)
    assert "is shorter than was asked" in model.explain(f"{text} " * 9, words=200).notes[-1]


def test_max_len_stays_a_limit(model):
    summary = model.summarize(ARTICLE, focus="the council", max_len=40)
    assert 0 < len(model._model.tokenizer.encode_target(summary)) <= 40


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_short_text_gets_a_summary_no_longer_than_itself(make_bart, count):
    wordy = Summarizer.from_pretrained(
        make_bart({"min_length": 120, "max_length": 126}, max_position_embeddings=400)
    )
    text = " ".join(SENTENCES[2 : 2 + count])
    assert {*split_sentences(wordy.summarize(text))} <= {*split_sentences(text)}
    for limit in ({"min_len": 119}, {"max_len": 300}):
        assert {*split_sentences(wordy.summarize(text, **limit))} <= {*split_sentences(text)}
    assert len(wordy.summarize(text, raw=True)) > len(text)


@pytest.mark.parametrize(
    ("written", "before"),
    [
        ("The council approved the plan by seven votes to two.", [0]),
        ("They say the wall will cut off a marsh where rare otters breed.", [0, 10]),
        ("The rowing club will lose its boathouse.", []),
        ("The groups plan to file a lawsuit next month.", [0, 10]),
        ("A public exhibition opens at the library.", []),
    ],
)
def test_an_opening_says_who_and_which(model, writing, trusting, written, before):
    writing(written)
    assert model.summarize(ARTICLE, highlight=[12]) == " ".join(
        [*(SENTENCES[at] for at in before), written]
    )


def test_what_someone_only_said_is_never_given_as_a_fact(model, writing, trusting):
    writing("The concrete wall will cut the river off from a marsh.")
    assert model.summarize(ARTICLE) == " ".join(SENTENCES[10:12])


def test_a_pronoun_is_never_pinned_on_someone_else(model, writing, trusting):
    text = "The mayor opened the library on Monday. The builder admitted stealing from the fund."
    writing("He admitted stealing from the fund.")
    assert model.summarize(f"{text}\n{ARTICLE}") == "The builder admitted stealing from the fund."
    text = (
        "The clerk was cleared. The builder was arrested. He faces ten years in prison. " + ARTICLE
    )
    assert "prison" not in model.summarize(text, avoid="builder", focus="prison", words=18)


@pytest.mark.parametrize("options", [{}, {"focus": "hospital", "words": 15}, {"raw": True}])
def test_a_stream_gives_only_a_raw_summary_before_it_is_checked(model, monkeypatch, options):
    text = "They say the wall will cut off a farm. The storm damaged 640 homes. It rained."

    def steps(*_):
        yield from (" ".join(text.split()[:count]) for count in range(len(text.split())))
        yield Written([text], is_at_limit=False)

    monkeypatch.setattr(base, "search_by_steps", steps)
    drafts, is_raw = [], "raw" in options
    pieces = list(stream := model.stream_text(ARTICLE, **options, on_draft=drafts.append))
    assert "".join(pieces) == stream.summary.text
    assert (stream.summary.text == text, len(pieces) > 1) == (is_raw, is_raw)
    assert drafts[1:3] == ([] if is_raw else ["They", "They say"])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"focus": "What about the car park?"},
            'Ann said, "The car park is full on most days now."',
        ),
        (
            {"focus": "old branch", "avoid": "price"},
            'Bob said, "We must close the old branch in the spring."',
        ),
    ],
)
def test_a_meeting_gets_statements_with_their_speakers(model, options, expected):
    assert model.summarize(MEETING, words=12, **options) == expected


def test_a_line_of_a_list_can_be_the_answer(model):
    assert (
        model.summarize(f"{ARTICLE}\n- The ferry stops in May", focus="ferry", words=5)
        == "The ferry stops in May."
    )


@pytest.mark.parametrize(
    ("sentence", "quote"),
    [
        ("London (CNN)The river rose again on Monday.", "The river rose again on Monday."),
        ("Students on Advanced Placement (AP) courses do better.", None),
        ("Cheap credit contributed to this crisis.", None),
        ('The screen measures 27" from corner to corner.', None),
        ("It was not,' the mayor said.", "'It was not,' the mayor said."),
        ("Scroll down for the video.", ""),
        ("Will the river rise again?", ""),
    ],
)
def test_what_may_be_quoted(sentence, quote):
    assert quotable(sentence) == (sentence if quote is None else quote)


def test_an_absent_keyword_gets_a_note_and_is_never_written(model, monkeypatch):
    (favourite, *_) = [
        word for word in model.summarize("Rain fell.", raw=True).split()[1:] if len(word) > 2
    ]
    summary = model.explain("Rain fell.", raw=True, keywords=[favourite])
    assert favourite not in summary.text.split()
    assert f'Did not find "{favourite}"' in summary.notes[0]


@given(st.lists(st.integers(4, 6), max_size=4), st.sampled_from([np.asarray, torch.as_tensor]))
def test_a_banned_phrase_cannot_be_finished(written, array):
    phrases, log_probs = [[4], [5, 6], [6, 6, 5]], array(np.zeros((2, 1, 7), np.float32))
    BannedPhrases.of([phrases, []], array).apply(
        log_probs, array(np.tile([2, *written], (2, 1, 1)))
    )
    for token in (4, 5, 6):
        is_banned = any([*written, token][-len(each) :] == each for each in phrases)
        assert log_probs[:, 0, token].tolist() == [-np.inf if is_banned else 0, 0]


@pytest.mark.parametrize(
    ("document", "note"),
    [
        ("আজ ঢাকায় ভারী বৃষ্টি হয়েছে।", 'use `model="bangla-headlines"`'),
        ("Сегодня в городе сильный дождь.", "cannot read Cyrillic script"),
        (" https://example.org/news/1\n", "Pages are not fetched"),
        ("example.org/news/1", "Pages are not fetched"),
    ],
)
def test_what_cannot_be_read_gets_a_note_and_no_summary(model, document, note):
    for summary in (model.explain(document), model.explain(document, focus="rain", words=9)):
        assert (summary.text, len(summary.notes)) == ("", 1)
        assert note in summary.notes[0]


def test_a_limit_that_stops_a_sentence_gets_a_note(model):
    summary = model.explain("The river rose.", raw=True, min_len=5, max_len=5)
    assert "in mid-sentence" in summary.notes[0]


def test_automatic_guidance_is_weak_unless_a_strength_is_given(
    small_bart, gsum, tmp_path, monkeypatch
):
    rows = write_rows(tmp_path / "rows.jsonl", [{"source": ARTICLE}])
    corpus = write_rows(
        tmp_path / "corpus.jsonl", [{"source": SENTENCES[0], "target": "A town voted."}]
    )
    asked, search = [], searching._search
    monkeypatch.setattr(
        searching, "_search", lambda *given: asked.extend(given[2]) or search(*given)
    )
    gsum("summarize", rows, "--model", small_bart, "--auto", "keywords")
    gsum("summarize", rows, "--model", small_bart, "--auto", "sentences", "--strength", 0.5)
    flags = ["--auto", "retrieved", "--corpus", corpus, "--index", tmp_path / "index"]
    gsum("summarize", rows, "--model", small_bart, *flags)
    gsum("summarize", rows, "--model", small_bart, "--auto=sentences", "--raw")
    assert [search.strength for search in asked] == [0.15, 0.5, 0.15, 0.15]
    assert all(max(search.guidance) > 2 for search in asked)


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv"])
def test_each_row_can_have_its_own(small_bart, model, gsum, tmp_path, name):
    columns = {
        "Topic": ["hospital", "exhibition", None],
        "Size": [15, None, 12],
        "Tags": [None, None, "boathouse, club"],
    }
    table = pd.DataFrame({"source": [ARTICLE] * 3, **columns})
    file = tmp_path / name
    table.to_csv(
        file, sep=";", encoding="utf-8-sig", index=False
    ) if "csv" in name else table.to_json(file, orient="records", lines=True)
    flags = [
        "--focus-field",
        "topic",
        "--words-field",
        "size",
        "--keywords-field",
        "tags",
        "--words",
        13,
    ]
    gsum("summarize", file, "--model", small_bart, *flags, "--output", tmp_path / "out.jsonl")
    found = [row["prediction"] for row in read_rows(tmp_path / "out.jsonl")]
    assert found[:2] == [SENTENCES[3], SENTENCES[-1]] and "boathouse" in found[2]
    assert found == model.summarize(
        table.source, focus=table.Topic, words=table.Size.fillna(13), keywords=table.Tags
    )


@pytest.mark.parametrize(
    ("fields", "flag", "message"),
    [
        ({"n": "many"}, "--words-field", "line 2: the field 'n' must be a whole number"),
        ({"n": 9999}, "--words-field", "line 2: --words must be from 1 to 2000"),
        ({"n": {"a": 1}}, "--focus-field", "line 2: the field 'n' must be text"),
        ({}, "--keywords-field", "line 2: no field 'n'"),
    ],
)
def test_a_bad_field_is_named_before_a_model_is_loaded(gsum, tmp_path, fields, flag, message):
    (file := tmp_path / "rows.jsonl").write_text(
        "\n".join(json.dumps({"source": "Rain."} | own) for own in ({"n": 5}, fields))
    )
    assert message in gsum("summarize", file, flag, "n", "--model", "absent", status=2).err


@pytest.mark.parametrize(
    "options", [{"words": 0}, {"words": 2.5}, {"words": "9"}, {"focus": 3}, {"focus": "a" * 2001}]
)
def test_a_bad_argument_is_refused(model, options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}`"):
        model.summarize(ARTICLE, **options)
