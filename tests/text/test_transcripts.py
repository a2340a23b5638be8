"""The talk is model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq import Document
from guided_fairseq.document.statements import statements
from guided_fairseq.text.transcripts import is_transcript
from guided_fairseq.text.words import words

MEETING = "Ann: We open in May.\nBob: I agree with that.\nAnn: Thank you all.\nBob: We are done."


def statements_after_the_meeting(lines):
    found = statements(Document(f"{MEETING}\n{lines}").sentences)
    return [(each.speaker, each.text) for each in found if each.place > 3]


def said(line):
    return " ".join(text for _, text in statements_after_the_meeting(f"Ann: {line}"))


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("Um , so we we need uh the the L_C_D_ {vocalsound} , right .", "We need the LCD."),
        ("I d {disfmarker} I 'll ge get it , you know , by May .", "I'll get it, by May."),
        ("Yeah, okay, it's sort of too big and", "It's too big."),
    ],
)
def test_stumbles_go(spoken, written):
    assert said(spoken) == written


@pytest.mark.parametrize(
    "line",
    [
        "Nobody believes -- the plan will save us money.",
        "We spent $5 m on plan b for the launch.",
        "We have lost ten tenants since twenty twenty.",
        "The split is fifty fifty, and the room is one oh five.",
        "That is not okay for our customers.",
        "The ER was full, with five mm on each side.",
        "One kind of battery was recalled.",
        "Well water is not safe.",
        "Right turns are banned.",
        "Like-for-like sales fell.",
        "The client doesn't think so.",
        "We can can't mean that.",
    ],
)
def test_words_that_mean_something_stay(line):
    assert said(line) == line


@given(
    st.lists(
        st.sampled_from(
            ["um", "we", "not", "never", "ten", "five", "so", "{disfmarker}", ",", "the", "go"]
        )
    )
)
def test_no_negation_or_number_is_lost(spoken):
    kept = words(said(" ".join(["Prices", "rose", "again", *spoken, "here"])))
    assert {"not", "never"} & {*spoken} <= {*kept}
    assert [kept.count(word) for word in ("ten", "five")] == [*map(spoken.count, ("ten", "five"))]


@pytest.mark.parametrize(
    ("label", "speaker"),
    [
        ("Bob: ", "Bob"),
        ("Bob:", "Bob"),
        ("Bob:\n", "Bob"),
        ("Bob: No.\n", "Bob"),
        ("Bob [00:12:31]: ", "Bob"),
        ("[00:12] Bob: ", "Bob"),
        ("Speaker, Second: ", "Speaker, Second"),
        ("de Chair: ", "de Chair"),
        ("", "Ann"),
    ],
)
def test_each_statement_has_its_own_speaker(label, speaker):
    found = statements_after_the_meeting(
        f"Ann: We open in May.\n{label}The old branch must stay open."
    )
    assert found[-1] == (speaker, "The old branch must stay open.")


def test_a_sentence_goes_on_over_a_murmur_and_a_colon_makes_no_speaker():
    text = "Ann: We should open the\nBob: Mm-hmm .\nAnn: shop in May.\nThe first problem: it leaks."
    assert statements_after_the_meeting(text) == [
        ("Ann", "We should open the shop in May."),
        ("Ann", "The first problem: it leaks."),
    ]


def test_a_form_is_no_transcript():
    assert is_transcript(MEETING)
    assert not is_transcript(
        "Name: The wall\nCost: Four million\nName: The bridge\nCost: Two million"
    )
