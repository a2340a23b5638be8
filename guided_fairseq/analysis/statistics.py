"""The sizes of the documents, of their references and of each system's guidance (Table 2)."""

from statistics import fmean

from guided_fairseq.analysis.section import REFERENCES, Cell, Section, Table
from guided_fairseq.analysis.study import Study
from guided_fairseq.metrics.tokens import plain_words, summary_sentences


def statistics(study: Study) -> Section:
    texts = {"documents": study.sources, REFERENCES: study.references}
    texts |= {f"guidance of {name}": own for name, own in study.guidance.items()}
    rows: list[list[Cell]] = [
        [
            name,
            sum(map(bool, own)),
            fmean(len(plain_words(text, study.lang)) for text in own),
            fmean(len(summary_sentences(text)) for text in own),
        ]
        for name, own in texts.items()
        if own
    ]
    columns = ["Texts", "Rows that have one", "Words", "Sentences or lines"]
    table = Table("statistics", "Mean sizes", columns, rows)
    return Section("The data", "Words are counted without punctuation.", [table])
