"""Builds a summary of a given focus or length, from checked sentences and the document's own."""
