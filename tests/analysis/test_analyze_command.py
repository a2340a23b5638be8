"""Each analysis through the real command, on rows small enough to count on paper."""

import csv
import json
import sys
from base64 import b64decode
from pathlib import Path

import lxml.etree
import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.analysis.probes import halves
from guided_fairseq.files.row_file import RowFile

SOURCES = ["Ann ate pie. Bob ran home.", "Cy met Di. Ed hid."]
TARGETS = ["Ann ate hot pie", "Di saw Ed go"]
# Their ROUGE-1: 75 and 0; 25 and 100; 75 and 50.
SYSTEMS = {
    "first": ["Ann ate hot jam", ""],
    "second": ["Ann ran far off", "Di saw Ed go"],
    "third": ["Ann ate pie. Bob", "Cy met Di. Ed"],
}


def write(path, rows):
    Path(path).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def write_system(path, predictions, guidance=None, sources=SOURCES, targets=TARGETS):
    columns = {"source": sources, "target": targets, "prediction": predictions}
    if guidance:
        columns["guidance"] = guidance
    rows = zip(*columns.values(), strict=True)
    return write(path, [dict(zip(columns, row, strict=True)) for row in rows])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [write_system(f"{name}.jsonl", texts) for name, texts in SYSTEMS.items()]


@pytest.fixture
def tables(gsum):
    def run(*arguments):
        result = json.loads(gsum("analyze", *arguments, "--json").out)
        return {
            key: [
                [round(c, 2) if isinstance(c, float) else c for c in row] for row in table["rows"]
            ]
            for key, table in result.items()
            if key != "signature"
        }

    return run


def test_novel_ngrams_and_their_recall(tables, files):
    result = tables(*files)
    assert result["novel_ngrams"] == [
        ["first", 50, 66.67, 100, 100],
        ["second", 50, 100, 100, 100],
        ["third", 0, 0, 0, None],  # copied sentences, none four words long
        ["references", 37.5, 83.33, 100, 100],
    ]
    # The references' novel words are hot, saw and go.
    assert [row[1] for row in result["novel_recall"]] == [33.33, 66.67, 0]


def test_wins_combination_and_pairs(tables, files):
    result = tables(*files)
    wins = {row[0]: row[1:3] for row in result["wins"]}
    assert wins == {
        "first": [25, 37.5],
        "second": [50, 62.5],
        "third": [25, 62.5],
        "best of all": [None, 87.5],
    }
    assert result["pairs"] == [
        ["first", 37.5, 87.5, 62.5],
        ["second", 87.5, 62.5, 87.5],
        ["third", 62.5, 87.5, 62.5],
    ]
    assert sorted(tables(*reversed(files))["wins"]) == sorted(result["wins"])


def test_guidance_following_beside_its_controls(tables):
    write_system("guided.jsonl", SYSTEMS["second"], ["ran [SEP] far", ""])
    assert tables("first.jsonl", "guided.jsonl")["guidance_following"] == [
        ["guided", "guided", 100, 100, 50],  # the row without guidance is left out
        ["guided", "first", 0, 0, 0],
        ["guided", "references", 0, 0, 0],
    ]


def test_only_systems_that_follow_guidance_correlate_within_documents(tables, data):
    from scipy.stats import pearsonr

    from guided_fairseq.metrics import score
    from guided_fairseq.text.sentences import split_sentences

    rows = list(RowFile(data / "cnn/valid.jsonl.gz"))[:40]
    sources, targets = [row.source for row in rows], [row.target for row in rows]
    lead, later = (
        [" ".join(split_sentences(s)[part]) for s in sources]
        for part in (slice(3), slice(-3, None))
    )

    def quality(first_output, second_output):
        write_system("a.jsonl", first_output, lead, sources, targets)
        write_system("b.jsonl", second_output, later, sources, targets)
        return tables("a.jsonl", "b.jsonl")["guidance_quality"]

    assert [row[-1] for row in quality(lead, later)] == [1, 1, 1]
    _, deaf, within = quality(lead, lead)
    expected = pearsonr(*(score(texts, targets).per_row("rouge1") for texts in (later, lead)))
    assert deaf[-1] == round(expected.statistic, 2)
    assert within[-1] is None


