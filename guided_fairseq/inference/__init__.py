"""Loaded models: the one that writes, and the small ones that compare texts by meaning."""

DEFAULT_MODEL = "facebook/bart-large-cnn"
ANSWER_WRITER, CHECKER = "answer-writer", "checker"  # bundled adapters
HEADLINE_WRITER = "bangla-headlines"  # bundled too
