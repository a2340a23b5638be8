"""The fairseq models. Importing this registers the whole plugin."""

from guided_fairseq.models import gru_attention, guided_bart
from guided_fairseq.tasks import guided_summarization

__all__ = ["gru_attention", "guided_bart", "guided_summarization"]
