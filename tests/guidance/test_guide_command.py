import gzip
import json
import multiprocessing
import sys
from itertools import count, islice

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from guided_fairseq import InputError
from guided_fairseq.guidance import KINDS, Guide, GuideOptions
from guided_fairseq.guidance.sentences import Sentences
from guided_fairseq.text.rows import Row

PLAIN = ("--tagger", "none")
NUMBERED = [
    {"id": n, "article": f"Storm w{n} hit. Dogs bark." * (n % 7 > 0), "highlights": f"storm w{n}"}
    for n in range(400)
]


def test_automatic_guidance_ignores_the_references(guide, jsonl, data, spacy_model):
    with gzip.open(data / "cnn/test.jsonl.gz") as file:
        rows = [json.loads(line) for line in islice(file, 40)]
    flags = ("--corpus", jsonl(rows))  # which even holds the rows themselves
    kinds, rows = ",".join(KINDS), rows[:3]
    expected = guide(kinds, rows, *flags)
    assert guide(kinds, [{"source": row["source"]} for row in rows], *flags) == expected
    assert guide(kinds, [row | {"target": "zebra"} for row in rows], *flags) == expected
    for kind in KINDS:
        oracle = guide(kind, rows, *flags, "--oracle")
        assert all(oracle) and oracle != guide(kind, rows, *flags)


def test_several_kinds_come_in_the_order_given(guide):
    rows = [("The flood closed schools. Dogs bark.", "flood closed schools")]
    flags = ("--oracle", *PLAIN, "--top", "keywords=1,sentences=1")
    assert guide("keywords,sentences", rows, *flags) == ["flood\nThe flood closed schools."]
    assert guide("Sentences, keywords", rows, *flags) == ["The flood closed schools.\nflood"]


def test_fields_are_kept_and_odd_line_ends_shift_nothing(gsum, jsonl, tmp_path):
    rows = [
        {"n": 1, "text": "A\u2028b\x85c\fd\re </s>.", "guidance": ""},
        {"n": 2, "text": None},
    ]
    gsum("guide", "sentences", jsonl(rows), "--output", tmp_path / "out.jsonl")
    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert all(row.pop("guidance_checksum") for row in written)
    rows = [row | {"guidance_format": 2, "guidance_kinds": "sentences"} for row in rows]
    assert written == [rows[0] | {"guidance": "A b c d e </s>."}, rows[1] | {"guidance": ""}]


def test_parallel_files(gsum, tmp_path):
    (tmp_path / "a.source").write_text("Dogs bark. Cats sit.\n\nRain fell. Sun shone.\n")
    (tmp_path / "a.target").write_text("cats\nnothing\nrain\n")
    arguments = ("sentences", tmp_path / "a.source", "--references", tmp_path / "a.target")
    assert gsum("guide", *arguments, "--oracle").out == "Cats sit.\n\nRain fell.\n"
    assert "Add --oracle" in gsum("guide", *arguments, status=2).err
    (tmp_path / "a.target").write_text("cats\n")
    assert "has 3 rows" in gsum("guide", *arguments, "--oracle", status=2).err


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(st.lists(st.tuples(st.text(), st.text()), max_size=4), st.booleans())
def test_any_text_gives_one_string_a_row(jsonl, pairs, oracle):
    options = GuideOptions(tagger="none", corpus=jsonl([("a 0 b", "0 1")], "train.jsonl"))
    rows = [Row(source, target) for source, target in pairs]
    guided = list(
        Guide("sentences,keywords,retrieved", oracle=oracle, options=options).annotate(rows)
    )
    assert [(row.source, row.target) for row in guided] == pairs
    assert all(row.guidance == "" for row in guided if not row.source.strip())
    assert oracle or all(row.guidance for row in guided if row.source.strip())


def test_workers_give_the_same_rows(command, guide, jsonl, tmp_path):
    rows, output = jsonl(NUMBERED), tmp_path / "pool.jsonl"
    flags = ("--oracle", *PLAIN, "--corpus", rows)
    kinds = "sentences,keywords,retrieved"
    assert len(set(guide(kinds, rows, *flags))) > 300
    result = command("gsum", "guide", kinds, rows, *flags, "--workers", 2, "--output", output)
    assert output.read_bytes() == (tmp_path / "guided.jsonl").read_bytes()
    assert "400/400" in result.stderr


@pytest.mark.parametrize("workers", [1, 2])
def test_rows_stream(workers):
    numbers = count()
    endless = (Row(f"Row {number}.") for number in numbers)
    guided = Guide("sentences", options=GuideOptions(workers=workers)).annotate(endless)
    assert [row.guidance for row in islice(guided, 500)] == [f"Row {n}." for n in range(500)]
    guided.close()
    assert next(numbers) < 1_000


@pytest.mark.parametrize("shards", [3, 12])
def test_shards_joined_are_the_whole(guide, jsonl, shards):
    rows = jsonl(NUMBERED[:10])
    parts = [guide("sentences", rows, "--shard", f"{n + 1}/{shards}") for n in range(shards)]
    assert [text for part in parts for text in part] == guide("sentences", rows)