def test_the_split_reference_test_from_rows_to_table(gsum, tables):
    source = "Ann ate pie. Bob ran home. Cy met Di. Ed hid well."
    write(
        "data.jsonl",
        [{"id": "7", "article": source, "highlights": "Ann ate pie\nCy met Di", "guidance": "old"}],
    )
    gsum("analyze", "data.jsonl", "--make", "halves", "--output", "halves.jsonl")
    assert [(row.id, row.target, row.guidance) for row in RowFile("halves.jsonl")] == [
        ("7", "Ann ate pie", None),
        ("7", "Cy met Di", None),
    ]
    gsum("guide", "sentences", "halves.jsonl", "--oracle", "--output", "guided.jsonl")
    guided = list(RowFile("guided.jsonl"))
    write("obeys.jsonl", [row.fields | {"prediction": row.guidance} for row in guided])
    write("deaf.jsonl", [row.fields | {"prediction": "Ann ate pie"} for row in guided])
    rows = tables("--split-reference", "obeys.jsonl", "--split-reference", "deaf.jsonl")[
        "split_reference"
    ]
    assert [(*row[:3], row[4]) for row in rows] == [
        ("obeys", "1st", "1st", 100),
        ("obeys", "1st", "2nd", 0),
        ("obeys", "2nd", "1st", 0),
        ("obeys", "2nd", "2nd", 100),
        ("deaf", "1st", "1st", 100),
        ("deaf", "1st", "2nd", 100),
        ("deaf", "2nd", "1st", 0),
        ("deaf", "2nd", "2nd", 0),
    ]
    write("cut.jsonl", [guided[0].fields | {"prediction": "x"}])
    assert "1 first halves but 0" in gsum("analyze", "--split-reference", "cut.jsonl", status=2).err
    write("mixed.jsonl", [row.fields | {"prediction": "x", "target": "y"} for row in guided])
    assert "not halves of one" in gsum("analyze", "--split-reference", "mixed.jsonl", status=2).err


@given(st.lists(st.sampled_from(["Cats", "purr.", "dogs", "\n", "দাবি", "।", "?"])).map(" ".join))
def test_halves_hold_every_word_once(reference):
    first, second = halves(reference)
    assert f"{first} {second}".split() == reference.split()
    assert bool(second) == (len(reference.split()) > 1)


def test_random_guidance_is_seeded_sentences_in_order(gsum):
    sentences = [f"This is number {number}." for number in range(10, 40)]
    Path("test.source").write_text(" ".join(sentences) + "\n\n")

    def drawn(seed):
        gsum(
            "analyze",
            "test.source",
            "--make",
            "random-guidance",
            "--seed",
            seed,
            "--output",
            "out.jsonl",
        )
        return [row.guidance.splitlines() for row in RowFile("out.jsonl")]

    chosen, empty = drawn(1)
    assert len(chosen) == 3 and chosen == sorted(set(chosen) & set(sentences)) and not empty
    assert drawn(1) == [chosen, empty] != drawn(2)


def test_the_sizes_of_the_data_and_of_the_guidance(tables):
    guided = write_system("guided.jsonl", SYSTEMS["first"], ["Ann ate pie.\nBob ran home.", ""])
    assert tables(guided)["statistics"] == [
        ["documents", 2, 5.5, 2],
        ["references", 2, 4, 1],
        ["guidance of guided", 1, 3, 1],
    ]


