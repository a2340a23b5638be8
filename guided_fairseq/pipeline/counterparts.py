"""What the other files say of the same matter, where an answer draws on only some of them."""

from collections.abc import Sequence

from guided_fairseq.document.blocks import Kind
from guided_fairseq.finding.gate import RERANKER_RANGE, Ask

_ALIKE = 0.6  # the cosine of two sentences on one matter


def counterparts(ask: Ask, cited: Sequence[int]) -> list[int]:
    """The places of at most one sentence from each file that was read and not cited."""
    search, sentences = ask.search, ask.search.passages.sentences
    used = {sentences[place].block.file for place in cited}
    others = [
        place
        for place in search.reading
        if sentences[place].block.file not in used and sentences[place].block.kind != Kind.HEADING
    ]
    if not (cited and others) or search.identifiers.holders:
        return []
    said, rest = ([search.passages.lines[place] for place in own] for own in (cited, others))
    if (cosines := search.meaning.similarities(said, rest)) is None:
        return []
    # No passage is about "How do they differ?", which asks after every file.
    is_about_all = (search.relevance or 0) < RERANKER_RANGE[0]
    ranked = sorted(zip(cosines.max(0).tolist(), others, strict=True))
    best = {sentences[at].block.file: at for own, at in ranked if is_about_all or own >= _ALIKE}
    return sorted(best.values())