@pytest.mark.parametrize(
    "change", ["nothing", "corpus", "--top=1", "--encoding=cp1252", "--input-format=jsonl"]
)
def test_only_the_same_interrupted_run_resumes(gsum, guide, jsonl, tmp_path, monkeypatch, change):
    rows, output = jsonl(NUMBERED), tmp_path / "guided.jsonl"
    kinds = "sentences,retrieved"
    flags = ["--corpus", jsonl([("storm", "Old")], "train.jsonl"), "--shard", "2/2"]
    guide(kinds, rows, *flags)
    earlier, seen, automatic = output.read_bytes(), [], Sentences.automatic

    def interrupted_once(self, sources):
        seen.append(sources[0])
        if len(seen) == 3:
            raise KeyboardInterrupt
        return automatic(self, sources)

    monkeypatch.setattr(Sentences, "automatic", interrupted_once)
    gsum("guide", kinds, rows, *flags, "--workers", 1, "--output", output, status=130)
    assert output.read_bytes() == earlier
    if change.startswith("--"):
        flags += [change]
    if change == "corpus":
        jsonl([("storm", "New")], "train.jsonl")
    resumed = guide(kinds, rows, *flags, "--resume")
    assert seen[3] == (seen[2] if change == "nothing" else seen[0])
    assert resumed == guide(kinds, rows, *flags)
    assert not list(tmp_path.glob("*.partial"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sentence", "sentences, keywords, relations, retrieved"),
        ("sentences --oracle", "line 1: no target field"),
        ("sentences --top 0", "1 or more"),
        ("sentences --top words=2", "--top names 'words'"),
        ("sentences --shard 0/2", "from 1 to N"),
        ("sentences --backend bm25", "Leave it out"),
        ("retrieved", "needs --corpus"),
        ("retrieved --corpus absent.jsonl", "absent.jsonl is not a file"),
        ("retrieved --corpus notes.txt", "needs summaries too"),
        ("retrieved --corpus ROWS", "line 1: no target field"),
        ("retrieved --corpus EMPTY", "no row has both"),
        ("retrieved --corpus ROWS --backend solr", "Use bm25, elasticsearch"),
        ("retrieved --corpus ROWS --backend bm25,elasticsearch", "not both"),
        ("retrieved --corpus ROWS --url URL", "--url needs --backend"),
        ("retrieved --corpus ROWS --backend elasticsearch", "needs --url"),
        ("retrieved --corpus ROWS --backend elasticsearch --url nowhere", "not a server's address"),
        (
            "retrieved --corpus ROWS --backend elasticsearch --url LOGIN",
            "must not hold credentials",
        ),
        ("retrieved --corpus ROWS --backend elasticsearch --url URL --index a*", "cannot name"),
    ],
)
def test_mistakes(gsum, jsonl, dead_url, arguments, message):
    rows = jsonl([{"source": "Rain fell."}])
    login = dead_url.replace("//", "//ana:secret@")
    values = {"ROWS": rows, "EMPTY": jsonl([]), "URL": dead_url, "LOGIN": login}
    kind, *flags = (values.get(word, word) for word in arguments.split())
    error = gsum("guide", kind, rows, *flags, status=2).err
    assert message in error
    assert "secret" not in error


@pytest.mark.parametrize(
    ("arguments", "absent", "remedy"),
    [
        ("keywords --tagger spacy", ["spacy"], "pip install spacy && python -m spacy download"),
        ("relations", ["en_core_web_sm"], "python -m spacy download en_core_web_sm"),
        ("relations --backend corenlp", ["stanza"], "pip install stanza"),
        (
            "retrieved --backend elasticsearch",
            ["elasticsearch", "opensearchpy"],
            "pip install elasticsearch",
        ),
    ],
)
def test_a_missing_component_names_its_command(
    gsum, jsonl, dead_url, monkeypatch, arguments, absent, remedy
):
    for module in absent:
        monkeypatch.setitem(sys.modules, module, None)
    kind, *flags = arguments.split()
    flags += ["--url", dead_url] * ("--backend" in flags)
    rows = jsonl([("Rain fell.", "Rain")])
    assert remedy in gsum("guide", kind, rows, *flags, "--corpus", rows, status=2).err


def test_the_oracle_refuses_a_row_without_a_reference():
    with pytest.raises(InputError, match="line 7: oracle guidance needs a reference"):
        list(Guide("sentences", oracle=True).annotate([Row("Rain.", place="a.jsonl, line 7")]))


def test_a_killed_worker_is_one_error():
    others = set(multiprocessing.active_children())
    endless = (Row(f"Row {number}.") for number in count())
    guided = Guide("sentences", options=GuideOptions(workers=2)).annotate(endless)
    next(guided)
    (set(multiprocessing.active_children()) - others).pop().kill()
    with pytest.raises(InputError, match="fewer `workers`"):
        list(islice(guided, 1_000_000))
