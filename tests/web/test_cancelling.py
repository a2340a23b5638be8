"""A client that leaves stops whichever model works for it. Passes are counted, and not timed."""

import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import httpx
import pytest
import torch
import transformers
from browsers import until
from staged import Stage, start_request
from toy_task import ROOT

from guided_fairseq import Summarizer
from guided_fairseq.finding import gate
from guided_fairseq.inference import meaning
from guided_fairseq.inference.judge import Judges, TrainedJudge
from guided_fairseq.inference.model import Model
from guided_fairseq.inference.small_models import SmallModel
from guided_fairseq.runtime.int8.sessions import Session
from guided_fairseq.text import sentences
from guided_fairseq.web import exporting

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
REPORT = "\n".join(f"{line} Part {n}." for n in range(5) for line in ARTICLE.splitlines())
ASKED = {"document": REPORT, "focus": "What did the storm damage?"}
CLAIMS = {"document": REPORT, "summary": "The river is wet. Homes are dry. A storm came by."}


class Work:
    """Counts the passes of each kind, and holds up the one that a test names."""

    def __init__(self):
        self.passes, self.held, self.is_free = [], None, threading.Event()

    def count(self, kind):
        self.passes.append(kind)
        if (kind, self.passes.count(kind)) == self.held:
            assert self.is_free.wait(90)

    def counting(self, kind, function):
        def counted(*arguments):
            self.count(kind)
            return function(*arguments)

        return counted

    def await_holding(self):
        until(lambda: self.passes.count(self.held[0]), self.held[1])
        return len(self.passes)


@pytest.fixture(scope="module")
def small_models(tmp_path_factory, bert_tokenizer):
    pieces = transformers.AutoTokenizer.from_pretrained(bert_tokenizer)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=1, num_labels=1, **sizes
    )
    kinds = {
        meaning.SENTENCE_ENCODER: transformers.BertModel,
        meaning.RERANKER: transformers.BertForSequenceClassification,
    }
    models = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        for role, kind in kinds.items():
            torch.manual_seed(0)
            folder = tmp_path_factory.mktemp("bert")
            for each in (kind(config), pieces):
                each.save_pretrained(folder)
            models[role] = SmallModel(str(folder))
    return models


@pytest.fixture(scope="module")
def wide_bart(make_bart):
    return make_bart(max_position_embeddings=256)


@pytest.fixture
def work(small_models, wide_bart, monkeypatch):
    """Each part is a random model of its own. The reader's passes are layers, as the checker's."""
    work = Work()
    named, reader, checker = (Model.load(wide_bart, "fp32", "cpu", False) for _ in range(3))
    reader = replace(reader, card=replace(reader.card, trained_on=("focus",)))
    for kind, model in (("writer", named), ("reader", reader), ("checker", checker)):
        network = model.engine._network
        for layer in (*network.encoder.layers, *network.decoder.layers):
            layer.register_forward_hook(lambda *_, kind=kind: work.count(kind))
    for kind, role in (("encoder", meaning.SENTENCE_ENCODER), ("reranker", meaning.RERANKER)):
        encoder = small_models[role]._encoder
        run = work.counting(kind, Session.run.__get__(encoder._session))
        monkeypatch.setattr(encoder, "_session", SimpleNamespace(run=run))
    monkeypatch.setattr(meaning, "_load", small_models.get)
    monkeypatch.setattr(Model, "reader", property(lambda _: reader))
    monkeypatch.setattr(Judges, "_judge", TrainedJudge(checker))
    monkeypatch.setattr(gate, "THRESHOLD", -1e9)
    work.summarizer = Summarizer(named)
    yield work
    work.is_free.set()


@contextmanager
def served(summarizer):
    with (
        Stage(summarizer).running() as stage,
        httpx.Client(base_url=stage.url, timeout=60, trust_env=False) as stage.client,
    ):
        stage.loaded.set()
        yield stage


def assert_serves_the_next(stage):
    """A text that is its own summary takes no model."""
    got = stage.client.post("/api/check", json={"document": "It is next.", "summary": "It is next"})
    assert got.json()["follows"]


# The reader's first passes decide whether there is an answer, and its later ones write it.
FOR_A_QUESTION = [("encoder", 2), ("reranker", 1), ("reader", 1), ("reader", 20)]


@pytest.mark.parametrize(
    ("route", "fields", "held"),
    [
        *(("summarize", ASKED, held) for held in FOR_A_QUESTION),
        ("stream", ASKED, ("encoder", 2)),
        ("stream", ASKED, ("reader", 20)),
        ("stream", {}, ("writer", 1)),
        ("summarize", {"raw": True}, ("checker", 1)),
        ("check", CLAIMS, ("checker", 1)),
    ],
    ids=lambda value: "-".join(map(str, value)) if isinstance(value, tuple) else None,
)
def test_no_pass_starts_once_the_client_has_left(work, route, fields, held):
    work.held = held
    with served(work.summarizer) as stage:
        with start_request(stage.address, route, **fields):
            count = work.await_holding()
        stage.await_cancelling()
        work.is_free.set()
        assert_serves_the_next(stage)
        assert len(work.passes) == count
        # Left alone, the same request goes on, and nothing that was half done harms it.
        got = stage.client.post(f"/api/{route}", json={"document": ARTICLE} | fields)
        assert "evidence" in json.loads(got.text.splitlines()[-1])
        assert work.passes[count:].count(held[0]) > held[1]


@pytest.mark.parametrize("held", FOR_A_QUESTION, ids=str)
def test_nor_once_a_text_stream_is_cancelled(work, held):
    work.held, stream = held, work.summarizer.stream_text(**ASKED)
    assert not work.passes
    (reading := threading.Thread(target=list, args=(stream,))).start()
    count = work.await_holding()
    stream.cancel()
    work.is_free.set()
    reading.join()
    assert (len(work.passes), stream.summary) == (count, None)


@pytest.mark.parametrize(
    ("route", "module", "step", "fields"),
    [
        ("sentences", sentences, "_ends_sentence", {"document": "It rained. " * 50}),
        (
            "export",
            exporting,
            "_one_line",
            {
                "document": None,
                "format": "docx",
                "paragraphs": [{"kind": "text", "text": "A"}] * 50,
            },
        ),
    ],
    ids=["sentences", "export"],
)
def test_work_that_takes_no_model_stops_too(stage, monkeypatch, route, module, step, fields):
    work = Work()
    work.held = step, 3
    monkeypatch.setattr(module, step, work.counting(step, getattr(module, step)))
    with start_request(stage.address, route, **fields):
        work.await_holding()
    stage.await_cancelling()
    work.is_free.set()
    assert stage.client.post("/api/sentences", json={"document": "Next"}).is_success
    assert len(work.passes) == 3


def test_a_chat_server_that_has_said_nothing_yet_is_hung_up_on():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        with served(Summarizer.from_pretrained("talker", writer_url=url)) as stage:
            with start_request(stage.address):
                connection, _ = silent.accept()
                connection.settimeout(60)
                assert connection.recv(4) == b"POST"
            with connection:
                while connection.recv(4096):
                    pass
            assert_serves_the_next(stage)
