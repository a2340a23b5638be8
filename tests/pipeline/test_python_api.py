"""`explain`, the names in errors, and the caller's process."""

import re

import pytest
from toy_task import ROOT, read_rows, write_rows

from guided_fairseq import Guidance, InputError, find_evidence

ARTICLE = "The river rose. Two bridges closed. Schools stay open."
CUT = "Truncated the source of this document to 64 tokens. {} reads the whole."


def test_explain_gives_the_summary_with_its_notes_and_evidence(model):
    documents = [ARTICLE, f"{ARTICLE} " * 9, ""]
    found = model.explain(documents, raw=True, keywords="bridges")
    assert list(map(str, found)) == model.summarize(documents, raw=True, keywords="bridges")
    assert found[0].evidence == find_evidence(ARTICLE, found[0].text) != []
    assert found[0].candidates[0].guidance == "Two bridges closed."
    assert [each.notes for each in found] == [
        [],
        [CUT.format("`long=True`")],
        ["Found no text that the model reads in this document."],
    ]
    assert (
        "guidance of this document to 64"
        in model.explain("Hi.", raw=True, guidance="Rain. " * 99).notes[0]
    )
    retrieved = Guidance.of("retrieved", "A storm hit.")
    assert "other articles' facts" in model.explain(ARTICLE, raw=True, guidance=retrieved).notes[0]


def test_the_command_gives_notes_in_rows_or_on_standard_error(gsum, small_bart, tmp_path):
    long = f"{ARTICLE} " * 9
    rows = [{"source": long}, {"source": long, "Notes": "Mine"}, {"source": ARTICLE}]
    rows.append({"source": ARTICLE, "prediction": "Earlier", "notes": ["Checked"]})
    flags = [
        "summarize",
        "--raw",
        write_rows(tmp_path / "rows.jsonl", rows),
        "--model",
        small_bart,
    ]
    assert f"rows.jsonl, line 2: {CUT.format('--long')}" in gsum(*flags).err

    def notes(*more):
        gsum(*flags, "--output", output := tmp_path / "out.jsonl", *more)
        return [{k: v for k, v in row.items() if "notes" in k.lower()} for row in read_rows(output)]

    cut, rest = {"gsum_notes": [CUT.format("--long")]}, [{}, {"notes": ["Checked"]}]
    assert notes() == [cut, {"Notes": "Mine"} | cut, *rest]
    assert notes("--long") == [{}, {"Notes": "Mine"}, *rest]


def test_an_unknown_keyword_is_refused(model):
    with pytest.raises(TypeError, match="'max_length'"):
        model.summarize(ARTICLE, max_length=5)
    with pytest.raises(TypeError, match="'focus'"):
        model.stream([(ARTICLE, "")], focus="rain")


@pytest.mark.parametrize(
    "options",
    [
        {"strength": 2},
        {"beam": 99},
        {"min_len": 9, "max_len": 3},
        {"max_len": 999},
        {"lenpen": 11},
        {"no_repeat_ngram_size": -1},
    ],
)
def test_an_error_spells_an_option_as_its_caller_does(model, small_bart, gsum, options):
    with pytest.raises(InputError) as raised:
        model.summarize(ARTICLE, raw=True, **options)
    flags = {f"--{name.replace('_', '-')}": value for name, value in options.items()}
    arguments = [ROOT / "examples/article.txt", *(f"{k}={v}" for k, v in flags.items())]
    error = gsum("summarize", "--raw", *arguments, "--model", small_bart, status=2).err
    assert re.findall(r"`(\w+)`|--", str(raised.value)) == list(options)
    assert re.findall(r"(?<= )--[\w-]+|`", error) == list(flags)


PROCESS = """
import csv, ctypes, logging, os, random, signal, sys
import torch

def state():
    return {
        "cells": csv.field_size_limit(),
        "threads": torch.get_num_threads(),
        "classes": set(torch.serialization.get_safe_globals()),
        "modes": (torch.is_grad_enabled(), torch.get_default_dtype()),
        "seeds": (torch.get_rng_state().tolist(), random.getstate()),
        "logging": (list(logging.root.handlers), logging.root.level),
        "places": (list(sys.path), os.getcwd()),
        "Ctrl-C": signal.getsignal(signal.SIGINT),
        "environment": dict(os.environ),
    }

class Libc(ctypes.CDLL):
    def __getattr__(self, name):
        assert name != "mallopt"
        return super().__getattr__(name)

ctypes.CDLL = Libc
torch.set_num_threads(2)
if sys.argv[1] == "allowed":
    import argparse
    torch.serialization.add_safe_globals([argparse.Namespace])
before = state()

from guided_fairseq import Summarizer
from guided_fairseq.guidance import Guide, GuideOptions
from guided_fairseq.metrics import score
from guided_fairseq.predictors import load_predictor
from guided_fairseq.text.rows import Row

stored, bart, corpus = sys.argv[2:]
for model in (bart, f"{stored}/guided_bart.pt", f"{stored}/gru_copy.pt"):
    Summarizer.from_pretrained(model).explain(["cat owl"] * 2, keywords="owls", candidates=True)
extractor = load_predictor(f"{stored}/bert_ext.pt")
options = GuideOptions(model=extractor, corpus=corpus, index=corpus + "s")
list(Guide("sentences,retrieved", options=options).annotate([Row("cat owl")]))
score(["cat"], ["cat owl"], metrics=["rouge", "bleu"])
print([name for name, value in state().items() if value != before[name]])
"""


@pytest.mark.parametrize("classes", ["none", pytest.param("allowed", marks=pytest.mark.slow)])
def test_nothing_changes_in_the_callers_process(command, small_bart, tmp_path, classes):
    (corpus := tmp_path / "corpus.csv").write_text(f"source,target\n{'cat ' * 50_000},owl\n")
    script = ["python", "-c", PROCESS, classes, ROOT / "tests/stored/v1", small_bart, corpus]
    assert command(*script).stdout == "[]\n"
