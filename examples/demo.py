"""Summarizes one article four ways. The article is model-written, about no real town."""

import textwrap
from pathlib import Path

from guided_fairseq import Summarizer

article = Path(__file__).with_name("article.txt").read_text(encoding="utf-8")
steerings = {
    "No guidance": {},
    '--focus "Who is against the plan, and why?"': {"focus": "Who is against the plan, and why?"},
    '--keywords "otters, marsh, lawsuit"': {"keywords": ["otters", "marsh", "lawsuit"]},
    "--highlight 7,8 (the sentences about tax)": {"highlight": [7, 8]},
}

summarizer = Summarizer.from_pretrained("facebook/bart-large-cnn")
for title, steering in steerings.items():
    summary = summarizer.summarize(article, **steering)
    print(title, textwrap.indent(textwrap.fill(summary, 96), "    "), "", sep="\n", flush=True)
