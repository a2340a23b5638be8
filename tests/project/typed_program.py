"""Calls each public method. `mypy --strict` must accept it, and refuse each ignored line."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import assert_type

from guided_fairseq import (
    Candidate,
    Check,
    Evidence,
    Guidance,
    InputError,
    Summarizer,
    Summary,
    TextStream,
    check,
    find_evidence,
)
from guided_fairseq.guidance import Guide, GuideOptions
from guided_fairseq.metrics import compare, score
from guided_fairseq.predictors import load_matcher, load_predictor
from guided_fairseq.text.rows import Row
from guided_fairseq.text.words import words

stored, text = Path(sys.argv[1]), "cat dog owl pig"
model = Summarizer.from_pretrained(stored / "guided_bart.pt", precision="fp32", device="cpu")
assert_type(model.strength, float)
assert_type(model.takes_guidance, bool)
assert_type(model.trained_on, tuple[str, ...])

summary = assert_type(model.summarize(text, keywords="owl", highlight=[1], min_len=2), str)
assert_type(model.summarize([text], keywords=[["owl"]], on_progress=print), list[str])
assert_type(model.candidates(text, avoid=["elk"]), list[Candidate])
assert_type(model.candidates([text]), list[list[Candidate]])
assert_type(model.stream([(text, "owl")], beam=2), Iterator[str])
assert_type(model.ranked([(text, "owl")]), Iterator[list[Candidate]])
stream = assert_type(model.stream_text(text, keywords="owl"), TextStream)
assert_type(next(stream), str)
stream.cancel()
assert_type(stream.summary, Summary | None)

guide = Guide("sentences", options=GuideOptions(model=load_predictor(stored / "bert_ext.pt")))
guidance = Guidance.from_row(next(guide.annotate([Row(text)]))) + Guidance.of("keywords", ["owl"])
explained = assert_type(model.explain(text, guidance=guidance), Summary)
assert_type(model.explain([text], guidance=[guidance]), list[Summary])
assert_type(explained.notes, list[str])
assert_type(explained.evidence, list[Evidence])
assert_type(find_evidence(text, explained.text), list[Evidence])
assert_type(check(text, text).follows, bool | None)
assert_type(model.check(text, text), Check)
assert_type(load_matcher(stored / "match_sum.pt").score(text, [summary]), list[float])
assert_type(words(summary), list[str])

scores = score([summary], [text], samples=10)
assert_type(scores["rouge1"], float)
print(scores.to_dict(), scores.per_row("rouge1"), list(scores.rows()), compare(scores, scores))


def mistakes() -> InputError:
    model.summarize(text, max_length=5)  # type: ignore[call-overload]
    model.explain(text, strength="high")  # type: ignore[call-overload]
    model.stream([(text, "")], beam=1.5)  # type: ignore[arg-type]
    return InputError("These lines never run.")
