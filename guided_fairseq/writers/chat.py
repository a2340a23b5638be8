"""Has a model on a chat server write, from the passages and the guidance that were selected."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import cast

from guided_fairseq.errors import InputError
from guided_fairseq.finding.gate import Ask
from guided_fairseq.inference.chat_model import ChatModel
from guided_fairseq.inference.judge import can_be_judged
from guided_fairseq.messages import Note, quoted
from guided_fairseq.pipeline.request import Options
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.pipeline.verify import OTHER_SCRIPT
from guided_fairseq.pipeline.writer import Draft, Progress, Writer
from guided_fairseq.writers.chat_prompt import (
    WINDOW,
    Messages,
    declines,
    fits,
    messages_for,
    prose_of,
    reading_for,
    without_thoughts,
)

# A small model can write for ever. Servers do not agree on the name of a limit, so we hang up.
_SPARE_WORDS, _MOST_CHARACTERS = 300, 100_000
_NOT_FOR_A_SERVER = ("strength", "candidates", "beam", "min_len", "lenpen", "no_repeat_ngram_size")
_CUT = Note("The chat model did not finish its summary of {}: the reason was {!r}.")
_FIRST_WINDOW = Note("Truncated the source of {} to at most {:,} words.", (WINDOW,))
_NO_PROSE = Note("The chat model wrote no whole sentence, so the summary of {} only quotes it.")


class ChatWriter(Writer):
    def __init__(self, model: ChatModel) -> None:
        self._model = model

    def refuse(self, options: Options) -> None:
        given = [
            name for name in _NOT_FOR_A_SERVER if getattr(options, name) != getattr(Options, name)
        ]
        if given := given + ["long"] * (options.long and options.raw):
            raise InputError.naming(f"{{writer_url}} does not go with {{{given[0]}}}. Drop one.")

    def takes(self, brief: Brief) -> bool:
        self.refuse(brief.request.options)
        return bool(brief.document) and not brief.is_whole

    def write(self, briefs: Sequence[Brief], on_progress: Progress) -> list[Draft]:
        drafts = []
        for brief in briefs:
            drafts.append(cast(Draft, deque(self.stream(brief), 1).pop()))
            on_progress(1)
        return drafts

    def stream(self, brief: Brief) -> Iterator[str | Draft]:
        notes: list[Note] = []
        if brief.request.options.raw:
            text, _ = yield from self._reply(
                brief, messages_for(brief, brief.document, None), notes
            )
            yield _draft(brief, [text], notes + [_FIRST_WINDOW] * (not fits(brief.document)))
        elif not can_be_judged(brief.document[:10_000]):  # so nothing of it could be printed
            yield Draft(brief, [], [OTHER_SCRIPT])
        elif brief.finding.readings:
            yield from self._answers(brief, notes)
        else:
            messages = messages_for(brief, reading_for(brief, None), None)
            text = prose_of(*(yield from self._reply(brief, messages, notes)))
            yield _draft(brief, [text], notes + [_NO_PROSE] * (not text))

    def _answers(self, brief: Brief, notes: list[Note]) -> Iterator[str | Draft]:
        """Each question is asked by itself, and the model may still find that it has no answer."""
        readings = {each.ask: each for each in reversed(brief.finding.readings)}
        answers: dict[Ask, str] = {}
        for ask in brief.finding.asks:
            messages = messages_for(brief, reading_for(brief, ask), ask, len(readings))
            text = prose_of(*(yield from self._reply(brief, messages, notes)))
            if not declines(text):
                answers[ask] = text
        declined = [ask.focus for ask in brief.finding.asks if ask not in answers]
        if declined and answers:
            notes.append(Note("Found nothing on {1} in {0}.", (quoted(declined),)))
        kept = [readings[ask] for ask in answers]
        finding = replace(brief.finding, answered=bool(answers), readings=kept)
        yield _draft(replace(brief, finding=finding), list(answers.values()), notes)

    def _reply(
        self, brief: Brief, messages: Messages, notes: list[Note]
    ) -> Generator[str, None, tuple[str, bool]]:
        """Yields the text so far. Returns all of it, and whether the model finished."""
        options, server = brief.request.options, self._model.server
        most = _SPARE_WORDS + 2 * (brief.length.most if brief.length else _SPARE_WORDS)
        for reply in server.replies(messages, options.max_len if options.raw else None):
            text, reason = without_thoughts(reply.text), reply.finish_reason
            if len(text.split()) > most or len(reply.text) > _MOST_CHARACTERS:
                reason = "length"
                break
            yield text
        # No word has less than one token. Ollama cuts a prompt that is too long, and says nothing.
        sent = sum(len(each["content"].split()) for each in messages)
        if reply.prompt_tokens and reply.prompt_tokens < sent:
            raise InputError(
                f"The chat server {server.url} read only {reply.prompt_tokens} tokens of {sent} "
                "words. Give its model a context of 4,096 tokens, as OLLAMA_CONTEXT_LENGTH does."
            )
        if is_cut := reason in ("length", "content_filter"):
            notes.append(replace(_CUT, values=(reason,)))
        elif not text:
            raise InputError(
                f"The chat server {server.url} gave an empty reply. Try another model."
            )
        return text, not is_cut


def _draft(brief: Brief, lines: Sequence[str], notes: Sequence[Note]) -> Draft:
    steering = brief.steering
    candidate = Candidate("\n".join(lines), 0.0, str(steering.guidance), steering.strength)
    return Draft(brief, [candidate] * bool(lines), list(dict.fromkeys(notes)), is_composed=True)
