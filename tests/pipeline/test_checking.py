"""`gsum check` and `check`, with a stand-in for the model. The texts are model-written."""

import csv
import io
import json
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_task import ROOT, read_rows, write_rows

from guided_fairseq import Document, InputError, check
from guided_fairseq.inference.judge import Judges
from guided_fairseq.pipeline.checker import Checker
from guided_fairseq.pipeline.checking import MAX_SUMMARY_CHARACTERS
from guided_fairseq.pipeline.premises import Premises
from guided_fairseq.pipeline.speakers import Speakers
from guided_fairseq.text.sentences import split_sentences

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
SENTENCES = split_sentences(ARTICLE)
NOTICE = "# Keys\n\nA lost key costs £15.\n\n# Food\n\nMembers may not keep food in a locker.\n"
TRUE, FALSE = "The fee for a lost key is £15.", "Members may keep food in a Zenith locker."


@pytest.fixture
def files(tmp_path, trusting):
    trusting.add(FALSE)
    (tmp_path / "notice.md").write_text(NOTICE, encoding="utf-8")
    (tmp_path / "summary.txt").write_text(f"{TRUE} {FALSE}", encoding="utf-8")
    return tmp_path / "notice.md", tmp_path / "summary.txt"


def test_each_sentence_gets_its_verdict_its_evidence_and_its_place(gsum, files):
    assert gsum("check", *files).out.splitlines() == [
        f"Follows: {TRUE}",
        '  [sentence 2, under "Keys"] A lost key costs £15.',
        "",
        f"Does not follow: {FALSE}",
        '  Did not find "Zenith" in the document.',
        '  [sentence 4, under "Food"] Members may not keep food in a locker.',
        "",
        "Sentences that follow: 1 of 2. The checker can be wrong.",
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff{}\r\n\r\n{}\r\n",
        "- {}\n- {}",
        "1. {}\n2. {}\n",
        "• {}\n\n• {}",
        "**{}** {}",
        "* {}\n* {}",
    ],
)
def test_a_summary_as_people_paste_it(gsum, files, monkeypatch, typed):
    content = typed.format(TRUE, FALSE).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert gsum("check", files[0], "-").out == gsum("check", *files).out


def test_rows_gain_two_fields_and_lose_none(gsum, files, tmp_path):
    predictions = [TRUE, f"{TRUE}\n{FALSE}", "", "তালা বন্ধ ছিল।"]
    rows = [{"source": NOTICE, "prediction": each, "evidence": "mine"} for each in predictions]
    gsum("check", given := write_rows(tmp_path / "rows.jsonl", rows), "--output", given)
    found = read_rows(given)
    assert [row["follows"] for row in found] == [True, False, None, None]
    assert [{name: row[name] for name in rows[0]} for row in found] == rows
    assert [each["follows"] for each in found[1]["prediction_evidence"]] == [True, False]


def test_a_table_comes_back_as_a_table_or_as_json(gsum, files, tmp_path):
    with (table := tmp_path / "in.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Article", "Summary"], [NOTICE, FALSE]])
    assert "--prediction-field" in gsum("check", table, status=2).err
    arguments = "check", table, "--prediction-field", "summary"
    assert json.loads(gsum(*arguments).out)["follows"] is False
    gsum(*arguments, "--output", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file, delimiter=";")
    assert (row["follows"], json.loads(row["evidence"])[0]["sentence"]) == ("False", FALSE)


def test_one_pair_can_be_saved_as_a_row(gsum, files, tmp_path):
    gsum("check", *files, "--output", tmp_path / "out.jsonl")
    assert read_rows(tmp_path / "out.jsonl")[0]["evidence"][0]["sections"] == ["Keys"]


def test_mistakes(gsum, files, tmp_path):
    (empty := tmp_path / "empty.txt").write_text("\n")
    (long := tmp_path / "long.txt").write_text("It rained. " * MAX_SUMMARY_CHARACTERS)
    rows = write_rows(tmp_path / "rows.jsonl", [{"source": NOTICE, "prediction": TRUE}])
    for arguments, said in [
        ([files[0]], "name its summary's file"),
        ([files[0], empty], "has no text"),
        ([files[0], long], "The document comes before the summary"),
        ([files[0], "It rained. " * 40], "SUMMARY names a file"),
        ([rows, files[1]], "has rows"),
        (["-", "-"], "Only one"),
        ([rows, "--output", tmp_path / "out.txt"], ".jsonl"),
    ]:
        assert said in gsum("check", *arguments, status=2).err
    with pytest.raises(InputError, match="must be one string"):
        check(NOTICE, [TRUE])


