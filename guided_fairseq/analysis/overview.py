"""Each system's ROUGE, and whether it differs from the first system's."""

from guided_fairseq.analysis.section import Bars, Cell, Section, Table, difference_text
from guided_fairseq.analysis.study import ROUGE, Study
from guided_fairseq.metrics import compare
from guided_fairseq.metrics.tokens import summary_words


def _differences(study: Study) -> Table:
    baseline, *others = study.scores
    rows: list[list[Cell]] = []
    for name in others:
        tests = compare(study.scores[name], study.scores[baseline])
        rows.append([name, *(difference_text(tests[m]) for m in ROUGE)])
    caption = f"Difference from {baseline}, with a two-sided paired randomization test"
    return Table("differences", caption, ["System", *ROUGE.values()], rows)


def overview(study: Study) -> Section:
    def mean_words(texts: list[str]) -> float:
        return sum(len(summary_words(text, study.lang)) for text in texts) / len(texts)

    rows: list[list[Cell]] = []
    for name, scores in study.scores.items():
        low, high = scores.to_dict()["rouge1"]["interval"]["f"]
        words = mean_words(study.predictions[name])
        rows.append([name, *(scores[m] for m in ROUGE), f"{low:.2f} to {high:.2f}", words])
    columns = ["System", *ROUGE.values(), "ROUGE-1, 95% interval", "Words"]
    tables = [Table("scores", "Mean F1 and length", columns, rows)]
    if len(rows) > 1:
        tables.append(_differences(study))
    bars = Bars(
        "ROUGE",
        "F1",
        list(ROUGE.values()),
        {name: [scores[m] for m in ROUGE] for name, scores in study.scores.items()},
    )
    text = (
        f"{len(study.references):,} documents, whose references average "
        f"{mean_words(study.references):.1f} words."
    )
    return Section("Scores", text, tables, [bars])
