"""With no flag, the whole document is read and nothing that fails the check is printed.

The texts are model-written. The plain tests stand in for the model's output and for its verdicts.
"""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from toy_task import ROOT

from guided_fairseq import Document, InputError, Summarizer, check
from guided_fairseq.inference.judge import Judges
from guided_fairseq.pipeline.assemble import NOT_SAID
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.writers import searching

FILE = ROOT / "examples/article.txt"
ARTICLE = FILE.read_text(encoding="utf-8")
SENTENCES = split_sentences(ARTICLE)
TRUE = ["The storm damaged 640 homes.", "Shop owners welcomed the decision."]
BY_MEANING = [
    "The storm spared 640 homes and the hospital.",
    "The wall will be built on the site of a former quarry.",
    "Use the weekly news quiz to test your knowledge of the town.",
    "Chair said that the roof was sound.",
]
FALSE = [
    *BY_MEANING,
    "The storm damaged 950 homes.",
    "The council in Lower Thistlewick approved the plan.",
    "The design opens at www.example.org on Saturday.",
]
MEETING = """Chair: Um, the roof is leaking again in the east wing.
Builder: We can start on the roof in March.
Chair: Okay, the car park is full on most days now.
Builder: I think we should close the old branch in the spring."""
PARTS = "pump valve filter boiler sensor switch panel hose gauge motor".split()  # noqa: SIM905
MANUAL = "\n".join(
    f"The {part} of unit {unit} is cleaned every {unit + 2} weeks, and its {other} is then tested."
    for unit in range(12)
    for part, other in zip(PARTS, PARTS[unit % 9 + 1 :] + PARTS, strict=False)
)
DOCUMENTS = [
    ARTICLE,
    MANUAL,
    MEETING,
    SENTENCES[3],
    " ".join(SENTENCES[2:6]),
    Document.together([("news.txt", ARTICLE), ("talk.txt", SENTENCES[8])]),
]
OPTIONS = {
    "focus": st.sampled_from(["Who objects?", "the storm, the roof", "volcano"]),
    "words": st.integers(1, 120),
    "bullets": st.integers(1, 4),
    "keywords": st.sampled_from(["storm", "quarry, otters", "640"]),
    "highlight": st.just([1]),
    "guidance": st.sampled_from(FALSE),
    "avoid": st.sampled_from(["tax", "storm, pump", "Chair"]),
    "strength": st.sampled_from([0.0, 1.0]),
    "long": st.booleans(),
    "candidates": st.booleans(),
    "min_len": st.integers(0, 10),
    "max_len": st.integers(10, 60),
    "no_repeat_ngram_size": st.integers(0, 3),
    "batch_size": st.integers(1, 3),
}


@pytest.fixture(scope="module")
def models(small_bart):
    names = {"fp32": small_bart, "auto": ROOT / "tests/stored/v2/guided_bart.pt"}
    return [Summarizer.from_pretrained(name, precision=how) for how, name in names.items()]


def unlabelled(text):
    """Without a refusal, the marks of bullets and the names of files."""
    bare = re.sub(r"(?m)^- |(?:news|talk)\.txt[:,] ", "", "" if text == NOT_SAID else text)
    return bare.replace("\n", " ")


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    which=st.integers(0, 1),
    document=st.sampled_from(range(len(DOCUMENTS))).map(DOCUMENTS.__getitem__),
    written=st.lists(st.sampled_from(TRUE + FALSE + SENTENCES[:2]), min_size=1, max_size=5),
    options=st.fixed_dictionaries({}, optional=OPTIONS),
    streams=st.booleans(),
)
def test_no_mix_of_options_prints_a_sentence_that_failed(
    models, writing, trusting, which, document, written, options, streams
):
    trusting.update(BY_MEANING)
    writing(" ".join(written))
    if streams:
        printed = ["".join(stream := models[which].stream_text(document, **options))]
        summary = stream.summary
    else:
        printed = [(summary := models[which].explain(document, **options)).text]
    assert printed[0] or summary.notes
    checked = " ".join(each.sentence for each in summary.evidence)
    assert unlabelled(printed[0]) == checked
    for text in [checked, *(unlabelled(each.summary) for each in summary.candidates)]:
        assert not [sentence for sentence in FALSE if sentence in text]
        for each in check(document, text).evidence:
            assert each.follows and each.sources and not each.unsupported


def test_raw_is_untouched_whatever_it_says(model, writing, trusting):
    writing(own := f"They say so.{FALSE[1]} {FALSE[4]} And then the")
    for document in (*DOCUMENTS, "https://example.org/news"):
        assert model.summarize(document, raw=True) == own


@pytest.mark.parametrize("flags", [["--focus", "tax"], ["--words", 9], ["--focus-field", "topic"]])
def test_raw_refuses_what_would_shape_it(gsum, flags):
    said = gsum("summarize", FILE, "--raw", *flags, "--model", "absent", status=2).err
    assert "--raw" in said and flags[0] in said


