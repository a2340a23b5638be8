"""The benchmarks reuse a saved summary only while all that decides it is the same."""

import importlib
import shutil

import pytest
from toy_task import ROOT

from guided_fairseq import Summarizer
from guided_fairseq.text.rows import Row

ROWS = [Row("cat dog owl"), Row("pig ram rat")]


@pytest.mark.parametrize("change", ["none", "rows", "guidance", "option", "model", "code"])
def test_saved_summaries(tmp_path, monkeypatch, caplog, change):
    caplog.set_level("WARNING", "guided_fairseq")  # undoes the benchmarks' own level afterwards
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    systems, calls = importlib.import_module("systems"), []
    model = shutil.copy(ROOT / "tests/stored/v1/guided_bart.pt", tmp_path / "model.pt")
    monkeypatch.setattr(Summarizer, "summarize", lambda _, texts, **__: calls.append(1) or texts)

    def decode(rows=ROWS, guidance="owl", **options):
        system = systems.summarizing(lambda some: [guidance] * len(some), model, "fp32", **options)
        found = systems.decode({"ours": system}, rows, tmp_path / "work")
        assert found == {"ours": [row.source for row in rows]}

    decode()
    if change == "model":
        shutil.copy(ROOT / "tests/stored/v1/gru_copy.pt", tmp_path / "new.pt").replace(model)
    if change == "code":
        monkeypatch.setattr(systems, "release_key", lambda: "other")
    changes = {"rows": {"rows": ROWS[::-1]}, "guidance": {"guidance": "ram"}, "option": {"beam": 2}}
    decode(**changes.get(change, {}))
    assert len(calls) == (1 if change == "none" else 2)
