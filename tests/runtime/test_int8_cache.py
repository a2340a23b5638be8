"""Converted models on disk: a quick start, and all that can befall the files."""

import os
import shutil
import subprocess
import sys
import tempfile

import psutil
import pytest
import torch
from random_network import random_network, rows, search
from toy_task import ROOT

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.adapter import Adapter
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.errors import InputError
from guided_fairseq.runtime import choosing, formats
from guided_fairseq.runtime.int8 import cache, converting, sessions

TEXT = "The cat sat on the mat. It was a warm day."
# Converts the model as if it were a large one, after what the test adds.
CONVERTING = """import os, sys
from guided_fairseq import Summarizer
from guided_fairseq.runtime import formats
from guided_fairseq.runtime.int8 import converting
formats._LARGE_NETWORK, export = 0, converting.export
converting.export = lambda *given: (export(*given), {})
print(Summarizer.from_pretrained(sys.argv[1], device="cpu").summarize(sys.argv[2], raw=True))"""


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(formats, "_LARGE_NETWORK", 0)
    return tmp_path / "cache/guided-fairseq/int8"


@pytest.fixture
def conversions(monkeypatch):
    made, export = [], converting.export
    monkeypatch.setattr(converting, "export", lambda *given: made.append(1) or export(*given))
    return made


def summary(model):
    return Summarizer.from_pretrained(model, device="cpu").summarize(TEXT, raw=True)


def entries(root):
    return sorted(filter(os.path.isdir, root.iterdir()))


def test_a_converted_model_summarizes_without_torch_or_telemetry(
    small_bart, command, root, monkeypatch
):
    expected = Summarizer.from_pretrained(small_bart, device="cpu").summarize(
        TEXT, raw=True, keywords="warm"
    )
    script = f"""import os, sys
sys.modules["torch"] = sys.modules["onnx"] = None
def audit(event, given):
    assert not event.startswith(("socket.connect", "socket.getaddrinfo")), event
    if event == "import" and given[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(audit)
from guided_fairseq.cli.main import main
sys.exit(main(["summarize", "--raw", "--model={small_bart}", "--keywords=warm", "--device=cpu"]))"""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    assert command("python", "-c", script, stdin=TEXT).stdout == f"{expected}\n"


@pytest.mark.parametrize("file", ["weights.bin", "step.onnx", "about.json", "checksums.json"])
@pytest.mark.parametrize("damage", ["cut", "flipped", "gone"])
def test_a_damaged_file_is_made_again(small_bart, root, conversions, file, damage):
    first = summary(small_bart)
    assert (summary(small_bart), len(conversions)) == (first, 1)
    (path,) = root.glob(f"*/{file}")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.unlink()
    if damage != "gone":
        path.write_bytes(content if damage == "flipped" else content[:9])
    assert (summary(small_bart), summary(small_bart), len(conversions)) == (first, first, 2)
    assert len(entries(root)) == 1


def test_changed_weights_are_converted_again(make_bart, small_bart, tmp_path, conversions):
    folder, other = shutil.copytree(small_bart, tmp_path / "model"), make_bart(init_std=0.5)
    first, file = summary(folder), folder / "model.safetensors"
    before = file.stat()
    shutil.copy(other / file.name, file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert first != summary(folder) == summary(other)


def test_an_adapter_notices_that_its_base_has_changed(make_bart, small_bart, tmp_path, conversions):
    folder = shutil.copytree(small_bart, tmp_path / "base")
    base = load_checkpoint(folder)
    Adapter.between(base, base, None).write(tmp_path / "adapter.pt", tmp_path)
    assert summary(tmp_path / "adapter.pt") == summary(tmp_path / "adapter.pt")
    assert len(conversions) == 1
    shutil.copy(make_bart(init_std=0.5) / "model.safetensors", folder)
    with pytest.raises(InputError, match="no longer the model"):
        summary(tmp_path / "adapter.pt")


def test_another_cpu_or_engine_gets_its_own(small_bart, root, conversions, monkeypatch):
    summary(small_bart)
    monkeypatch.setattr(cache, "VERSION", "another")
    summary(small_bart)
    for module in (cache, sessions):
        monkeypatch.setattr(module, "top_weight_level", lambda _: 31)
    Summarizer.from_pretrained(small_bart, device="cpu")
    assert len(entries(root)) == len(conversions) == 3


def test_the_models_used_last_are_kept(root, conversions, monkeypatch):
    monkeypatch.setattr(cache, "_MODELS_KEPT", 2)
    for change in (0, 1, 0, 2, 0):
        network = random_network()
        network.decoder.layers[1].fc2.weight.data[5, 5] += change
        choosing.make_engine(network, "auto", torch.device("cpu"))
    assert (len(entries(root)), len(conversions)) == (2, 3)


def test_a_loaded_model_outlives_its_files(small_bart, root):
    model, expected = Summarizer.from_pretrained(small_bart, device="cpu"), summary(small_bart)
    shutil.rmtree(root)
    assert model.summarize(TEXT, raw=True) == expected


def test_a_cache_that_cannot_be_written_only_warns(small_bart, root, caplog):
    root.parent.mkdir(parents=True)
    root.write_text("not a folder")
    assert summary(small_bart)
    assert "Could not keep the converted model" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="reads the mappings as Linux lists them")
def test_a_model_that_is_not_kept_maps_no_file_that_must_be_deleted(tmp_path, monkeypatch):
    """Windows would refuse to delete it."""
    monkeypatch.setattr(formats, "_LARGE_NETWORK", 10**9)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    engine = choosing.make_engine(random_network(), "int8", torch.device("cpu"))
    mapped = [each.path for each in psutil.Process().memory_maps() if str(scratch) in each.path]
    assert mapped and not [path for path in mapped if sessions.WEIGHTS_FILE in path]
    assert search(engine, rows(3), rows(2)) and not any(scratch.iterdir())


@pytest.mark.slow
def test_after_a_kill_two_processes_convert_once(small_bart, root, command):
    command("python", "-c", CONVERTING.format("os._exit(9)"), small_bart, TEXT, status=9)
    assert [entry.name[0] for entry in entries(root)] == ["."]
    arguments = [sys.executable, "-c", CONVERTING.format("print('converted')"), small_bart, TEXT]
    both = [subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, cwd=ROOT) for _ in "ab"]
    lines = [line for process in both for line in process.communicate()[0].splitlines()]
    assert sorted(lines) == sorted(["converted", *[summary(small_bart)] * 2])
    assert len(entries(root)) == 1