def read_sheet(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_rating_sheet_is_blind_and_shuffled_and_is_never_replaced(gsum):
    texts = {
        name: [f"{mark} {n}" for n in range(40)] for name, mark in (("a", "=Up"), ("b", "Down"))
    }
    files = [
        write_system(f"{n}.jsonl", own, None, ["Doc."] * 40, [""] * 40) for n, own in texts.items()
    ]
    making = "analyze", *files, "--make", "rating-sheet"
    gsum(*making, "--faithfulness-rows", 30, "--output", "sheet.csv")
    rows = read_sheet("sheet.csv")
    assert len(rows) == 60 and list(rows[0]) == ["row", "document", "summary", "rating"]
    assert 5 < sum(row["summary"].startswith("'=Up") for row in rows[::2]) < 25
    assert "may hold ratings" in gsum(*making, "--output", "sheet.csv", status=2).err


def test_ratings_find_their_systems_however_the_sheet_was_saved(gsum, tables, files):
    gsum("analyze", *files, "--make", "rating-sheet", "--output", "sheet.csv")
    worth = {text: n for n, texts in enumerate(SYSTEMS.values(), 1) for text in texts}

    def fill(path, rate):
        rows = [row | {"rating": rate(row)} for row in reversed(read_sheet("sheet.csv"))]
        with open(path, "w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=";").writerows(
                [map(str.title, rows[0]), *(row.values() for row in rows)]
            )
        return path

    sheets = fill("one.csv", lambda row: worth[row["summary"]]), fill("two.csv", lambda _: 3)
    assert tables(*files, "--ratings", *sheets)["ratings"] == [
        ["first", 2, None],
        ["second", 2.5, "+0.50 to +0.50"],
        ["third", 3, "+1.00 to +1.00"],
    ]
    for arguments, said in [
        ([*files, "--ratings", "sheet.csv"], "no document has all"),
        ([*files, "--ratings", fill("bad.csv", lambda _: 5)], "line 2: a rating is 1, 2 or 3"),
        ([*files[:2], "--ratings", "one.csv"], "none of these systems wrote"),
    ]:
        assert said in gsum("analyze", *arguments, status=2).err


def test_line_files_give_the_same_tables(tables):
    guidance = ["ran far", "Ed"]
    texts = {"t.source": SOURCES, "t.target": TARGETS, "t.z": guidance, "t.hypo": SYSTEMS["second"]}
    for name, lines in texts.items():
        Path(name).write_text("\n".join(lines))
    flags = "--sources t.source --references t.target --guidance ours=t.z"
    write_system("ours.jsonl", SYSTEMS["second"], guidance)
    assert tables("ours=t.hypo", *flags.split()) == tables("ours.jsonl")


def test_every_file_is_read_in_the_given_encoding(gsum, tables):
    for name in ("ours", "source", "target", "z"):
        Path(name).write_bytes("Café shut. It rained.\n".encode("cp1252"))
    files = ["ours", "--sources", "source", "--references", "target", "--guidance", "ours=z"]
    assert "--encoding cp1252" in gsum("analyze", *files, status=2).err
    assert tables(*files, "--encoding", "cp1252")["scores"][0][1] == 100
    made = ["--make", "halves", "--output", "halves.jsonl", "--encoding", "cp1252"]
    gsum("analyze", "source", "--references", "target", *made)
    assert next(iter(RowFile("halves.jsonl"))).target == "Café shut."


def test_the_best_and_worst_rows_come_with_their_texts(gsum, tables):
    write_system("guided.jsonl", SYSTEMS["second"], ["ran far", "<b>Ed</b>\nhid"])
    files = "first.jsonl", "guided.jsonl"
    found = tables(*files)["examples"]
    assert {title: row for title, row, *_ in found} == {
        "first: best": 1,
        "first: worst": 2,
        "guided: best": 2,
        "guided: worst": 1,
        "guided: gains most on first": 2,
        "guided: loses most to first": 1,
    }
    assert found[:2] == [
        ["first: best", 1, TARGETS[0], "first", 75, None, "Ann ate hot jam"],
        ["first: best", 1, TARGETS[0], "guided", 25, "ran far", "Ann ran far off"],
    ]
    assert (
        "guided: best, row 2\n  reference: Di saw Ed go\n  first (ROUGE-1 0.0): \n"
        "  guided (ROUGE-1 100.0): Di saw Ed go\n    its guidance: <b>Ed</b> hid\n"
    ) in gsum("analyze", *files).out
    assert "Di saw" not in gsum("analyze", *files, "--examples", 0).out
    gsum("analyze", *files, "--output", "report.html")
    [best] = lxml.html.parse("report.html").xpath("//details[summary='guided: best']/article")
    shown = [TARGETS[1], "Di saw Ed go", "<b>Ed</b>\nhid", SOURCES[1]]
    assert best.xpath(".//dd/text() | .//p/text()") == shown


def test_bangla_is_analyzed_without_being_asked(gsum):
    write_system("bn.jsonl", ["তদন্ত দাবি"], None, ["বাপা তদন্ত চায়।"], ["তদন্ত দাবি"])
    result = json.loads(gsum("analyze", "bn.jsonl", "--json").out)
    assert result["novel_ngrams"]["rows"][0][:2] == ["bn", 50]
    assert result["scores"]["rows"][0][1] == 100 and "lang:bn" in result["signature"]


def test_the_report_is_self_contained_and_keeps_names_as_text(gsum, tables):
    name = "_<script>$\\x$ & বাংলা"
    write_system("guided.jsonl", SYSTEMS["second"], ["ran far", "Ed"])
    arguments = "first.jsonl", f"{name}=guided.jsonl"
    gsum("analyze", *arguments, "--output", "report.html")
    page = lxml.html.parse("report.html")
    assert not page.xpath("//script | //link")
    assert all(link.startswith(("#", "data:")) for link in page.xpath("//@src | //@href"))
    assert set(page.xpath("//table/@id")) == set(tables(*arguments, "--examples", 0))
    assert page.xpath("//table[@id='scores']//tr[2]/td/text()")[:2] == [name, "62.50"]
    assert all(section.xpath(".//img") for section in page.xpath("//section[.//table]")[:-1])
    plot = lxml.etree.fromstring(b64decode(page.xpath("//img/@src")[0].split(",")[1]))
    assert {name, "62.5"} <= set(plot.itertext())
    assert "Needs --faithfulness" in page.xpath("string(//section[h2='Not run'])")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "at least one file"),
        ("first.jsonl short.txt", "first.jsonl has 2 rows but short.txt has 1"),
        ("first.jsonl reversed.jsonl", "different targets"),
        ("short.txt", "--references"),
        ("short.txt --references short.txt --faithfulness", "--sources"),
        ("first.jsonl --faithfulness --lang bn", "only English"),
        ("a=first.jsonl a=second.jsonl", "'a' is taken"),
        ("references=first.jsonl", "is taken"),
        ("first.jsonl --guidance other=short.txt", "The systems are first"),
        ("first.jsonl --guidance first=short.txt", "2 rows but short.txt has 1"),
        ("first.jsonl --output second.jsonl", ".html"),
        ("first.jsonl --make halves --output halves.txt", ".jsonl"),
        ("first.jsonl --make halves --output first.jsonl", "another name"),
        ("--split-reference first.jsonl", "--make halves"),
    ],
)
def test_mistakes_exit_with_a_message(gsum, arguments, message):
    Path("short.txt").write_text("one\n")
    write_system("reversed.jsonl", ["a", "b"], None, SOURCES[::-1], TARGETS[::-1])
    output = gsum("analyze", *arguments.split(), status=2)
    assert message in output.err and not output.out


@pytest.mark.parametrize(
    ("module", "flag"),
    [
        ("matplotlib", "--output=r.html"),
        ("transformers", "--faithfulness --entailment-model=other"),
    ],
)
def test_absent_extras_give_the_command_that_installs_them(gsum, monkeypatch, module, flag):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install {module}" in gsum("analyze", "first.jsonl", *flag.split(), status=2).err
    assert "ROUGE-1" in gsum("analyze", "first.jsonl").out
