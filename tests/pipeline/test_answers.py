"""The path of a question, with stand-ins for its models. The texts are model-written."""

import pytest
from toy_task import ROOT, read_rows, write_rows

from guided_fairseq import Document, InputError, Summarizer
from guided_fairseq.checkpoints.loading import load_tokenizer
from guided_fairseq.files.documents.plain_text import structured
from guided_fairseq.finding import gate
from guided_fairseq.inference.reader import Leaning
from guided_fairseq.pipeline.assemble import NOT_SAID
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.writers import base
from guided_fairseq.writers.searching import Written

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
SENTENCES = split_sentences(ARTICLE)
NOTICE = structured(
    "# Lockers\n\nMembers may not keep food in a locker. A lost key costs £15.\n\n"
    "| Size | Rent | Free |\n| --- | --- | --- |\n| Small | £4 | 12 |\n| Large | £9 | 3 |\n\n"
    "# Classes\n\nBring these things to a class:\n\n- A clean towel\n- Indoor shoes\n- Your card\n"
)


def test_a_question_with_no_answer_gets_one_sentence_and_the_nearest_passage(model, reading):
    reading("The storm damaged 640 homes.", to_answer=-9)
    summary = model.explain(ARTICLE, focus="How many homes were rebuilt?", words=50, bullets=3)
    assert (summary.text, summary.answered, summary.evidence) == (NOT_SAID, False, [])
    assert any("nearest passage" in note and "640 homes" in note for note in summary.notes)


def test_a_topic_that_is_not_there_gets_no_general_summary(model):
    assert model.summarize(ARTICLE, focus="volcanoes") == NOT_SAID
    assert model.explain(ARTICLE).answered is None
    assert model.explain(ARTICLE, focus="What are the main points?").answered


def test_another_code_is_no_answer_whatever_the_reader_thinks(model, reading):
    reading("Parcel TK-805 was lost.")
    summary = model.explain("Parcel TK-805 was lost. TK-806 came.", focus="Where is parcel TK-807?")
    assert summary.text == NOT_SAID and '"TK-807"' in summary.notes[0]


def test_the_answer_comes_first_and_then_its_row_and_place(model, reading):
    reading("A large locker has a rent of £9.")
    summary = model.explain(NOTICE, focus="What is the rent of a large locker?")
    assert summary.answered and summary.text.startswith("A large locker has a rent of £9. ")
    assert "Size: Large; Rent: £9; Free: 3." in summary.text and summary.text.endswith("[Lockers]")
    assert summary.evidence[0].sections[0] == "Lockers"


@pytest.mark.parametrize("written", ["A lost key costs £50.", "A lost key costs nothing at all."])
def test_an_answer_that_fails_yields_to_its_source(model, reading, trusting, written):
    trusting.add("A lost key costs nothing at all.")
    reading(written)
    assert (
        model.summarize(NOTICE, focus="What does a lost key cost?")
        == "A lost key costs £15. [Lockers]"
    )


FAULTS = structured(
    "| Van | Fault | Cost |\n| --- | --- | --- |\n| Red | Flat tyre | 80 |\n"
    "| Blue | Slipping clutch | 1,450 |\n| Green | Cracked mirror | 35 |"
)


TALK = """Chair: The gutters are blocked. Could you get three quotes?
Caretaker: Sure. I'll clear the drains by Thursday.
Treasurer: I'll pay the roofer on Monday.
Chair: Good. I want you to send the receipt too.
Treasurer: Fine.
Caretaker: That is all."""


@pytest.mark.parametrize(
    ("question", "is_answered"),
    [
        ("What is the cost of the blue van?", True),
        ("What is the mileage of the blue van?", False),
        ("What was the cost of the blue van last year?", False),
        ("Why the fault of the blue van?", False),
    ],
)
def test_a_named_cell_is_given_whatever_the_reader_thinks(model, reading, question, is_answered):
    reading("Unanswerable", to_answer=-9)
    summary = model.explain(FAULTS, focus=question)
    assert (summary.answered, "Cost: 1,450" in summary.text) == (is_answered, is_answered)


def test_a_cause_needs_no_word_of_the_question(model, reading):
    cause = "A supplier sent the wrong hinges."
    reading(cause)
    text = f"The new doors were fitted late. {cause} Staff parking is free."
    assert model.summarize(text, focus="Why were the new doors fitted late?").startswith(cause)


def test_a_question_in_the_document_is_no_answer(model, reading):
    reading("The Chair will get 90 quotes.")
    assert "?" not in model.summarize(TALK, focus="Who could get three quotes?")


