"""The same tests run on BM25, on OpenSearch, and on Elasticsearch's client before OpenSearch."""

import gzip
import inspect
import json
import os
import secrets
import ssl
import threading
from itertools import islice

import pytest

from guided_fairseq.guidance.retrieval import bm25, search_server
from guided_fairseq.guidance.signals import is_installed, server_url

FLOOD = ("The river flooded the town and the harbour.", "Town under water")
CORPUS = [
    FLOOD,
    ("The river flooded farms.", "Farms under water\nCattle moved"),
    ("A striker scored twice in the cup final.", "Town wins cup"),
    ("The river is calm.", ""),
    ("ঢাকায় বন্যায় স্কুল বন্ধ।", "বন্যায় স্কুল বন্ধ"),
    ("ক্রিকেট দল ম্যাচ জিতেছে।", "বাংলাদেশের জয়"),
]
FARMS = "Farms under water. Cattle moved."


@pytest.fixture
def opensearch(missing):
    """The test server's URL, a name for an index, and plain HTTP to it."""
    if not (url := os.environ.get("GSUM_TEST_OPENSEARCH")):
        missing("OpenSearch at $GSUM_TEST_OPENSEARCH (see .ci/opensearch)")
    import urllib3

    def request(method, path, body=None):
        return urllib3.request(method, f"{url}/{path}", json=body).json()

    request.url, request.index = url, f"test-{secrets.token_hex(6)}"
    yield request
    request("DELETE", f"{request.index}*")


def start_proxy(request, client):
    opensearch = request.getfixturevalue("opensearch")
    import elasticsearch
    from search_proxy import Proxy

    version = f"{elasticsearch.__version__[0]}.0.0" if client == "elasticsearch" else None
    proxy = Proxy(opensearch.url, version)
    threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
    request.addfinalizer(proxy.server_close)
    request.addfinalizer(proxy.shutdown)
    proxy.client = client
    proxy.flags = ("--backend", "elasticsearch", "--url", proxy.url, "--index", opensearch.index)
    return proxy


@pytest.fixture(params=["opensearch", "elasticsearch"])
def proxy(request):
    return start_proxy(request, request.param)


@pytest.fixture(params=["bm25", "opensearch", "elasticsearch"])
def retrieve(request, guide, jsonl):
    backend = ()
    if request.param == "opensearch":
        server = request.getfixturevalue("opensearch")
        backend = ("--backend", "elasticsearch", "--url", server.url, "--index", server.index)
    elif request.param == "elasticsearch":
        backend = start_proxy(request, "elasticsearch").flags

    def run(rows, *flags, corpus=CORPUS):
        return guide("retrieved", rows, "--corpus", jsonl(corpus, "train.jsonl"), *backend, *flags)

    return run


def test_by_source_and_by_summary_in_english_and_bangla(retrieve, guide):
    rows = [
        ("Our harbour flooded.", "The cup goes to Leeds"),
        ("সিলেটে বন্যায় ক্ষতি।", "ভারতের জয়"),
        ("Zebras!", "It is"),
        ("", "cup"),
    ]
    assert retrieve(rows) == [f"Town under water.\n{FARMS}", "বন্যায় স্কুল বন্ধ।", "", ""]
    assert "indexing" in guide.messages
    assert retrieve(rows[:1], "--top", 1) == ["Town under water."]
    assert "indexing" not in guide.messages
    assert retrieve(rows, "--oracle") == ["Town wins cup.", "বাংলাদেশের জয়।", "", ""]


@pytest.mark.parametrize("mode", [(), ("--oracle",)])
def test_never_a_rows_own_summary_however_many_copies(retrieve, mode):
    copies = [
        (FLOOD[0].upper(), "Town under water, again"),  # the same source, summarized anew
        *[(f"{FLOOD[0]} Update {number}.", "town under water!") for number in range(100)],
    ]
    [guidance] = retrieve([FLOOD], *mode, "--top", 1, corpus=CORPUS + copies)
    assert guidance == ("Town wins cup." if mode else FARMS)


