"""Wrapped lines are joined, and others stay apart. The texts are model-written."""

import random
import textwrap

import pytest
from toy_task import ROOT

from guided_fairseq.files.row_file import RowFile
from guided_fairseq.text.sentences import split_sentences

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")


def wrapped(text, width, between="\n\n"):
    return between.join(textwrap.fill(line, width) for line in text.split("\n") if line)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            "The plan was backed by\nMayor Ruiz on Monday. It passed.",
            ["The plan was backed by Mayor Ruiz on Monday.", "It passed."],
        ),
        (
            "It will cost\n4.2 million and needs the con-\nsent of the county.",
            ["It will cost 4.2 million and needs the consent of the county."],
        ),
        ("It is a well-\nknown fault.", ["It is a well-known fault."]),
        ("It is a 10-\nyear plan.", ["It is a 10-year plan."]),
        ("Both pre-\nand post-war homes fell.", ["Both pre- and post-war homes fell."]),
        ("The ri\u00ad\nver rose.", ["The river rose."]),
    ],
)
def test_a_wrapped_line_goes_on(text, sentences):
    assert split_sentences(text) == sentences


@pytest.mark.parametrize(
    "text",
    [
        "Flood report\nThe river rose on Monday.",
        "What we need\n- sandbags\n- pumps\n- two boats",
        "Steps\n1. Close the gate\n2. Call the county\n3. Wait",
        "Ann: we open in May\nBob: that is too late\nAnn: then April\nBob: fine",
        "Town votes for a barrier\nWork starts in May\nTaxes will rise",
    ],
)
def test_headings_items_and_turns_stay_apart(text):
    assert split_sentences(text) == text.split("\n")


@pytest.mark.parametrize(
    "expected",
    [
        ["Results are in Table. 1.", "It is clear."],
        ["We sat at the table.", "12 people came."],
        ["The cells grew.¹²", "Some died.³,⁴", "None was 10⁶ long."],
    ],
)
def test_labels_and_the_marks_of_footnotes(expected):
    assert split_sentences(" ".join(expected)) == expected


@pytest.mark.parametrize("width", range(40, 101, 6))
@pytest.mark.parametrize("between", ["\n\n", "\n"])
def test_wrapped_equals_unwrapped(width, between):
    text = f"The flood barrier\n{ARTICLE}\n- Work starts in May\n- Taxes rise in June"
    assert split_sentences(wrapped(text, width, between)) == split_sentences(text)


def test_real_articles_give_the_same_sentences_wrapped(data):
    articles, widths = [row.source for row in RowFile(data / "cnn/test.jsonl.gz")], random.Random(0)
    same = [
        split_sentences(wrapped(each, widths.randint(60, 80))) == split_sentences(each)
        for each in articles[:150]
    ]
    assert sum(same) >= 0.95 * len(same) > 100