@pytest.mark.parametrize(
    ("to_yes", "opening"), [(5, "Yes. A lost"), (0.1, "A lost"), (-0.1, "No. A lost")]
)
def test_yes_opens_an_answer_only_if_the_reader_is_sure(model, reading, to_yes, opening):
    reading(f"{'Yes' if to_yes > 0 else 'No'}. A lost key costs £15.", to_yes=to_yes)
    assert model.summarize(NOTICE, focus="Must I pay for a key?").startswith(opening)


def test_yes_does_not_open_a_sentence_that_took_the_place_of_its_own(model, reading, trusting):
    trusting.add("Members may keep food in a locker.")
    reading("Yes. Members may keep food in a locker.", to_yes=9)
    assert model.summarize(NOTICE, focus="Can I keep food there?").startswith("Members may not")


def test_an_answer_that_is_too_long_gets_a_note_and_no_stand_in(model, reading):
    reading("Members may not keep food in a locker.")
    summary = model.explain(NOTICE, focus="What may members not keep in a locker?", max_len=4)
    assert not summary.text and any("was cut" in note for note in summary.notes)


def test_a_hidden_heading_is_neither_printed_nor_replaced_by_another(model, reading):
    plans = structured("# Heron\n\nThe roof costs £5.\n\n# Falcon\n\nThe budget is £9 in all.")
    reading("The budget is £9 in all.")
    summary = model.summarize(plans, focus="What is the budget?", avoid="Falcon")
    assert summary == "The budget is £9 in all."


def test_a_doubtful_answer_that_fails_is_a_refusal(model, reading):
    reading("A lost key costs £50.", to_answer=0.1)
    summary = model.explain(NOTICE, focus="What does a spare key cost?")
    assert (summary.text, summary.answered) == (NOT_SAID, False)
    assert any("nearest passage" in note for note in summary.notes)


def test_a_list_is_given_whole_where_it_was_asked_for(model, reading):
    reading("Bring a clean towel to a class.")
    whole = model.summarize(NOTICE, focus="Which things do I bring to a class?")
    assert "Indoor shoes. Your card." in whole
    assert "shoes" not in model.summarize(NOTICE, focus="What kind of towel?")


def test_each_statement_names_its_file(model, reading):
    reading("The fence costs £900. The fence costs £1,250.")
    quotes = {"north.txt": "Our fence costs £900.", "south.txt": "Our fence costs £1,250."}
    summary = model.explain(Document.together(quotes.items()), focus="How do they differ?")
    assert summary.lines == [
        "north.txt: The fence costs £900.",
        "south.txt: The fence costs £1,250.",
    ]


def test_a_thread_names_its_sender_and_adds_nothing_outdated(model, reading):
    mail = "From: {}\nSent: {} May 2026 09:00\nTo: Team\nSubject: Audit\n\n{}\n\n"
    thread = mail.format("Auditor", 9, "Make that 21 May for the visit.")
    thread += mail.format("Clerk", 2, "The audit visit is on 14 May, when the office is quiet.")
    reading("The visit is on 21 May.")
    answer = model.summarize(structured(thread), focus="When is the audit visit?")
    assert answer.startswith("The visit is on 21 May.") and "from Auditor" in answer
    assert "14 May" not in answer


def test_a_clause_is_named(model, reading):
    reading("The tenant may keep a cat.")
    lease = "3.1 The tenant pays the rent monthly.\n3.2 The tenant may keep a cat.\n3.3 No dogs."
    assert model.summarize(lease, focus="Which pet may I keep?").endswith("[section 3.2]")


def test_each_of_two_questions_gets_an_answer_or_a_note(model, reading, monkeypatch):
    reading("A lost key costs £15.")
    monkeypatch.setattr(gate, "leaning", lambda *given: Leaning(9 if "key" in given[2] else -9, 0))
    summary = model.explain(NOTICE, focus="What does a key cost? When does the pool open?")
    assert summary.answered and "£15" in summary.text
    assert any('nothing on "When does the pool open?"' in note for note in summary.notes)


def test_a_meeting_with_no_focus_gives_its_decisions_and_actions(model, reading, monkeypatch):
    talk = (
        "Chair: So, um, do we paint the hall this year or not?\nClerk: I think we paint the hall.\n"
        "Chair: Fine, we paint the hall in June.\nClerk: I will get three quotes by Friday then."
    )
    said = ["The group will paint the hall in June.", "The Clerk will get three quotes by Friday."]
    reading("")
    written = [Written([text], is_at_limit=False) for text in said]
    monkeypatch.setattr(
        base, "search_all", lambda asked, *_: dict(zip(asked, written, strict=True))
    )
    summary = model.explain(talk, words=17)
    assert summary.lines == said
    assert "was not trained to answer questions" in summary.notes[0]


