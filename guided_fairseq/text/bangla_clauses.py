"""The parts of a Bangla sentence that stand on their own, for a headline that is quoted."""

from collections.abc import Iterator

import regex

from guided_fairseq.text.bangla_grammar import is_finite_verb
from guided_fairseq.text.words import normalize, one_line, words

_ASIDE = regex.compile(r" ?\([^()]*\)")
# What follows these only adds to the statement. After a bare comma, it may be what someone said.
_ADDITION = regex.compile(normalize(r";|,? (?:এবং|ও|আর)(?= )|, (?:যা|যার|যেখানে|যেটি|যাতে)(?= )"))
# With one of these, a clause needs the next.
_DEPENDENT = frozenset(words("যদি যদিও যখন যেহেতু যে যত যেমন যিনি যারা যাঁরা যেসব বলে"))


def opening_clauses(sentence: str) -> Iterator[str]:
    """Each start of it that is a whole statement, and last all of it, without its asides."""
    sentence = one_line(_ASIDE.sub("", sentence)).rstrip("।৷ ") or sentence
    for addition in _ADDITION.finditer(sentence):
        start, rest = words(sentence[: addition.start()]), words(sentence[addition.end() :])
        # "…বলে তিনি জানান" makes all that stands before it a claim.
        is_free = _DEPENDENT.isdisjoint(start) and "বলে" not in rest
        if start and is_finite_verb(start[-1]) and is_free:
            yield sentence[: addition.start()]
    yield sentence
