"""Gathers what a summary can be made of: runs of sentences that are true and stand alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import regex

from guided_fairseq.guidance.terms import content_words
from guided_fairseq.summarizing import focus
from guided_fairseq.summarizing.checking import checked_evidence
from guided_fairseq.summarizing.composing.outline import Outline
from guided_fairseq.summarizing.evidence import Evidence
from guided_fairseq.summarizing.meaning import Meaning
from guided_fairseq.summarizing.quoting import quotable
from guided_fairseq.summarizing.references import (
    anchor,
    introduction,
    leans_back,
    loses_its_subject,
    shortened_name,
)
from guided_fairseq.text.sentences import split_sentences

_REWRITTEN = 0.15  # what the model's sentence gains over the document's own
_OFF_TOPIC = 0.6  # what it loses, if it leaves out all that its source has of the focus
_CHOSEN_UNGUIDED = 0.9  # the least worth of a sentence that the model chose with no guidance
_BACKGROUND = 0.7  # of a sentence's worth, for one that it needs before it
_GLUED = regex.compile(r"(?<=\p{Ll}{2})(?:\.(?=\p{Lu}\p{Ll})|\.\.(?!\.))")  # BART's slips
_RUN_TOGETHER = regex.compile(r"""\p{L}["'] \p{Lu}\w*""")
_MAYBE_A_VERB = regex.compile(
    r"\b(?:\p{Ll}+(?:ed|[^su']s|n't)|are|were|ha(?:s|ve|d)|do|did|can|will|[cw]ould|should|must|may"
    r"|said|say|told|won|lost|made|took|found|got|left|met|paid|came|went|began|saw|gave|fell)\b"
)
_QUOTED_WORDS = 6  # offered for each word of the summary


@dataclass(frozen=True, eq=False)
class Block:
    sentences: tuple[str, ...]
    places: tuple[int, ...]  # of each one's source in the document
    worth: float  # of each word
    # A noun that it calls "the …", where that is explained, and the block with that before it.
    needs: "tuple[str, int, Block] | None" = None

    @cached_property
    def words(self) -> int:
        return sum(len(sentence.split()) for sentence in self.sentences)

    @cached_property
    def terms(self) -> list[frozenset[str]]:
        return [frozenset(content_words(sentence)) for sentence in self.sentences]

    def __add__(self, other: "Block") -> "Block":
        worth = (self.worth * self.words + other.worth * other.words) / (self.words + other.words)
        return Block(self.sentences + other.sentences, self.places + other.places, worth)


def gather(outline: Outline, written: Sequence[str], meaning: Meaning) -> tuple[list[Block], bool]:
    """The blocks in the document's order, and whether the model's were checked by meaning."""
    drafts = [split_sentences(_GLUED.sub(". ", text)) for text in written]
    whole = dict.fromkeys(
        each for draft in drafts for each in draft if _is_whole(each, outline.text)
    )
    found = checked_evidence(outline.text, "\n".join(whole), meaning)
    passed = {each.sentence: each for each in found if each.sources and not each.unsupported}
    worth = dict(zip(passed, _worth(list(passed.values()), outline), strict=True))
    blocks: list[Block | None] = []
    for draft in drafts:
        before = None
        for sentence in draft:
            own = None
            if sentence in passed:
                place = max(
                    (n - 1 for n in passed[sentence].sources), key=outline.worth.__getitem__
                )
                own = _standing(Block((sentence,), (place,), worth[sentence]), before, outline)
            blocks.append(before := own)
    blocks += [_standing(_quote(place, outline), None, outline) for place in _to_quote(outline)]
    distinct = {
        block.sentences: block for block in blocks if block and block.worth >= outline.least_worth
    }
    opened = [_introduced(block, outline) for block in distinct.values()]
    is_checked = all(each.follows is not None for each in passed.values())
    return sorted(opened, key=lambda block: block.places[0]), is_checked


def _is_whole(sentence: str, document: str) -> bool:
    """BART sometimes cuts a sentence off before its verb, or runs two together after a title."""
    if any(join not in document for join in _RUN_TOGETHER.findall(sentence)):
        return False
    return quotable(sentence) == sentence and (
        not sentence.isascii() or bool(_MAYBE_A_VERB.search(sentence))
    )


def _worth(passed: Sequence[Evidence], outline: Outline) -> Iterator[float]:
    for each in passed:
        places = [number - 1 for number in each.sources]
        worth = outline.worth[places].max()
        if outline.topics:
            texts = [each.sentence, " ".join(outline.sentences[place] for place in places)]
            kept, had = focus.by_words(outline.topics, texts).sum(0)
            worth -= _OFF_TOPIC * max(0, had - kept) / len(outline.topics)
        elif not outline.is_guided and outline.sections is None:
            worth = max(worth, _CHOSEN_UNGUIDED)
        yield float(worth + _REWRITTEN)


def _to_quote(outline: Outline) -> Iterator[int]:
    offered = 0
    for place in outline.best_first():
        if offered > _QUOTED_WORDS * max(outline.length.aim, 60):
            return
        offered += len(outline.quotes[place].split())
        yield place


def _quote(place: int, outline: Outline, least_worth: float = 0.0) -> Block:
    return Block((outline.quotes[place],), (place,), max(least_worth, float(outline.worth[place])))


def _standing(block: Block, before: Block | None, outline: Outline) -> Block | None:
    """`block` after the sentence that it leans on: the model's own if that fits, or a quote."""
    (sentence,), (place,) = block.sentences, block.places
    if not outline.is_rewritten:
        return block
    if not leans_back(sentence) and loses_its_subject(sentence, place, outline.sentences):
        return None  # it would state as a fact what someone only said
    if not leans_back(sentence) or place == 0:
        return block
    needed = anchor(place, outline.sentences)
    if needed is None:
        return None
    if before and needed - 1 <= before.places[-1] <= place:
        return before + block
    # If its own source names the subject, the quote of that is on offer already.
    return None if needed == place else _after(needed, block, outline)


def _introduced(block: Block, outline: Outline, depth: int = 2) -> Block:
    """An introduction may need one of its own."""
    if not (outline.is_rewritten and depth):
        return block
    given = block.sentences[0], block.places[0], outline.sentences
    needed = shortened_name(*given) or introduction(*given, any_noun=True)
    if needed and (longer := _after(needed[1], block, outline)):
        return replace(block, needs=(*needed, _introduced(longer, outline, depth - 1)))
    return block


def _after(place: int | None, block: Block, outline: Outline) -> Block | None:
    if place is None or not outline.quotes[place]:
        return None
    return _quote(place, outline, _BACKGROUND * block.worth) + block
