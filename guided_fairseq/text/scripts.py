"""Which script a text is written in."""

import unicodedata
from collections import Counter

_SAMPLE = 4000  # characters


def main_script(text: str) -> str | None:
    """Such as "Latin" or "Bengali": that of the most letters. None where there are no letters."""
    sample = text[:: max(1, len(text) // _SAMPLE)]
    letters = Counter(each for each in sample if unicodedata.category(each)[0] in "LM")
    scripts = Counter[str]()
    for letter, count in letters.items():
        scripts[unicodedata.name(letter, "Unknown").split()[0]] += count
    name = max(scripts, key=scripts.__getitem__, default=None)
    return name and (name if name == "CJK" else name.capitalize())
