"""Uses all that the manual of commit 751f79b names. The `.out` file is what it gave there.

Its one change is the upgrade step of CHANGELOG.md for a model's own output: `raw=True`.
"""

import json
import sys
from pathlib import Path

from guided_fairseq import InputError, Summarizer, errors, find_evidence
from guided_fairseq.guidance import Guide, GuideOptions
from guided_fairseq.guidance.options import Predictor
from guided_fairseq.guidance.signals import Signal
from guided_fairseq.metrics import compare, score
from guided_fairseq.predictors import load_matcher, load_predictor
from guided_fairseq.text.rows import Row
from guided_fairseq.text.words import words

ARTICLE = "The river rose. Two bridges closed. Schools stay open."


class Numbers(Signal):
    def automatic(self, sources):
        return [", ".join(words(text)[: self.options.count("numbers", 2)]) for text in sources]

    def oracle(self, sources, references):
        return references


class Shouting(Predictor):
    name, kinds, files = "shouting", ("sentences",), ()

    def predict(self, kind, sources, count):
        return [source.upper() for source in sources]


def summaries(stored):
    rows = list(map(json.loads, (stored / "guided.jsonl").read_text().splitlines()))[:3]
    texts, guidances = ([row[field] for row in rows] for field in ("source", "guidance"))
    first = [text.split()[1] for text in texts]
    model = Summarizer.from_pretrained(
        stored / "guided_bart.pt", precision="fp32", device="cpu", compile=False
    )
    done = []
    settings = {"strength": 0.7, "long": True, "candidates": False, "beam": 2, "min_len": 2}
    settings |= {"max_len": 5, "lenpen": 1.5, "no_repeat_ngram_size": 2, "batch_size": 2}
    settings |= {"on_progress": done.append}
    yield model.strength, model.takes_guidance, model.trained_on
    yield model.summarize(texts[0], raw=True)
    yield model.summarize(
        texts[0], raw=True, guidance=guidances[:2], highlight=[1], avoid="volcano"
    )
    yield model.summarize(iter(texts), raw=True, guidance=guidances, **settings)
    yield model.summarize(
        texts, raw=True, keywords=[[word] for word in first], highlight=[[1], [], [1]]
    )
    yield model.summarize(texts, raw=True, keywords=", ".join(first), avoid=["volcano"], beam=None)
    yield list(model.stream(zip(texts, guidances, strict=True), raw=True, **settings))
    yield sum(done)
    for each in model.candidates(texts[0], raw=True, guidance=guidances[0], max_len=4)[:2]:
        yield each.summary, round(each.score, 4), each.guidance, each.strength
    yield list(map(len, model.candidates(texts, raw=True)))
    yield [found[0].summary for found in model.ranked([(texts[0], guidances[0])], raw=True)]
    try:
        model.summarize(texts, raw=True, strength=2)
    except InputError as error:
        yield isinstance(error, ValueError), InputError is errors.InputError


def guidance(stored):
    options = GuideOptions(top={"keywords": 2}, tagger="none")
    row = Row(ARTICLE, "Schools are open", None, None, "7", "a place", {"kept": 1})
    for guide in (
        Guide("keywords,sentences", options=options),
        Guide("sentences", oracle=True),
        Guide("sentences", options=GuideOptions(model={"sentences": Shouting()})),
        Guide("sentences", options=GuideOptions(model=load_predictor(stored / "bert_ext.pt"))),
    ):
        (guided,) = guide.annotate([row])
        yield guided.guidance, guided.id, guided.fields
    yield Numbers(options).automatic([ARTICLE])
    yield len(load_matcher(stored / "match_sum.pt").score(ARTICLE, ["cat", "dog owl"]))


def scores():
    references = ["Two bridges closed.", "Schools stay open."]
    settings = {"lang": "en", "preset": "pyrouge", "metrics": ["rouge", "bleu"], "samples": 50}
    ours = score(["Two bridges fell.", "Schools stay open."], references, split=False, **settings)
    baseline = score(["The river rose."] * 2, references, split=False, **settings)
    yield round(ours["rouge1"], 2), sorted(ours.to_dict()), len(list(ours.rows()))
    yield ours.per_row("rougeL", "r").round(2).tolist()
    yield sorted(compare(ours, baseline)["rouge1"])
    for each in find_evidence(ARTICLE, "Three bridges closed in Paris."):
        yield each.sentence, each.sources, each.unsupported


def main(stored):
    return json.loads(json.dumps([*summaries(stored), *guidance(stored), *scores()]))


if __name__ == "__main__":
    print("[\n" + ",\n".join(map(json.dumps, main(Path(sys.argv[1])))) + "\n]")
