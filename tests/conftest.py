"""Fixtures that every test file may use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from guided_fairseq.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def missing():
    """Call with what a test lacks: it skips on a laptop and fails in CI."""
    return lambda what: (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def data(missing):
    """The folder of real corpora."""
    folder = os.environ.get("GSUM_DATA")
    if not folder or not Path(folder).is_dir():
        missing("real corpora in $GSUM_DATA")
    return Path(folder).resolve()


@pytest.fixture
def gsum(capsys):
    """Runs `gsum` in this process, and checks its exit status."""

    def run(*arguments, status=0):
        try:
            returned = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            returned = stop.code
        output = capsys.readouterr()
        assert returned == status, output.err
        return output

    return run


@pytest.fixture(scope="session")
def command():
    """Runs an installed program in a process of its own, and checks its exit status."""

    def run(*arguments, status=0, stdin="", cwd=ROOT, env=None):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        result = subprocess.run(
            [str(argument) for argument in arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env=os.environ | {"PATH": path} | (env or {}),
            timeout=900,
        )
        assert result.returncode == status, result.stdout[-2000:] + result.stderr[-4000:]
        return result

    return run
