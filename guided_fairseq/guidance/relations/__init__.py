"""Relation triples, from spaCy's parse or from CoreNLP."""

from guided_fairseq.guidance.relations.signal import Relations

__all__ = ["Relations"]
