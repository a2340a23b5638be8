"""What a terminal shows, and what a pipe gets."""

import io
import re
import sys
import time

import pytest
from toy_task import ROOT, write_rows

from guided_fairseq.cli import terminal
from guided_fairseq.cli.main import main
from guided_fairseq.pipeline.checker import Checker
from guided_fairseq.text.sentences import split_sentences

FILE = ROOT / "examples/article.txt"
SENTENCES = split_sentences(FILE.read_text(encoding="utf-8"))


class Screen(io.BytesIO):
    def isatty(self):
        return True

    def lines(self):
        """As they look once each carriage return has had its effect."""
        shown = []
        for line in self.getvalue().decode().split("\n"):
            shown.append("")
            for part in line.split("\r"):
                shown[-1] = part + shown[-1][len(part) :]
        return [line.rstrip() for line in shown]


@pytest.fixture
def claims(tmp_path, monkeypatch):
    monkeypatch.setattr(terminal, "SECONDS_UNSHOWN", 0)
    (tmp_path / "claims.txt").write_text(" ".join(SENTENCES[:3]), encoding="utf-8")
    return str(tmp_path / "claims.txt")


def test_a_terminal_shows_the_stage_and_is_left_with_the_result_alone(claims, gsum, monkeypatch):
    piped = gsum("check", FILE, claims)
    assert piped.err == ""
    screen, check = Screen(), Checker.check

    def check_once_shown(checker, sentence):
        wanted = rf"Checking: {SENTENCES.index(sentence)} of 3 \[\d\d:\d\d\]".encode()
        deadline = time.monotonic() + 60
        while not re.search(wanted, screen.getvalue()):
            assert time.monotonic() < deadline, screen.getvalue()
            time.sleep(0.02)
        return check(checker, sentence)

    with monkeypatch.context() as patch:
        patch.setattr(Checker, "check", check_once_shown)
        for name in ("stdout", "stderr"):
            patch.setattr(sys, name, io.TextIOWrapper(screen, "utf-8", write_through=True))
        assert main(["check", str(FILE), claims]) == 0
        assert screen.lines() == piped.out.split("\n")


def test_analyze_prints_what_a_western_code_page_lacks(tmp_path, monkeypatch):
    said = "Łódź → Győr is open."
    row = {"source": f"{said} It rained.", "target": said, "prediction": said}
    rows, pipe = write_rows(tmp_path / "ours.jsonl", [row] * 3), io.BytesIO()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(pipe, "cp1252"))
        assert main(["analyze", str(rows)]) == 0
        assert said in pipe.getvalue().decode()
