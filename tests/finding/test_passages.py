"""What a model is given to read. The texts are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq import Document
from guided_fairseq.files.documents.plain_text import structured
from guided_fairseq.finding.extremes import with_extremes
from guided_fairseq.finding.focus import is_question, parts_of, without_orders
from guided_fairseq.finding.identifiers import IdentifierIndex
from guided_fairseq.finding.passages import Passages
from guided_fairseq.finding.search import READING, Search
from guided_fairseq.inference.meaning import Meaning


def passages_of(text):
    return Passages(structured(text).sentences)


def read(passages, words):
    (place,) = (at for at, line in enumerate(passages.lines) if words in line)
    return passages.text([place])


def test_a_sentence_brings_its_heading_lead_in_and_speaker():
    notice = passages_of(
        "# Pool\n\nIt opens at six.\n\n# Gym\n\nBring these:\n\n- A towel\n- A lock"
    )
    assert read(notice, "A lock") == "# Gym. Bring these: - A lock."
    talk = "Chair: We open. Um, the the roof leaks.\nClerk: I see.\nChair: Good.\nClerk: We do."
    assert read(passages_of(talk), "roof") == "Chair: The roof leaks."
    files = Document.together([("a.txt", "It costs £5."), ("b.txt", "It costs £7.")])
    assert read(Passages(files.sentences), "£7") == "# b.txt. It costs £7."


@pytest.mark.parametrize(
    ("dates", "latest"),
    [
        (("9 March 2026 10:00", "2 March 2026 16:00"), "first"),
        (("Mon, 2 Mar 2026 16:00:00 +0100", "Monday, March 9, 2026 10:00 AM"), "second"),
        (("2026-03-09 10:00", "2026-04-02 09:00"), "second"),
        (("03/04/2026 10:00", "04/03/2026 10:00"), "first"),  # either could be
        (("some day", "another day"), "first"),
    ],
)
def test_the_latest_message_is_read_first(dates, latest):
    mail = "From: Sender\nSent: {}\nTo: Reader\nSubject: Visit\n\nThis is the {} one.\n\n"
    passages = passages_of("".join(map(mail.format, dates, ("first", "second"))))
    now, before = passages.text(range(len(passages.lines))).split("# Earlier message.")
    assert now.startswith("# Latest message.") and latest in now and latest not in before


@pytest.mark.parametrize(
    ("cells", "highest", "lowest"),
    [
        (["9", "1,200", "85"], 1, 0),
        (["£2.5m", "£900k", "£1.1m"], 0, 1),
        (["-3%", "2%", "(7%)"], 1, 2),
        (["40", "25", "10", "75"], None, None),  # the last may be their total
        (["5 kg", "n/a", "12 kg"], 2, 0),
        (["2 hours", "45 minutes", "1 hour"], None, None),
        (["£5", "$7", "£6"], None, None),
        (["3 May 2026", "1 June 2026"], None, None),
        (["3 May", "1 June"], None, None),
        (["09:15", "14:30"], None, None),
        (["AB-12", "AB-31"], None, None),
        (["7", "7"], None, None),
    ],
)
def test_only_amounts_of_one_unit_have_a_highest(cells, highest, lowest):
    rows = with_extremes([f"Name: Row {at}; Size: {cell}" for at, cell in enumerate(cells)])
    marked = [
        next((at for at, row in enumerate(rows) if row.endswith(mark)), None)
        for mark in ("(highest)", "(lowest)")
    ]
    assert marked == [highest, lowest]


@pytest.mark.parametrize(
    ("asked", "missing", "holders", "rivals"),
    [
        ("Where is ticket kx-4419?", ["kx-4419"], [], []),
        ("Where is ticket KX4417?", [], [1], [0]),
        ("What does 7.3 say?", ["7.3"], [], []),
        ("What does 7.1 say?", [], [2], [3]),
        ("What happened in 2021?", ["2021"], [], []),
        ("What happened in 2019?", [], [4], []),
        ("Can I claim £500, or 7.5%?", [], [], []),
    ],
)
def test_a_code_must_match_exactly(asked, missing, holders, rivals):
    texts = ["KX-4411 is shut.", "KX-4417 is open.", "7.1 Pay.", "7.12 Go.", "In 2019.", "In 2020."]
    assert IdentifierIndex(texts).find(asked) == (missing, holders, rivals)


@pytest.mark.parametrize(
    ("asked", "text"),
    [
        ("How was Q3?", "CO2 fell in the third quarter."),
        ("Is a claim of 500 euros allowed?", "There is a limit of 750 euros."),
        ("Who paid 1000 euros?", "In 2023 we paid 1,000 euros."),
        ("Did it rise by 3.5 percent?", "It rose 3.5%, to 1.2 million."),
        ("What happened in 2020?", "It shut in 2019-2020, as in 1990."),
        ("What does clause 4.2 say?", "4.1 Pay, but see 4.2.1 first."),
    ],
)
def test_an_amount_or_another_spelling_is_not_missing(asked, text):
    assert not IdentifierIndex([text]).find(asked).missing


def test_a_short_number_is_a_code_after_the_same_word():
    assert IdentifierIndex(["Room 214 is let."]).find("Who has room 215?").missing == ["215"]


def test_a_total_and_what_follows_it_are_no_rows():
    rows = {"Paint": 40, "Nails": 5, "Subtotal": 45, "Tax": 2, "Total": 47}
    marked = with_extremes([f"Item: {name}; Cost: {cost}" for name, cost in rows.items()])
    assert [row for row in marked if "(" in row] == [
        "Item: Paint; Cost: 40 (highest)",
        "Item: Nails; Cost: 5 (lowest)",
    ]


def test_a_pasted_thread_is_ordered_by_its_dates_too():
    mail = "From: Clerk <clerk@example.org>\nDate: {} March 2025\nSubject: Visit\n\nIt is {}.\n\n"
    passages = Passages(Document(mail.format(3, "on") + mail.format(9, "off")).sentences)
    assert passages.lines[passages.latest[-1]] == "It is off."


@pytest.mark.parametrize(
    ("focus", "parts", "asks"),
    [
        ("taxes, wildlife", ["taxes", "wildlife"], False),
        ("WHO funding", ["WHO funding"], False),
        ("May elections", ["May elections"], False),
        ("can recycling", ["can recycling"], False),
        ("can i park here, or there", ["can i park here, or there"], True),
        ("Who won, and why?", ["Who won, and why?", "Who won?"], True),
        ("Who won, and when does work start?", ["Who won?", "when does work start?"], True),
        ("Who pays the bill? Why?", ["Who pays the bill? Why?"], True),
        ("Who pays the bill? When does work start?", None, True),
        ("Who is he?", ["Who is he?"], True),
        ("When is the meeting?", ["When is the meeting?"], True),
        ("What was the rent? What was the tax?", ["What was the rent?", "What was the tax?"], True),
        ("What are the main points?", [], True),
        ("What is this about?", [], True),
        ("Summarize the whole meeting.", [], True),
    ],
)
def test_a_focus_has_questions_or_topics(focus, parts, asks):
    assert parts_of(focus) == (
        ["Who pays the bill?", "When does work start?"] if parts is None else parts
    )
    assert is_question(focus) == asks


@pytest.mark.parametrize(
    ("focus", "rest", "count"),
    [
        ("What are the risks? Give five bullet points", "What are the risks?", 5),
        ("the costs, in 3 bullets", "the costs", 3),
        ("Explain the plan as bullet points.", "Explain the plan", 0),
        ("How many bullets were fired?", "How many bullets were fired?", None),
        ("Was it found in two bullets?", "Was it found in two bullets?", None),
        ("What is in the bullet points?", "What is in the bullet points?", None),
        ("Is there lead in bullets?", "Is there lead in bullets?", None),
    ],
)
def test_an_order_for_bullets_is_not_searched_for(focus, rest, count):
    assert without_orders(focus) == (rest, count, None)


def test_nor_is_an_order_for_a_length():
    assert without_orders("Summarize the text in 50 words.") == ("Summarize the text", None, 50)


LINES = [
    "# Title",
    "Bring these:",
    "- A towel",
    "A: x; B: 4",
    "It rained. " * 30,
    "word " * 400,
    "…",
]


@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=12))
def test_every_sentence_is_in_one_passage_and_a_reading_is_bounded(lines):
    passages = passages_of("\n\n".join(["It began.", *lines]))
    places = [place for span in passages.spans for place in span]
    assert places == [at for at, line in enumerate(passages.lines) if line]
    assert (
        max(len(" ".join(passages.lines[at] for at in span).split()) for span in passages.spans)
        < 100
    )
    search = Search(passages, "Did it rain?", Meaning())
    assert 0 < passages.size(search.reading) <= READING
