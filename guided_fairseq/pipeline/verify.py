"""The third step, and the only door to the reader: what fails its check goes no further."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.avoiding import places_with
from guided_fairseq.pipeline.checker import Checker, can_be_judged
from guided_fairseq.pipeline.evidence import Evidence
from guided_fairseq.pipeline.length import Length
from guided_fairseq.pipeline.offers import Checked, Offer, Offers
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.pipeline.writer import Draft
from guided_fairseq.rules.quoting import quotable
from guided_fairseq.text.sentences import split_sentences

_QUOTED_WORDS = 6  # kept in reserve for each word of the summary
_LEAST_RESERVE = 360  # words
_NO_CHECKER = Note("The model that checks is missing, so the summary of {} only quotes it.")
_OTHER_SCRIPT = Note(
    "Meaning cannot be checked in the script of {}, so its summary only quotes it."
)
_NOTHING_PASSED = Note(
    "Nothing that the model wrote passed the check, so the summary of {} only quotes it. "
    "{raw:True} gives the model's own output."
)


@dataclass(frozen=True)
class Verified:
    """All that a summary may be made of. Every sentence in it has passed the check."""

    brief: Brief
    length: Length | None  # to fill; with None, the writer's sentences stay in its order
    written: dict[Candidate, list[Offer]]  # each candidate's sentences, or what replaces them
    reserve: list[Offer]  # the document's own best sentences, to fill a length
    notes: Sequence[Note]


def verify(draft: Draft, meaning: Meaning) -> Verified:
    brief, door = draft.brief, _Door(draft, meaning)
    parts = {each: list(map(door.split, each.summary.split("\n"))) for each in draft.candidates}
    best = brief.ranking.best(
        max(_LEAST_RESERVE, _QUOTED_WORDS * brief.length.aim if brief.length else 0)
    )
    sentences = [sentence for own in parts.values() for part in own for sentence in part]
    # Together, since the checker's model is quicker in a batch.
    door.check([*sentences, *(brief.ranking.quotes[place] for place in best)])
    length = None if draft.is_complete else brief.length
    offers = Offers(brief, door.checked)
    written = {candidate: offers.written(own) for candidate, own in parts.items()}
    return Verified(
        brief, length, written, offers.quoted(best), [*draft.notes, *door.notes(sentences)]
    )


class _Door:
    """Checks each sentence once: the writer's, and the quotes that stand in or fill up."""

    def __init__(self, draft: Draft, meaning: Meaning) -> None:
        self._draft, self._checker = draft, Checker(draft.brief.document, meaning)
        # What the document itself says, as it stands or as the ranking quotes it.
        self._own = {sentence.text for sentence in draft.brief.document.sentences}
        self._own.update(draft.brief.ranking.quotes)
        self._checked: dict[str, Checked] = {}

    def split(self, part: str) -> list[str]:
        """Each sentence gets both of its quotation marks, since its neighbour may be dropped."""
        if part in self._own:
            return [part] * bool(part)
        return [quotable(sentence) or sentence for sentence in split_sentences(part)]

    def check(self, sentences: Iterable[str]) -> None:
        new = [each for each in dict.fromkeys(sentences) if each not in self._checked]
        avoided = places_with(self._draft.brief.request.avoid, new)
        for at, evidence in enumerate(self._checker.check(new)):
            passes = at not in avoided and self._passes(evidence)
            self._checked[new[at]] = Checked(evidence, self._checker.places(evidence), passes)

    def checked(self, sentence: str) -> Checked:
        self.check([sentence])
        return self._checked[sentence]

    def _passes(self, evidence: Evidence) -> bool:
        if evidence.unsupported or not evidence.sources:
            return False
        if evidence.sentence in self._own:
            return True
        if self._draft.is_prose and not quotable(evidence.sentence):
            return False
        # No model checks a headline in another script, so its words, names and numbers must do.
        is_excused = not (self._draft.is_prose or can_be_judged(evidence.sentence))
        return bool(evidence.follows or is_excused)

    def notes(self, written: Sequence[str]) -> list[Note]:
        """Why the writer's sentences are missing, where that is not just a fault of one."""
        failed = [
            self._checked[each].evidence for each in written if not self._checked[each].passes
        ]
        unjudged = [each.sentence for each in failed if each.follows is None]
        if not any(self._draft.brief.ranking.quotes):
            return []
        if any(map(can_be_judged, unjudged)):
            return [_NO_CHECKER]
        if unjudged and self._draft.is_prose and not any(map(can_be_judged, written)):
            return [_OTHER_SCRIPT]
        return [_NOTHING_PASSED] if failed and len(failed) == len(written) else []
