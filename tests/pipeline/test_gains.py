"""Candidates, avoided topics, long documents and evidence, through `gsum summarize`."""

import json
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score_rs.rouge_scorer import RougeScorer
from toy_task import read_rows, toy_rows, write_rows

from guided_fairseq import Document, InputError
from guided_fairseq.pipeline.evidence import WordIndex
from guided_fairseq.writers.candidates import COUNT, agreements
from guided_fairseq.writers.window import fit_window

ARTICLE = "The river rose. Two bridges closed. Schools stay open. The mayor will speak at noon."
REPORT = " ".join(f"Ward {number} has its own school." for number in range(400))
TEXTS = st.lists(st.sampled_from(["ant", "bee", "cat", "dog"]), max_size=8).map(" ".join)


@given(st.lists(TEXTS, min_size=2, max_size=5))
def test_agreement_is_the_mean_rouge_with_the_others(texts):
    scorer = RougeScorer(["rouge1", "rouge2"])
    for place, (text, found) in enumerate(zip(texts, agreements(texts), strict=True)):
        others = texts[:place] + texts[place + 1 :]
        scores = [each[2] for other in others for each in scorer.score(other, text).values()]
        assert found == pytest.approx(statistics.fmean(scores))


def test_the_best_candidate_is_the_summary_in_any_batch(model):
    found = model.candidates(ARTICLE, raw=True)
    assert len(found) == COUNT
    assert len({each.summary for each in found}) > COUNT / 2
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert {(bool(each.guidance), each.strength) for each in found} == {(False, 0), (True, 0.3)}
    done = []
    summaries = model.summarize(
        ["Rain fell.", "", ARTICLE], raw=True, candidates=True, on_progress=done.append
    )
    assert summaries[1:] == ["", found[0].summary]
    assert sum(done) == 3


def test_candidates_keep_to_the_guidance_that_was_given(model):
    found = model.candidates(ARTICLE, raw=True, highlight=[2], strength=0.8)
    assert {each.guidance for each in found} == {"Two bridges closed."}
    assert {round(each.strength, 2) for each in found} == {0.8, 0.96, 1.0}


def test_the_consensus_of_a_trained_model_is_right(toy, gsum, tmp_path):
    file = write_rows(tmp_path / "rows.jsonl", toy_rows(40, 3))
    gsum(
        "summarize", "--raw", file, "--model", toy.checkpoint, "--all-candidates", "--output", file
    )
    rows = read_rows(file)
    assert sum(row["prediction"] == row["target"] for row in rows) >= 36
    assert list(rows[0]["candidates"][0]) == ["summary", "score", "guidance", "strength"]


def test_evidence_comes_as_rows_or_not_at_all(toy, gsum, tmp_path):
    file = write_rows(tmp_path / "rows.jsonl", [{"source": "cat dog owl pig ram rat"}])
    flags = [file, "--model", toy.checkpoint, "--keywords", "owl", "--evidence"]
    row = json.loads(gsum("summarize", "--raw", *flags).out)
    assert row["evidence"] == [{"sentence": "cat owl", "sources": [1], "unsupported": []}]
    assert (
        ".jsonl" in gsum("summarize", "--raw", *flags, "--output", tmp_path / "a.txt", status=2).err
    )
    assert "--beam" in gsum("summarize", "--raw", *flags, "--candidates", "--beam", 2, status=2).err


@pytest.mark.parametrize("avoid", ["bridge", "two BRIDGES", "tunnel, Bridges"])
def test_an_avoided_topic_is_read_nowhere(model, avoid):
    rest = "The river rose. Schools stay open. The mayor will speak at noon."
    found = model.summarize(ARTICLE, raw=True, highlight=[2, 3], avoid=avoid)
    assert found == model.summarize(rest, raw=True, highlight=[2])
    assert found != model.summarize(ARTICLE, raw=True, highlight=[2, 3])


@given(st.integers(0, 399), st.integers(40, 300))
def test_the_window_holds_the_guidance_and_its_neighbour_and_is_nearly_full(place, room):
    sentence = f"Ward {place} has its own school."
    sentences = Document(REPORT).sentences
    chosen = fit_window(sentences, [6] * 400, WordIndex(sentences).places_of(sentence), room)
    window = " ".join(sentences[at].text for at in chosen)
    assert sentence in window
    assert f"Ward {abs(place - 1)} has" in window
    assert room - 6 < len(window.split()) <= room
    numbers = [int(word) for word in window.split() if word.isdigit()]
    assert numbers == sorted(numbers)


def test_long_reads_a_highlight_on_the_last_page(small_bart, gsum, tmp_path):
    def run(ending, *flags):
        (tmp_path / "report.txt").write_text(f"{REPORT} {ending} Otters breed here.")
        return gsum("summarize", "--raw", tmp_path / "report.txt", "--model", small_bart, *flags)

    endings = "The marsh floods.", "A wall rises."
    assert len({run(ending, "--highlight", 402).out for ending in endings}) == 1
    assert len({run(ending, "--highlight", 402, "--long").out for ending in endings}) == 2
    assert "Truncated" not in run("", "--long").err


def test_long_has_a_limit(model, monkeypatch):
    monkeypatch.setattr("guided_fairseq.pipeline.request.MAX_CHARACTERS", 1000)
    with pytest.raises(InputError, match="at most 1,000 characters"):
        model.summarize(REPORT, raw=True, long=True)
