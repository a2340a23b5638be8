"""Against the original ROUGE-1.5.5 and the published tables."""

import json
import re
import runpy
import subprocess
from pathlib import Path

import pytest

from guided_fairseq.files.input_file import read_lines
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.metrics import score
from guided_fairseq.metrics.stemmer import stem

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/scoring.py"))
PUBLISHED = {"simcls-cnndm": [46.67, 22.15, 43.54], "topic-convs2s-xsum": [31.89, 11.54, 25.75]}
MEASURES = ("rouge1", "rouge2", "rougeL")
# How each tool's users give Perl a tokenized line.
FOR_PERL = {
    "pyrouge": BENCHMARK["one_sentence_a_line"],
    "files2rouge": lambda line: line.replace(" . ", " .\n"),
}


@pytest.fixture
def perl(tmp_path, missing):
    try:
        subprocess.run(["perl", "-MXML::Parser", "-MDB_File", "-e1"], check=True)
    except (OSError, subprocess.CalledProcessError):
        missing("Perl with XML::Parser (libxml-parser-perl)")

    def loaded(preset, predictions, references):
        script = BENCHMARK["Perl"](tmp_path, irregular=preset == "pyrouge")
        script.load(predictions, references)
        return script

    return loaded


def disagreeing(scores, script):
    """The rows where any of the nine figures differs in the fourth decimal."""
    expected = script.rows()
    assert len(expected) == 3 * len(scores)
    return [
        number
        for number, row in enumerate(scores.rows())
        if any(
            abs(row[name][part] / 100 - expected[number, name][part]) >= 5e-5
            for name in MEASURES
            for part in "prf"
        )
    ]


def published_pairs(data, name, count):
    return [
        list(read_lines(data / f"rouge/{name}.{side}.gz"))[:count] for side in ("hypo", "target")
    ]


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_figures(gsum, data, name):
    files = (data / f"rouge/{name}.{side}.gz" for side in ("hypo", "target"))
    result = json.loads(gsum("score", *files, "--json", "--samples", 0).out)
    assert [result[m]["f"] for m in MEASURES] == pytest.approx(PUBLISHED[name], abs=0.03)


@pytest.mark.parametrize("preset", FOR_PERL)
@pytest.mark.parametrize("count", [60, pytest.param(2000, marks=pytest.mark.slow)])
def test_real_pairs_agree(perl, data, preset, count):
    cnn = published_pairs(data, "simcls-cnndm", count * 3 // 4)
    xsum = published_pairs(data, "topic-convs2s-xsum", count // 4)
    predictions, references = cnn[0] + xsum[0], cnn[1] + xsum[1]
    script = perl(preset, *([*map(FOR_PERL[preset], side)] for side in (predictions, references)))
    wrong = disagreeing(score(predictions, references, preset=preset), script)
    print(f"{preset}: {count - len(wrong)} of {count} agree; the others are {wrong}")
    assert len(wrong) <= count // 1000


def test_the_comparison_notices_the_wrong_preset(perl, data):
    sides = published_pairs(data, "topic-convs2s-xsum", 60)
    assert disagreeing(score(*sides, preset="files2rouge"), perl("pyrouge", *sides))


def test_cased_text_of_one_sentence_a_line_agrees(perl, data):
    references = [row.target for row in RowFile(data / "cnn/valid.jsonl.gz")][:60]
    predictions = [*references[1:], "Café İstanbul's $5.5m — naïve_K co-op\nwent 3-2"]
    references[-1] = "caf stanbul 5m\nna ve k\ngo co op 2"
    assert not disagreeing(score(predictions, references), perl("pyrouge", predictions, references))


def test_awkward_rows_agree(perl):
    pairs = [
        ("", "a cat"),
        ("...", "a cat"),
        ("cat", "cat"),
        ("the the the the", "the cat\nthe dog"),
        ("a b\na b", "b a b a\na b"),
        ("better geese were offered", "the best goose is an offer\ngood"),
    ]
    sides = [list(side) for side in zip(*pairs, strict=True)]
    assert not disagreeing(score(*sides), perl("pyrouge", *sides))


def test_stems_equal_perls_for_a_whole_vocabulary(perl, data):
    text = " ".join(read_lines(data / "rouge/simcls-cnndm.target.gz"))
    vocabulary = sorted(
        set(re.findall(r"[a-z0-9]{4,}", text)) | {"yyying", "sayyed", "ions", "sses"}
    )
    script = (BENCHMARK["RELEASE"] / "ROUGE-1.5.5.pl").read_text(encoding="latin-1")
    stemmer = script[script.index("local %step2list;") :]
    program = stemmer + '\ninitialise(); while (<STDIN>) { chomp; print stem($_), "\\n" }'
    stems = subprocess.run(
        ["perl", "-e", program], input="\n".join(vocabulary), capture_output=True, text=True
    ).stdout.split()
    assert len(vocabulary) > 30_000
    assert [stem(word, irregular=False) for word in vocabulary] == stems


def test_files2rouge_report_has_perls_layout_and_intervals(perl, gsum, data, tmp_path):
    sides = published_pairs(data, "topic-convs2s-xsum", 150)
    for name, lines in zip(("hypo", "target"), sides, strict=True):
        (tmp_path / name).write_text("\n".join(lines))
    ours = gsum("score", tmp_path / "hypo", tmp_path / "target", "--preset", "files2rouge").out
    theirs = perl("files2rouge", *sides).report(1000)
    figure = re.compile(r"0\.\d{5}")
    assert figure.sub("X", ours).startswith(figure.sub("X", theirs))
    # The two draw different samples.
    assert [*map(float, figure.findall(ours))] == pytest.approx(
        [*map(float, figure.findall(theirs))], abs=0.004
    )
