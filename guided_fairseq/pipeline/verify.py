"""The third step, and the only door to the reader: what fails its check goes no further."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from guided_fairseq.inference.judge import Judges, can_be_judged
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.answering import Answer, sentences_of
from guided_fairseq.pipeline.avoiding import places_with
from guided_fairseq.pipeline.checker import Checker
from guided_fairseq.pipeline.evidence import Evidence
from guided_fairseq.pipeline.finding import Reading
from guided_fairseq.pipeline.length import Length
from guided_fairseq.pipeline.offers import Checked, Offer, Offers
from guided_fairseq.pipeline.reading_checker import ReadingChecker
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import NOTHING, Candidate
from guided_fairseq.pipeline.writer import Draft
from guided_fairseq.rules.marks import changes_a_mark
from guided_fairseq.rules.quoting import as_a_line, quotable
from guided_fairseq.text.sentences import split_sentences

_QUOTED_WORDS = 6  # kept in reserve for each word of the summary
_LEAST_RESERVE = 360  # words
_NO_CHECKER = Note("The model that checks is missing, so the summary of {} only quotes it.")
OTHER_SCRIPT = Note("Meaning cannot be checked in the script of {}, so its summary only quotes it.")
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
    is_answer: bool = False
    keeps_order: bool = False  # so what was written comes first, whatever fills the length


def verify(draft: Draft, judges: Judges) -> Verified:
    brief, door = draft.brief, _Door(draft, judges)
    is_answer = bool(brief.finding.readings) and not brief.is_whole
    split = partial(sentences_of, split=door.split) if is_answer else door.split
    parts = {each: list(map(split, each.summary.split("\n"))) for each in draft.candidates}
    best = brief.ranking.best(
        max(_LEAST_RESERVE, _QUOTED_WORDS * brief.length.aim if brief.length else 0)
    )
    if is_answer:
        answer = Answer(brief, door.checked_by, door.quote)
        answers = {each: answer.offers(own) for each, own in (parts or {NOTHING: []}).items()}
        reserve = Offers(brief, door.checked).quoted(best)
        return Verified(brief, brief.length, answers, reserve, draft.notes, True, keeps_order=True)
    sentences = [sentence for own in parts.values() for part in own for sentence in part]
    length = None if draft.is_complete else brief.length
    offers = Offers(brief, door.checked)
    written = {candidate: offers.written(own) for candidate, own in parts.items()}
    notes = [*draft.notes, *door.notes(sentences)]
    reserve = offers.quoted(best)
    return Verified(brief, length, written, reserve, notes, keeps_order=draft.is_composed)


class _Door:
    """Checks each sentence once: the writer's, and the quotes that stand in or fill up."""

    def __init__(self, draft: Draft, judges: Judges) -> None:
        self._draft, self._find_judge = draft, judges.available_for
        self._checker = Checker(draft.brief.document, self._find_judge, draft.invents_new_wording)
        # What the document itself says, as it stands or as the ranking quotes it.
        self._own = {sentence.text for sentence in draft.brief.document.sentences}
        self._own.update(draft.brief.ranking.quotes)
        self._quoted = {
            quote: at for at, quote in reversed([*enumerate(draft.brief.ranking.quotes)])
        }
        self._checked: dict[str, Checked] = {}
        self._by_reading: dict[tuple[int, ...], ReadingChecker] = {}

    def split(self, part: str) -> list[str]:
        """Each sentence gets both of its quotation marks, since its neighbour may be dropped."""
        if part in self._own:
            return [part] * bool(part)
        return [quotable(sentence) or sentence for sentence in split_sentences(part)]

    def checked(self, sentence: str) -> Checked:
        if sentence not in self._checked:
            if sentence in self._quoted:
                evidence = self._checker.quoted(sentence, self._quoted[sentence])
            else:
                evidence = self._checker.check(sentence)
            self._checked[sentence] = self._judged(evidence)
        return self._checked[sentence]

    def checked_by(self, reading: Reading, sentence: str) -> Checked:
        if self._draft.is_composed:
            return self.checked(sentence)
        if (read := tuple(reading.places)) not in self._by_reading:
            document = self._draft.brief.document
            self._by_reading[read] = ReadingChecker(document, reading, self._find_judge)
        return self._judged(self._by_reading[read].check(sentence))

    def quote(self, place: int) -> Checked | None:
        """Any sentence can support an answer, such as a table's row or a short reply."""
        brief = self._draft.brief
        quote = brief.ranking.quotes[place] or as_a_line(brief.document.sentences[place])
        if not quote or places_with(brief.request.avoid, [quote]):
            return None
        return Checked(self._checker.quoted(quote, place), [place], passes=True)

    def _judged(self, evidence: Evidence) -> Checked:
        is_avoided = places_with(self._draft.brief.request.avoid, [evidence.sentence])
        passes = not is_avoided and self._passes(evidence)
        return Checked(evidence, self._checker.places(evidence), passes)

    def _passes(self, evidence: Evidence) -> bool:
        if evidence.unsupported or not evidence.sources:
            return False
        if evidence.sentence in self._own:
            return True
        document = self._draft.brief.document
        source = " ".join(document.sentences[at].text for at in self._checker.places(evidence))
        if changes_a_mark(evidence.sentence, source, document):
            return False
        if self._draft.is_prose and not quotable(evidence.sentence):
            return False
        # No model checks a headline in another script, so its words, names and numbers must do.
        is_excused = not (self._draft.is_prose or can_be_judged(evidence.sentence))
        return bool(evidence.follows or is_excused)

    def notes(self, written: Sequence[str]) -> list[Note]:
        """Why the writer's sentences are missing, where that is not just a fault of one."""
        failed = [each.evidence for each in map(self.checked, written) if not each.passes]
        unjudged = [each.sentence for each in failed if each.follows is None]
        if not any(self._draft.brief.ranking.quotes):
            return []
        if any(map(can_be_judged, unjudged)):
            return [_NO_CHECKER]
        if unjudged and self._draft.is_prose and not any(map(can_be_judged, written)):
            return [OTHER_SCRIPT]
        return [_NOTHING_PASSED] if failed and len(failed) == len(written) else []
