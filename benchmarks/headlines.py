"""A Bangla headline model beside its baselines: with no guidance, and with keywords.

python benchmarks/headlines.py bangla-headlines FOLDER/whole-test.jsonl --output headlines.jsonl

benchmarks/headline_splits.py writes FOLDER.
"""

import argparse
import json
import random
import time
from collections.abc import Sequence
from pathlib import Path

from guided_fairseq import Summarizer
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.guidance import Guide, GuideOptions
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.guidance.value import KEYWORDS, Guidance
from guided_fairseq.metrics import score
from guided_fairseq.pipeline.keywords import KeywordPlaces
from guided_fairseq.text.rows import Row
from guided_fairseq.text.words import words


def show(name: str, headlines: Sequence[str], rows: Sequence[Row]) -> None:
    references = [row.target or "" for row in rows]
    found = score(headlines, references, lang="bn", metrics=["rouge", "bleu-headline"])
    low, high = found.to_dict()["rouge1"]["interval"]["f"]
    scores = ", ".join(f"{metric} {found[metric]:.1f}" for metric in found.names)
    print(f"{name}, {len(rows)} rows: {scores} (rouge1 from {low:.1f} to {high:.1f})", flush=True)


def steer(summarizer: Summarizer, rows: Sequence[Row], plain: Sequence[str]) -> None:
    articles = [row.source for row in rows]
    show("No keywords", plain, rows)
    guides = {
        "Three keywords from the article": Guide(KEYWORDS, options=GuideOptions(top={KEYWORDS: 3})),
        "Oracle keywords": Guide(KEYWORDS, oracle=True),
    }
    for name, guide in guides.items():
        keywords = [Guidance.from_row(row).texts(KEYWORDS) for row in guide.annotate(rows)]
        show(f"{name}, as a bare list", list(map(" ".join, keywords)), rows)
        show(name, summarizer.summarize(articles, keywords=keywords), rows)

    generator = random.Random(0)
    keywords = [[generator.choice(sorted(set(content_words(text))))] for text in articles]
    guided = summarizer.summarize(articles, keywords=keywords)
    for name, headlines in (("unguided", plain), ("guided by it", guided)):
        pairs = zip(keywords, headlines, strict=True)
        held = sum(not KeywordPlaces(own, [headline]).absent for own, headline in pairs)
        print(f"A random word of the article is in {held} of {len(rows)} headlines, {name}.")


def main(model: str, path: Path, keyword_rows: int, output: Path | None) -> None:
    rows, summarizer = list(RowFile(path)), Summarizer.from_pretrained(model)
    show("The first 15 words", [" ".join(words(row.source)[:15]) for row in rows], rows)
    articles = [row.source for row in rows]
    show(f"{model}, --raw", summarizer.summarize(articles, raw=True), rows)
    start = time.perf_counter()
    summaries = summarizer.explain(articles)
    print(f"{len(rows) / (time.perf_counter() - start):.1f} articles a second.")
    plain = [summary.text for summary in summaries]
    show(f"{model}, chosen and checked", plain, rows)
    print(f"{sum(bool(summary.notes) for summary in summaries)} headlines come with a note.")
    # To be read for names and numbers, since the check cannot be its own judge.
    pairs = zip(plain, articles, strict=True)
    new = {word for own, text in pairs for word in {*words(own)} - {*words(text)}}
    print("Words that their articles lack in that form:", *sorted(new))
    if output:
        fields = ({"id": row.id, "prediction": own} for row, own in zip(rows, plain, strict=True))
        output.write_text("".join(json.dumps(each) + "\n" for each in fields), encoding="utf-8")
    if keyword_rows:
        steer(summarizer, rows[:keyword_rows], plain[:keyword_rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("rows", type=Path)
    parser.add_argument("--keyword-rows", type=int, default=0, help="steer this many of the rows")
    parser.add_argument("--output", type=Path, help="for the headlines")
    args = parser.parse_args()
    main(args.model, args.rows, args.keyword_rows, args.output)