def test_python_gives_the_same(model, files):
    found = check(NOTICE, f"{TRUE} {FALSE}")
    assert [each.follows for each in found.evidence] == [True, False] and not found
    assert model.check(NOTICE, f"{TRUE} {FALSE}") == found and check(NOTICE, TRUE)


@pytest.mark.parametrize(
    ("document", "claim"),
    [
        ("The water is safe? No, it is not.", "The water is safe."),
        ("The fee rose by 5% last year.", "The fee rose by $5 last year."),
        ("Add 3/4 cup of milk.", "Add 3-4 cup of milk."),
        ("The dose is 1.5 mg a day.", "The dose is 15 mg a day."),
        ("Use sizes 1 5 and 9 today.", "Use sizes 15 and 9 today."),
        ("It was -5 degrees at dawn.", "It was 5 degrees at dawn."),
        ("☐ Mould was found in the cellar.", "Mould was found in the cellar."),
        ("Members may not:\n- Keep food in a locker.\n- Run.", "Keep food in a locker."),
    ],
)
def test_the_same_words_are_no_copy(trusting, document, claim):
    trusting.add(claim)
    assert check(document, claim).follows is False


def test_nothing_follows_from_nothing_and_a_refusal_claims_nothing(trusting):
    assert check("", TRUE).follows is False
    assert check(NOTICE, "The document does not say.").evidence == []
    assert [each.sentence for each in check(NOTICE, f"> Yes. *{TRUE}*\n\n---").evidence] == [TRUE]


def test_a_copy_needs_no_model_and_anything_else_is_never_passed_without_one(monkeypatch):
    def absent(_):
        raise InputError("The checker is missing.")

    monkeypatch.setattr(Judges, "_judge", property(absent))
    assert check(ARTICLE, ARTICLE).follows
    with pytest.raises(InputError, match="missing"):
        check(NOTICE, TRUE)


@given(
    st.lists(st.sampled_from(range(len(SENTENCES))), min_size=1, max_size=2), st.integers(0, 300)
)
def test_a_premise_holds_what_a_claim_joins_wherever_it_stands(places, padding):
    filler = [f"Crate {number} was stacked." for number in range(padding)]
    document = Document(" ".join([*filler, *SENTENCES[:5], *filler, *SENTENCES[5:]]))
    claim = " and ".join(" ".join(SENTENCES[place].split()[1:-1]) for place in places)
    premise = Premises(document).of(claim, 130)
    assert len(premise.split()) <= 130 and all(SENTENCES[place] in premise for place in places)


def test_a_premise_names_the_speaker_and_has_the_assent():
    talk = [f"Chair: Item {n} is done.\nClerk: Item {n} is noted.\n" for n in range(80)]
    talk[40] = "Chair: Thanks. Could you phone the roofer?\nTreasurer: Yes, gladly.\n"
    premise = Premises(Document("".join(talk))).of("Someone will phone the roofer.", 60)
    assert "Could you phone the roofer? Treasurer: Yes, gladly." in premise


TALK = Document(
    "Chair: Who will pay the roofer?\nTreasurer: I will pay the roofer on Monday.\n"
    "Chair: Good. The drains come next.\nTreasurer: Fine.\nChair: That is all."
)


@pytest.mark.parametrize(
    ("claim", "rival"),
    [
        ("The Chair will pay on Monday.", "The Treasurer will pay on Monday."),
        (
            "The Chair told the Treasurer to pay Monday.",
            "The Treasurer told the Chair to pay Monday.",
        ),
        ("The Treasurer will pay on Monday.", None),
        ("The chairs will be paid for on Monday.", None),
    ],
)
def test_a_claim_passes_only_if_it_beats_the_speaker_who_used_its_words(claim, rival):
    for lead in (0.1, 1):
        margins = {claim: 2, rival: 2 - lead}
        judge = SimpleNamespace(premise_words=230, margin=lambda _, said: margins[said])  # noqa: B023
        checker = Checker(TALK, lambda _: judge)  # noqa: B023
        assert checker.check(claim).follows is (not rival or lead == 1)
    assert Speakers(TALK.sentences).rival(claim, TALK.sentences) == rival


def test_a_name_that_the_document_lacks_fails_whatever_the_model_says(trusting):
    assert check(NOTICE, "The fee for a lost Zenith key is £15.").follows is False


@pytest.mark.parametrize(
    ("opening", "is_a_claim"),
    [
        ("Here's the summary within 46 words:", False),
        ("**The notice, summarized:**\r\n", False),
        ("Zenith fines members in 46 ways:", True),
        ("It fined 46 members. A summary follows:", True),
    ],
)
def test_only_an_opening_line_about_the_summary_is_passed_over(trusting, opening, is_a_claim):
    assert check(NOTICE, f"{opening}\n{TRUE}").follows is not is_a_claim
