"""The plugin registers once, however it is reached."""

import sys

import pytest
from toy_task import ROOT

PARSE = """
from fairseq import options
arguments = ["bin", "--user-dir", {folder!r}, "--task", "guided_summarization"]
arguments += ["--arch", "guided_bert_abs", "--optimizer", "fused_adamw"]
print(options.parse_args_and_arch(options.get_training_parser(), arguments).task)
"""


def test_importing_first_and_spelling_the_folder_otherwise(command, tmp_path):
    (tmp_path / "guided_fairseq").symlink_to(ROOT / "guided_fairseq")
    script = "import guided_fairseq" + PARSE.format(folder=str(tmp_path / "guided_fairseq"))
    assert command(sys.executable, "-c", script).stdout.endswith("guided_summarization\n")


@pytest.mark.slow
def test_importing_afterwards_and_in_a_spawned_worker(command, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        f"""
import multiprocessing

def work():
    exec({PARSE.format(folder="guided_fairseq")!r})
    import guided_fairseq.models

if __name__ == "__main__":
    work()
    worker = multiprocessing.get_context("spawn").Process(target=work)
    worker.start()
    worker.join()
    raise SystemExit(worker.exitcode)
"""
    )
    assert command(sys.executable, script).stdout.count("guided_summarization\n") == 2


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("[build_parser(name) for name in COMMANDS]", "torch"),
        ("from guided_fairseq import Summarizer", "fairseq"),
    ],
)
def test_heavy_libraries_are_imported_late(command, statement, unwanted):
    script = (
        f"from guided_fairseq.cli.main import *; {statement}; print({unwanted!r} in sys.modules)"
    )
    assert command(sys.executable, "-c", script).stdout == "False\n"