def test_a_failed_sentence_yields_to_its_source_and_an_invented_one_goes(model, writing, trusting):
    trusting.update(BY_MEANING)
    writing(" ".join([SENTENCES[0], FALSE[0], FALSE[1], TRUE[1], FALSE[2]]))
    assert model.summarize(ARTICLE) == " ".join([SENTENCES[0], SENTENCES[3], TRUE[1]])


def test_the_more_a_sentence_adds_the_surer_the_checker_must_be(
    model, writing, trusting, monkeypatch
):
    monkeypatch.setattr(Judges()._judge, "margin", lambda *_: 0.6)
    near, far = TRUE[0], "The wall is expected to be completed by the end of the year."
    writing(f"{near} {far}")
    assert near in (summary := model.summarize(ARTICLE)) and far not in summary
    assert check(ARTICLE, far).follows  # anyone else's summary may well be in its own words


def test_what_is_avoided_is_never_printed_even_if_the_model_writes_it(model, writing, trusting):
    writing(f"{SENTENCES[0]} The council will raise the tax. {SENTENCES[6]}")
    assert model.summarize(ARTICLE, avoid="tax") == SENTENCES[0]


def test_without_the_model_that_checks_only_the_documents_own_sentences_pass(model, writing):
    writing(f"{SENTENCES[0]} {FALSE[0]}")
    summary = model.explain(ARTICLE)
    assert summary.text == f"{SENTENCES[0]} {SENTENCES[3]}"
    assert "The model that checks is missing" in summary.notes[0]


def test_a_babbling_model_is_not_credited_with_the_documents_sentences(model, writing, trusting):
    writing(babble := "of of the of.")
    trusting.add(babble)
    summary = model.explain(ARTICLE)
    assert {*split_sentences(summary.text)} <= {*SENTENCES} and "`raw=True`" in summary.notes[0]
    assert model.summarize([ARTICLE, SENTENCES[3]], raw=True) == [babble] * 2


def test_a_box_that_is_not_ticked_is_never_a_statement(model, writing, trusting):
    writing(f"{SENTENCES[0]} Mould was found in the cellar.")
    summary = model.summarize(f"{ARTICLE}\n☐ Mould was found in the cellar.")
    assert summary == f"{SENTENCES[0]} ☐ Mould was found in the cellar."


@pytest.mark.parametrize("options", [{}, {"max_len": 600}, {"min_len": 5}, {"keywords": "pump"}])
def test_a_long_document_is_read_to_its_end(make_bart, writing, options):
    roomy = Summarizer.from_pretrained(make_bart(max_position_embeddings=700))
    writing("")
    summary, count = roomy.explain(MANUAL, **options), len(split_sentences(MANUAL))
    sources = [each.sources[0] for each in summary.evidence]
    assert min(sources) < count / 4 and max(sources) > count / 2
    assert not any("Truncated" in note for note in summary.notes)


def test_talk_with_no_punctuation_is_not_given_whole(model):
    talk = " ".join(MANUAL.lower().replace(",", "").replace(".", "").split())
    assert 20 <= len(model.summarize(talk).split()) <= 150


def test_a_document_that_is_too_long_to_read_whole_is_refused(model, monkeypatch):
    monkeypatch.setattr("guided_fairseq.pipeline.request.MAX_CHARACTERS", 1000)
    with pytest.raises(InputError, match="at most 1,000 characters"):
        model.summarize(ARTICLE)
    assert model.summarize(ARTICLE, raw=True)


@pytest.mark.parametrize("options", [{"min_len": 3}, {"max_len": 600}, {"long": True}, {"beam": 1}])
def test_an_option_changes_nothing_but_itself(make_bart, writing, trusting, options):
    folder = make_bart(max_position_embeddings=700)
    writing(f"{SENTENCES[1]} {FALSE[4]}")
    for precision in ("auto", "fp32"):
        summary = Summarizer.from_pretrained(folder, precision=precision).summarize(
            ARTICLE, **options
        )
        assert summary == " ".join([*SENTENCES[:2], SENTENCES[3]])


def test_a_transcript_is_quoted_without_the_answer_writer(gsum, small_bart, tmp_path):
    (file := tmp_path / "meeting.txt").write_text(MEETING)
    said = gsum("summarize", file, "--focus", "the roof", "--model", small_bart)
    assert 'Chair said, "The roof is leaking' in said.out
    assert "takes the answer writer, which is missing" in said.err


def test_a_transcript_beside_a_report_leaves_neither_out(model):
    summary = model.explain(Document.together([("talk.txt", MEETING), ("news.txt", ARTICLE)]))
    assert {each.files[0] for each in summary.evidence} == {"talk.txt", "news.txt"}


def test_a_pronoun_stays_after_its_own_name_and_yields_after_another(model, writing, trusting):
    text = (
        "Harbour Trust bought the old mill in May. Repairs took a year. "
        "Town Rovers objected to the noise. The roof cost the most. Work ended in June. "
        "Harbour Trust will open a museum in the mill next spring."
    )
    trust, _, rovers, *_, museum = split_sentences(text)
    short = "They will open a museum in the mill next spring."
    writing(f"{trust} {short}")
    assert model.summarize(f"{text}\n{ARTICLE}") == f"{trust} {short}"
    writing(f"{rovers} {short}")
    assert model.summarize(f"{text}\n{ARTICLE}") == f"{rovers} {museum}"


