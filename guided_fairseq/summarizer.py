"""The Python front. The work is done in `pipeline/path.py`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack, overload

from guided_fairseq.arguments import request_of, requests_of
from guided_fairseq.errors import InputError
from guided_fairseq.guidance.value import Guidance
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.inference.chat_model import AnyModel, ChatModel, load_any
from guided_fairseq.inference.judge import Judges
from guided_fairseq.messages import Spelling, as_keyword
from guided_fairseq.pipeline.checking import Check, check_with
from guided_fairseq.pipeline.path import Pipeline
from guided_fairseq.pipeline.request import Options
from guided_fairseq.pipeline.summary import Candidate, Summary
from guided_fairseq.pipeline.text_stream import TextStream
from guided_fairseq.writers import writers_for

Phrases = str | Iterable[str] | Iterable[Iterable[str] | None] | None
Pairs = Iterable[tuple[str, str | Guidance]]


class Settings(TypedDict, total=False):
    """For all documents of a call. Each is the flag of its name, and None is the model's own."""

    raw: bool
    strength: float | None
    long: bool
    candidates: bool
    beam: int | None
    min_len: int | None
    max_len: int | None
    lenpen: float | None
    no_repeat_ngram_size: int | None
    batch_size: int | None
    on_progress: Callable[[int], object] | None  # gets each batch's number of documents


class Keywords(Settings, total=False):
    """Each of these is given once for all documents, or as a list with an item for each."""

    focus: str | Iterable[str | Iterable[str] | None] | None  # a topic or a question
    words: int | Iterable[int | None] | None  # about how long the summary should be
    bullets: int | Iterable[int | None] | None  # this many points, one a line
    guidance: str | Guidance | Iterable[str | Guidance | None] | None
    keywords: Phrases
    highlight: Iterable[int] | Iterable[Iterable[int] | None] | None  # sentences, counted from 1
    avoid: Phrases


class Summarizer:
    """A loaded model. Make one with `from_pretrained`."""

    def __init__(self, model: AnyModel) -> None:
        self._model, self._judges = model, Judges(model.precision, model.device)

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path = DEFAULT_MODEL,
        *,
        precision: str = "auto",
        device: str | None = None,
        compile: bool = False,
        writer_url: str | None = None,
    ) -> Self:
        """Opens a model on the hub or in a folder, or a checkpoint trained with this plugin.

        With `writer_url`, the chat server there writes, and `model` names one of its models.
        """
        return cls(load_any(model, precision, device, compile, writer_url))

    @property
    def writer_url(self) -> str | None:
        """The chat server that documents are sent to, if there is one."""
        return self._model.server.url if isinstance(self._model, ChatModel) else None

    @property
    def takes_guidance(self) -> bool:
        return self._model.takes_guidance

    @property
    def trained_on(self) -> tuple[str, ...]:
        """The kinds of guidance. A stock BART has none."""
        return self._model.trained_on

    @property
    def strength(self) -> float:
        """The model's default strength."""
        return self._model.strength

    @overload
    def summarize(self, documents: str, **asked: Unpack[Keywords]) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def summarize(self, documents: Iterable[str], **asked: Unpack[Keywords]) -> list[str]: ...
    def summarize(self, documents: Iterable[str], **asked: Unpack[Keywords]) -> str | list[str]:
        """A summary for a string, or a list of them, in order, for a list. Notes are logged."""
        texts = [summary.text for summary in self._run(documents, asked)]
        return texts[0] if isinstance(documents, str) else texts

    @overload
    def explain(self, documents: str, **asked: Unpack[Keywords]) -> Summary: ...  # type: ignore[overload-overlap]
    @overload
    def explain(self, documents: Iterable[str], **asked: Unpack[Keywords]) -> list[Summary]: ...
    def explain(
        self, documents: Iterable[str], **asked: Unpack[Keywords]
    ) -> Summary | list[Summary]:
        """As `summarize`, with a `Summary` in place of a string: its text, notes and evidence."""
        summaries = list(self._run(documents, asked, explains=True))
        return summaries[0] if isinstance(documents, str) else summaries

    @overload
    def candidates(self, documents: str, **asked: Unpack[Keywords]) -> list[Candidate]: ...  # type: ignore[overload-overlap]
    @overload
    def candidates(
        self, documents: Iterable[str], **asked: Unpack[Keywords]
    ) -> list[list[Candidate]]: ...
    def candidates(
        self, documents: Iterable[str], **asked: Unpack[Keywords]
    ) -> list[Candidate] | list[list[Candidate]]:
        """As `summarize`, with a list of every `Candidate`, best first, in place of a summary."""
        asked.setdefault("candidates", True)
        found = [summary.candidates for summary in self._run(documents, asked)]
        return found[0] if isinstance(documents, str) else found

    def stream_text(
        self,
        document: str,
        *,
        on_draft: Callable[[str], object] | None = None,
        spelling: Spelling = as_keyword,
        **asked: Unpack[Keywords],
    ) -> TextStream:
        """One document's summary in pieces. The stream can be cancelled.

        A raw summary comes as it is written. Any other is one piece that comes once it is checked,
        and until then `on_draft` gets all that the model has written, which is unchecked.
        `spelling` names the options in its notes.
        """
        if not isinstance(document, str):
            raise InputError.naming("{document} takes one string, not {}.", type(document).__name__)
        pipeline, options, wishes = self._prepare(asked, Keywords, explains=True)
        request = requests_of(document, options, **wishes)[0]
        return replace(pipeline, spelling=spelling).stream(request, on_draft)

    def check(self, document: str, summary: str) -> Check:
        """Judges each sentence of anyone's summary."""
        return check_with(self._judges, document, summary)

    def stream(self, pairs: Pairs, **asked: Unpack[Settings]) -> Iterator[str]:
        """The summaries of (document, guidance) pairs, in order and in flat memory."""
        return (summary.text for summary in self._run_pairs(pairs, asked))

    def ranked(self, pairs: Pairs, **asked: Unpack[Settings]) -> Iterator[list[Candidate]]:
        """As `stream`, with each pair's candidates, best first. A search gives one."""
        return (summary.candidates for summary in self._run_pairs(pairs, asked))

    def _run(
        self, documents: Iterable[str], asked: Keywords, explains: bool = False
    ) -> Iterator[Summary]:
        pipeline, options, wishes = self._prepare(asked, Keywords, explains)
        return pipeline.run(requests_of(documents, options, **wishes))

    def _run_pairs(self, pairs: Pairs, asked: Settings) -> Iterator[Summary]:
        pipeline, options, _ = self._prepare(asked, Settings, explains=False)
        return pipeline.run(request_of(at, options, *pair) for at, pair in enumerate(pairs, 1))

    def _prepare(
        self, asked: Settings, known: type, explains: bool
    ) -> tuple[Pipeline, Options, dict[str, Any]]:
        """The last holds the keywords that can differ from document to document."""
        rest: dict[str, Any] = dict(asked)
        if unknown := sorted(rest.keys() - known.__annotations__.keys()):
            raise TypeError(f"Got an unexpected keyword argument {unknown[0]!r}.")
        options = Options(
            **{each.name: rest.pop(each.name, each.default) for each in fields(Options)}
        )
        progress = rest.pop("on_progress", None)
        pipeline = Pipeline(
            self._model, writers_for, self._judges, progress, explains, not explains
        )
        return pipeline, options, rest
