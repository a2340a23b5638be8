"""No command replaces a field that the rows came with. The texts are model-written."""

import csv
import json

import pytest
from toy_task import ROOT, read_rows, write_rows

from guided_fairseq.files.row_file import RowFile

MODEL = ["--model", ROOT / "tests/stored/v1/guided_bart.pt", "--raw", "--max-len", 3]
ROW = {"source": "The ferry stayed in port. Winds were high.", "target": "No ferry sailed."}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rows(tmp_path):
    return lambda *fields: write_rows(tmp_path / "rows.jsonl", [ROW | each for each in fields])


@pytest.mark.parametrize(
    ("own", "flags", "ours"),
    [
        ("prediction", [], "gsum_prediction"),
        ("Prediction", [], "gsum_prediction"),
        ("evidence", ["--evidence"], "prediction_evidence"),
        ("candidates", ["--all-candidates"], "prediction_candidates"),
        ("guidance", ["--auto", "sentences"], "gsum_guidance"),
    ],
)
def test_summarize_keeps_the_field_and_names_its_own(gsum, rows, own, flags, ours):
    file = rows({}, {own: "mine"})
    assert repr(ours) in gsum("summarize", file, *MODEL, *flags, "--output", file).err
    first, second = read_rows(file)
    assert second[own] == "mine" and ours in second
    assert own not in first and ours in first  # one name serves the whole file


def test_each_run_on_its_own_output_keeps_the_one_before(gsum, rows):
    file = rows({})
    for name in ("prediction", "gsum_prediction", "gsum2_prediction"):
        (before,) = read_rows(file)
        gsum("summarize", file, *MODEL, "--evidence", "--output", file)
        (after,) = read_rows(file)
        assert after.items() > before.items()
        assert after.keys() - before.keys() >= {name, name.replace("prediction", "evidence")}


def test_an_empty_prediction_column_is_filled(gsum, tmp_path):
    (tmp_path / "a.csv").write_text("prediction,text\n,The ferry stayed in port.\n")
    gsum("summarize", "a.csv", *MODEL, "--keep-fields", "--output", "out.csv")
    header, _ = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header[:2] == ["prediction", "text"] and "gsum_prediction" not in header


def test_score_and_analyze_read_the_newest_prediction_and_say_so(gsum, rows):
    file = rows({"Prediction": "Buses ran.", "gsum_prediction": ROW["target"]})
    result = gsum("score", file, "--json", "--per-row", "scored.jsonl")
    assert json.loads(result.out)["rouge1"]["f"] == 100 and "'gsum_prediction'" in result.err
    own = gsum("score", file, "--json", "--prediction-field", "prediction").out
    assert json.loads(own)["rouge1"]["f"] == 0
    result = gsum("analyze", file, "--json")
    assert (
        json.loads(result.out)["scores"]["rows"][0][1] == 100 and "'gsum_prediction'" in result.err
    )


def test_scores_by_row_keep_a_prediction_that_was_not_scored(gsum, rows, tmp_path):
    file = rows({"prediction": "mine", "draft": "Buses ran."})
    gsum("score", file, "--prediction-field", "draft", "--per-row", "scored.jsonl")
    (row,) = read_rows(tmp_path / "scored.jsonl")
    assert (row["prediction"], row["gsum_prediction"]) == ("mine", "Buses ran.")


def test_guide_keeps_guidance_and_references_and_the_next_command_reads_ours(gsum, rows, tmp_path):
    own = {"guidance": "port", "guidance_format": 2, "guidance_kinds": "keywords"}
    (tmp_path / "a.target").write_text("High winds.\n")
    flags = ["--oracle", "--references", "a.target", "--output", file := rows(own)]
    assert "'gsum_guidance'" in gsum("guide", "sentences", file, *flags).err
    (row,) = RowFile(file)
    assert row.fields.items() > (ROW | own).items() and row.target == "High winds."
    assert (row.guidance, row.guidance_kinds) == ("Winds were high.", ("sentences",))
    (row,) = RowFile(file, names={"guidance": "guidance"})
    assert (row.guidance, row.guidance_kinds) == ("port", ("keywords",))


def test_a_file_of_guidance_leaves_the_rows_own(gsum, rows, tmp_path):
    (tmp_path / "a.z").write_text("winds\nferry\n")
    file = rows({"guidance": "port"}, {"guidance": ""})
    gsum("summarize", file, *MODEL, "--guidance", "a.z", "--output", file)
    found = [(row.fields["guidance"], row.guidance) for row in RowFile(file)]
    assert found == [("port", "winds"), ("", "ferry")]


@pytest.mark.parametrize("made", ["halves", "random-guidance"])
def test_rows_made_for_a_test_set_the_users_fields_aside(gsum, rows, made):
    file = rows({"Guidance": "port", "prediction": "mine"})
    gsum("analyze", file, "--make", made, "--output", "made.jsonl")
    row, *_ = RowFile("made.jsonl")
    assert (row.fields["original_Guidance"], row.fields["original_prediction"]) == ("port", "mine")
    assert row.guidance != "port" and row.prediction is None


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx"])
def test_a_run_that_ignored_the_guidance_counts_as_unguided(gsum, rows, suffix):
    plain, guided = f"plain.{suffix}", f"guided.{suffix}"
    flags = [*MODEL, "--keep-fields", "--output"]
    gsum("summarize", rows({"guidance": "port"}), "--no-guidance", *flags, plain)
    assert [row.guidance for row in RowFile(plain)] == ["port"]
    gsum("summarize", plain, *flags, guided)
    tables = json.loads(gsum("analyze", plain, guided, "--json").out)
    assert [row[0] for row in tables["guidance_quality"]["rows"]] == ["guided"]
