"""Questions to the answer writer that ships. The texts are model-written."""

import json
import re
from pathlib import Path

import pytest
from toy_task import ROOT, read_rows, write_rows

from guided_fairseq import Document, Summarizer, read_document
from guided_fairseq.files.documents.plain_text import structured
from guided_fairseq.pipeline.assemble import NOT_SAID

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("answers")]
ARTICLE = read_document(ROOT / "examples/article.txt")
REPORT = structured("""# Ferry service review

The service carried 48,000 people this summer.

| Route | Crossings | Delays | Complaints |
| --- | --- | --- | --- |
| North Quay | 310 | 14 | 9 |
| Long Isle | 420 | 52 | 6 |
| Old Mole | 150 | 8 | 21 |

## Concerns

The captains raised three concerns:

- The ramp at Long Isle is rusting.
- Fuel may cost a fifth more next year.
- Two engineers retire in January.
""")
THREAD = structured("""From: Training Lead
Sent: 12 February 2026 14:10
To: Depot Staff
Subject: RE: First aid course

The trainer is ill, so the course has moved to 19 March, in the canteen.

From: Training Lead
Sent: 3 February 2026 09:30
To: Depot Staff
Subject: First aid course

The first aid course will be held on 26 February in the board room. Please wear loose clothes.
""")


@pytest.fixture(scope="module")
def ask():
    summarizer = Summarizer.from_pretrained("answer-writer")
    return lambda document, question, **more: summarizer.explain(document, focus=question, **more)


@pytest.mark.parametrize(
    "focus", ["How many people died in the flood?", "What did the mayor say?", "school closures"]
)
def test_what_the_document_does_not_say(ask, focus):
    summary = ask(ARTICLE, focus)
    assert (summary.text, summary.answered) == (NOT_SAID, False)
    assert "nearest passage" in summary.notes[0]


def test_the_answer_opens(ask):
    summary = ask(ARTICLE, "Who is against the plan, and why?")
    assert re.search("council members|Conservation groups", summary.lines[0])
    assert all(each.follows for each in summary.evidence)


def test_a_licence_says_no_with_its_section(ask, missing):
    if not (licence := Path("/usr/share/common-licenses/Apache-2.0")).exists():
        missing("Debian's copy of the Apache licence")
    answer = ask(read_document(licence), "Can I use the licensor's trademarks?").text
    assert answer.startswith("No.") and "does not grant" in answer and "section 6" in answer


def test_another_order_is_no_answer(ask):
    log = "Order AB-2231 was shipped on Monday. Order AB-2237 was cancelled by the customer."
    assert ask(log, "What happened to order AB-2239?").text == NOT_SAID
    answer = ask(log, "What happened to order AB-2237?").text
    assert "cancelled" in answer and "shipped" not in answer


def test_a_list_gives_its_items(ask):
    answer = ask(REPORT, "What are the concerns?").text
    assert all(word in answer for word in ("ramp", "uel", "engineers"))


@pytest.mark.parametrize(
    ("question", "row", "column", "value"),
    [
        ("How many delays did North Quay have?", "North Quay", "delays", "14"),
        ("Which route had the most complaints?", "Old Mole", "complaints", "21"),
    ],
)
def test_a_value_comes_with_its_row_and_column(ask, question, row, column, value):
    summary = ask(REPORT, question)
    assert row in summary.lines[0] and column in summary.text.lower() and value in summary.text
    assert "Long Isle" not in summary.text


def test_a_thread_gives_its_latest_word_with_the_sender(ask):
    answer = ask(THREAD, "When is the first aid course?").text
    assert "19 March" in answer and "Training Lead" in answer and "26 February" not in answer
    assert "loose clothes" in ask(THREAD, "What should I wear?").text


def test_each_statement_names_its_document(ask):
    offers = {
        "harbour.txt": "We offer a berth for £2,400 a year. Power and water are included.",
        "river.txt": "We offer a berth for £1,750 a year. Power is charged by the meter.",
    }
    lines = ask(Document.together(offers.items()), "How do they differ?").lines
    assert {line.partition(": ")[0] for line in lines} == offers.keys()
    for line in lines:
        name, _, said = line.partition(": ")
        assert all(price in offers[name] for price in re.findall(r"£[\d,]+\d", said))


def test_bullets_in_the_question(ask):
    summary = ask(ARTICLE, "What will the barrier mean for the town? Give five bullet points")
    assert [line[:2] for line in summary.text.split("\n")] == ["- "] * 5


def test_speech_without_full_stops(ask):
    talk = re.sub(r"[^\w\s$]", "", " ".join(ARTICLE.split())).lower()
    answer = ask(talk, "How many homes were damaged?").text
    assert "640" in answer and len(answer.split()) <= 45


def test_a_meeting_gives_an_action_with_its_owner_and_date(ask):
    talk = (
        "Chair: Right, um, the gutters. Who is getting quotes?\n"
        "Caretaker: I can do that, I'll have three quotes by, uh, Thursday.\n"
        "Chair: Good. And we said the fete is off?\nTreasurer: Yeah, we can't afford it.\n"
        "Caretaker: Shame. We liked it."
    )
    first = ask(talk, "Who will get the quotes, and by when?").lines[0]
    assert "Caretaker" in first and "Thursday" in first


def test_rows_gain_answered_and_need_no_other_writer(command, tmp_path):
    questions = ["How much will the barrier cost?", "Which company will build the barrier?"]
    rows = write_rows(tmp_path / "rows.jsonl", [{"source": ARTICLE, "q": q} for q in questions])
    command("gsum", "summarize", rows, "--focus-field", "q", "--output", tmp_path / "out.jsonl")
    first, second = read_rows(tmp_path / "out.jsonl")
    assert first["answered"] and "$48 million" in first["prediction"].split("\n")[0]
    assert (second["answered"], second["prediction"]) == (False, NOT_SAID) and second["notes"]


def test_most_of_the_known_cases_are_right(ask, data):
    wrong = []
    for case in map(json.loads, (data / "cases/questions.jsonl").read_text().splitlines()):
        path = next(filter(Path.exists, (data / "cases" / case["file"], ROOT / case["file"])))
        summary = ask(read_document(path), case["focus"])
        has = {
            each: re.search(f"(?i){each}", summary.text) for each in case["must"] + case["must_not"]
        }
        if summary.answered != case["answered"] or [key for key in has if has[key]] != case["must"]:
            wrong.append(case["focus"])
    assert len(wrong) <= 4, wrong
