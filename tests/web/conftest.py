"""Real `gsum serve` processes on loopback."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
import torch
from browsers import AXE, DESKTOP, OTHER_HOST, PHONE, Page, launch
from huggingface_hub import constants
from staged import Stage
from toy_task import ROOT, heed_ctrl_c

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint
from guided_fairseq.checkpoints.fairseq_file import write_fairseq_file
from guided_fairseq.checkpoints.networks import new_network
from guided_fairseq.nn.configs import GRUConfig
from guided_fairseq.nn.tensors import arrays_of
from guided_fairseq.text.tokenizer import Frames, Tokenizer
from guided_fairseq.text.vocabularies import Words

# glibc then hands large freed blocks back at once, so that resident memory is live memory.
EXACT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "65536", "MALLOC_TRIM_THRESHOLD_": "65536"}
# oneDNN keeps a kernel for each of the last 1,024 shapes, which a short warm-up would not fill.
EXACT_MEMORY |= {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "32", "LRU_CACHE_CAPACITY": "32"}
NO_HUB = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(ROOT / "tests/no-hub-cache")}


@pytest.fixture(autouse=True)
def no_small_models(monkeypatch):
    """A random model's words have no meaning to check, so no test here downloads a model."""
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", NO_HUB["HF_HUB_CACHE"])


@contextmanager
def serving(model, log):
    arguments = [sys.executable, "-m", "guided_fairseq", "serve", "--model", model, "--port", "0"]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            arguments,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=os.environ | EXACT_MEMORY | NO_HUB,
            preexec_fn=heed_ctrl_c,
        ) as process,
    ):
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())
            assert url, log.read_text()
            with httpx.Client(base_url=url[0], timeout=120, trust_env=False) as client:
                client.get("/api/model").raise_for_status()
                summarizer = Summarizer.from_pretrained(model)
                yield SimpleNamespace(
                    url=url[0],
                    client=client,
                    process=process,
                    summarize=summarizer.summarize,
                    explain=summarizer.explain,
                )
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
            assert "Traceback" not in log.read_text()
        finally:
            process.kill()


@pytest.fixture(scope="session")
def bart_server(small_bart, tmp_path_factory):
    with serving(small_bart, tmp_path_factory.mktemp("serve") / "log") as server:
        yield server


@pytest.fixture
def own_server(small_bart, tmp_path):
    with serving(small_bart, tmp_path / "log") as server:
        yield server


@pytest.fixture(scope="session")
def greedy_bart(make_bart):
    """With one beam, each word is settled as it is written."""
    folder = make_bart(
        {"num_beams": 1, "early_stopping": False, "min_length": 12, "max_length": 14}
    )
    return Summarizer.from_pretrained(folder, precision="fp32")


@pytest.fixture
def stage(greedy_bart):
    with (
        Stage(greedy_bart).running() as stage,
        httpx.Client(base_url=stage.url, timeout=120, trust_env=False) as stage.client,
    ):
        yield stage


@pytest.fixture(scope="session")
def bangla_server(tmp_path_factory):
    """An untrained headline model that takes no guidance. It must write each of its words once."""
    folder = tmp_path_factory.mktemp("serve")
    vocabulary = Words.from_words(["প্রাথমিক", "৯৯টি", "বিদ্যালয়", "বন্ধ"])
    size = len(vocabulary.symbols)
    card = Card(
        "gru_attention",
        GRUConfig(size, size, embedding_size=8, encoder_units=8, attention_size=8),
        Frames.uniform(60, input_bos=False, target_bos=False),
        Tokenizer(vocabulary, vocabulary),
        takes_guidance=False,
        search={"beam": 1, "min_len": 4, "max_len": 4, "no_repeat_ngram_size": 1, "unkpen": 100},
    )
    torch.manual_seed(0)
    weights = arrays_of(new_network(card).state_dict())
    write_fairseq_file(Checkpoint("", card, weights), folder / "model.pt")
    with serving(folder, folder / "log") as server:
        yield server


@pytest.fixture(
    scope="module",
    params=[("chromium", DESKTOP), ("chromium", PHONE), ("firefox", DESKTOP)],
    ids=["desktop", "phone", "firefox"],
)
def browser(request, tmp_path_factory, missing):
    if not AXE.exists():
        missing("axe-core: run .ci/install-browser")
    downloads, (name, size) = tmp_path_factory.mktemp("downloads"), request.param
    with launch(name, downloads, missing) as driver:
        driver.downloads, driver.faults, driver.size = downloads, [], size
        driver.script.add_javascript_error_handler(driver.faults.append)
        yield driver


@pytest.fixture
def visit(browser):
    """Opens a server's page with only `saved` kept. No script may fail, nor ask another site."""

    def open_page(server, saved=(), query=""):
        browser.get(f"{server.url}/static/example.txt{query}")
        # The database as the first release made it, whatever the page does today.
        script = """const [saved, done] = arguments;
            sessionStorage.clear();
            indexedDB.deleteDatabase("gsum");
            if (!saved.length) return done();
            const opening = indexedDB.open("gsum", 1);
            opening.onupgradeneeded = () => {
              const store = opening.result.createObjectStore("work", { keyPath: "id" });
              store.createIndex("used", "used");
              for (const work of saved) store.put(work);
            };
            opening.onsuccess = () => done(opening.result.close());"""
        browser.execute_async_script(script, list(saved))
        return Page(browser, f"{server.url}/{query}", browser.size)

    browser.faults.clear()
    yield open_page
    script = "return performance.getEntriesByType('resource').map(it => new URL(it.name).hostname)"
    assert set(browser.execute_script(script)) <= {"127.0.0.1", OTHER_HOST}
    # Firefox looks for the icon of the text file above.
    assert [each.text for each in browser.faults if "favicon.ico" not in each.text] == []
