"""Finds the passages of a document that bear on a question or a topic."""
