"""The token."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from staged import Stage

TOKEN = "a-token-for-this-test"


def test_every_route_needs_the_token(greedy_bart):
    with (
        Stage(greedy_bart).running(token=TOKEN) as stage,
        httpx.Client(base_url=stage.url, trust_env=False) as client,
    ):
        stage.loaded.set()
        wrong = [{}, {"params": {"token": "é"}}, {"headers": {"Authorization": "Bearer"}}]
        for path in ("/", "/static/page.js", "/api/status", "/api/model", "/absent"):
            assert {client.get(path, **each).status_code for each in wrong} == {401}
        body = {"json": {"document": "It rained."}}
        for route in ("summarize", "stream", "check", "sentences", "read", "export"):
            assert "needs its token" in client.post(f"/api/{route}", **body).json()["error"]
        assert stage.documents == []
        header = {"Authorization": f"Bearer {TOKEN}"}
        assert client.post("/api/summarize", headers=header, **body).is_success

        welcome = client.get("/", params={"token": TOKEN}, follow_redirects=True)
        assert (welcome.status_code, welcome.url.query) == (200, b"")
        assert "HttpOnly" in welcome.history[0].headers["set-cookie"]
        assert client.post("/api/summarize", **body).is_success


@contextmanager
def printed_url(model, *flags, **variables):
    command = [sys.executable, "-m", "guided_fairseq", "serve", "--model", model, "--port", "0"]
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | variables}
    with subprocess.Popen([*command, *flags], **options) as process:
        try:
            yield httpx.URL(re.search(r"http://127\.0\.0\.1\S+", process.stdout.readline())[0])
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("flags", "variables", "token"),
    [
        (["--host", "0.0.0.0"], {}, r"[\w-]{43}"),
        (["--host", "0.0.0.0", "--no-token"], {}, ""),
        ([], {"GSUM_TOKEN": TOKEN}, TOKEN),
    ],
)
def test_a_shared_server_makes_a_token_unless_it_is_told(small_bart, flags, variables, token):
    with (
        printed_url(small_bart, *flags, **variables) as url,
        httpx.Client(trust_env=False) as client,
    ):
        assert re.fullmatch(token, url.params.get("token", ""))
        assert client.get(url.join("/api/status")).status_code == (401 if token else 200)
        assert client.get(url, follow_redirects=True).status_code == 200


def test_a_short_token_is_refused(gsum, monkeypatch):
    monkeypatch.setenv("GSUM_TOKEN", "1234")
    assert "16 or more" in gsum("serve", "--port", 0, status=2).err
