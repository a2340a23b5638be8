"""The Bangla presets, from a scraper's file to a headline. The articles are model-written."""

import csv
import gzip
import itertools
import json
import unicodedata
from xml.etree import ElementTree

import pytest
from toy_task import OPTIMIZER, ROOT, printed, read_rows, write_rows

from guided_fairseq import Guidance, Summarizer
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.files.data_folder import read_manifest
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.inference.model import Model
from guided_fairseq.pipeline.headline_judge import HeadlineJudge

PLACES = ["নোয়াখালী", "বগুড়া", "ভোলা", "মৌলভীবাজার"]
EVENTS = ["বন্যা", "ঝড়", "মেলা", "দৌড়", "নির্বাচন"]
NEWS = [
    {
        "Headline": unicodedata.normalize("NFC", f"{place} শহরে {event}"),
        "Content": f"<p>{'গতকাল ' * (number % 3)}{place} শহরে ৩টি (CNN) {event} এবং যানজট হয়েছে।</p>",
    }
    for number, (place, event) in enumerate(itertools.product(PLACES, EVENTS))
]
ARTICLES, HEADLINES = ([row[field] for row in NEWS] for field in ("Content", "Headline"))


@pytest.fixture
def scraped(tmp_path):
    (tmp_path / "raw").mkdir()
    with (tmp_path / "raw/train.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, NEWS[0])
        writer.writeheader()
        writer.writerows(NEWS)
    (tmp_path / "raw/test.json").write_text(json.dumps(NEWS))
    return tmp_path / "raw"


def test_the_papers_preprocessing(scraped, command, tmp_path):
    (tmp_path / "stops.txt").write_text("গতকাল\r\nশহরে\r\n", encoding="utf-8-sig")
    flags = [
        "--preset",
        "paper",
        "--stop-words",
        tmp_path / "stops.txt",
        "--output",
        tmp_path / "rows",
    ]
    command("python", "preprocess/bangla_news.py", scraped / "test.json", *flags)
    train, valid = (read_rows(tmp_path / f"rows/{split}.jsonl") for split in ("train", "valid"))
    assert (len(train), len(valid)) == (17, 3)
    assert sorted(row["source"] for row in train + valid) == sorted(ARTICLES)
    tokenizer = read_manifest(tmp_path / "rows").tokenizer
    read = tokenizer.source.decode(tokenizer.encode_source(ARTICLES[10]))
    assert read == unicodedata.normalize("NFC", "ভোলা বন্যা এবং যানজট হয়েছে")
    assert tokenizer.decode(tokenizer.encode_target(HEADLINES[10] + "!")) == "ভোলা শহরে বন্যা"
    assert "যানজট" not in tokenizer.target.symbols


def test_training_rows_hold_their_headlines_and_get_keywords(command, tmp_path):
    stray = {"Headline": "ক্রিকেটে বড় জয়", "Content": ARTICLES[0]}
    news, rows = tmp_path / "news.json", tmp_path / "rows"
    news.write_text(json.dumps([*NEWS, stray]))
    flags = ["--valid", news, "--min-overlap", 0.3, "--keywords", "--output", rows]
    command("python", "preprocess/bangla_news.py", news, *flags)
    train, valid = (list(RowFile(rows / f"{split}.jsonl")) for split in ("train", "valid"))
    assert [row.target for row in train] == HEADLINES
    for row in train:
        keywords = Guidance.from_row(row).texts("keywords")
        assert keywords and set(keywords) <= set(row.target.split())
    assert [row.guidance or "" for row in valid] == [""] * (len(NEWS) + 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "arch", "guidance"),
    [("paper", "gru_attention", "none"), ("copy", "gru_copy", "keywords")],
)
def test_a_preset_overfits_and_takes_raw_articles(
    scraped, command, gsum, fairseq, tmp_path, preset, arch, guidance
):
    rows, data, model = (tmp_path / name for name in ("rows", "bin", "model"))
    news = scraped / "train.csv"
    command(
        "python",
        "preprocess/bangla_news.py",
        news,
        "--valid",
        news,
        "--preset",
        preset,
        "--output",
        rows,
    )
    gsum(
        "prepare",
        "--train",
        news,
        "--valid",
        news,
        "--guidance",
        guidance,
        "--tokenizer",
        rows,
        "--output",
        data,
    )
    fairseq(
        *("train", data, "--arch", arch, *OPTIMIZER, "--batch-size", 24, "--max-update", 100),
        *("--guidance-dropout", 0.7, "--required-batch-size-multiple", 1, "--save-dir", model),
        *("--disable-validation", "--save-interval", 100, "--no-epoch-checkpoints", "--cpu"),
    )
    summarizer = Summarizer.from_pretrained(model)
    assert summarizer.summarize(ARTICLES, raw=True) == HEADLINES
    assert [summarizer.summarize(article, raw=True) for article in ARTICLES] == HEADLINES
    decomposed = [
        unicodedata.normalize("NFD", text).replace("ড\u09bc", "\u09dc") for text in ARTICLES
    ]
    assert sum(not unicodedata.is_normalized("NFC", text) for text in decomposed) > 15
    assert summarizer.summarize(decomposed, raw=True) == HEADLINES
    flags = ["--path", model / "checkpoint_last.pt", "--gen-subset", "valid", "--max-len-b", 24]
    # fairseq ends at the first finished beams, which for so sure a model may all be cut short.
    greedy, greedy_in_fairseq, wide, wide_in_fairseq = (
        printed(fairseq("generate", data, *flags, "--beam", beam, *search))
        for beam in (1, 5)
        for search in ([], ["--fairseq-search"])
    )
    assert greedy == greedy_in_fairseq == HEADLINES
    assert wide == wide_in_fairseq

    flags = ["--path", model / "checkpoint_last.pt", "--gen-subset", "valid", "--score-reference"]
    scores = [printed(fairseq("generate", data, *flags, "--seed", seed), "P") for seed in (1, 2)]
    assert scores[0] == scores[1] != []  # no dropout

    if preset == "paper":
        weights = load_checkpoint(model).weights
        recurrent = sorted(
            tuple(value.shape) for key, value in weights.items() if "weight_hh" in key
        )
        assert recurrent == [(600, 200)] * 6 + [(1200, 400)]
        assert summarizer.summarize("Only English, 42.", raw=True) == ""


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["paper", "pointer"])
def test_the_recipe_ends_in_a_table_and_a_picture(scraped, command, tmp_path, preset):
    output = command(
        "examples/bangla_headlines.sh", preset, scraped, tmp_path / "work", env={"SMALL": "1"}
    )
    assert "ROUGE-L" in output.stdout
    assert "BLEU" in output.stdout
    assert len(read_rows(tmp_path / "work/unguided.jsonl")) == len(NEWS)
    labels = [element.text for element in ElementTree.parse(tmp_path / "work/attention.svg").iter()]
    assert "বন্যা" in labels


