"""Measures candidates, keywords, avoided topics and long documents.

GSUM_DATA=... python benchmarks/gains.py WORK

`tune` chooses the baseline's lengths on validation articles. A strength for each layer and a bias
on source attention did no better there than one strength, so neither is offered.
"""

import argparse
import statistics
from collections import Counter
from functools import partial
from pathlib import Path

from measuring import corpus_rows
from systems import RAW, Job, decode, guidances, print_table, summarizing

from guided_fairseq.guidance.terms import content_words
from guided_fairseq.text.rows import Row
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

SENTENCES = partial(guidances, kind="sentences")
KEYWORDS = partial(guidances, kind="keywords")
ABSTRACT = {"min_len": 140, "max_len": 220}  # tokens, as PubMed's abstracts have
FEW = 40
BASELINE = "unguided, tuned lengths"  # the best of `tune`


def says(summary: str, phrase: str) -> bool:
    return f" {' '.join(words(phrase))} " in f" {' '.join(words(summary))} "


def tune(work: Path) -> None:
    trials = [{"min_len": length} for length in (30, 20, 42, 55)]
    trials += [{"min_len": 30, "max_len": 50}, {"min_len": 30, "lenpen": 1}]
    systems = {" ".join(f"{k}={v}" for k, v in t.items()): summarizing(**t) for t in trials}
    rows = corpus_rows("cnn/valid", 60)
    print_table(decode(systems, rows, work / "valid"), rows, "Unguided on cnn/valid")


def news(work: Path, count: int) -> None:
    rows = corpus_rows("cnn/test", count)
    systems = {
        BASELINE: summarizing(max_len=50),
        "candidates": summarizing(candidates=True),
        "oracle sentences, candidates": summarizing(SENTENCES, candidates=True),
        "oracle sentences alone": lambda some: Job(list(map(str, SENTENCES(some))), RAW),
    }
    outputs = decode(systems, rows, work / "test")
    print_table(outputs, rows, "cnn/test")
    with_oracle = sorted(name for name in outputs if name.startswith("oracle sentences"))
    print_table({name: outputs[name] for name in with_oracle}, rows, "cnn/test")


def keywords(work: Path, count: int) -> None:
    rows = corpus_rows("cnn/test", count)
    systems = {BASELINE: summarizing(max_len=50), "oracle keywords": summarizing(KEYWORDS)}
    outputs = decode(systems, rows, work / "test")
    guidance = KEYWORDS(rows)
    print_table(outputs | {"the list itself": list(map(str, guidance))}, rows, "cnn/test")
    keywords = [each.texts("keywords") for each in guidance]
    for name in (BASELINE, "oracle keywords"):
        pairs = zip(outputs[name], keywords, strict=True)
        said = [says(summary, keyword) for summary, own in pairs for keyword in own if keyword]
        print(f"{name}: {statistics.fmean(said):.1%} of {len(said)} oracle keywords appear.")
    avoid(work, rows[:FEW], outputs[BASELINE][:FEW])


def avoid(work: Path, rows: list[Row], unguided: list[str]) -> None:
    """The topic is the word of the unguided summary that its article repeats most."""
    topics = {
        row.id: max(content_words(summary), key=Counter(words(row.source)).__getitem__)
        for row, summary in zip(rows, unguided, strict=True)
    }

    def system(some: list[Row]) -> Job:
        avoided = [[topics[row.id]] for row in some]
        return Job([row.source for row in some], RAW | {"avoid": avoided})

    summaries = decode({"avoid": system}, rows, work / "test")["avoid"]
    print(f"--avoid: {sum(map(says, summaries, topics.values()))} of {len(rows)} still name it.\n")


def late_sentence(row: Row) -> str:
    """The last full sentence of the document, which the model's window does not reach."""
    sentences = split_sentences(row.source)
    last = max(n for n, sentence in enumerate(sentences) if 15 <= len(words(sentence)) <= 40)
    return sentences[last] if len(" ".join(sentences[:last]).split()) > 1024 else ""


def papers(work: Path) -> None:
    rows = corpus_rows("pubmed/sample", FEW)
    systems = {"truncated": summarizing(**ABSTRACT), "long": summarizing(long=True, **ABSTRACT)}
    outputs = decode(systems, rows, work / "pubmed")
    print_table(outputs, rows, "PubMed")
    late = [row for row in rows if late_sentence(row)]
    system = summarizing(lambda some: list(map(late_sentence, some)), long=True)
    highlighted = decode({"highlight": system}, late, work / "pubmed")["highlight"]
    plain = [text for row, text in zip(rows, outputs["long"], strict=True) if late_sentence(row)]
    for name, summaries in {"Without a highlight": plain, "Highlighted": highlighted}.items():
        reached = 0
        for row, summary in zip(late, summaries, strict=True):
            wanted = set(content_words(late_sentence(row)))
            reached += 2 * len(wanted & set(words(summary))) > len(wanted)
        print(f"{name}: most words of the last sentence are in {reached} of {len(late)} summaries.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rows", type=int, default=300, help="the first rows of cnn/test")
    parser.add_argument("--only", choices=["tune", "news", "keywords", "papers"])
    args = parser.parse_args()
    parts = {
        "tune": tune,
        "news": partial(news, count=args.rows),
        "keywords": partial(keywords, count=args.rows),
        "papers": papers,
    }
    for name, part in parts.items():
        if args.only in (None, name):
            part(args.work)


if __name__ == "__main__":
    main()
