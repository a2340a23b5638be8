"""The guidance signals of GSum §3.2, each with an oracle and an automatic mode."""

from guided_fairseq.guidance.guide import KINDS, Guide
from guided_fairseq.guidance.options import GuideOptions

__all__ = ["KINDS", "Guide", "GuideOptions"]
