"""Mends a summary that opens with "They say" or "the plan", by quoting what that refers to."""

from guided_fairseq.summarizing.evidence import find_evidence
from guided_fairseq.summarizing.quoting import quotable
from guided_fairseq.summarizing.references import (
    anchor,
    introduction,
    leans_back,
    loses_its_subject,
    opens_with_bare_noun,
    shortened_name,
)
from guided_fairseq.text.sentences import split_sentences


def mend_opening(summary: str, document: str, is_guided: bool) -> str:
    """The change depends on the first sentence alone, so a summary can still be streamed."""
    first = next(iter(split_sentences(summary)), "")
    sources = first and summary.startswith(first) and find_evidence(document, first)[0].sources
    if not sources:
        return summary
    sentences, place, named = split_sentences(document), sources[0] - 1, None
    is_thorough = is_guided and (opens_with_bare_noun(first) or leans_back(first))
    if leans_back(first) or loses_its_subject(first, place, sentences):
        named = anchor(place, sentences)
    elif is_thorough and (shortened := shortened_name(first, place, sentences)):
        named = shortened[1]
    if named is not None and (quote := quotable(sentences[named])):
        # Where its own source names the subject, that takes its place.
        summary = quote + summary.removeprefix(first) if named == place else f"{quote} {summary}"
        first, place = quote, named
    unexplained = introduction(first, place, sentences, any_noun=is_thorough)
    quote = quotable(sentences[unexplained[1]]) if unexplained else ""
    return f"{quote} {summary}".lstrip()
