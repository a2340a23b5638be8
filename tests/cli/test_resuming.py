"""`--resume` never joins the rows of two versions."""

import pytest
from toy_task import ROOT, read_rows, toy_rows, write_rows

import guided_fairseq
from guided_fairseq.files import job_keys
from guided_fairseq.files.row_writer import RowWriter

COMMANDS = [
    ["guide", "sentences"],
    ["summarize", "--raw", "--model", ROOT / "tests/stored/v1/guided_bart.pt", "--max-len", 2],
]


@pytest.mark.parametrize("command", COMMANDS, ids=["guide", "summarize"])
@pytest.mark.parametrize("upgrade", ["none", "version", "code"])
def test_an_upgrade_starts_again_and_says_so(gsum, tmp_path, monkeypatch, command, upgrade):
    rows, output = write_rows(tmp_path / "rows.jsonl", toy_rows(5, 0)), tmp_path / "out.jsonl"
    write = RowWriter.write

    def write_two(writer, row, value, **more):
        if writer.done == 2:
            raise KeyboardInterrupt
        write(writer, row, "by the earlier run", **more)

    with monkeypatch.context() as earlier:
        earlier.setattr(RowWriter, "write", write_two)
        if upgrade == "version":
            earlier.setattr(guided_fairseq, "__version__", "0.0.1")
        if upgrade == "code":
            earlier.setattr(job_keys, "source_key", lambda _: "other")
        gsum(*command, rows, "--output", output, status=130)
    said = gsum(*command, rows, "--output", output, "--resume").err
    assert len(read_rows(output)) == 5
    assert output.read_text().count("by the earlier run") == (2 if upgrade == "none" else 0)
    assert ("another version of guided-fairseq; starting afresh" in said) == (upgrade != "none")
