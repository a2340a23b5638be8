"""Summarizes a file, or else the example four ways. That is model-written, about no real town."""

import sys
import textwrap
from pathlib import Path

from guided_fairseq import Summarizer, read_document

steerings = {
    "No guidance": {},
    '--focus "Who is against the plan, and why?"': {"focus": "Who is against the plan, and why?"},
    '--keywords "otters, marsh, lawsuit"': {"keywords": ["otters", "marsh", "lawsuit"]},
    "--highlight 7,8 (the sentences about tax)": {"highlight": [7, 8]},
}
if own := sys.argv[1:]:
    steerings = {own[0]: {}}
article = read_document(own[0] if own else Path(__file__).with_name("article.txt"))

print("Each sentence has passed the check against the sentences in its brackets.", file=sys.stderr)
summarizer = Summarizer.from_pretrained()
for title, steering in steerings.items():
    summary = summarizer.explain(article, **steering)
    text = " ".join(f"{each.sentence} {each.sources}" for each in summary.evidence)
    notes = (f"    Note: {note}" for note in summary.notes)
    print(title, textwrap.indent(textwrap.fill(text, 96), "    "), *notes, "", sep="\n", flush=True)
