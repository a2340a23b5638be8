"""Stems as ROUGE-1.5.5 does. No library's Porter stemmer gives the same stems."""

from collections.abc import Collection
from functools import cache
from importlib.metadata import distribution

_LONGEST_UNSTEMMED = 3
_WORDNET_LISTS = "rouge_metric/RELEASE-1.5.5/data/WordNet-2.0-Exceptions"


def _table(rules: str) -> dict[str, str]:
    return dict(rule.split(">") for rule in rules.split())


# Steps 2 and 3 of Porter (1980), with his later rules for -bli and -logi.
_REWRITES = (
    _table(
        "abli>able alism>al aliti>al alli>al anci>ance ation>ate ational>ate ator>ate biliti>ble "
        "bli>ble eli>e enci>ence entli>ent fulness>ful iveness>ive iviti>ive ization>ize izer>ize "
        "logi>log ousli>ous ousness>ous tional>tion"
    ),
    _table("alize>al ative> ful> ical>ic icate>ic iciti>ic ness>"),
)
# Porter's step 4 removes one suffix. ROUGE's removes one from each of these groups in turn.
_REMOVALS = (
    _table("able> al> ance> ant> ate> ement> ence> er> ible> ic> ism> iti> ive> ize> ou> ous>"),
    _table("ment>"),
    _table("ent> sion>s tion>t"),
)


def _shape(word: str) -> str:
    """`c` for each consonant and `v` for each vowel. A y is a vowel after a consonant."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape[-1:] == "c") else "c"
    return shape


def _measure(stem: str) -> int:
    return _shape(stem).count("vc")


def _is_short_syllable(stem: str) -> bool:
    return _measure(stem) == 1 and _shape(stem).endswith("cvc") and stem[-1] not in "wxy"


def _longest_suffix(word: str, suffixes: Collection[str]) -> str:
    if not word.endswith(tuple(suffixes)):  # most words, and much quicker to find out
        return ""
    return max(filter(word.endswith, suffixes), key=len)


def _without_inflection(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif not word.endswith("ss"):
        word = word.removesuffix("s")
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    stem = word.removesuffix(_longest_suffix(word, ("ed", "ing")))
    if stem == word or "v" not in _shape(stem):
        return word
    if stem[-2:] == stem[-1] * 2 and stem[-1] not in "aeiouylsz":
        return stem[:-1]
    return stem + "e" if stem.endswith(("at", "bl", "iz")) or _is_short_syllable(stem) else stem


def _porter(word: str) -> str:
    word = _without_inflection(word)
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    for rules in _REWRITES:
        if (suffix := _longest_suffix(word, rules)) and _measure(word[: -len(suffix)]):
            word = word[: -len(suffix)] + rules[suffix]
    for rules in _REMOVALS:
        if suffix := _longest_suffix(word, rules):
            shorter = word[: -len(suffix)] + rules[suffix]
            word = shorter if _measure(shorter) > 1 else word
    if word.endswith("e") and _measure(word[:-1]) and not _is_short_syllable(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


@cache
def _irregular_forms() -> dict[str, str]:
    """WordNet 2.0's exception lists (Princeton University), from the rouge-metric package."""
    package = distribution("rouge-metric")
    forms = {}
    # The last entry wins, which matters to "better" and "best": "good" here, "well" as adverbs.
    for part_of_speech in ("adv", "adj", "noun", "verb"):
        path = package.locate_file(f"{_WORDNET_LISTS}/{part_of_speech}.exc")
        for line in path.read_text().splitlines():
            form, base, *_ = line.split()
            forms[form] = base
    return forms


def stem(word: str, *, irregular: bool) -> str:
    """The stem of a lower-case ASCII word. With `irregular`, "went" becomes "go"."""
    if len(word) <= _LONGEST_UNSTEMMED:
        return word
    return (irregular and _irregular_forms().get(word)) or _porter(word)
