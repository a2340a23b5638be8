"""How many summary sentences their document supports, in an entailment model's judgement."""

import random
from collections.abc import Callable
from itertools import pairwise

from guided_fairseq.analysis.section import REFERENCES, Bars, Cell, Section, Series, Table, percent
from guided_fairseq.analysis.study import Study
from guided_fairseq.metrics.tokens import plain_words, summary_sentences
from guided_fairseq.text.sentences import split_sentences

TITLE = "Faithfulness (automatic)"
EVIDENCE_SENTENCES = 3

Pair = tuple[str, str]  # a premise and a claim
Judge = Callable[[list[Pair]], list[float]]


def _terms(sentence: str, lang: str) -> set[tuple[str, ...]]:
    words = plain_words(sentence, lang)
    return {*zip(words), *pairwise(words)}


def premises(source: str, claims: list[str], lang: str) -> list[str]:
    """For each claim, the few source sentences that together cover most of its words and bigrams.

    The model learned from short premises, and a whole article would not fit it.
    """
    sentences = split_sentences(source)
    terms = [_terms(sentence, lang) for sentence in sentences]
    result = []
    for claim in claims:
        wanted = _terms(claim, lang)
        chosen: list[int] = []
        while sentences and len(chosen) < EVIDENCE_SENTENCES:
            gains = [len(own & wanted) for own in terms]
            if chosen and not max(gains):
                break
            chosen.append(gains.index(max(gains)))
            wanted -= terms[chosen[-1]]
        result.append(" ".join(sentences[position] for position in sorted(chosen)))
    return result


def _is_copy(premise: str, claim: str, lang: str) -> bool:
    words = plain_words(claim, lang)
    return bool(words) and words == plain_words(premise, lang)


def faithfulness(study: Study, judge: Judge | None, model: str, documents: int) -> Section:
    """`judge` gives the probability that each premise entails its claim."""
    if judge is None or study.sources is None:
        return Section(TITLE, "Needs --faithfulness, which runs an entailment model.")
    count = min(documents, len(study.sources))
    writers = study.predictions | {REFERENCES: study.references}
    summaries: dict[str, list[list[Pair]]] = {name: [] for name in writers}
    for row in random.Random(0).sample(range(len(study.sources)), count):
        for name, texts in writers.items():
            claims = summary_sentences(texts[row])
            evidence = premises(study.sources[row], claims, study.lang)
            summaries[name].append(list(zip(evidence, claims, strict=True)))
    pairs = {pair for own in summaries.values() for summary in own for pair in summary}
    # The model can reject a long sentence as following from itself, so copies are not put to it.
    copied = {pair for pair in pairs if _is_copy(*pair, study.lang)}
    asked = sorted(pairs - copied)
    entailed = copied | {pair for pair, p in zip(asked, judge(asked), strict=True) if p > 0.5}

    rows: list[list[Cell]] = []
    series: Series = {}
    for name, own in summaries.items():
        verdicts = [[pair in entailed for pair in summary] for summary in own]
        sentences = sum(map(len, verdicts))
        whole = sum(bool(summary) and all(summary) for summary in verdicts)
        series[name] = [percent(sum(map(sum, verdicts)), sentences), percent(whole, count)]
        copies = sum(pair in copied for summary in own for pair in summary)
        rows.append([name, sentences, percent(copies, sentences), *series[name]])
    columns = ["System", "Sentences", "Copied, %", "Entailed, %", "Summaries wholly entailed, %"]
    return Section(
        TITLE,
        f"The judgement of {model}, not of people, on a random {count:,} of "
        f"{len(study.sources):,} documents. Each sentence is checked against the closest "
        f"{EVIDENCE_SENTENCES} source sentences at most, and one that is copied whole counts as "
        "entailed. Read every figure beside the references' own: such checks favour copying, and "
        "the one that GSum tried passed about 10% of references (appendix B.3).",
        [Table("faithfulness", "Entailed by the document, automatic", columns, rows)],
        [
            Bars(
                "Entailed by the document (automatic)",
                "%",
                ["sentences", "whole summaries"],
                series,
            )
        ],
    )
