"""Fixtures for guidance. The sample texts in these tests are model-written."""

import json
import socket
from itertools import count

import pytest

from guided_fairseq.guidance import english
from guided_fairseq.guidance.retrieval import search_server


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache folder, no credentials, and retries that do not wait."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("API_KEY", "USER", "PASSWORD", "CA_CERTS"):
        monkeypatch.delenv(f"GSUM_SEARCH_{name}", raising=False)
    monkeypatch.setattr(search_server, "RETRY_WAITS", (0, 0, 0))
    search_server.connect.cache_clear()
    return tmp_path / "cache"


@pytest.fixture
def jsonl(tmp_path):
    """Writes rows, given as dicts or (source, target) pairs, and returns the file."""
    numbers = count()

    def write(rows, name=None):
        path = tmp_path / (name or f"rows{next(numbers)}.jsonl")
        rows = [{"source": row[0], "target": row[1]} if type(row) is tuple else row for row in rows]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture
def guide(gsum, jsonl, tmp_path):
    """Runs `gsum guide` on rows or a file, and returns each row's guidance."""

    def run(kinds, rows, *flags):
        path = jsonl(rows) if isinstance(rows, list) else rows
        output = tmp_path / "guided.jsonl"
        run.messages = gsum("guide", kinds, path, "--workers", 1, *flags, "--output", output).err
        return [json.loads(line)["guidance"] for line in output.read_bytes().splitlines()]

    return run


@pytest.fixture
def spacy_model(missing):
    if not english.has_spacy():
        missing("spaCy and en_core_web_sm")


@pytest.fixture
def dead_url():
    """A port that this test holds and nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
