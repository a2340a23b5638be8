"""How well and how fast documents are read, and what reading a long one whole is worth.

GSUM_DATA=... python benchmarks/documents.py WORK
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import textwrap
import time
from collections import Counter
from pathlib import Path

from focus import opening
from measuring import corpus_rows, hardware
from reportlab.pdfgen.canvas import Canvas
from systems import Job, rouge1_gain
from tabulate import tabulate

from guided_fairseq import Document, Summarizer, read_document
from guided_fairseq.metrics import score
from guided_fairseq.text.sentences import split_sentences

WORDS = 200


def f1(text: str, expected: str) -> float:
    """Over runs of four words."""
    ours, theirs = (
        Counter(zip(*(found[at:] for at in range(4)), strict=False))
        for found in (re.findall(r"\w+", text), re.findall(r"\w+", expected))
    )
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def both_scores(document: Document, expected: str) -> tuple[float, float]:
    """We repeat a table's headings in each row, and the expected text gives them once."""
    bare = (
        re.sub(r"(^|; )[^;:]+: ", " ", each.text) if each.block.kind == "row" else each.text
        for each in document.sentences
    )
    return f1(document, expected), f1(" ".join(bare), expected)


def reading(work: Path) -> None:
    folder = Path(os.environ["GSUM_DATA"], "documents")
    pages = [
        both_scores(read_document(page), page.with_name(f"{page.name[:2]}.txt").read_text("utf-8"))
        for page in sorted(folder.glob("pages/*.html.gz"))
    ]
    table = [[f"{len(pages)} saved pages", *map(statistics.fmean, zip(*pages, strict=True))]]
    for file in sorted(folder.glob("*.expected.md")):
        pdf = file.with_name(file.name.replace(".expected.md", ".pdf"))
        table.append([pdf.name, *both_scores(read_document(pdf), file.read_text("utf-8"))])
    print(tabulate(table, ["", "F1", "F1, less the rows' headings"], "github", ".3f"), end="\n\n")


def wrapping(work: Path) -> None:
    articles, table = [row.source for row in corpus_rows("cnn/test", 600)], []
    for name, between in (("An empty line", "\n\n"), ("Only a line break", "\n")):
        widths, same = random.Random(0), 0
        for article in articles:
            width = widths.randint(60, 80)
            wrapped = between.join(textwrap.fill(each, width) for each in article.split("\n"))
            same += split_sentences(wrapped) == split_sentences(article)
        table.append([name, len(articles), 100 * same / len(articles)])
    columns = ["Between paragraphs", "Articles", "The same sentences, %"]
    print(tabulate(table, columns, "github", ".1f"), end="\n\n")


def speed(work: Path) -> None:
    articles = (row.source for row in corpus_rows("cnn/train", 3000))
    lines = [line for each in articles for line in textwrap.wrap(each, 95)]
    table = []
    for pages in (1, 50, 500):
        canvas = Canvas(str(pdf := work / f"{pages}.pdf"))
        for page in range(pages):
            canvas.setFont("Helvetica", 10)
            canvas.drawString(60, 800, f"Annual report, page {page + 1}")
            for number, line in enumerate(lines[50 * page : 50 * page + 50]):
                canvas.drawString(60, 760 - 14 * number, line)
            canvas.showPage()
        canvas.save()
        start, command = time.perf_counter(), [sys.executable, "-m", "guided_fairseq", "read", pdf]
        with subprocess.Popen(
            ["env", "time", "-f", "%M", *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            text, peak = process.communicate()
        table.append([pages, len(text.split()), time.perf_counter() - start, int(peak) / 2**20])
    print(hardware())
    print(tabulate(table, ["Pages", "Words", "Seconds", "Peak GiB"], "github", ".2f"), end="\n\n")


def whole(work: Path) -> None:
    rows, model = corpus_rows("pubmed/sample", 40), Summarizer.from_pretrained()._model
    sources, targets = [row.source for row in rows], [row.target or "" for row in rows]
    encode, room = model.tokenizer.encode_source, model.card.frames.source.room
    windows = [model.tokenizer.decode(encode(source)[:room]) for source in sources]
    systems = {
        "`--words 200`": Job(sources, {"words": WORDS}).summaries(work),
        "`--words 200` of the first window alone": Job(windows, {"words": WORDS}).summaries(work),
        "The opening": [opening(source, WORDS) for source in sources],
    }
    ours, table = score(systems["`--words 200`"], targets), []
    for name, texts in systems.items():
        scores, later = score(texts, targets), score(texts[20:], targets[20:])
        size = statistics.fmean(len(text.split()) for text in texts)
        lead = rouge1_gain(ours, scores)
        table.append([name, scores["rouge1"], scores["rouge2"], later["rouge1"], size, lead])
    print(
        tabulate(
            table,
            ["", "R-1", "R-2", "R-1, rows 21 to 40", "Words", "Ours over it"],
            "github",
            ".1f",
        )
    )


def main() -> None:
    parts = {part.__name__: part for part in (reading, wrapping, speed, whole)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for part in args.only:
        parts[part](args.work)


if __name__ == "__main__":
    main()
