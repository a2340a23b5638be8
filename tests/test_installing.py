"""A new user's first steps, outside the checkout."""

import re
import shutil
import site
import subprocess
from pathlib import Path

import httpx
import pytest
from toy_task import PLUGIN, ROOT, TINY

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("toy")]


def new_environment(command, folder):
    """It borrows this one's torch and fairseq, which take gigabytes and minutes."""
    command("python", "-m", "venv", "--upgrade-deps", folder)
    (packages,) = (folder / "lib").glob("python*/site-packages")
    # A link would have --user-dir look for the plugin beside the original.
    shutil.copytree(Path(site.getsitepackages()[0], "fairseq"), packages / "fairseq")
    for entry in Path(site.getsitepackages()[0]).iterdir():
        if not (packages / entry.name).exists() and "guided_fairseq" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    return folder / "bin/python"


def from_a_wheel(command, source):
    command("python", "-m", "build", "--wheel", source)
    return next(source.glob("dist/*.whl"))


def from_git(command, source):
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        command("git", *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [from_a_wheel, from_git])
def test_the_commands_work_in_a_new_environment(toy, command, tmp_path, package):
    clean = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=clean)
    python = new_environment(command, tmp_path / "env")
    command(python, "-m", "pip", "install", package(command, source))
    shutil.rmtree(source)

    gsum, model = python.with_name("gsum"), ["--model", toy.checkpoint]
    text = "cat dog owl pig ram rat"
    summary = command(gsum, "summarize", *model, "--keywords", "owl", stdin=text, cwd=tmp_path)
    assert summary.stdout == "cat owl\n"

    flags = [toy.bin, *PLUGIN, *TINY, "--max-update", 2, "--num-workers", 0]
    command(python, "-m", "fairseq_cli.train", *flags, cwd=tmp_path)
    assert (tmp_path / "checkpoints/checkpoint_last.pt").exists()

    serve = [gsum, "serve", *model, "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            url = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                assert client.get("/").is_success and client.get("/static/page.js").is_success
                reply = client.post("/api/summarize", json={"document": text, "keywords": ["owl"]})
                assert reply.json()["summary"] == "cat owl"
        finally:
            server.kill()
