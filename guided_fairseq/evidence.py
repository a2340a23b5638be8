"""Where `find_evidence` was first released."""

from guided_fairseq.summarizing.evidence import Evidence, find_evidence

__all__ = ["Evidence", "find_evidence"]
