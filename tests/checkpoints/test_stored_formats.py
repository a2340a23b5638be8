"""What each release stored opens in this one, and gives what it gave then."""

import shutil

import pytest
import torch
from toy_task import ROOT, printed

from guided_fairseq import Guidance
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.guidance.retrieval.bm25 import Bm25Index
from guided_fairseq.guidance.retrieval.corpus import Corpus

RELEASES = sorted(ROOT.glob("tests/stored/v[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def expected(stored, name):
    return (stored / f"expected/{name}.txt").read_text()


@pytest.mark.parametrize("name", ["guided_bart.pt", "guided_bert_abs.pt", "gru_copy.pt", "adapter"])
def test_a_summarizer_and_a_guidance_file(stored, gsum, name):
    found = gsum("summarize", "--raw", stored / "guided.jsonl", "--model", stored / name).out
    assert found == expected(stored, name)


def test_a_checkpoint_of_another_family_than_bart(gsum):
    stored = ROOT / "tests/stored/v2"
    flags = ["--model", stored / "guided_t5.pt", "--precision", "fp32"]
    found = gsum("summarize", "--raw", stored / "guided.jsonl", *flags).out
    assert found == expected(stored, "guided_t5.pt")


@pytest.mark.parametrize("name", ["bert_ext.pt", "match_sum.pt"])
def test_an_extractor(stored, gsum, name):
    found = gsum("guide", "sentences", stored / "valid.jsonl", "--model", stored / name).out
    assert found == expected(stored, name)


def test_a_binarized_folder(stored, fairseq):
    flags = ["--path", stored / "guided_bart.pt", "--gen-subset", "valid", "--max-len-b", 6]
    output = fairseq("generate", stored / "bin", *flags)
    assert printed(output) + printed(output, "T") == expected(stored, "bin").splitlines()


def test_training_resumes(stored, fairseq):
    for file in list(stored.glob("bin/valid.*")):
        shutil.copy(file, file.with_name(file.name.replace("valid", "train")))
    fairseq(
        *("train", stored / "bin", "--arch", "gru_copy", "--restore-file", stored / "gru_copy.pt"),
        *("--optimizer", "adam", "--lr", 0.01, "--batch-size", 8, "--cpu", "--reset-dataloader"),
        *("--max-update", 151, "--save-dir", stored / "run", "--disable-validation"),
    )
    state = torch.load(stored / "run/checkpoint_last.pt")["last_optimizer_state"]["state"]
    assert state[0]["step"] == 151


def test_an_index(stored, gsum):
    rows, index = stored / "valid.jsonl", stored / "index"
    options = GuideOptions(corpus=rows, index=str(index))
    # An index's folder is named for where its corpus lies.
    next(index.iterdir()).rename(Bm25Index(Corpus(options), "source", options)._folder)
    result = gsum("guide", "retrieved", rows, "--corpus", rows, "--top", 2, "--index", index)
    assert "using the saved index" in result.err
    assert result.out == expected(stored, "retrieved")


def test_a_guidance_file_of_version_2():
    (row,) = RowFile(ROOT / "tests/stored/guidance-v2.jsonl")
    keywords = Guidance.of("keywords", ["river", "26,000"])
    assert Guidance.from_row(row) == keywords + Guidance.of("sentences", "The river rose.")
