"""The hub's real client, against a stand-in on loopback that fails as the hub can."""

import hashlib
import re
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from toy_task import ROOT

from guided_fairseq.checkpoints import revisions
from guided_fairseq.checkpoints.adapter import Adapter
from guided_fairseq.checkpoints.download_progress import watching_downloads
from guided_fairseq.checkpoints.downloads import find_file
from guided_fairseq.checkpoints.places import checkpoint_file
from guided_fairseq.inference import ANSWER_WRITER, CHECKER, DEFAULT_MODEL
from guided_fairseq.inference.meaning import RERANKER, SENTENCE_ENCODER

MODEL, MAIN, OLDER = "test/small-bart", "a" * 40, "b" * 40
SUMMARIZE = ["summarize", "--raw", ROOT / "examples/article.txt", "--model"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        model, _, rest = self.path[1:].partition("/resolve/")
        revision, _, name = rest.partition("/")
        self.commit = revision if revision == OLDER else MAIN
        file, fault = self.server.folder / name, self.server.faults.get(name)
        if name:
            self.server.asked.append((self.command, name))
        if model != MODEL:
            self.answer(401, {"X-Error-Code": "RepoNotFound"})
        elif fault == "gated":
            self.answer(401, {"X-Error-Code": "GatedRepo"})
        elif fault == "no answer":
            self.connection.close()
        elif isinstance(fault, int) or (fault == "busy after HEAD" and self.command == "GET"):
            self.answer(fault if isinstance(fault, int) else 503)
        elif not file.is_file():
            self.answer(404, {"X-Error-Code": "EntryNotFound"})
        else:
            content = file.read_bytes()
            self.answer(200, {"ETag": hashlib.sha1(content).hexdigest()}, len(content))
            if self.command == "GET":
                self.wfile.write(content[:100] if fault == "cut" else content)

    do_HEAD = do_GET

    def answer(self, status, headers=(), length=0):
        self.send_response(status)
        for name, value in {
            "X-Repo-Commit": self.commit,
            "Content-Length": length,
            **dict(headers),
        }.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(small_bart, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder = shutil.copytree(small_bart, tmp_path / "model")
        server.faults, server.asked = {}, []
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between the client's retries
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("absent", [[], ["generation_config.json"]])
def test_a_downloaded_model_asks_the_hub_nothing_more(hub, gsum, absent):
    for name in absent:
        (hub.folder / name).unlink()
    expected = gsum(*SUMMARIZE, hub.folder).out
    assert gsum(*SUMMARIZE, MODEL).out == expected
    hub.asked.clear()
    assert (gsum(*SUMMARIZE, MODEL).out, hub.asked) == (expected, [])


@pytest.mark.parametrize(
    ("file", "fault", "cause"),
    [
        ("config.json", 503, "answered 503"),
        ("config.json", "no answer", "is out of reach"),
        ("config.json", 403, "refused it (403)"),
        ("generation_config.json", 503, "answered 503"),
        ("tokenizer.json", 429, "answered 429"),
        ("model.safetensors", 503, "answered 503"),
        ("model.safetensors", "busy after HEAD", "answered 503"),
        ("model.safetensors", "cut", "was cut short"),
    ],
)
def test_a_failure_names_its_cause_and_the_next_run_goes_on(hub, gsum, file, fault, cause):
    hub.faults[file] = fault
    message = gsum(*SUMMARIZE, MODEL, status=2).err.splitlines()[-1]
    assert cause in message and file in message
    complete = {name for method, name in hub.asked if method == "GET"} - {file}
    hub.faults.clear()
    hub.asked.clear()
    assert gsum(*SUMMARIZE, MODEL).out == gsum(*SUMMARIZE, hub.folder).out
    assert complete.isdisjoint(name for _, name in hub.asked)


def test_a_model_that_is_unknown_gated_or_without_weights(hub, gsum):
    assert "Check the name" in gsum(*SUMMARIZE, "test/other", status=2).err
    hub.faults["config.json"] = "gated"
    assert "is gated" in gsum(*SUMMARIZE, MODEL, status=2).err
    hub.faults.clear()
    (hub.folder / "model.safetensors").unlink()
    assert "has no model.safetensors" in gsum(*SUMMARIZE, MODEL, status=2).err


def test_a_mirror_that_answers_a_bare_404(hub, gsum):
    hub.faults["config.json"] = 404
    assert "Check the name" in gsum(*SUMMARIZE, MODEL, status=2).err
    hub.faults = {"generation_config.json": 404}
    (hub.folder / "generation_config.json").unlink()
    assert gsum(*SUMMARIZE, MODEL).out == gsum(*SUMMARIZE, hub.folder).out


def test_offline(hub, gsum, tmp_path, monkeypatch):
    gsum(*SUMMARIZE, MODEL)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE is set" in gsum(*SUMMARIZE, "test/other", status=2).err
    next(tmp_path.glob("cache/*/snapshots/*/generation_config.json")).unlink()
    assert "generation_config.json is not in the cache" in gsum(*SUMMARIZE, MODEL).err


@pytest.fixture
def pin(monkeypatch):
    revisions._is_in_reach.cache_clear()
    return lambda commit: monkeypatch.setitem(revisions.PINNED, MODEL, commit)


def test_every_default_model_is_pinned():
    bases = {Adapter.read(checkpoint_file(name)).base for name in (ANSWER_WRITER, CHECKER)}
    assert {DEFAULT_MODEL, RERANKER.default, SENTENCE_ENCODER.default, *bases} == {
        *revisions.PINNED
    }


@pytest.mark.parametrize("has_main", [False, True])
def test_a_pinned_model_is_taken_at_its_commit(hub, gsum, pin, has_main):
    if has_main:
        gsum(*SUMMARIZE, MODEL)
    pin(OLDER)
    gsum(*SUMMARIZE, MODEL)
    hub.asked.clear()
    assert (find_file(MODEL, "model.safetensors").parent.name, hub.asked) == (OLDER, [])


@pytest.mark.parametrize("commit", [MAIN, OLDER])
@pytest.mark.parametrize("is_told", [False, True])
def test_what_was_cached_before_a_pin_works_offline(hub, gsum, pin, monkeypatch, commit, is_told):
    expected = gsum(*SUMMARIZE, MODEL).out
    pin(commit)
    hub.faults = {file.name: "no answer" for file in hub.folder.iterdir()}
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", is_told)
    found = gsum(*SUMMARIZE, MODEL)
    assert found.out == expected
    assert found.err.count("the cached one is used") == (commit == OLDER)


def test_the_first_use_says_what_it_downloads_and_how_large_that_is(hub, gsum):
    said = re.search(rf"Downloading {MODEL} \(([\d.]+)kB\)", gsum(*SUMMARIZE, MODEL).err)
    size = (hub.folder / "model.safetensors").stat().st_size
    assert float(said[1]) == pytest.approx(size / 1000, rel=0.01)
    assert "Downloading" not in gsum(*SUMMARIZE, MODEL).err


def test_a_watcher_follows_a_download_to_its_end(hub):
    seen, size = [], (hub.folder / "model.safetensors").stat().st_size
    with watching_downloads(seen.append):
        find_file(MODEL, "model.safetensors")
    find_file(MODEL, "config.json")
    assert (seen[0], seen[-1]) == ((MODEL, 0, size), (MODEL, size, size))
