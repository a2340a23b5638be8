"""ROUGE, BLEU and METEOR, with intervals and a paired test. Needs neither torch, Perl nor Java."""

from guided_fairseq.metrics.scores import METRICS, Scores, compare, score
from guided_fairseq.metrics.tokens import LANGUAGES, PRESETS

__all__ = ["LANGUAGES", "METRICS", "PRESETS", "Scores", "compare", "score"]
