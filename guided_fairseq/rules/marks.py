"""Changes of a sign, a tick or an address, which the checker can miss.

A true sentence can have one too, as "fell by 5%" does for "-5%". So they never decide a verdict,
and only keep a sentence out of our own summaries, where a quote can take its place.
"""

import regex

from guided_fairseq.text.typography import UNTICKED

_ADDRESS = regex.compile(
    r"(?i)(?:https?://|www\.)\S*\w|(?<![\w.-])[\w.-]+(?:@[\w.-]*\w|\.(?:com|org|net|gov)\b)"
)
_SIGNED_NUMBER = regex.compile(r"((?<![^\s(])[-−]|[<>≤≥] ?)?(\p{Sc})?(\d(?:[\d,.]*\d)?)")


def changes_a_mark(said: str, source: str, document: str) -> bool:
    if UNTICKED in source and UNTICKED not in said:
        return True
    is_invented = (each.lower() not in document.lower() for each in _ADDRESS.findall(said))
    return _changes_a_sign(said, source) or any(is_invented)


def _changes_a_sign(said: str, source: str) -> bool:
    theirs = _SIGNED_NUMBER.findall(source)
    for sign, currency, number in _SIGNED_NUMBER.findall(said):
        same = [own[:2] for own in theirs if own[2] == number]
        if same and not any(
            own_sign.strip() == sign.strip() and len({currency, own_currency} - {""}) < 2
            for own_sign, own_currency in same
        ):
            return True
    return False
