"""Judges an answer's sentences by the very passages that its writer read."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from guided_fairseq.document.blocks import Kind, Sentence, whereabouts
from guided_fairseq.document.document import Document
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.inference.reader import Leaning, leaning
from guided_fairseq.pipeline.checker import LIKELY, Checker
from guided_fairseq.pipeline.evidence import Evidence, WordIndex
from guided_fairseq.pipeline.finding import Reading
from guided_fairseq.pipeline.misplaced import misplaced_figures, misplaced_speaker
from guided_fairseq.rules.references import anchor

_SURE = Leaning(to_answer=4.0, to_yes=0.5)  # chosen on the meetings of benchmarks/questions/valid
_AROUND_A_TURN = 2  # sentences; a decision is a proposal and someone's "fine"


class ReadingChecker(Checker):
    def __init__(self, document: Document, reading: Reading, meaning: Meaning) -> None:
        self._passages = reading.ask.search.passages
        self._read = self._passages.with_context(reading.places)
        self._ask = reading.ask
        super().__init__(document, meaning)

    def _chances(self, found: Sequence[Evidence]) -> Sequence[float] | None:
        """The entailment model was not trained on talk, so there the reader has a say too."""
        if (chances := super()._chances(found)) is None:
            return None
        return [
            1.0 if chance <= LIKELY and self._is_confirmed(evidence) else chance
            for chance, evidence in zip(chances, found, strict=True)
        ]

    def _is_confirmed(self, evidence: Evidence) -> bool:
        reader, is_talk = self._ask.model.reader, self._around(self.places(evidence))
        if not (reader and is_talk) or evidence.unsupported:
            return False
        asked = f"Is it true that {evidence.sentence.rstrip('.')}?"
        found = leaning(reader, replace(self._ask.search, focus=asked).prompt(self._read), asked)
        return found.to_answer >= _SURE.to_answer and found.to_yes >= _SURE.to_yes

    def _indexes(self) -> list[WordIndex]:
        """One for each file, so that no sentence gives one file's figure to the other's name."""
        read = groupby(map(self._as_read, self._read), lambda sentence: sentence.block.file)
        return [WordIndex(list(own)) for _, own in read]

    def _evidence(self, sentence: str) -> Evidence:
        def fit(evidence: Evidence) -> tuple[bool, int]:
            held = " ".join(self._passages.lines[place] for place in self.places(evidence))
            return not evidence.unsupported, len(said.intersection(content_words(held)))

        said = set(content_words(sentence))
        best = max((index.evidence(sentence) for index in self._word_indexes), key=fit)
        # A heading is the place of a source, and no source itself.
        sources = [self._passages.sentences[place] for place in self.places(best)]
        sources = [each for each in sources if each.block.kind != Kind.HEADING] or sources
        numbers = [each.number for each in sources]
        unsupported = [*best.unsupported, *self._misplaced(sentence, sources)]
        return Evidence(sentence, numbers, unsupported, None, **whereabouts(sources))

    def _misplaced(self, sentence: str, sources: Sequence[Sentence]) -> list[str]:
        read = (self._passages.sentences[place] for place in self._read)
        speaker = misplaced_speaker(
            sentence, [each for each in read if each.block.kind == Kind.TURN]
        )
        if any(each.block.kind != Kind.ROW for each in sources):
            return speaker  # a figure may as well be from a note beside the table
        return [*misplaced_figures(sentence, [each.text for each in sources]), *speaker]

    def _premise(self, evidence: Evidence) -> str:
        places = self.places(evidence)
        anchors = [at for place in places if (at := anchor(place, self._texts)) is not None]
        return self._passages.text([*places, *anchors, *self._around(places)])

    def _around(self, places: Sequence[int]) -> list[int]:
        turns = [at for at in places if self._passages.sentences[at].block.kind == Kind.TURN]
        return [at for at in self._read if any(abs(at - own) <= _AROUND_A_TURN for own in turns)]

    def _as_read(self, place: int) -> Sentence:
        sentence, line = self._passages.sentences[place], self._passages.lines[place]
        speaker = sentence.block.speaker
        return sentence._replace(text=f"{speaker}: {line}" if speaker else line)
