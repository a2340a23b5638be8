"""Whether different systems are best on different documents (GSum, Tables 6 and 7)."""

import numpy as np

from guided_fairseq.analysis.section import BEST, Bars, Cell, Section, Table
from guided_fairseq.analysis.study import ROUGE, Study

TITLE = "Where each system wins"


def complementarity(study: Study) -> Section:
    names = list(study.scores)
    if len(names) < 2:
        return Section(TITLE, "Needs two systems or more.")
    # Each is (systems, documents).
    f1 = {m: np.array([scores.per_row(m) for scores in study.scores.values()]) for m in ROUGE}
    rouge1 = f1["rouge1"]
    is_best = np.isclose(rouge1, rouge1.max(axis=0), rtol=0, atol=1e-9)
    # Tied systems share a document, so that the order of the files decides nothing.
    won = is_best / is_best.sum(axis=0)
    shares = (100 * won.mean(axis=1)).tolist()
    combined = [float((won * f1[m]).sum(axis=0).mean()) for m in ROUGE]

    rows: list[list[Cell]] = [
        [name, share, *(study.scores[name][m] for m in ROUGE)]
        for name, share in zip(names, shares, strict=True)
    ]
    rows.append([BEST, None, *combined])
    pairs: list[list[Cell]] = [
        [name, *np.maximum(own, rouge1).mean(axis=1).tolist()]
        for name, own in zip(names, rouge1, strict=True)
    ]
    return Section(
        TITLE,
        "For each document, the summary with the highest ROUGE-1 wins, and ties share the win "
        "(GSum, Tables 6 and 7). Choosing uses the reference, so the combined scores are upper "
        "bounds.",
        [
            Table(
                "wins",
                "Wins, and the winners combined",
                ["System", "Wins, %", *ROUGE.values()],
                rows,
            ),
            Table(
                "pairs",
                "ROUGE-1 of each pair combined; on the diagonal, alone",
                ["Best with", *names],
                pairs,
            ),
        ],
        [
            Bars(
                "Documents won",
                "%",
                [""],
                {name: [share] for name, share in zip(names, shares, strict=True)},
            ),
            Bars(
                "Alone and combined",
                "F1",
                list(ROUGE.values()),
                {name: [study.scores[name][m] for m in ROUGE] for name in names} | {BEST: combined},
            ),
        ],
    )
