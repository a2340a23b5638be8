"""The guidance signals of GSum §3.2, each with an oracle and an automatic mode."""

from guided_fairseq.guidance.guide import Guide
from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.guidance.value import KINDS

__all__ = ["KINDS", "Guide", "GuideOptions"]
