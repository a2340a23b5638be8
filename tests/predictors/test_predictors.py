"""Predicted keywords and relations, and each split's guidance. The texts are model-written."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_task import ROOT, TINY, read_rows, write_rows

from guided_fairseq import InputError, predictors
from guided_fairseq.cli import prepare
from guided_fairseq.guidance import Guide, GuideOptions, english
from guided_fairseq.guidance.sentence_predictor import bundled_predictor
from guided_fairseq.predictors.loading import as_guidance
from guided_fairseq.text.rows import Row

ROWS = [
    {"source": "Dogs bark. The storm closed schools.", "target": "storm closed schools"},
    {"source": "Cats nap. The mayor raised taxes.", "target": "mayor raised taxes"},
]


def shouting_model(*kinds):
    """Stands in for a trained one. It cannot be pickled, so it never reaches a worker."""
    return SimpleNamespace(
        name="loud.pt",
        kinds=kinds,
        files=[],
        predict=lambda kind, sources, count: [source.split()[0].upper() for source in sources],
    )


@pytest.mark.slow
def test_a_trained_predictor_writes_the_oracles_keywords(gsum, fairseq, tmp_path):
    rows, oracle = write_rows(tmp_path / "rows.jsonl", ROWS), tmp_path / "oracle.jsonl"
    gsum("guide", "keywords", rows, "--oracle", "--tagger", "none", "--output", oracle)
    flags = ["--target-field", "guidance", "--guidance", "none", "--tokenizer", "words"]
    gsum("prepare", "--train", oracle, "--valid", oracle, *flags, "--output", tmp_path / "bin")
    flags = ["--max-update", 40, "--disable-validation", "--save-interval", 40]
    fairseq("train", tmp_path / "bin", *TINY, *flags, "--save-dir", tmp_path / "model")

    bare = write_rows(tmp_path / "bare.jsonl", [{"source": row["source"]} for row in ROWS])
    model = ["--model", tmp_path / "model"]
    printed = gsum("guide", "keywords", bare, *model).out
    assert printed == "storm, closed, schools\nmayor, raised, taxes\n"
    printed = gsum("guide", "keywords,sentences", bare, *model, "--top", 1).out
    [first], [second] = (bundled_predictor().select(row["source"], 1) for row in ROWS)
    assert printed == f"storm {first}\nmayor {second}\n"
    assert "Say which" in gsum("guide", "keywords,relations", bare, *model, status=2).err
    assert "not sentences" in gsum("guide", "sentences", bare, *model, status=2).err


def test_a_guided_summarizer_is_no_predictor(gsum, small_bart, tmp_path):
    gsum("convert", small_bart, "--output", tmp_path / "start")
    rows = write_rows(tmp_path / "rows.jsonl", ROWS)
    refused = gsum("guide", "keywords", rows, "--model", tmp_path / "start/model.pt", status=2)
    assert "is a guided summarizer" in refused.err


@pytest.mark.parametrize(
    "kind, written, count, expected",
    [
        ("keywords", "26,000, U.S., dam, Dam, , flood,", 0, "26,000, U.S., dam, flood"),
        ("keywords", "dam, dam, flood, town", 2, "dam, flood"),
        (
            "relations",
            "Rain hit us. Rain hit us. Dams broke. We left.",
            2,
            "Rain hit us.\nDams broke.",
        ),
        ("relations", "", 5, ""),
    ],
)
def test_written_guidance_gets_the_oracles_layout(kind, written, count, expected):
    assert as_guidance(kind, written, count) == expected


@given(st.lists(st.sampled_from(["a", "B", "b", "1,000", ""])), st.integers(1, 4))
def test_keywords_are_few_distinct_and_not_invented(items, count):
    kept = list(filter(None, as_guidance("keywords", ", ".join(items), count).split(", ")))
    assert set(kept) <= set(items)
    assert len(kept) == min(count, len({item.lower() for item in items if item}))


def test_a_model_stays_in_this_process_and_never_serves_the_oracle():
    options = GuideOptions(model=shouting_model("relations"), workers=2)
    rows = [Row(source=f"row{number} here", target="here") for number in range(300)]
    found = [row.guidance for row in Guide("relations", options=options).annotate(rows)]
    assert found == [f"ROW{number}" for number in range(300)]
    with pytest.raises(InputError, match="without references"):
        list(Guide("relations", oracle=True, options=options).annotate(rows))


def test_a_changed_model_is_another_job(tmp_path):
    model = shouting_model("sentences")
    model.files = [tmp_path / "model.pt"]
    settings = []
    for content in ("one", "two"):
        model.files[0].write_text(content)
        settings.append(Guide("sentences", options=GuideOptions(model=model)).settings)
    assert settings[0] != settings[1]


# The reference is about the sentence that a predictor passes over.
ORACLE, AUTOMATIC = "Dogs bark.", "The storm closed schools."


@pytest.mark.parametrize(
    "flags, train, test",
    [
        ([], ORACLE, AUTOMATIC),
        (["--train-guidance", "auto"], AUTOMATIC, AUTOMATIC),
        (["--test-guidance", "oracle"], ORACLE, ORACLE),
        (["--guidance-model", "loud.pt"], ORACLE, "DOGS"),
        (["--guidance-model", "sentences=loud.pt", "--train-guidance", "auto"], "DOGS", "DOGS"),
    ],
)
def test_each_split_gets_the_guidance_asked_for(gsum, tmp_path, monkeypatch, flags, train, test):
    found = {}

    def record(splits, tokenizer, folder):
        found.update({split: next(iter(rows)).guidance for split, (rows, _) in splits.items()})

    monkeypatch.setattr(prepare, "binarize", record)
    monkeypatch.setattr(predictors, "load_predictor", lambda *_: shouting_model("sentences"))
    # Any of these flags asks for guidance to be found, even where the rows have their own.
    row = ROWS[0] | {"target": "dogs bark"} | ({"guidance": "given"} if flags else {})
    path = write_rows(tmp_path / "rows.jsonl", [row])
    flags = [*flags, "--top", 1, "--tokenizer", "words", "--output", tmp_path / "bin"]
    gsum("prepare", "--train", path, "--valid", path, "--test", path, *flags)
    assert found == {"train": train, "valid": train, "test": test}


def test_an_oracle_for_the_test_split_needs_its_references(gsum, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", ROWS)
    bare = write_rows(tmp_path / "bare.jsonl", [{"source": "Dogs bark."}])
    flags = ["--test", bare, "--test-guidance", "oracle", "--output", tmp_path / "bin"]
    refused = gsum("prepare", "--train", rows, "--valid", rows, *flags, status=2)
    assert "bare.jsonl, line 1: no target" in refused.err


@pytest.mark.slow
def test_the_recipe_runs_from_rows_to_predicted_relations(command, missing, small_bart, tmp_path):
    if not english.has_spacy():
        missing("spaCy and en_core_web_sm")
    rows = write_rows(tmp_path / "rows.jsonl", ROWS)
    arguments = [ROOT / "examples/predictor.sh", "relations", rows, rows, tmp_path]
    result = command(*arguments, env={"SMALL": "1", "BART": str(small_bart)})
    assert "ROUGE-1" in result.stdout
    assert "closed schools" in read_rows(tmp_path / "train.jsonl")[0]["guidance"]
    predicted = (tmp_path / "predicted.txt").read_text().splitlines()
    assert len(predicted) == len(ROWS) and all(predicted)
