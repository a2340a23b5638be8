"""`/api/read` against the library's own reading."""

import gzip

import pytest
from toy_task import ROOT

from guided_fairseq import read_document
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.web import uploads

BYTES = {"Content-Type": "application/octet-stream"}


def upload(server, name, content, headers=BYTES, **more):
    query = {"name": name, **more}
    return server.client.post("/api/read", params=query, content=content, headers=headers)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["five-pages.pdf", "sample.docx", "meeting.vtt", "pages/03.html.gz"]
)
def test_a_real_file_is_read_as_the_command_reads_it(bart_server, data, name):
    path = data / "documents" / name
    got, document = upload(bart_server, path.name, path.read_bytes()).json(), read_document(path)
    assert (got["document"], got["sentences"]) == (document, split_sentences(document))
    assert set(got["pages"]) == ({1, 2, 3, 4, 5} if path.suffix == ".pdf" else set())


def test_an_encoding_can_be_named(bart_server):
    content = "Café news\r\nIt is open.".encode("cp1252")
    assert "encoding=cp1252" in upload(bart_server, "a.txt", content).json()["error"]
    assert upload(bart_server, "a.txt", content, encoding="cp1252").json() == {
        "document": "Café news\nIt is open.",
        "sentences": ["Café news", "It is open."],
        "paragraph_starts": [1, 2],
        "pages": [],
        "sections": [None, "Café news"],
        "notes": [],
    }


REFUSED = {
    "a.csv": (b"id,text\n1,Hello.", "a.csv is a table of rows"),
    "a.txt.gz": (gzip.compress(b"a " * 1_000_001), "and the limit is 2,000,000"),
    # A name is never a path to open.
    str(ROOT / "examples/article.txt"): (b"", "article.txt has no text"),
}


@pytest.mark.parametrize("name", REFUSED, ids=["a table", "too long", "empty"])
def test_a_file_that_is_no_document_is_refused_with_its_cause(bart_server, name):
    got = upload(bart_server, name, REFUSED[name][0])
    assert got.status_code == 422
    assert REFUSED[name][1] in got.json()["error"]


def test_uploads_are_bounded_in_type_size_and_time(stage, monkeypatch):
    assert upload(stage, "a.txt", b"A form.", {"Content-Type": "text/plain"}).status_code == 415
    monkeypatch.setattr(uploads, "MAX_FILE_BYTES", 10)
    assert upload(stage, "a.txt", [b"Eleven", b" long"]).status_code == 413
    monkeypatch.setattr(uploads, "SECONDS_TO_READ", 0)
    assert "a.txt took over 0 seconds" in upload(stage, "a.txt", b"Short.").json()["error"]
