"""The way from a request to a summary. Start with `pipeline.py`, which calls each step."""
