"""A new user's first steps: an empty environment, no constraints, and another folder."""

import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import httpx
import pytest
from huggingface_hub import constants
from toy_task import PLUGIN, ROOT, TINY

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("toy")]
ARTICLE = ROOT / "examples/article.txt"
STEERED = ["summarize", ARTICLE, "--keywords", "otters, lawsuit", "--min-len", 20]


@pytest.fixture(scope="module")
def python(command, tmp_path_factory):
    """Of an environment that starts empty. Each test reuses what the last one installed."""
    folder = tmp_path_factory.mktemp("environment")
    command("python", "-m", "venv", folder)
    yield folder / "bin/python"
    shutil.rmtree(folder)  # torch alone can take 6 GB


@pytest.fixture(scope="module")
def bare(python, tmp_path_factory):
    """The variables of a machine that has git, no compiler and no converted model."""
    folder = tmp_path_factory.mktemp("machine")
    (folder / "git").symlink_to(shutil.which("git"))
    yield {
        "PATH": f"{python.parent}{os.pathsep}{folder}",
        "PYTHONPATH": "",
        "CC": "/no/compiler",
        "CXX": "/no/compiler",
        "XDG_CACHE_HOME": str(folder / "cache"),
        "HF_HUB_CACHE": constants.HF_HUB_CACHE,
    }
    shutil.rmtree(folder)


def as_documented(command, source):
    page = (ROOT / "docs/install.md").read_text(encoding="utf-8")
    return re.search(r"(?m)^pip install (\S+)", page)[1]


def from_a_wheel(command, source):
    command("python", "-m", "build", "--wheel", source)
    return next(source.glob("dist/*.whl")).as_uri()


def from_git(command, source):
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        command("git", *step, cwd=source)
    return f"git+{source.as_uri()}"


def copy_of_the_project(folder):
    clean = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "__pycache__")
    return shutil.copytree(ROOT, folder / "source", ignore=clean)


@pytest.fixture
def install(python, bare, command, tmp_path):
    """Installs a copy of the project, and gives a function that runs its `gsum`."""

    def run(package):
        source = copy_of_the_project(tmp_path)
        own = source / "guided_fairseq"
        files = [file.relative_to(own) for file in own.rglob("*") if file.is_file()]
        pip, target = [python, "-m", "pip"], package(command, source)
        command(*pip, "uninstall", "--yes", "guided-fairseq", cwd=tmp_path, env=bare)
        command(*pip, "install", target, cwd=source, env=bare)
        shutil.rmtree(source)
        [installed] = python.parent.parent.glob("lib/*/site-packages/guided_fairseq")
        assert not [file for file in files if not (installed / file).is_file()]
        return partial(command, python.with_name("gsum"), cwd=tmp_path, env=bare)

    return run


def test_from_a_git_url_it_summarizes_and_answers_without_torch(install, python, bare, command):
    gsum = install(from_git)
    assert "No module named" in command(python, "-c", "import torch", env=bare, status=1).stderr
    files = (path for path in python.parent.parent.rglob("*") if path.is_file())
    assert sum(file.lstat().st_size for file in files) < 500e6

    summary = gsum(*STEERED)
    answer = gsum("summarize", ARTICLE, "--focus", "Who is against the plan, and why?")
    verdicts = gsum("check", ARTICLE, "-", stdin="The council rejected the flood barrier.")
    assert "otters" in summary.stdout
    assert "conservation groups" in answer.stdout.lower()
    # A model that failed to load would only be warned of.
    assert "Going on without" not in summary.stderr + answer.stderr + verdicts.stderr
    converted = Path(bare["XDG_CACHE_HOME"]).glob("guided-fairseq/int8/*/weights.bin")
    assert len(list(converted)) == 5

    assert "ত্রাণ" in gsum("summarize", ROOT / "examples/article.bn.txt", "--keywords", "ত্রাণ").stdout
    assert 'pip install ".[torch]"' in gsum(*STEERED, "--precision", "fp32", status=2).stderr
    splits = ["--train", "a.csv", "--valid", "a.csv", "--output", "bin"]
    assert 'pip install ".[train]"' in gsum("prepare", *splits, status=2).stderr


@pytest.mark.parametrize("package", [as_documented, from_a_wheel])
def test_a_plain_install_serves_outside_the_checkout(install, python, bare, tmp_path, package):
    install(package)
    serve = [python.with_name("gsum"), "serve", "--port", "0"]
    with subprocess.Popen(
        serve, stdout=subprocess.PIPE, text=True, cwd=tmp_path, env=os.environ | bare
    ) as server:
        try:
            url = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                assert client.get("/").is_success and client.get("/static/page.js").is_success
                text = ARTICLE.read_text(encoding="utf-8")
                asked = {"document": text, "keywords": ["otters", "lawsuit"], "raw": True}
                assert "otters" in client.post("/api/summarize", json=asked).json()["summary"]
        finally:
            server.kill()


def test_the_torch_extra_adds_checkpoints(toy, python, command, tmp_path):
    source, gsum = copy_of_the_project(tmp_path), python.with_name("gsum")
    command(python, "-m", "pip", "install", "--no-compile", ".[torch]", cwd=source)
    command(python, "-c", "import fairseq", cwd=tmp_path, status=1)

    trained = [gsum, "summarize", "--raw", "--model", toy.checkpoint, "--keywords", "owl"]
    assert command(*trained, stdin="cat dog owl pig ram rat", cwd=tmp_path).stdout == "cat owl\n"


def test_the_train_extra_adds_training(toy, python, command, tmp_path):
    # `make install` left fairseq's wheel there, which saves compiling the same version again.
    quickly = ["--no-compile", "--find-links", Path(sys.prefix, "wheels")]
    command(python, "-m", "pip", "install", *quickly, ".[train]", cwd=copy_of_the_project(tmp_path))
    flags = [toy.bin, *PLUGIN, *TINY, "--max-update", 2, "--num-workers", 0]
    command(python, "-m", "fairseq_cli.train", *flags, cwd=tmp_path)
    assert (tmp_path / "checkpoints/checkpoint_last.pt").exists()
