"""Ctrl-C, a kill and a full disk, in each command that writes."""

import signal
import subprocess
import sys

import pytest
from toy_task import heed_ctrl_c, toy_rows, write_rows

# Runs `gsum`, and has the fault strike at the nth call of a function.
FAULTY = """
import os, pkgutil, resource, signal, sys
from guided_fairseq.cli.main import main

fault, target, calls, *arguments = sys.argv[1:]
owner, _, name = f"guided_fairseq.{target}".rpartition(".")
owner, left = pkgutil.resolve_name(owner), [int(calls)]
function = getattr(owner, name)

def strike(*given, **named):
    left[0] -= 1
    if not left[0] and fault == "full disk":
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))
    elif not left[0]:
        os.kill(os.getpid(), getattr(signal, fault))
    return function(*given, **named)

setattr(owner, name, strike)
sys.exit(main(arguments))
"""
STATUSES = {"SIGINT": 130, "SIGKILL": -signal.SIGKILL, "full disk": 2}
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("fault", STATUSES)]


def run_into(fault, *arguments):
    result = subprocess.run(
        [sys.executable, "-B", "-c", FAULTY, fault, *map(str, arguments)],
        capture_output=True,
        text=True,
        preexec_fn=heed_ctrl_c,
    )
    assert result.returncode == STATUSES[fault], result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("name", ["guide", "summarize"])
def test_rows_resume_as_if_unbroken(toy, gsum, tmp_path, name, fault):
    rows, output = write_rows(tmp_path / "rows.jsonl", toy_rows(40, 5)), tmp_path / "out.jsonl"
    flags = ["keywords", rows] if name == "guide" else [rows, "--model", toy.checkpoint]
    flags = [name, *flags, "--output", output]
    gsum(*flags)
    unbroken = output.read_text()
    output.write_text("An earlier output\n")
    run_into(fault, "files.row_writer.RowWriter.write", 21, *flags)
    assert output.read_text() == "An earlier output\n"
    assert "Resuming after row 20." in gsum(*flags, "--resume").err
    assert output.read_text() == unbroken
    assert sorted(tmp_path.iterdir()) == [output, rows]


@pytest.mark.parametrize("name", ["prepare", "convert"])
def test_an_earlier_folder_stays_whole(toy, gsum, tmp_path, name, fault):
    output = tmp_path / "out"
    if name == "convert":
        gsum(name, toy.checkpoint, "--output", output)
        point, flags = "checkpoints.fairseq_file.write_torch_file", [toy.checkpoint]
    else:
        output.mkdir()
        (output / "guided.json").write_text("An earlier output")
        point = "files.binarizing._run_preprocess"
        flags = ["--train", toy.test, "--valid", toy.test, "--tokenizer", toy.bin]
    before = {file: (file.stat().st_ino, file.read_bytes()) for file in output.iterdir()}
    run_into(fault, point, 1, name, *flags, "--output", output)
    assert {file: (file.stat().st_ino, file.read_bytes()) for file in output.iterdir()} == before
    assert list(tmp_path.glob("[!.]*" if fault == "SIGKILL" else "*")) == [output]
