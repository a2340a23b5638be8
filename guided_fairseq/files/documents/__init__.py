"""A reader for each format. Name a new one in `reading.py`, and its suffixes in `formats.py`."""
