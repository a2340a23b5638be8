"""The texts here are model-written."""

import json

import pytest

from guided_fairseq.analysis.entailment import premises
from guided_fairseq.analysis.faithfulness import faithfulness
from guided_fairseq.analysis.study import Study

SOURCE = (
    "The council met on Monday. It rained all day. Members voted to close the old bridge. "
    "Repairs will cost two million dollars. The mayor opposed the plan."
)


def test_the_premise_covers_a_claim_that_joins_distant_sentences():
    assert premises(SOURCE, ["The council met and the mayor opposed the plan."], "en") == [
        "The council met on Monday. The mayor opposed the plan."
    ]
    assert premises("", ["Anything."], "en") == [""]


def test_verdicts_are_counted_by_sentence_and_by_summary():
    asked = []

    def judge(source, claims):
        asked.extend(claims)
        return [claim.rstrip(".") in source for claim in claims]

    summaries = ["It rained all day.", "The council met.\nIt snowed.", ""]
    study = Study(["It snowed."] * 3, {"ours": summaries}, {}, [SOURCE] * 3)
    section = faithfulness(study, judge, "a-model", 100)
    assert section.tables[0].rows == [
        ["ours", 3, 100 / 3, 200 / 3, 100 / 3],
        ["references", 3, 0, 0, 0],
    ]
    assert set(asked) == {"It snowed.", "The council met."}
    assert "automatic" in section.title and "a-model" in section.text
    assert faithfulness(study, judge, "a-model", 2).tables[0].rows[1][1] == 2


def test_a_folder_without_a_model_is_explained(gsum, tmp_path):
    rows = tmp_path / "run.jsonl"
    rows.write_text(json.dumps({"source": SOURCE, "target": "a", "prediction": "b"}))
    arguments = "analyze", rows, "--faithfulness", "--entailment-model", tmp_path
    assert "Cannot load the entailment model" in gsum(*arguments, status=2).err
    (tmp_path / "config.json").write_text('{"model_type": "bart"}')
    assert "no label named entailment" in gsum(*arguments, status=2).err
    (tmp_path / "config.json").write_text(
        '{"model_type": "bart", "id2label": {"0": "ENTAILMENT", "1": "other"}}'
    )
    assert "Cannot load the entailment model" in gsum(*arguments, status=2).err


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--entailment-model", "facebook/bart-large-mnli"]])
def test_the_real_models_tell_true_from_false(gsum, tmp_path, flags):
    summaries = {
        "true": "The bridge will be closed.\nThe mayor was against the plan.",
        "false": "The mayor supported the plan.\nRepairs will cost nine dollars.",
    }
    for name, summary in summaries.items():
        row = {
            "source": SOURCE.replace("old", "old </s>"),
            "target": "The council met\nIt was a dry day",
            "prediction": summary,
        }
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(row))
    files = (tmp_path / f"{name}.jsonl" for name in summaries)
    report = json.loads(gsum("analyze", *files, "--faithfulness", "--json", *flags).out)
    assert report["faithfulness"]["rows"] == [
        ["true", 2, 0, 100, 100],
        ["false", 2, 0, 0, 0],
        ["references", 2, 0, 50, 0],
    ]
