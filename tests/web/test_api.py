import json
import random
import re
import socket
import textwrap
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from staged import Stage
from toy_task import ROOT

from guided_fairseq import Summarizer
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.web import worker
from guided_fairseq.web.bodies import MAX_BODY_BYTES, MAX_DOCUMENT_CHARACTERS

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
BANGLA = (ROOT / "examples/article.bn.txt").read_text(encoding="utf-8")
JSON = {"Content-Type": "application/json"}


def answer(server, document, **steering):
    """What the Python API says."""
    summary = server.explain(document, **steering)
    evidence = [each.as_json() for each in summary.evidence]
    return {"summary": summary.text, "evidence": evidence, "notes": summary.notes}


def test_the_model_describes_itself(bart_server, small_bart):
    assert bart_server.client.get("/api/model").json() == {
        "name": str(small_bart),
        "takes_guidance": True,
        "strength": 0.5,
        "max_characters": 2_000_000,
    }


def test_a_summary_is_checked_or_the_missing_checker_is_named(bart_server):
    def post(**body):
        return bart_server.client.post("/api/check", json={"document": ARTICLE} | body)

    copy = split_sentences(ARTICLE)[2]
    evidence = [{"sentence": copy, "sources": [3], "unsupported": [], "follows": True}]
    assert post(summary=copy).json() == {"follows": True, "evidence": evidence}
    assert "google/flan-t5-base" in post(summary="It was a wet year.").json()["error"]
    assert post().status_code == post(summary="a" * 50_001).status_code == 422


@pytest.mark.parametrize("field", ["writer_url", "model"])
def test_a_request_cannot_name_a_chat_server(bart_server, field):
    body = {"document": ARTICLE, field: "http://127.0.0.1:9/v1"}
    assert "no such field" in bart_server.client.post("/api/summarize", json=body).json()["error"]


def test_every_field_reaches_the_model(bart_server):
    summaries = []
    for steering in [
        {},
        {"keywords": ["otters", "lawsuit"]},
        {"highlight": [16]},
        {"highlight": [16], "strength": 1},
        {"avoid": "storm, riverside"},
        {"guidance": "The tax will rise."},
        {"min_len": 20},
        {"max_len": 4},
        {"long": False},
    ]:
        steering = {"raw": True, "long": True} | steering
        got = bart_server.client.post("/api/summarize", json={"document": ARTICLE} | steering)
        assert got.json() == answer(bart_server, ARTICLE, **steering)
        summaries.append(got.json()["summary"])
    assert len(set(summaries)) == len(summaries)


def test_sentences_of_a_file_saved_on_windows(bart_server):
    document = "\ufeffA title\r\n\r\nDr. Ode came. She left.\r\n***\r\nIt rained."
    content = json.dumps({"document": document}).encode("utf-8-sig")
    got = bart_server.client.post("/api/sentences", content=content, headers=JSON)
    assert got.json() == {
        "sentences": ["A title", "Dr. Ode came.", "She left. ***", "It rained."],
        "paragraph_starts": [1, 2, 4],
    }


def test_wrapped_lines_are_one_paragraph_with_the_library_s_sentences(bart_server):
    lines = [textwrap.fill(line, 60) for line in ARTICLE.splitlines()]
    document = "\n\n".join(lines).replace("the river off\nfrom", "the riv-\ner off from")
    got, plain = (
        bart_server.client.post("/api/sentences", json={"document": each}).json()
        for each in (document, ARTICLE)
    )
    assert got["sentences"] == split_sentences(document)
    assert got["paragraph_starts"] == plain["paragraph_starts"] == [1, 2, 4, 6, 9, 11, 14, 16]


@pytest.mark.parametrize(
    ("asked", "kinds"),
    [({"raw": True, "max_len": 30, "min_len": 30}, {"text"}), ({}, {"text", "draft"})],
)
def test_a_stream_joins_into_the_answer_of_summarize(stage, monkeypatch, asked, kinds):
    monkeypatch.setattr(worker, "SECONDS_UNSHOWN", 600)
    stage.loaded.set()
    got = stage.client.post("/api/stream", **sending(**asked))
    *early, last = map(json.loads, got.text.splitlines())
    assert last == stage.client.post("/api/summarize", **sending(**asked)).json()
    assert "".join(event.get("text", "") for event in early) == last["summary"]
    assert {kind for event in early for kind in event} == kinds
    assert len(early) > 3
    assert stage.client.post("/api/stream", **sending(highlight=[17])).status_code == 422


