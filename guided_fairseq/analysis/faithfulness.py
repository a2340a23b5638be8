"""How many summary sentences their document supports, in a model's judgement."""

import random
from collections.abc import Callable
from itertools import chain

from guided_fairseq.analysis.section import REFERENCES, Bars, Cell, Section, Series, Table, percent
from guided_fairseq.analysis.study import Study
from guided_fairseq.document.document import Document
from guided_fairseq.inference.judge import Judges
from guided_fairseq.metrics.tokens import plain_words, summary_sentences
from guided_fairseq.pipeline.checker import Checker
from guided_fairseq.text.sentences import split_sentences

TITLE = "Faithfulness (automatic)"

Judge = Callable[[str, list[str]], list[bool]]  # whether each claim follows from the document


def by_our_checker(judges: Judges) -> Judge:
    def verdicts(source: str, claims: list[str]) -> list[bool]:
        checker = Checker(Document(source), judges.required_for)
        return [bool(checker.check(claim).follows) for claim in claims]

    return verdicts


def faithfulness(study: Study, judge: Judge | None, model: str, documents: int) -> Section:
    if judge is None or study.sources is None:
        return Section(TITLE, "Needs --faithfulness, which runs the checker.")
    count = min(documents, len(study.sources))
    writers = study.predictions | {REFERENCES: study.references}
    summaries: dict[str, list[list[bool]]] = {name: [] for name in writers}
    copies = dict.fromkeys(writers, 0)
    for row in random.Random(0).sample(range(len(study.sources)), count):
        source = study.sources[row]
        claims = {name: summary_sentences(texts[row]) for name, texts in writers.items()}
        own = [plain_words(sentence, study.lang) for sentence in split_sentences(source)]
        said = list(dict.fromkeys(chain.from_iterable(claims.values())))
        # A model can reject a long sentence as following from itself, so copies are not put to it.
        asked = [claim for claim in said if (plain_words(claim, study.lang) or None) not in own]
        verdicts = dict(zip(asked, judge(source, asked), strict=True))
        for name, summary in claims.items():
            summaries[name].append([verdicts.get(claim, True) for claim in summary])
            copies[name] += sum(claim not in verdicts for claim in summary)

    rows: list[list[Cell]] = []
    series: Series = {}
    for name, judged in summaries.items():
        sentences = sum(map(len, judged))
        whole = sum(bool(summary) and all(summary) for summary in judged)
        series[name] = [percent(sum(map(sum, judged)), sentences), percent(whole, count)]
        rows.append([name, sentences, percent(copies[name], sentences), *series[name]])
    columns = ["System", "Sentences", "Copied, %", "Entailed, %", "Summaries wholly entailed, %"]
    return Section(
        TITLE,
        f"The judgement of {model}, not of people, on a random {count:,} of "
        f"{len(study.sources):,} documents. Each sentence is checked against the source's "
        "closest sentences, and one that is copied whole counts as entailed. "
        "Read every figure beside the references' own: such checks favour copying, and "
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
