"""Mends a summary that opens with "They say" or "the plan", by quoting what that refers to."""

from guided_fairseq.summarizing.composing.outline import quotable
from guided_fairseq.summarizing.evidence import find_evidence
from guided_fairseq.summarizing.references import (
    anchor,
    introduction,
    leans_back,
    loses_its_subject,
    shortened_name,
)
from guided_fairseq.text.sentences import split_sentences


def missing_opening(summary: str, document: str, is_guided: bool) -> str:
    """The document's sentences that must go before `summary`, each with a space after it.

    It depends on the first sentence alone, so a summary can still be given as it is written.
    """
    first = next(iter(split_sentences(summary)), "")
    sources = first and find_evidence(document, first)[0].sources
    if not sources:
        return ""
    sentences, place, needed = split_sentences(document), sources[0] - 1, []
    named = None
    if (leans_back(first) and leans_back(sentences[place])) or loses_its_subject(
        first, place, sentences
    ):
        named = anchor(place, sentences)
    elif leans_back(first) and place > 0:
        named = 0  # its own source names the subject, but would say the same thing twice
    elif is_guided and (shortened := shortened_name(first, place, sentences)):
        named = shortened[1]
    if named is not None and quotable(sentences[named]):
        needed, first, place = [named], sentences[named], named
    if unexplained := introduction(first, place, sentences, any_noun=is_guided):
        needed.insert(0, unexplained[1])
    return "".join(f"{quote} " for place in needed if (quote := quotable(sentences[place])))
