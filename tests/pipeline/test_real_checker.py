"""The checker that ships. The texts are model-written, but for those from $GSUM_DATA."""

import json

import numpy as np
import pytest
import torch
import transformers
from test_answers import FAULTS, TALK
from toy_task import write_rows

from guided_fairseq import check
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.inference.judge import NO, THRESHOLD, YES, Judges, prompt

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("answers")]
SAYINGS = "Simple is better than complex. Flat is better than nested. Sparse is better than dense."
CRATES = " ".join(f"Crate {number} was stacked in the yard." for number in range(3000))
LONG = f"The new foreman is called Ruiz. {CRATES} Ruiz has banned smoking on the site. {CRATES}"
CASES = [
    (FAULTS, "The slipping clutch cost 1,450.", True),
    (FAULTS, "The flat tyre cost 1,450.", False),
    (FAULTS, "The red van with a flat tyre cost 35.", False),
    (TALK, "The Caretaker will clear the drains by Thursday.", True),
    (TALK, "The Caretaker will get three quotes.", True),
    (TALK, "The drains will be cleared by Thursday.", True),
    (TALK, "The Treasurer will clear the drains by Thursday.", False),
    (TALK, "Chair will pay the roofer.", False),
    (SAYINGS, "Flat is preferable to nested.", True),
    (SAYINGS, "Nested is better than flat.", False),
    (LONG, "The new foreman has banned smoking.", True),
    (LONG, "The new foreman has allowed smoking.", False),
]


@pytest.mark.parametrize(("document", "claim", "follows"), CASES, ids=[case[1] for case in CASES])
def test_rows_turns_and_sentences_that_stand_far_apart(document, claim, follows):
    assert check(document, claim).follows is follows


def test_a_claim_that_is_too_long_to_read_does_not_pass():
    assert check(SAYINGS, f"Flat is {'very, ' * 400}much better than nested.").follows is False


def test_it_computes_what_transformers_does(gsum, tmp_path):
    gsum("convert", "checker", "--to", "transformers", "--output", tmp_path)
    pieces = transformers.AutoTokenizer.from_pretrained(tmp_path)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    pairs = [(" ".join(document.split()), claim) for document, claim, _ in CASES[:-2]]
    batch = pieces([prompt(*pair) for pair in pairs], padding=True, return_tensors="pt")
    with torch.no_grad():
        logits = model(**batch, decoder_input_ids=torch.zeros(len(pairs), 1).long()).logits[:, 0]
    theirs = logits[:, pieces.encode(YES)[0]] - logits[:, pieces.encode(NO)[0]]
    judge = Judges().required_for("English")
    np.testing.assert_allclose([judge.margin(*it) + THRESHOLD for it in pairs], theirs, atol=0.6)


def test_it_agrees_with_people_on_a_source_that_it_never_saw(gsum, data, tmp_path):
    rows = [row.fields for row in RowFile(data / "checks/cliff.jsonl.gz")][::3]
    output = gsum("check", write_rows(tmp_path / "rows.jsonl", rows)).out
    found = list(map(json.loads, output.splitlines()))
    agreed = [
        [row["follows"] is side for row in found if row["true"] is side] for side in (True, False)
    ]
    assert np.mean(list(map(np.mean, agreed))) > 0.65
