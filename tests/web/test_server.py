"""Loading, waiting, leaving and stopping."""

import json
import mimetypes
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse

import httpx
import pytest
from browsers import until
from staged import start_request
from toy_task import ROOT

from guided_fairseq import InputError, Summarizer
from guided_fairseq.web import bodies, server, worker
from guided_fairseq.web.app import create_app
from guided_fairseq.web.guard import MAX_REQUESTS
from guided_fairseq.web.served_model import ServedModel
from guided_fairseq.web.worker import MAX_WAITING

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")


def answer_on(connection):
    with connection, HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)


def waiting(stage):
    return len(stage.model._worker._waiting)


def test_the_page_is_served_while_the_model_loads_and_requests_wait_for_it(stage):
    download = {"model": "test/small-bart", "bytes": 10**8, "total_bytes": 4 * 10**8}
    until(lambda: stage.client.get("/api/status").json()["download"], download)
    assert stage.client.get("/").is_success
    with ThreadPoolExecutor() as pool:
        early, described = start_request(stage.address), pool.submit(stage.client.get, "/api/model")
        until(lambda: waiting(stage), 2)
        assert stage.client.get("/api/status").json()["ready"] is False
        stage.loaded.set()
        assert (answer_on(early)[0], described.result().json()["takes_guidance"]) == (200, True)
    assert stage.client.get("/api/status").json().items() >= {("ready", True), ("download", None)}


def test_a_full_queue_refuses_at_once_and_the_rest_are_served_in_order(stage):
    texts, connections = ["Fail.", *(f"Text {number}." for number in range(MAX_WAITING))], []
    for text in texts:
        connections.append(start_request(stage.address, document=text))
        until(lambda: waiting(stage), len(connections))
    refused = stage.client.post("/api/summarize", json={"document": "One more."})
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
    assert stage.client.post("/api/sentences", json={"document": "Not held up."}).is_success
    # One who leaves gives up a place, and is never served.
    connections.pop().close()
    until(lambda: waiting(stage), MAX_WAITING)
    stage.loaded.set()
    failed, *served = map(answer_on, connections)
    assert failed == (500, {"error": "The server failed. Its terminal shows why."})
    assert ({status for status, _ in served}, stage.documents) == ({200}, texts[:-1])


@pytest.mark.parametrize("route", ["summarize", "stream"])
def test_a_client_that_leaves_stops_the_model(stage, route):
    stage.most_steps = 20
    stage.loaded.set()
    with start_request(stage.address, route, min_len=60, max_len=60):
        until(lambda: stage.steps, 20)
    stage.await_cancelling()
    stage.most_steps = None
    assert stage.client.post("/api/summarize", json={"document": "Next."}).is_success
    assert stage.streams[0].summary is None


def test_a_silent_stream_tells_its_stage_in_lines_that_older_clients_pass_over(stage, monkeypatch):
    monkeypatch.setattr(worker, "SECONDS_UNSHOWN", 0.01)
    whole = stage.summarize(ARTICLE)
    stage.most_steps = stage.steps * 3 // 2  # half-way through a search of the same length
    stages, text, draft = [], "", ""
    with stage.client.stream("POST", "/api/stream", json={"document": ARTICLE}) as got:
        for event in map(json.loads, got.iter_lines()):
            if "progress" in event:
                stages.append(event.pop("progress"))
                assert event in ({"text": ""}, {"draft": draft})
                stage.loaded.set()
                if stages[-1]["name"] == "Writing" and draft:
                    stage.most_steps = None
            if "summary" not in event:
                draft = event.get("draft", draft)
                text += "" if "draft" in event else event["text"]
    assert stages[0] == {"name": "Waiting for the model", "done": None, "total": None}
    assert stage.most_steps is None and text == event["summary"] == whole


def test_the_page_s_files_have_their_types_whatever_the_system_says(request, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("page.js")[0] == "text/plain"
    client = request.getfixturevalue("stage").client
    got = [client.get(path) for path in ("/static/page.js", "/static/page.css", "/")]
    types = [each.headers["content-type"].partition(";")[0] for each in got]
    assert types == ["text/javascript", "text/css", "text/html"]


def test_130_idle_connections_hold_up_nobody(stage):
    with ExitStack() as stack:
        for _ in range(130):
            stack.enter_context(socket.create_connection(stage.address))
        assert stage.client.get("/").is_success


@pytest.mark.parametrize(
    "sent", [b"", b"GET / HT", b"GET /none HTTP/1.1\r\nHost: localhost\r\n\r\nG"]
)
def test_an_idle_connection_is_closed_and_one_that_waits_for_its_answer_is_not(
    stage, monkeypatch, sent
):
    monkeypatch.setattr(server, "IDLE_SECONDS", 0.3)
    patient = start_request(stage.address)
    with socket.create_connection(stage.address, timeout=60) as idle:
        idle.sendall(sent)
        until(lambda: idle.recv(4096), b"")
    stage.loaded.set()
    assert answer_on(patient)[0] == 200


def test_too_many_requests_and_one_that_never_ends_get_our_errors(stage, monkeypatch):
    with ExitStack() as stack:
        for _ in range(MAX_REQUESTS):
            stack.enter_context(start_request(stage.address, unsent=1))
        refused = until(lambda: stage.client.get("/"), lambda got: got.status_code == 503)
        assert "64 requests are already open" in refused.json()["error"]
    until(lambda: stage.client.get("/").is_success)
    monkeypatch.setattr(bodies, "SECONDS_TO_SEND", 0.05)
    error = "A request must arrive within 0.05 seconds. Send less."
    assert answer_on(start_request(stage.address, unsent=1)) == (408, {"error": error})


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_long_requests(own_server):
    """The fixture also checks that the server printed no traceback."""
    url = httpx.URL(own_server.url)
    address, asked = (url.host, url.port), {"words": 2000}
    document = "\n".join(f"{line} Part {n}." for n in range(100) for line in ARTICLE.splitlines())
    with (
        start_request(address, unsent=1),
        own_server.client.stream("POST", "/api/stream", json={"document": document} | asked) as got,
    ):
        queued = [start_request(address, document=document, **asked) for _ in range(3)]
        own_server.client.get("/api/status")
        own_server.process.send_signal(signal.SIGINT)
        stopping = {"error": "The server is stopping."}
        assert json.loads(list(got.iter_lines())[-1]) == stopping
        assert list(map(answer_on, queued)) == [(503, stopping)] * 3
        assert own_server.process.wait(60) == 130


def test_those_who_wait_are_told_why_the_model_did_not_load():
    model = ServedModel("absent/model")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        server.serving(create_app(model, "127.0.0.1"), listener),
    ):
        connection = start_request(listener.getsockname())
        until(lambda: len(model._worker._waiting))
        with pytest.raises(InputError):
            model.run(lambda: Summarizer.from_pretrained("absent/model"))
        status, answer = answer_on(connection)
    assert status == 503 and "did not load" in answer["error"] and "absent/model" in answer["error"]
