import os
import sys
import threading

import corenlp_stand_in
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.guidance.relations.signal import pruned
from guided_fairseq.guidance.relations.triples import Triple, parsed_triples
from guided_fairseq.guidance.signals import is_installed

STORY = (
    "Ana Silva sued the airline on Monday. The weather was mild. "
    "The airline was fined by the court. The airline denies the claim."
)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Barack Obama was born in Hawaii.", ["Barack Obama|was born in|Hawaii"]),
        ("The bridge was destroyed by the flood.", ["The bridge|was destroyed by|the flood"]),
        ("Paris is the capital of France.", ["Paris|is|the capital of France"]),
        ("It's cold.", ["It|is|cold"]),
        (
            "Anna and Ben bought apples and pears.",
            ["Anna|bought|apples", "Anna|bought|pears", "Ben|bought|apples", "Ben|bought|pears"],
        ),
        (
            "The man was arrested in Ohio and charged with fraud.",
            ["The man|was arrested in|Ohio", "The man|was charged with|fraud"],
        ),
        ("The council didn't approve the budget.", ["The council|did not approve|the budget"]),
        (
            "She did not sign the deal but praised the talks.",
            ["She|did not sign|the deal", "She|praised|the talks"],
        ),
        (
            "The mayor, who lives in Leeds, plans to build a dam.",
            ["The mayor|lives in|Leeds", "The mayor|plans to build|a dam"],
        ),
        (
            "Ana Silva, a lawyer, sued the airline.",
            ["Ana Silva|is|a lawyer", "Ana Silva|sued|the airline"],
        ),
        (
            "The driver pulled the three-month-old baby out of the car.",
            [
                "The driver|pulled|the three-month-old baby",
                "The driver|pulled the three-month-old baby out of|the car",
            ],
        ),
        ("The court gave the family $2.5 million.", ["The court|gave the family|$2.5 million"]),
        (
            "If the river floods the town, the mayor will close the school.",
            ["the mayor|will close|the school"],
        ),
        ("Did the mayor take the money?", []),
        ("Wow!", []),
    ],
)
def test_triples_from_the_parse(spacy_model, sentence, expected):
    assert ["|".join(triple) for triple in parsed_triples([sentence])] == expected


@given(st.lists(st.builds(Triple, *[st.sampled_from(["a", "b", "c", "d e", "A b"])] * 3)))
def test_pruning_drops_exactly_the_triples_within_another(triples):
    bags = [set(" ".join(triple).lower().split()) for triple in triples]
    assert pruned(triples) == [
        triple
        for place, (triple, bag) in enumerate(zip(triples, bags, strict=True))
        if bag not in bags[:place] and not any(bag < other for other in bags)
    ]


def test_oracle_prunes_selects_and_flattens(guide, spacy_model):
    guidance = guide("relations", [(STORY, "Silva sued airline, fined by court")], "--oracle")
    assert guidance == [
        "Ana Silva sued the airline on Monday.\nThe airline was fined by the court."
    ]
    assert "en_core_web_sm" in guide.messages


def test_automatic_and_text_with_no_triples(guide, spacy_model):
    rows = [{"source": text} for text in (STORY, "ঢাকায় বন্যা হয়েছে।", "...", "x" * 12_000)]
    first = "Ana Silva sued the airline on Monday."
    assert guide("relations", rows, "--top", 1) == [first, "", "", ""]
    assert "English only" in guide.messages
    assert "3 of 4 rows got empty guidance" in guide.messages


@pytest.fixture
def stanza(missing):
    if not is_installed("stanza"):
        missing("stanza")


@pytest.fixture
def corenlp(stanza):
    with corenlp_stand_in.server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield "--backend", "corenlp", "--url", f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_corenlp_in_both_modes(guide, corenlp):
    rows = [("Zoë bought red apples. Rain. Ben sold his boat.", "Ben sold a boat")]
    assert guide("relations", rows, *corenlp) == ["Zoë bought red apples.\nBen sold his boat."]
    assert guide("relations", rows, *corenlp, "--oracle") == ["Ben sold his boat."]
    assert "OpenIE" in guide.messages


def test_corenlp_reads_a_document_beyond_its_limit_to_the_end(guide, corenlp):
    rows = [("Zoë bought red apples. " * 5_000 + "Ben sold his boat.", "Ben sold a boat")]
    assert guide("relations", rows, *corenlp, "--oracle") == ["Ben sold his boat."]


@pytest.mark.parametrize(
    ("word", "message"), [("CRASH", "OutOfMemoryError: Java"), ("HTML", "OpenIE's JSON")]
)
def test_a_failing_corenlp_is_one_error(gsum, jsonl, corenlp, word, message):
    rows = jsonl([{"source": f"Ben saw {word}."}])
    assert message in gsum("guide", "relations", rows, *corenlp, status=2).err.splitlines()[-1]


def test_an_unreachable_corenlp_leaves_the_output(gsum, jsonl, stanza, dead_url):
    output = jsonl([{"source": "earlier"}])
    flags = ("--backend", "corenlp", "--url", dead_url, "--output", output)
    error = gsum("guide", "relations", jsonl([{"source": STORY}]), *flags, status=2).err
    assert f"Cannot reach CoreNLP at {dead_url}" in error
    assert output.read_text() == '{"source": "earlier"}\n'


@pytest.fixture
def java(stanza, tmp_path, monkeypatch):
    """A CORENLP_HOME, and a `java` that notes its process id and then runs the given command."""
    monkeypatch.setenv("CORENLP_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(command):
        (tmp_path / "stanford-corenlp.jar").touch()
        (tmp_path / "java").write_text(f"#!/bin/sh\necho $$ > '{tmp_path}/pid'\n{command}\n")
        (tmp_path / "java").chmod(0o755)

    return install


def test_a_local_corenlp_is_started_and_stopped(guide, java, tmp_path):
    java(f"exec '{sys.executable}' '{corenlp_stand_in.__file__}' \"$@\"")
    rows = [{"source": "Ben sold his boat."}]
    assert guide("relations", rows, "--backend", "corenlp") == ["Ben sold his boat."]
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_a_local_corenlp_that_is_missing_or_dies(gsum, jsonl, java):
    arguments = ("guide", "relations", jsonl([{"source": STORY}]), "--backend", "corenlp")
    assert "stanza.install_corenlp()" in gsum(*arguments, status=2).err
    java("exit 1")
    assert "CoreNLP did not start" in gsum(*arguments, status=2).err