def test_the_longest_document_fits_a_request_even_when_escaped(bangla_server):
    document = (BANGLA * 200).ljust(MAX_DOCUMENT_CHARACTERS, "\u3000")
    content = json.dumps({"document": document})
    got = bangla_server.client.post("/api/sentences", content=content, headers=JSON)
    assert got.json()["sentences"] == split_sentences(BANGLA * 200)


def test_bangla_finds_the_headline_model_where_the_default_one_is_served(greedy_bart):
    default = Summarizer(replace(greedy_bart._model, name=DEFAULT_MODEL))
    with Stage(default).running() as stage:
        stage.loaded.set()
        asked = {"document": BANGLA, "keywords": ["বন্যা"]}
        got = httpx.post(f"{stage.url}/api/summarize", json=asked, timeout=120, trust_env=False)
    headlines = Summarizer.from_pretrained("bangla-headlines")
    assert got.json()["summary"] == headlines.summarize(BANGLA, keywords=["বন্যা"])
    assert "Used the model bangla-headlines" in got.json()["notes"][0]


def test_a_model_without_guidance(bangla_server):
    client = bangla_server.client
    assert client.get("/api/model").json()["takes_guidance"] is False
    checked = client.post("/api/summarize", json={"document": BANGLA}).json()
    assert checked == answer(bangla_server, BANGLA) and "৯৯" not in checked["summary"]
    got = client.post("/api/summarize", json={"document": BANGLA, "raw": True}).json()
    assert (got["evidence"][0]["sources"], got["evidence"][0]["unsupported"]) == ([4], ["৯৯"])
    refused = client.post("/api/summarize", json={"document": BANGLA, "highlight": [1]})
    assert refused.status_code == 422
    assert "takes no guidance" in refused.json()["error"]


def sending(**fields):
    return {"json": {"document": ARTICLE} | fields}