def test_five_different_summaries_and_the_earlier_wins_a_tie(retrieve):
    corpus = [(f"Storm w{number}", f"Report {number // 2}") for number in range(40)]
    expected = "\n".join(f"Report {number}." for number in range(5))
    assert retrieve([{"source": "A storm"}], corpus=corpus) == [expected]


def test_a_changed_corpus_is_indexed_again(retrieve):
    rows = [{"source": "A storm"}]
    assert retrieve(rows, corpus=[("storm", "Old"), ("storm b", "Gone")]) == ["Old.\nGone."]
    assert retrieve(rows, corpus=[("storm", "New")]) == ["New."]


def test_long_queries_and_query_syntax_are_only_words(retrieve):
    long = " ".join(f"w{number}" for number in range(3_000)) + " striker striker"
    rows = [{"source": long}, {"source": 'terms:* OR "striker" AND {"match_all": {}} \\'}]
    assert retrieve(rows) == ["Town wins cup."] * 2


def test_the_back_ends_agree_on_real_articles(guide, jsonl, data, opensearch):
    with gzip.open(data / "cnn/train.jsonl.gz") as file:
        rows = [json.loads(line) for line in islice(file, 450)]
    corpus = ("--corpus", jsonl(rows))
    server = ("--backend", "elasticsearch", "--url", opensearch.url, "--index", opensearch.index)
    ours, theirs = (guide("retrieved", rows[:20], *corpus, *flags) for flags in ((), server))
    pairs = zip(ours, theirs, strict=True)
    # Not all 100, because Lucene rounds the length of each document.
    assert sum(len(set(one.split("\n")) & set(other.split("\n"))) for one, other in pairs) >= 90


def test_the_saved_index_is_versioned_and_kept_out_of_the_corpus_folder(
    guide, jsonl, cache, tmp_path, monkeypatch
):
    (tmp_path / "corpus").mkdir()
    corpus = jsonl(CORPUS, "corpus/train.jsonl")

    def is_built():
        assert guide("retrieved", [{"source": "cup"}], "--corpus", corpus) == ["Town wins cup."]
        return "indexing" in guide.messages

    assert is_built() and not is_built()
    assert list(corpus.parent.iterdir()) == [corpus]
    [manifest] = cache.rglob("manifest.json")
    assert json.loads(manifest.read_text())["format"] == 1
    (manifest.parent / "data.csc.index.npy").write_bytes(b"cut short")
    assert is_built()
    monkeypatch.setattr(bm25, "INDEX_FORMAT", 2)
    assert is_built() and not is_built()


def test_a_corpus_of_parallel_files_or_other_field_names(guide, jsonl, tmp_path):
    (tmp_path / "train.source").write_text("A storm.\nA cup.\n")
    (tmp_path / "train.target").write_text("Wind\nGoals\n")
    flags = ("--corpus", tmp_path / "train.source", "--index", tmp_path / "saved")
    assert guide("retrieved", [{"source": "cup"}], *flags) == ["Goals."]
    assert list((tmp_path / "saved").glob("bm25-source-*/manifest.json"))
    flags = ("--corpus", jsonl([{"x": "A cup.", "y": "Goals"}]), "--target-field", "y")
    assert guide("retrieved", [{"x": "cup", "y": ""}], *flags, "--source-field", "x") == ["Goals."]


@pytest.fixture
def attempt(gsum, jsonl):
    """Retrieves into a file that already holds something. Returns the file's text, or the error."""
    rows, corpus, output = jsonl([{"source": "cup"}]), jsonl(CORPUS), jsonl([], "out.txt")

    def run(*flags, status=0):
        output.write_text("earlier")
        arguments = ("guide", "retrieved", rows, "--corpus", corpus, "--output", output)
        error = gsum(*arguments, *flags, status=status).err
        if not status:
            return output.read_text().strip()
        assert output.read_text() == "earlier"
        return error.splitlines()[-1]

    return run


def test_an_index_folder_that_cannot_be_made(attempt, jsonl):
    assert "--index" in attempt("--index", jsonl([]) / "inside-a-file", status=2)


def test_an_unreachable_server(attempt, dead_url, missing):
    if not is_installed("opensearchpy"):
        missing("opensearch-py")
    error = attempt("--backend", "elasticsearch", "--url", dead_url, status=2)
    assert error.startswith(f"gsum: Cannot reach the search server at {dead_url}")


