"""The fairseq models. Importing this registers the whole plugin."""

from guided_fairseq.models import extractors, gru_attention, guided_bart
from guided_fairseq.tasks import extraction, guided_summarization

__all__ = ["extraction", "extractors", "gru_attention", "guided_bart", "guided_summarization"]
