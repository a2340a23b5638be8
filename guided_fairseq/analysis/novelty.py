"""Novel n-grams: those that the source does not hold (GSum, Figure 3)."""

import numpy as np

from guided_fairseq.analysis.section import REFERENCES, Bars, Section, percent, series_table
from guided_fairseq.analysis.study import Study
from guided_fairseq.metrics.tokens import plain_words, summary_sentences, summary_words

TITLE = "Novel n-grams"
ORDERS = (1, 2, 3, 4)


def _ngrams(sentences: list[list[str]], n: int) -> set[tuple[str, ...]]:
    return {
        ngram
        for words in sentences
        for ngram in zip(*(words[start:] for start in range(n)), strict=False)
    }


def novelty(study: Study) -> Section:
    if study.sources is None:
        return Section(TITLE, "Needs the documents: a source field, or --sources.")
    writers = study.predictions | {REFERENCES: study.references}
    # For each order: a writer's n-grams, its novel ones, and those of them in the reference.
    counts = {name: np.zeros((len(ORDERS), 3)) for name in writers}
    for row, source in enumerate(study.sources):
        source_words = summary_words(source, study.lang)
        sentences = {
            name: [plain_words(sentence, study.lang) for sentence in summary_sentences(texts[row])]
            for name, texts in writers.items()
        }
        for position, n in enumerate(ORDERS):
            known, wanted = _ngrams([source_words], n), _ngrams(sentences[REFERENCES], n)
            for name in writers:
                written = _ngrams(sentences[name], n)
                novel = written - known
                counts[name][position] += len(written), len(novel), len(novel & wanted)

    categories = [f"{n}-grams" for n in ORDERS]
    shares = Bars(
        "N-grams that are novel",
        "%",
        categories,
        {name: list(map(percent, table[:, 1], table[:, 0])) for name, table in counts.items()},
    )
    wanted_counts = counts.pop(REFERENCES)[:, 1]
    recall = Bars(
        "Recall of the references' novel n-grams",
        "%",
        categories,
        {name: list(map(percent, table[:, 2], wanted_counts)) for name, table in counts.items()},
    )
    return Section(
        TITLE,
        "An n-gram is novel when its document does not hold it (GSum, Figure 3). Each summary's "
        "distinct n-grams are counted within its sentences, in lower case and unstemmed, so "
        "copied sentences have none.",
        [series_table("novel_ngrams", shares), series_table("novel_recall", recall)],
        [shares, recall],
    )
