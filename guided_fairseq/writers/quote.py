"""Writes with the document's own sentences, where the model would do harm or has nothing to do."""

from collections.abc import Sequence

from guided_fairseq.inference.chat_model import AnyModel
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.pipeline.writer import Draft, Progress, Writer

_WITH_A_MEETING = Note(
    "A model for news can change who said what in a transcript, so the summary of {} only quotes "
    "its files. Ask a question with {focus} to get written statements."
)
_NO_READER = Note(
    "A question or a meeting takes the answer writer, which is missing or does not read this "
    "script. So the summary of {} only quotes it."
)


class QuoteWriter(Writer):
    """A very short text is its own draft. Any other draft is empty: the ranking's best quotes are
    in reserve for every writer, and here they fill the whole length."""

    def __init__(self, model: AnyModel) -> None:
        self._model = model

    def takes(self, brief: Brief) -> bool:
        is_for_the_reader = brief.ranking.is_meeting or bool(brief.finding.readings)
        is_beyond_the_model = is_for_the_reader or self._model.writes_headlines
        return not brief.document or brief.is_whole or is_beyond_the_model

    def write(self, briefs: Sequence[Brief], on_progress: Progress) -> list[Draft]:
        on_progress(len(briefs))
        return list(map(self._draft, briefs))

    def _draft(self, brief: Brief) -> Draft:
        max_len, name = brief.request.options.max_len, self._model.name
        fits = not max_len or self._model.count_tokens(brief.document) <= max_len
        if brief.is_whole and fits:
            text = "\n".join(sentence.text for sentence in brief.document.sentences)
            but = "" if brief.document is brief.request.document else ", but for what is avoided"
            note = Note("There is nothing to shorten in {}, so it is given as it is{}.", (but,))
            return Draft(brief, [Candidate(text, 0.0, "", 0.0)], [note], is_complete=True)
        notes = []
        if self._model.writes_headlines and brief.document:
            notes.append(
                Note("{1} writes only headlines, so the summary of {0} quotes it.", (name,))
            )
        elif brief.document and not brief.is_whole:
            is_a_set = brief.request.document.files and not brief.finding.readings
            notes.append(_WITH_A_MEETING if is_a_set else _NO_READER)
        return Draft(brief, [], notes)