def test_what_is_avoided_is_neither_read_nor_quoted(model, reading):
    reading("A lost key costs £15.")
    assert "key" not in model.summarize(NOTICE, focus="What does a key cost?", avoid="key")


def test_words_are_filled_after_the_answer(model, reading):
    reading("640 homes were damaged by the storm.")
    text = model.summarize(
        ARTICLE, focus="What did the storm and the flood do to the town?", words=60
    )
    assert text.startswith("640 homes were damaged") and 48 <= len(text.split()) <= 72


@pytest.mark.parametrize("count", [1, 3, 6])
def test_bullets_gives_that_many_points(model, count):
    summary = model.explain(ARTICLE, bullets=count, beam=1)
    points = summary.text.split("\n")
    assert len(points) == count == len(set(points))
    assert not any("fewer" in note for note in summary.notes)
    assert all(point.startswith("- ") and point.endswith(".") for point in points)


def test_too_few_points_get_a_note(model):
    summary = model.explain(" ".join(SENTENCES[:2]), bullets=5)
    assert len(summary.lines) <= 2 and any("fewer points" in note for note in summary.notes)


def test_bullets_can_be_asked_for_in_the_focus(model):
    summary = model.summarize(ARTICLE, focus="the council. Give three bullet points")
    assert summary == model.summarize(ARTICLE, focus="the council.", bullets=3)
    assert summary.count("\n- ") == 2


def test_the_command_keeps_one_line_a_document_for_several(gsum, small_bart, tmp_path):
    flags = ["--model", small_bart, "--bullets", 2, "--focus", "the council"]
    assert gsum("summarize", ROOT / "examples/article.txt", *flags).out.count("\n") == 2
    rows = write_rows(
        tmp_path / "rows.jsonl", [{"source": ARTICLE}, {"source": "It rained all day."}]
    )
    assert gsum("summarize", rows, *flags).out.count("\n") == 2
    gsum("summarize", rows, *flags, "--output", tmp_path / "out.jsonl")
    first, second = read_rows(tmp_path / "out.jsonl")
    assert (first["answered"], first["prediction"].count("\n- ")) == (True, 1)
    assert (second["answered"], second["prediction"]) == (False, NOT_SAID)


@pytest.mark.parametrize(
    "options",
    [
        {"bullets": 0},
        {"bullets": 31},
        {"bullets": "3"},
        {"bullets": 2, "raw": True},
        {"focus": " ".join(f"Who built house {number}?" for number in range(9))},
    ],
)
def test_a_bad_request_is_refused(model, options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}`"):
        model.summarize(ARTICLE, **options)


def test_prepared_rows_are_what_the_trained_model_is_later_given(
    gsum, fairseq, make_bart, monkeypatch, tmp_path
):
    from fairseq.data.indexed_dataset import MMapIndexedDataset

    bart, question = make_bart(max_position_embeddings=1024), "What did the storm damage?"
    rows = [{"source": ARTICLE, "Q": question, "target": own} for own in ("640 homes.", "")]
    splits = [
        f"--{split}={write_rows(tmp_path / 'rows.jsonl', rows)}" for split in ("train", "valid")
    ]
    flags = [*splits, "--focus-field", "q", "--tokenizer", bart, "--output", tmp_path / "bin"]
    assert "Ask for no other" in gsum("prepare", *flags, "--guidance", "keywords", status=2).err
    gsum("prepare", *flags)
    source, guidance, target = (
        [
            row[:-1].tolist()
            for row in MMapIndexedDataset(f"{tmp_path}/bin/train.source-target.{name}")
        ]
        for name in ("source", "z", "target")
    )
    assert list(map(load_tokenizer(str(bart)).decode, target)) == ["640 homes.", "unanswerable"]

    gsum("convert", bart, "--output", tmp_path / "start")
    fairseq(
        *("train", tmp_path / "bin", "--arch", "guided_transformer", "--lora-rank", 2, "--cpu"),
        *("--finetune-from-model", tmp_path / "start/model.pt", "--save-dir", tmp_path / "model"),
        *("--optimizer", "adam", "--batch-size", 2, "--max-update", 1, "--disable-validation"),
    )
    asked, search_all = [], base.search_all
    monkeypatch.setattr(
        base, "search_all", lambda *given: asked.extend(given[0]) or search_all(*given)
    )
    monkeypatch.setattr(gate, "THRESHOLD", -100)
    summary = Summarizer.from_pretrained(tmp_path / "model").explain(ARTICLE, focus=question)
    assert (asked[0].source[1:-1], asked[0].guidance[1:-1]) == (source[0], guidance[0])
    assert summary.answered and {*summary.lines} <= {*SENTENCES}  # it has not learned to write
