"""Tells Bangla that was typed in a Bijoy font, which stores it as Latin letters and signs."""

import regex

# It reads as one of `Document.gaps`.
BIJOY_NOTE = (
    "some of its text is Bangla typed in a Bijoy font such as SutonnyMJ, which stores Latin "
    "letters, so convert it to Unicode first"
)
# Bijoy's fonts end in "MJ". Those that end in "OMJ" are its Unicode ones.
_FONT = regex.compile(r"(?i)[a-z](?<!(?-i:O)) ?MJ\b|\bSutonny(?!\w*OMJ)")
# The vowel signs e and oi, which are typed before their consonant.
_VOWEL_SIGN = regex.compile(r"[†‡ˆ‰][A-Za-z`_]")
_FEWEST_SIGNS, _SIGNS_A_WORD = 2, 0.1
# The commonest vowel sign, aa, is stored as "v". Other languages put a vowel after that.
_AA = regex.compile(r"v(?![aeiou])")
_AA_A_WORD = 0.2
_WINDOW = 30  # words; a short passage in an English report counts too


def is_bijoy_font(name: str) -> bool:
    return bool(_FONT.search(name))


def looks_like_bijoy(text: str) -> bool:
    """For text that does not name its font."""
    words = text.split() if _VOWEL_SIGN.search(text) else []
    for at in range(0, len(words), _WINDOW // 2):
        some = words[at : at + _WINDOW]
        signs = sum(bool(_VOWEL_SIGN.search(word)) for word in some)
        has_signs = signs >= max(_FEWEST_SIGNS, _SIGNS_A_WORD * len(some))
        if has_signs and sum(bool(_AA.search(word)) for word in some) >= _AA_A_WORD * len(some):
            return True
    return False