def test_anothers_index_or_alias_is_left_alone(attempt, proxy, opensearch):
    prefix = f"{opensearch.index}-theirs"
    theirs = f"{prefix}-source"
    opensearch("PUT", f"{theirs}/_doc/1", {"precious": True})
    opensearch("PUT", f"{theirs}/_alias/{opensearch.index}-source")
    assert "not created by gsum" in attempt(*proxy.flags, status=2)
    assert "not created by gsum" in attempt(*proxy.flags, "--index", prefix, status=2)
    assert opensearch("GET", f"{theirs}/_doc/1")["_source"] == {"precious": True}


def test_credentials_come_from_the_environment(attempt, proxy, monkeypatch):
    proxy.authorization = "Basic YW5hOnNlY3JldA=="
    assert "GSUM_SEARCH_USER" in attempt(*proxy.flags, status=2)
    monkeypatch.setenv("GSUM_SEARCH_USER", "ana")
    monkeypatch.setenv("GSUM_SEARCH_PASSWORD", "secret")
    assert attempt(*proxy.flags) == "Town wins cup."
    assert all(agent.startswith(proxy.client) for path, agent in proxy.seen if path != "/")
    proxy.authorization = "ApiKey made-up"
    monkeypatch.setenv("GSUM_SEARCH_API_KEY", "made-up")
    search_server.connect.cache_clear()
    assert attempt(*proxy.flags) == "Town wins cup."


def test_a_key_without_a_privilege_for_the_cluster(attempt, request):
    proxy = start_proxy(request, "elasticsearch")
    proxy.refusals = [("/", 403)]
    assert attempt(*proxy.flags) == "Town wins cup."


def test_elasticsearch_serverless(attempt, request):
    proxy = start_proxy(request, "elasticsearch")
    proxy.version, proxy.flavor = "8.11.0", "serverless"
    assert attempt(*proxy.flags) == "Town wins cup."


def test_the_advice_on_a_private_certificate_works(attempt, proxy, command, tmp_path, monkeypatch):
    files = tmp_path / "ca.crt", tmp_path / "key.pem"
    command(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-out", files[0], "-keyout", files[1]),
    )
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(*files)
    accept = proxy.get_request
    proxy.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("", 0))
    flags = [flag.replace("http:", "https:") for flag in proxy.flags]
    assert "Set GSUM_SEARCH_CA_CERTS" in attempt(*flags, status=2)
    monkeypatch.setenv("GSUM_SEARCH_CA_CERTS", str(files[0]))
    assert attempt(*flags) == "Town wins cup."


def failing(status):
    """Makes the first item of a bulk or msearch reply an error."""
    error = {"status": status, "error": {"type": "some_exception", "reason": "no room"}}

    def edit(reply):
        if "items" in reply:
            reply["items"][0] = {"create": error}
        else:
            reply["responses"][0] = error

    return edit


def test_a_busy_server_is_tried_again(attempt, proxy):
    proxy.refusals = [("/", 503), ("_bulk", 429), ("_bulk", 503), ("_msearch", 502)]
    proxy.edits = [("_bulk", failing(429)), ("_msearch", failing(429))]
    assert attempt(*proxy.flags) == "Town wins cup."
    assert proxy.refusals == proxy.edits == []
    proxy.refusals = [("_msearch", 503)] * 4
    assert "answered 503" in attempt(*proxy.flags, status=2)


def test_every_item_is_checked_and_an_unfinished_index_is_completed(attempt, proxy):
    proxy.refusals = [("_bulk", 400)]
    assert "answered 400" in attempt(*proxy.flags, status=2)
    for path in ("_bulk", "_msearch"):
        proxy.edits = [(path, failing(400))]
        assert "some_exception: no room" in attempt(*proxy.flags, status=2)
    proxy.edits = [("_msearch", lambda reply: reply["responses"][0].update(timed_out=True))] * 4
    assert "only some shards" in attempt(*proxy.flags, status=2)
    assert attempt(*proxy.flags) == "Town wins cup."