def test_pasted_text_in_a_bijoy_font_gets_a_note(model):
    notes = model.explain("XvKvq AvR fvix e„wó n‡q‡Q| iv¯Ívq cvwb R‡g †M‡Q|").notes
    assert any("Bijoy" in note for note in notes)


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"highlight": [4], "keywords": "storms, home"}, None),
        ({"highlight": [4, 16]}, "does not use the highlighted sentence 16."),
        ({"highlight": [7, 8], "avoid": "tax"}, "does not use the highlighted sentences 7, 8."),
        ({"keywords": "storm, otters, rowing club"}, 'does not mention "otters" or "rowing club".'),
        ({"keywords": "tax", "avoid": "tax"}, 'does not mention "tax".'),
    ],
)
def test_a_highlight_or_keyword_that_was_not_used_gets_a_note(
    model, writing, trusting, options, note
):
    writing(TRUE[0])
    notes = [each for each in model.explain(ARTICLE, **options).notes if "Truncated" not in each]
    assert notes == [f"The summary of this document {note}"] * bool(note)


def test_evidence_keeps_the_documents_numbers_where_sentences_are_hidden(model, writing):
    writing(SENTENCES[15])
    assert model.explain(ARTICLE, avoid="storm, tax").evidence[-1].sources == [16]


@pytest.mark.parametrize(
    ("keyword", "text", "is_found"),
    [("26,000", "26000", True), ("26000", "26,000", True), ("26,000", "4,000", False)],
)
def test_a_number_is_found_by_its_value(model, keyword, text, is_found):
    notes = model.explain(f"{ARTICLE}\nThe fund holds {text} sandbags.", keywords=keyword).notes
    assert any("Did not find" in note for note in notes) != is_found


@pytest.mark.slow
@pytest.mark.xdist_group("meaning")
@pytest.mark.parametrize(
    "flags", [["--keywords", "otters, penguins"], ["--highlight", 15, "--avoid", "tax"], []]
)
def test_the_real_model_prints_only_what_follows(gsum, flags):
    row = json.loads(gsum("summarize", FILE, *flags, "--evidence").out)
    checked = check(ARTICLE, row["prediction"]).evidence
    assert checked and all(each.follows and not each.unsupported for each in checked)
    assert "tax" not in row["prediction"] or "--avoid" not in flags


@pytest.mark.parametrize(
    ("said", "written"), [("$40", "£40"), ("-5 points", "5 points"), ("<3 days", ">3 days")]
)
def test_a_number_keeps_its_sign(model, writing, trusting, said, written):
    sentence = "The trial of the pump came to {} in all."
    writing(sentence.format(written))
    assert model.summarize(f"{ARTICLE}\n{sentence.format(said)}") == sentence.format(said)


def test_prose_in_a_script_that_the_checker_cannot_read_is_only_quoted(model, writing, trusting):
    source = "Мэр не поддержал новый налог на воду."
    writing(f"{TRUE[0]} {source.replace('не ', '')}")
    summary = model.explain(f"{ARTICLE}\n{source}")
    assert (summary.text, summary.notes) == (f"{TRUE[0]} {source}", [])


@pytest.mark.parametrize(
    ("document", "options", "note"),
    [
        (ARTICLE, {"avoid": "$"}, 'avoided in this document, and not "$"'),
        (ARTICLE, {"keywords": "WHO"}, 'Did not find "WHO"'),
        (SENTENCES[0], {"avoid": "town"}, "something that `avoid` names"),
        ("Will the river rise again this year? " * 6, {}, "Found no statement"),
        (Document.together([("a.txt", ARTICLE), ("b.txt", "")]), {}, 'nothing to read in "b.txt"'),
    ],
    ids=["a sign", "capitals", "all avoided", "questions", "an empty file"],
)
def test_a_note_names_the_true_cause(model, writing, trusting, document, options, note):
    writing(TRUE[0])
    (only,) = [each for each in model.explain(document, **options).notes if "Truncated" not in each]
    assert note in only


def test_a_very_short_text_is_given_whole(model):
    text = "Buy milk. Call home. Buy milk. No."
    assert model.summarize(text) == text


def test_a_stock_model_is_not_made_to_pad_unless_that_is_asked(make_bart, monkeypatch):
    wordy = make_bart({"min_length": 51, "max_length": 60})
    least, search = [], searching.beam_search
    monkeypatch.setattr(
        searching,
        "beam_search",
        lambda *given, **more: least.append(given[4].min_len) or search(*given, **more),
    )
    for options in ({}, {"min_len": 45}, {"highlight": [7, 8]}, {"raw": True}):
        Summarizer.from_pretrained(wordy).summarize(ARTICLE, beam=1, **options)
    assert least == [30, 45, 50, 50]