@pytest.mark.slow
def test_the_shipped_recipe_ends_in_a_model_and_its_judge(data, command, tmp_path):
    def some(name, count):
        with gzip.open(ROOT / "examples/headlines" / name, "rt", encoding="utf-8") as lines:
            ids = {line.split("\t")[0] for line in lines}
        return [row for row in news if row["id"] in ids][:count]

    with gzip.open(data / "bangla/train.jsonl.gz") as lines:
        news = list(map(json.loads, lines))
    written, judged = some("written.tsv.gz", 60), some("verdicts.tsv.gz", 60)
    (raw := tmp_path / "rows/raw").mkdir(parents=True)
    write_rows(raw / "train.jsonl", written[10:] + judged[10:])
    write_rows(raw / "test.jsonl", written[:2])
    write_rows(raw.parent / "whole-valid.jsonl", written[:10] + judged[:10])
    first, work = tmp_path / "first", tmp_path / "work"
    command("examples/bangla_headlines.sh", "pointer", raw, first, env={"SMALL": "1"})
    assert "of pairs" in command("examples/plain_headlines.sh", raw.parent, first, work).stdout
    reader = Model.load(work / "bangla-headlines.pt", "auto", "cpu", compile=False)
    judge = HeadlineJudge.load(reader, work / "headline-judge.safetensors")
    (verdict,) = judge.verdicts([written[0]["source"]], [written[0]["target"]])
    assert 0 < verdict.chance < 1
