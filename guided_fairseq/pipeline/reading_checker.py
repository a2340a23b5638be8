"""Judges an answer's sentences by the very passages that its writer read."""

from itertools import groupby

from guided_fairseq.document.blocks import Kind, Sentence, whereabouts
from guided_fairseq.document.document import Document
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.pipeline.checker import Checker, FindJudge
from guided_fairseq.pipeline.evidence import Evidence, WordIndex
from guided_fairseq.pipeline.finding import Reading


class ReadingChecker(Checker):
    """Each file is read alone, so that no sentence gives one file's figure to the other's name."""

    def __init__(self, document: Document, reading: Reading, find_judge: FindJudge) -> None:
        super().__init__(document, find_judge)
        self._passages = reading.ask.search.passages
        read = self._passages.with_context(reading.places)
        self._read = {file: list(own) for file, own in groupby(read, self._file_of)}
        self._indexes = [WordIndex(list(map(self._as_read, own))) for own in self._read.values()]

    def _evidence(self, sentence: str) -> Evidence:
        def fit(evidence: Evidence) -> tuple[bool, int]:
            held = " ".join(self._passages.lines[place] for place in self.places(evidence))
            return not evidence.unsupported, len(said.intersection(content_words(held)))

        said = set(content_words(sentence))
        best = max((index.evidence(sentence) for index in self._indexes), key=fit)
        # A heading is the place of a source, and no source itself.
        sources = [self._passages.sentences[place] for place in self.places(best)]
        sources = [each for each in sources if each.block.kind != Kind.HEADING] or sources
        numbers = [each.number for each in sources]
        return Evidence(sentence, numbers, best.unsupported, None, **whereabouts(sources))

    def _to_read(self, evidence: Evidence, size: int) -> list[int]:
        files = map(self._file_of, self.places(evidence))
        return self._read[next(files, next(iter(self._read)))]

    def _file_of(self, place: int) -> str | None:
        return self._passages.sentences[place].block.file

    def _as_read(self, place: int) -> Sentence:
        sentence, line = self._passages.sentences[place], self._passages.lines[place]
        speaker = sentence.block.speaker
        return sentence._replace(text=f"{speaker}: {line}" if speaker else line)
