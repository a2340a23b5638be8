"""A new user's first steps: an empty environment, no constraints, and another folder."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from toy_task import PLUGIN, ROOT, TINY

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("toy")]


@pytest.fixture(scope="module")
def python(command, tmp_path_factory):
    """Of an environment that starts empty. Each test reuses what the last one installed."""
    folder = tmp_path_factory.mktemp("environment")
    command("python", "-m", "venv", folder)
    yield folder / "bin/python"
    shutil.rmtree(folder)  # torch alone can take 6 GB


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


def test_the_documented_install_summarizes_with_no_compiler(python, command, tmp_path):
    source, gsum = copy_of_the_project(tmp_path), python.with_name("gsum")
    page = (ROOT / "docs/install.md").read_text(encoding="utf-8")
    target = re.search(r"(?m)^pip install (\S+)", page)[1]
    bare = {"PATH": str(python.parent), "CC": "/no/compiler", "CXX": "/no/compiler"}
    command(python, "-m", "pip", "install", "--no-compile", target, cwd=source, env=bare)
    package = source / "guided_fairseq"
    files = {file.relative_to(package) for file in package.rglob("*") if file.is_file()}
    [installed] = python.parent.parent.glob("lib/*/site-packages/guided_fairseq")
    assert not [file for file in files if not (installed / file).is_file()]
    shutil.rmtree(source)

    steered = [ROOT / "examples/article.txt", "--keywords", "otters, lawsuit", "--min-len", 20]
    assert "otters" in command(gsum, "summarize", *steered, cwd=tmp_path, env=bare).stdout
    splits = ["--train", "a.csv", "--valid", "a.csv", "--output", "bin"]
    error = command(gsum, "prepare", *splits, cwd=tmp_path, env=bare, status=2).stderr
    assert 'pip install ".[train]"' in error


@pytest.mark.parametrize("package", [from_a_wheel, from_git])
def test_a_plain_install_works_outside_the_checkout(toy, python, command, tmp_path, package):
    source = copy_of_the_project(tmp_path)
    command(python, "-m", "pip", "uninstall", "--yes", "guided-fairseq", cwd=tmp_path)
    command(python, "-m", "pip", "install", "--no-compile", package(command, source), cwd=tmp_path)
    shutil.rmtree(source)
    command(python, "-c", "import fairseq", cwd=tmp_path, status=1)

    gsum = python.with_name("gsum")
    article = shutil.copy(ROOT / "examples/article.txt", tmp_path)
    steered = ["--keywords", "otters, lawsuit", "--min-len", 20]
    assert "otters" in command(gsum, "summarize", article, *steered, cwd=tmp_path).stdout

    bangla = shutil.copy(ROOT / "examples/article.bn.txt", tmp_path)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    headline = [gsum, "summarize", bangla, "--model", "bangla-headlines"]
    assert "পানিবন্দি" in command(*headline, cwd=tmp_path, env=offline).stdout

    model, text = ["--model", toy.checkpoint], "cat dog owl pig ram rat"

    serve = [gsum, "serve", *model, "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            url = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                assert client.get("/").is_success and client.get("/static/page.js").is_success
                asked = {"document": text, "keywords": ["owl"], "raw": True}
                reply = client.post("/api/summarize", json=asked)
                assert reply.json()["summary"] == "cat owl"
        finally:
            server.kill()


def test_the_extra_adds_training(toy, python, command, tmp_path):
    # `make install` left fairseq's wheel there, which saves compiling the same version again.
    quickly = ["--no-compile", "--find-links", Path(sys.prefix, "wheels")]
    command(python, "-m", "pip", "install", *quickly, ".[train]", cwd=copy_of_the_project(tmp_path))
    flags = [toy.bin, *PLUGIN, *TINY, "--max-update", 2, "--num-workers", 0]
    command(python, "-m", "fairseq_cli.train", *flags, cwd=tmp_path)
    assert (tmp_path / "checkpoints/checkpoint_last.pt").exists()
