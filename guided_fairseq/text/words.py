"""Words of any script, in a form that can be compared."""

import unicodedata

import regex

TOKENS_A_WORD = 1.3  # of English, in a usual vocabulary
# Marks belong to their word: without them Bangla falls apart at every vowel sign.
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
# Joiners and soft hyphens change how a word is drawn, not which word it is.
_INVISIBLE = regex.compile("[\u00ad\u200c\u200d\u2060\ufeff]")


def normalize(text: str) -> str:
    """One spelling for canonically equal text."""
    # Khanda ta has an older three-character spelling that NFC leaves alone.
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text.replace("ত্\u200d", "ৎ")))


def words(text: str) -> list[str]:
    """The runs of letters and digits, normalized and in lower case."""
    return _WORD.findall(normalize(text).lower())


def gaps(text: str) -> list[str]:
    """What stands before, between and after its `words`."""
    return _WORD.split(normalize(text).lower())


def one_line(text: str) -> str:
    return " ".join(text.split())
