"""PDFs: from glyphs to words, lines, tables and paragraphs. Start at `reading.py`."""