BAD = {
    "no document": ({"json": {}}, 422, "document: field required"),
    "blank": (sending(document=" \n"), 422, "document: it has no text"),
    "a number": (sending(document=5), 422, "document: input should be a valid string"),
    "too long": (sending(document="a" * 2_000_001), 422, "at most 2000000 characters"),
    "a model": (sending(model="other"), 422, "model: there is no such field"),
    "a path": (sending(path="article.txt"), 422, "path: there is no such field"),
    "strength": (sending(strength=1.5), 422, "strength: input should be less than"),
    "a true highlight": (sending(highlight=[True]), 422, "highlight.0: input should be"),
    "past the end": (sending(highlight=[17]), 422, "numbered 1 to 16"),
    "many keywords": (sending(keywords=["a"] * 101), 422, "keywords: list should have at most"),
    "long keywords": (sending(keywords="a" * 20_001), 422, "can have 20,000 characters"),
    "endless": (sending(max_len=10**9), 422, "writes at most 63 tokens"),
    "raw with a length": (
        sending(raw=True, words=9),
        422,
        "so it takes no focus, words or bullets",
    ),
    "no room": (sending(min_len=9, max_len=3), 422, "Change min_len or max_len."),
    "NaN": ({"content": '{"document": "A", "strength": NaN}', "headers": JSON}, 422, "finite"),
    "cut off": ({"content": '{"document": "A', "headers": JSON}, 422, "invalid JSON"),
    "Latin-1": ({"content": b'{"document": "\xe9"}', "headers": JSON}, 422, "invalid JSON"),
    "half a pair": ({"content": r'{"document": "\ud800"}', "headers": JSON}, 422, "invalid JSON"),
    "nested": ({"content": "[" * 100_000, "headers": JSON}, 422, "invalid JSON"),
    "a form": ({"data": {"document": "A"}}, 415, "Content-Type: application/json"),
    "too large": ({"content": b" " * (MAX_BODY_BYTES + 1), "headers": JSON}, 413, "16,777,216"),
    "chunks": ({"content": [b" " * 2**20] * 17, "headers": JSON}, 413, "16,777,216"),
    "another host": (sending() | {"headers": {"Host": "news.example"}}, 400, "Host header"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_request_is_refused_with_its_cause(bart_server, fault):
    request, status, cause = BAD[fault]
    got = bart_server.client.post("/api/summarize", **request)
    assert got.status_code == status
    assert cause in got.json()["error"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("LocalHost:9", 200), ("[::1]:9", 200), ("localhost.example", 400), ("[", 400), ("", 400)],
)
def test_the_host_header(bart_server, host, status):
    assert bart_server.client.get("/", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("path", ["/docs", "/openapi.json", "/static/%2e%2e/app.py"])
def test_nothing_else_is_served(bart_server, path):
    got = bart_server.client.get(path)
    assert (got.status_code, got.json()) == (404, {"error": "Not Found"})


def resident_megabytes(pid, missing):
    status = Path(f"/proc/{pid}/status")
    if not status.exists():
        missing("Linux, to read a process's memory")
    return int(re.search(r"VmRSS:\s*(\d+)", status.read_text())[1]) / 1024


@pytest.mark.slow
def test_8_clients_get_their_own_answers_to_200_mixed_requests_in_flat_memory(bart_server, missing):
    generator = random.Random(0)
    sentences, summaries = split_sentences(ARTICLE), set()

    def case(number):
        """A route, a request, and a check of its answer."""
        if number % 2:
            request, status, cause = generator.choice(list(BAD.values()))
            return "summarize", request, lambda got: got.status_code == status and cause in got.text
        # The emoji makes Python keep 4 bytes a character: 1.1 MB a document, should one leak.
        chosen = [f"Report {number} 🌧 is here.", *generator.sample(sentences, 3)]
        document = " ".join(chosen)
        if number % 4:
            split = {"sentences": chosen, "paragraph_starts": [1]}
            request = sending(document=document + " " * 280_000)
            return "sentences", request, lambda got: got.json() == split
        steering = generator.choice([{}, {"highlight": [3]}, {"keywords": chosen[2].split()[:3]}])
        steering |= {"raw": True}
        wanted = answer(bart_server, document, **steering)
        summaries.add(wanted["summary"])
        request = sending(document=document, **steering)
        return "summarize", request, lambda got: got.json() == wanted

    def client(cases):
        with httpx.Client(base_url=bart_server.url, timeout=120, trust_env=False) as own:
            for route, request, is_right in cases:
                got = own.post(f"/api/{route}", **request)
                assert is_right(got), got.text[:500]

    def memory_after(numbers):
        cases = [case(number) for number in numbers]
        generator.shuffle(cases)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(client, (cases[first::8] for first in range(8))))
        return resident_megabytes(bart_server.process.pid, missing)

    warm = memory_after(range(200, 240))
    assert memory_after(range(200)) < warm + 20
    assert len(summaries) > 45  # so an answer sent to the wrong client would have shown


def test_a_client_that_leaves_mid_request_does_no_harm(bart_server):
    """The fixture also checks that the server printed no traceback."""
    url = httpx.URL(bart_server.url)
    with socket.create_connection((url.host, url.port)) as connection:
        connection.sendall(
            b"POST /api/summarize HTTP/1.1\r\nHost: localhost\r\n"
            b'Content-Type: application/json\r\nContent-Length: 99\r\n\r\n{"doc'
        )
    assert bart_server.client.post("/api/summarize", **sending()).status_code == 200


def test_a_busy_port_is_reported_before_the_model_loads(gsum):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        output = gsum("serve", "--port", port, "--model", "absent.pt", status=2)
    assert f"Cannot listen on 127.0.0.1, port {port}" in output.err


def test_bad_flags(gsum):
    assert "not a port" in gsum("serve", "--port", 70_000, status=2).err
    assert "does not exist" in gsum("serve", "--port", 0, "--model", "absent.pt", status=2).err


def test_a_focus_and_a_length(bart_server):
    asked = {"focus": "hospital", "words": 15}
    got = bart_server.client.post("/api/summarize", json={"document": ARTICLE, **asked}).json()
    assert got["summary"] == bart_server.explain(ARTICLE, **asked).text
    assert "hospital" in got["summary"]
    assert (
        bart_server.client.post(
            "/api/summarize", json={"document": ARTICLE, "words": 0}
        ).status_code
        == 422
    )


def test_documents_are_read_together_under_their_names(bart_server):
    named = {"ferry.txt": "\ufeffThe ferry stops in May.", "town.txt": ARTICLE}
    got = bart_server.client.post(
        "/api/summarize", json={"document": named, "focus": "ferry"}
    ).json()
    assert got["summary"].startswith("ferry.txt: The ferry stops in May.")
    assert got["evidence"][0]["files"] == ["ferry.txt"]
    halves = dict.fromkeys("ab", "a" * 1_000_001)
    for wrong in ({}, {"a": 5}, {"": "A text."}, {"a": " "}, halves):
        assert (
            bart_server.client.post("/api/sentences", json={"document": wrong}).status_code == 422
        )
