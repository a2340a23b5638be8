"""Guided decoding against transformers' default, unguided `generate`, in one run.

GSUM_DATA=... python benchmarks/decoding.py
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import torch
import transformers

from guided_fairseq import Summarizer
from guided_fairseq.guidance import Guide
from guided_fairseq.text.rows import RowFile

MODEL = "facebook/bart-large-cnn"


def rate(name: str, summarize: Callable[[], list[str]]) -> float:
    start = time.perf_counter()
    summaries = summarize()
    per_second = len(summaries) / (time.perf_counter() - start)
    length = sum(len(summary.split()) for summary in summaries) / len(summaries)
    print(f"{name:42} {per_second:6.3f} documents/s  {length:3.0f} words a summary", flush=True)
    return per_second


def transformers_rate(articles: list[str], device: str) -> float:
    """The better of one article at a time and all at once."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.BartForConditionalGeneration.from_pretrained(MODEL).to(device)

    def generate(texts: list[str], **settings: int) -> list[str]:
        inputs = tokenizer(
            texts, truncation=True, max_length=1024, padding=True, return_tensors="pt"
        )
        return tokenizer.batch_decode(
            model.generate(**inputs.to(device), **settings), skip_special_tokens=True
        )

    generate(["A warm-up."], min_length=2, max_length=5)
    return max(
        rate(
            "transformers, unguided, one at a time",
            lambda: [generate([text])[0] for text in articles],
        ),
        rate("transformers, unguided, one batch", lambda: generate(articles)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=8)
    rows = list(
        islice(
            RowFile(Path(os.environ["GSUM_DATA"], "cnn/test.jsonl.gz")), parser.parse_args().rows
        )
    )
    articles = [row.source for row in rows]
    guidance = [row.guidance for row in Guide("sentences").annotate(rows)]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(f"{len(articles)} articles on {device}, {torch.get_num_threads()} threads")

    theirs = transformers_rate(articles, device)
    for precision in ("auto", "fp32"):
        summarizer = Summarizer.from_pretrained(MODEL, precision=precision)
        summarizer.summarize("A warm-up.", max_len=5)
        summarize = partial(summarizer.summarize, articles, guidance=guidance)
        ours = rate(f"guided-fairseq, guided, --precision {precision}", summarize)
        print(f"{'':42} {ours / theirs:6.1f} times transformers")


if __name__ == "__main__":
    main()
