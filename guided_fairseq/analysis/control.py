"""What guidance does to a summary: its quality (GSum, Figure 4), and how much is followed."""

import numpy as np

from guided_fairseq.analysis.section import (
    GUIDED,
    REFERENCES,
    Bars,
    Cell,
    Lines,
    Section,
    Series,
    Table,
)
from guided_fairseq.analysis.study import Study

QUALITY = "Guidance quality against summary quality"
FOLLOWING = "How much of the guidance is followed"
_LACKING = "Needs a system with guidance: a guidance field, or --guidance."
_GROUPS = 5


def _guided_rows(guidance: list[str]) -> list[int]:
    return [row for row, text in enumerate(guidance) if text]


def _correlation(x: np.ndarray, y: np.ndarray) -> float | None:
    if len(x) < 3 or min(x.std(), y.std()) < 1e-9:
        return None
    return float(np.corrcoef(x, y)[0, 1])


def _group_means(x: np.ndarray, y: np.ndarray) -> list[tuple[float, float]]:
    groups = np.array_split(np.argsort(x, kind="stable"), min(_GROUPS, len(x)))
    return [(float(x[group].mean()), float(y[group].mean())) for group in groups]


def guidance_quality(study: Study) -> Section:
    if not study.guidance:
        return Section(QUALITY, _LACKING)
    rows: list[list[Cell]] = []
    qualities, outputs, lines = [], [], {}
    for name, guidance in study.guidance.items():
        qualities.append(study.score(guidance, study.references).per_row("rouge1"))
        outputs.append(study.scores[name].per_row("rouge1"))
        guided = _guided_rows(guidance)
        x, y = qualities[-1][guided], outputs[-1][guided]
        rows.append([name, len(guided), float(x.mean()), float(y.mean()), _correlation(x, y)])
        lines[name] = _group_means(x, y)
    text = (
        "Both are ROUGE-1 F1 against the reference (GSum, Figure 4), on rows that have guidance. "
        "Each point is the mean of a fifth of them, in order of guidance quality. Easy documents "
        "raise both scores, so a correlation across documents overstates control."
    )
    shared = np.all([[bool(text) for text in own] for own in study.guidance.values()], axis=0)
    if len(qualities) > 1 and shared.any():
        x, y = np.array(qualities)[:, shared], np.array(outputs)[:, shared]
        within = _correlation((x - x.mean(axis=0)).ravel(), (y - y.mean(axis=0)).ravel())
        rows.append(["within each document", int(shared.sum()), None, None, within])
        text += " The last row removes that, by comparing the systems on the same document."
    columns = ["System", "Rows", "Guidance", "Summary", "Pearson's r"]
    return Section(
        QUALITY,
        text,
        [Table("guidance_quality", "Mean ROUGE-1, and correlation", columns, rows)],
        [
            Lines(
                "Summary against guidance",
                "ROUGE-1 of the guidance",
                "ROUGE-1 of the summary",
                lines,
            )
        ],
    )


def guidance_following(study: Study) -> Section:
    if not study.guidance:
        return Section(FOLLOWING, _LACKING)
    controls = {name: own for name, own in study.predictions.items() if name not in study.guidance}
    controls[REFERENCES] = study.references
    rows: list[list[Cell]] = []
    used: Series = {GUIDED: []} | {name: [] for name in controls}
    for name, guidance in study.guidance.items():
        guided = _guided_rows(guidance)
        for writer, texts in ({name: study.predictions[name]} | controls).items():
            overlap = study.score([texts[row] for row in guided], [guidance[row] for row in guided])
            parts = ("rouge1", "r"), ("rouge2", "r"), ("rouge1", "p")
            means = [float(overlap.per_row(*part).mean()) for part in parts]
            rows.append([name, writer, *means])
            used[writer if writer in controls else GUIDED].append(means[0])
    columns = [
        "Guidance of",
        "Summary by",
        "Its words used",
        "Its bigrams used",
        "Summary words from it",
    ]
    return Section(
        FOLLOWING,
        "ROUGE's recall and precision, with the guidance in the reference's place. Any summary "
        "shares words with its guidance, so the references and the unguided systems are measured "
        "against the same guidance: the gap to an unguided system is the guidance's effect.",
        [Table("guidance_following", "Overlap with the guidance, %", columns, rows)],
        [Bars("Words used from each system's guidance", "%", list(study.guidance), used)],
    )
