"""What the text alone says of its blocks. The texts are model-written."""

import pytest
from saved_documents import each, said

from guided_fairseq import Document
from guided_fairseq.document.blocks import text_of
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.transcripts import is_transcript
from guided_fairseq.text.typography import row_line


@pytest.mark.parametrize(
    "line",
    [
        row_line(["Ref. no.", "State"], ["7", "It leaks. Who knew? Nobody."]),
        row_line(["", "Done?"], ["Gutters", "Yes. In May."]),
        row_line(["note", "cost (£)"], ["It fell. It broke.", "40"]),
        row_line(["Room", "State"], ["", "It leaks. Nobody came."]),
        "7.3. The hirer pays.",
        "iv. The hirer pays.",
        "B. Hirers pay.",
        "Section 12. The hirer pays.",
    ],
)
def test_a_row_or_a_numbered_clause_is_one_sentence(line):
    assert split_sentences(line) == [" ".join(line.split())]


@pytest.mark.parametrize(
    "marked",
    [
        "Note: it rained; the result: no match. | We went home.",
        "Results: risk fell (OR: 0.5; CI: 0.3 to 0.8). | Nobody died.",
        "The Alps (French: Alpes; German: Alpen) are high. | Few live there.",
        "It was rated 4.2. | Nobody minded.",
    ],
)
def test_prose_with_colons_and_numbers_is_still_split(marked):
    assert split_sentences(marked.replace(" | ", " ")) == marked.split(" | ")


def test_rows_are_no_transcript():
    rows = [
        row_line([name, "View"], ["Yes", "I think we can."]) for name in ["Tenant", "Owner"] * 3
    ]
    assert not is_transcript("\n".join(rows))
    assert each(Document("\n".join(rows)), "kind") == ["row"] * 6


def test_a_timetables_row_is_no_mail():
    document = Document(row_line(["From", "Date", "Fare"], ["Leith", "9 May", "£4"]))
    assert (each(document, "kind"), each(document, "speaker")) == (["row"], [None])


def test_headings_and_lead_ins_in_plain_text():
    document = Document(
        "Hall rules\n\nThe hall is old. Hirers must:\n\n1. Sweep\n- the stage\n- the stairs\n"
        "2. Lock up\n\nKeys go back.\n\n3. Fees\n3.1 A day costs £40.\n3.2 A night costs £60."
    )
    assert each(document, "heading")[1:] == ["Hall rules"] * 8 + ["3. Fees"] * 2
    opening = "Hirers must:"
    assert each(document, "lead_in")[3:8] == [opening, "1. Sweep", "1. Sweep", opening, None]


def test_a_pasted_thread_has_senders_and_no_turns():
    bodies = {"Verger": "I have the keys.", "Organist": "We need them."}
    text = "".join(f"From: {k}\nSent: 2 June\nTo: Choir\n\n{v}\n\n" for k, v in bodies.items())
    document = Document(text)
    assert each(document, "speaker") == ["Verger"] * 4 + ["Organist"] * 4
    assert text_of(document.sentences).split("\n") == said(document)


def test_a_turn_keeps_its_speaker():
    document = Document("Coach: We won. Well done.\nCaptain: Thanks.\nCoach: Rest.\nCaptain: Yes.")
    assert text_of(document.sentences[1:3]) == "Coach: Well done.\nCaptain: Thanks."
