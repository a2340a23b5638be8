"""Checks anyone's summary against its document. The command, Python and the server all call it."""

from dataclasses import dataclass

import regex

from guided_fairseq.document.document import as_document
from guided_fairseq.document.kinds import unmarked
from guided_fairseq.errors import InputError
from guided_fairseq.inference.judge import Judges
from guided_fairseq.inference.reader import NO, YES
from guided_fairseq.pipeline.assemble import NOT_SAID
from guided_fairseq.pipeline.checker import Checker
from guided_fairseq.pipeline.evidence import Evidence
from guided_fairseq.pipeline.request import MAX_CHARACTERS
from guided_fairseq.progress import counted, stage
from guided_fairseq.text.markup import paragraphs
from guided_fairseq.text.words import words

MAX_SUMMARY_CHARACTERS = 50_000

# Chat models open with a line about the summary itself, which claims nothing of the document.
_PREAMBLE = regex.compile(r"(?i)\A\W*+(?=[^\n.]{0,80}\bsummar)[^\n.]{1,100}:[*_ \r]*\n")

_JUDGES = Judges()


@dataclass(frozen=True)
class Check:
    """It is true if the whole summary follows."""

    evidence: list[Evidence]  # an item for each sentence of the summary

    @property
    def follows(self) -> bool | None:
        """None for an empty summary, and if no sentence fails but one could not be judged."""
        verdicts = {each.follows for each in self.evidence}
        return False if False in verdicts else True if verdicts == {True} else None

    def __bool__(self) -> bool:
        return bool(self.follows)


def check(document: str, summary: str) -> Check:
    """Judges each sentence of `summary`. The checker is loaded once, and is not thread-safe."""
    return check_with(_JUDGES, document, summary)


@stage("Checking")
def check_with(judges: Judges, document: str, summary: str) -> Check:
    refuse_what_is_too_long(document, summary)
    checker, found = Checker(as_document(document), judges.required_for), {}
    sentences = claims_of(summary)
    for sentence in counted(dict.fromkeys(sentences)):
        found[sentence] = checker.check(sentence)
    return Check([found[sentence] for sentence in sentences])


def claims_of(summary: str) -> list[str]:
    """Its sentences, less marks. A "Yes." or a refusal claims nothing without its question."""
    said = paragraphs(_PREAMBLE.sub("", summary))
    parts = (as_document(paragraph.text).sentences for paragraph in said)
    sentences = (unmarked(sentence.text) for part in parts for sentence in part)
    return [each for each in sentences if words(each) and each not in (YES, NO, NOT_SAID)]


def refuse_what_is_too_long(document: object, summary: object, place: str = "") -> None:
    given = ("document", document, MAX_CHARACTERS), ("summary", summary, MAX_SUMMARY_CHARACTERS)
    for name, text, limit in given:
        if not isinstance(text, str):
            raise InputError(f"The {name} must be one string, not {type(text).__name__}.")
        if len(text) > limit:
            raise InputError(
                f"{place}A {name} that is checked can have {limit:,} characters, "
                f"and this one has {len(text):,}. Split it. The document comes before the summary."
            )
