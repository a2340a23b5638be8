"""Loaded models: the one that writes, and the small ones that compare texts by meaning."""

DEFAULT_MODEL = "facebook/bart-large-cnn"
ANSWER_WRITER = "answer-writer"  # a bundled adapter
