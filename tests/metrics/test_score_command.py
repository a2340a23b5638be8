import importlib
import json
import sys
from types import SimpleNamespace

import pytest

from guided_fairseq.metrics import score

PREDICTIONS = ["The council met.\nIt cut the budget.", "", "Rain fell on\u2028Monday"]
REFERENCES = ["Budget cut\nThe council meets", "A bridge reopened", "Heavy rain on Monday"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"id": number, "target": reference, "prediction": prediction}
        for number, (prediction, reference) in enumerate(zip(PREDICTIONS, REFERENCES, strict=True))
    ]
    texts = {
        "run.jsonl": [json.dumps(row) for row in rows],
        "shuffled.jsonl": [json.dumps(row) for row in reversed(rows)],
        "other.jsonl": [json.dumps(row | {"target": "else"}) for row in rows],
        "run.txt": [text.replace("\n", " ") for text in PREDICTIONS],
        "test.target": [text.replace("\n", " . ") for text in REFERENCES],
        "test.csv": ["article;highlights", *(f'x;"{text}"' for text in REFERENCES)],
        "own.jsonl": [json.dumps({"summary": r["prediction"], "gold": r["target"]}) for r in rows],
        "short.txt": ["one", "two"],
        "empty.txt": [],
    }
    for name, lines in texts.items():
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


@pytest.mark.parametrize(
    "arguments",
    [
        "run.jsonl",
        "run.txt test.target",
        "run.txt test.csv",
        "run.txt run.jsonl",
        "other.jsonl test.target",
        "own.jsonl --prediction-field summary --target-field gold",
    ],
)
def test_every_file_layout_prints_what_the_library_returns(gsum, arguments):
    output = gsum("score", *arguments.split(), "--json")
    assert json.loads(output.out) == score(PREDICTIONS, REFERENCES).to_dict()
    assert "1 of 3 rows have an empty prediction" in output.err


def test_the_table_has_each_metric_and_the_signature(gsum):
    lines = gsum("score", "run.jsonl", "--metrics", "rouge,bleu", "meteor-exact").out.splitlines()
    # Row by row: 4 words shared of 7 and 5; none; 3 of 4 and 4.
    assert lines[1].split()[:2] == ["ROUGE-1", f"{(800 / 12 + 0 + 75) / 3:.2f}"]
    assert [line.split()[0] for line in lines[4:6]] == ["BLEU", "METEOR-exact"]
    assert "rouge:pyrouge" in lines[-1] and "sacrebleu:" in lines[-1]


def test_per_row_scores_keep_each_rows_fields(gsum, tmp_path):
    gsum("score", "run.jsonl", "--per-row", "rows.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert [(row["id"], row["prediction"]) for row in rows] == list(enumerate(PREDICTIONS))
    assert [row["rouge1"]["r"] for row in rows] == [80, 0, 75]


def test_against_a_baseline(gsum):
    arguments = "score", "test.target", "run.jsonl", "--against", "run.txt"
    test = json.loads(gsum(*arguments, "--json").out)["against"]["rouge1"]
    assert test["baseline"] + test["difference"] == pytest.approx(100)
    assert test["p_value"] == pytest.approx(2 / 2**3, abs=0.04)  # it wins all three rows
    assert f"{test['difference']:+.2f}" in gsum(*arguments).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run.txt short.txt", "run.txt has 3 rows but short.txt has 2"),
        ("run.jsonl --against short.txt", "run.jsonl has 3 rows but short.txt has 2"),
        ("run.jsonl shuffled.jsonl", "line 1 has the id '0', but shuffled.jsonl, line 1 has '2'"),
        ("run.jsonl --against other.jsonl", "different targets"),
        ("run.txt", "holds no references"),
        ("own.jsonl", "--prediction-field"),
        ("empty.txt empty.txt", "empty.txt has no rows"),
        ("absent.txt test.target", "Cannot read absent.txt"),
        ("run.jsonl --metrics bertscore", "Unknown metric 'bertscore'"),
        ("run.jsonl --per-row rows.csv", ".jsonl"),
    ],
)
def test_mistakes_exit_with_a_message(gsum, arguments, message):
    output = gsum("score", *arguments.split(), status=2)
    assert message in output.err and not output.out


def test_absent_extras_give_the_command_that_installs_them(gsum, monkeypatch):
    class Absent:
        def ensure_loaded(self):
            raise LookupError

    importlib.import_module("nltk")  # it needs its real corpus module to start
    monkeypatch.setitem(sys.modules, "nltk.corpus", SimpleNamespace(wordnet=Absent()))
    arguments = "score", "run.jsonl", "--metrics", "meteor"
    assert "python -m nltk.downloader wordnet" in gsum(*arguments, status=2).err
    monkeypatch.setitem(sys.modules, "nltk.corpus", None)
    assert "pip install nltk" in gsum(*arguments, status=2).err


def test_scores_a_pipe_without_heavy_libraries(command, tmp_path):
    result = command(
        *(
            sys.executable,
            "-X",
            "importtime",
            "-m",
            "guided_fairseq",
            "score",
            "-",
            "short.txt",
            "--json",
        ),
        stdin="one\nthree\n",
        cwd=tmp_path,
    )
    assert json.loads(result.stdout)["rouge1"]["f"] == 50
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "fairseq", "nltk", "sacrebleu", "matplotlib"}
