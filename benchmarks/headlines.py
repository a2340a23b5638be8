"""The lead baseline for Bangla headlines, and how well a model follows one keyword.

GSUM_DATA=... python benchmarks/headlines.py WORK/model/checkpoint_last.pt
"""

import os
import random
import sys
from pathlib import Path

from guided_fairseq import Summarizer
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.metrics import score
from guided_fairseq.text.words import words


def main(model: str) -> None:
    rows = list(RowFile(Path(os.environ["GSUM_DATA"], "bangla/test.jsonl.gz")))
    articles = [row.source for row in rows]
    leads = [" ".join(words(article)[:15]) for article in articles]
    references = [row.target or "" for row in rows]
    baseline = score(leads, references, lang="bn", metrics=["rouge", "bleu-headline"], samples=0)
    print("The first 15 words:", baseline.to_dict())

    generator = random.Random(0)
    pairs = [generator.sample(sorted(set(content_words(article))), 2) for article in articles]
    summarizer = Summarizer.from_pretrained(model)
    plain = summarizer.summarize(articles)
    first, second = (
        summarizer.summarize(articles, keywords=[[pair[turn]] for pair in pairs]) for turn in (0, 1)
    )
    for name, headlines in (("unguided", plain), ("guided by it", first)):
        held = sum(pair[0] in words(text) for pair, text in zip(pairs, headlines, strict=True))
        print(f"A random word of the article is in {held} of {len(rows)} headlines, {name}.")
    print(f"Two such words give different headlines for {sum(map(str.__ne__, first, second))}.")
    marks = sum(
        any(mark in text for mark in ("<unk>", "⁇", "\ufffd")) for text in plain + first + second
    )
    print(f"{marks} of {3 * len(rows)} headlines hold an unknown-word mark.")


if __name__ == "__main__":
    main(sys.argv[1])
