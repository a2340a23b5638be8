"""The one path from a request to its summary. Start at `path.py`."""