def test_a_server_of_the_wrong_kind_or_age(attempt, request):
    proxy = start_proxy(request, "elasticsearch")
    proxy.edits = [("/", dict.clear)]
    assert "is not Elasticsearch or OpenSearch" in attempt(*proxy.flags, status=2)
    proxy.version = "7.17.0"
    assert "version 8 or later" in attempt(*proxy.flags, status=2)


@pytest.mark.parametrize(
    ("url", "host", "port"),
    [
        ("http://search.invalid", "search.invalid", 80),
        ("HTTPS://search.invalid:/prefix/", "search.invalid", 443),
        ("http://search.invalid:9201/", "search.invalid", 9201),
    ],
)
def test_the_probe_and_both_clients_take_the_schemes_port(monkeypatch, url, host, port):
    """Nothing connects: the probe is replaced, and the clients are only built."""
    from urllib3.util import parse_url

    def server(**version):
        monkeypatch.setattr(search_server.SearchServer, "_version", lambda *_: version)
        return search_server.SearchServer(server_url(url, "url", "an example"))

    opensearch = server(number="3.5.0", distribution="opensearch")
    [place] = opensearch.client.transport.hosts
    [node] = server(number="99.0.0").client.transport.node_pool.all()
    probed = parse_url(opensearch.url)
    found = (place["host"], place["port"]), (node.host, node.port), (probed.host, probed.port)
    assert set(found) == {(host, port)}


def test_requests_hold_only_what_elasticsearchs_specification_has(attempt, request):
    """Its client's methods and classes are generated from that specification."""
    from elasticsearch import Elasticsearch, dsl
    from elasticsearch.client import IndicesClient
    from elasticsearch.dsl.types import FieldCollapse, TermQuery

    def check(function, given):
        names = {name.strip("_") for name in inspect.signature(function).parameters}
        assert {name.strip("_") for name in given} <= names - {"kwargs"}

    def check_query(query):
        [(kind, settings)] = query.items()
        if kind == "term":
            [value] = settings.values()
            check(TermQuery, value if isinstance(value, dict) else {"value": value})
        elif kind == "terms":
            assert [type(values) for values in settings.values()] == [list]
        else:
            check(dsl.query.Query.get_dsl_class(kind).__init__, settings)
            for clause in (*settings["should"], settings["must_not"]):
                check_query(clause)

    proxy = start_proxy(request, "elasticsearch")
    attempt(*proxy.flags)
    sent = {}
    for path, lines in proxy.bodies:
        sent.setdefault(path.rpartition("/")[2] if "/_" in path else "index", []).extend(lines)
    [index] = sent["index"]
    check(IndicesClient.create, index)
    for mapping in (index["mappings"], *sent["_mapping"]):
        check(IndicesClient.put_mapping, mapping)
    for field in index["mappings"]["properties"].values():
        check(dsl.Field.get_dsl_class(field.pop("type")).__init__, field)
    assert sent["_bulk"][::2] == [{"create": {"_id": str(number)}} for number in range(5)]
    assert sent["_msearch"][::2] == [{"search_type": "dfs_query_then_fetch"}] * 2
    for search in sent["_msearch"][1::2]:
        check(Elasticsearch.search, search)
        check(FieldCollapse, search.get("collapse", {}))
        check_query(search["query"])


def test_the_encoding_holds_for_the_corpus_and_its_index(guide, jsonl, tmp_path):
    corpus = tmp_path / "train.csv"
    corpus.write_bytes("source,target\nA cup.,Café won\n".encode("cp1252"))
    for encoding, found in (("cp1252", "Café won."), ("cp1251", "Cafй won.")):
        flags = "--corpus", corpus, "--encoding", encoding
        assert guide("retrieved", [{"source": "cup"}], *flags) == [found]


def test_prepare_retrieves_from_the_sheet_that_it_trains_on(gsum, tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Mine")):
        for row in (("source", "target"), *CORPUS[:2]):
            sheet.append(row)
    book.save(file := tmp_path / "rows.xlsx")
    flags = ["--sheet", "Mine", "--guidance", "retrieved", "--tokenizer", "words"]
    said = gsum("prepare", "--train", file, "--valid", file, *flags, "--output", tmp_path / "bin")
    assert "2 train" in said.err and "empty guidance" not in said.err
