"""The Python front. The work is done in `summarizing/pipeline.py`."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self, TypedDict, Unpack, overload

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.value import Guidance
from guided_fairseq.summarizing.arguments import wishes_of_arguments, wishes_of_pairs
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.options import DEFAULT_MODEL, Options
from guided_fairseq.summarizing.pipeline import Pipeline
from guided_fairseq.summarizing.summary import Candidate, Summary
from guided_fairseq.summarizing.text_stream import TextStream

# Each is given once for all documents, or once for each.
Guidances = str | Guidance | Iterable[str | Guidance | None] | None
Phrases = str | Iterable[str] | Iterable[Iterable[str] | None] | None
Numbers = Iterable[int] | Iterable[Iterable[int] | None] | None
Focuses = str | Iterable[str | Iterable[str] | None] | None
Counts = int | Iterable[int | None] | None
Progress = Callable[[int], object]


class _Keywords(TypedDict, total=False):
    """Saves listing them again in every overload."""

    focus: Focuses
    words: Counts
    guidance: Guidances
    keywords: Phrases
    highlight: Numbers
    avoid: Phrases
    strength: float | None
    long: bool
    candidates: bool
    beam: int | None
    min_len: int | None
    max_len: int | None
    lenpen: float | None
    no_repeat_ngram_size: int | None
    batch_size: int | None
    on_progress: Progress | None


class Summarizer:
    """A loaded model. Make one with `from_pretrained`."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path = DEFAULT_MODEL,
        *,
        precision: str = "auto",
        device: str | None = None,
        compile: bool = False,
    ) -> Self:
        """Opens any BART on the hub or in a folder, or a checkpoint trained with this plugin."""
        return cls(Model.load(model, precision, device, compile))

    @property
    def takes_guidance(self) -> bool:
        return self._model.card.takes_guidance

    @property
    def trained_on(self) -> tuple[str, ...]:
        """The kinds of guidance. A stock BART has none."""
        return self._model.card.trained_on

    @property
    def strength(self) -> float:
        """The model's default strength."""
        return self._model.card.config.strength

    @overload
    def summarize(self, documents: str, **keywords: Unpack[_Keywords]) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def summarize(self, documents: Iterable[str], **keywords: Unpack[_Keywords]) -> list[str]: ...
    def summarize(
        self,
        documents: str | Iterable[str],
        *,
        focus: Focuses = None,
        words: Counts = None,
        guidance: Guidances = None,
        keywords: Phrases = None,
        highlight: Numbers = None,
        avoid: Phrases = None,
        strength: float | None = None,
        long: bool = False,
        candidates: bool = False,
        beam: int | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        lenpen: float | None = None,
        no_repeat_ngram_size: int | None = None,
        batch_size: int | None = None,
        on_progress: Progress | None = None,
    ) -> str | list[str]:
        """A summary for a string, or a list of them, in order, for a list.

        `focus` is a topic or a question, and `words` about how long the summary should be. They
        combine with `guidance`, `keywords`, `highlight` (sentence numbers from 1) and `avoid`.
        With several documents, give each once for all, or as a list with one item, or one list of
        words or numbers, a document.
        The other keywords are the flags of `gsum summarize`, and
        None is the model's own setting. `on_progress` gets each batch's number of documents.
        """
        search = beam, min_len, max_len, lenpen, no_repeat_ngram_size
        options = Options(strength, long, candidates, *search, batch_size)
        wishes = wishes_of_arguments(documents, guidance, keywords, highlight, avoid, focus, words)
        texts = [each.text for each in Pipeline(self._model, options, on_progress).run(wishes)]
        return texts[0] if isinstance(documents, str) else texts

    @overload
    def explain(self, documents: str, **keywords: Unpack[_Keywords]) -> Summary: ...  # type: ignore[overload-overlap]
    @overload
    def explain(self, documents: Iterable[str], **keywords: Unpack[_Keywords]) -> list[Summary]: ...
    def explain(
        self,
        documents: str | Iterable[str],
        *,
        focus: Focuses = None,
        words: Counts = None,
        guidance: Guidances = None,
        keywords: Phrases = None,
        highlight: Numbers = None,
        avoid: Phrases = None,
        strength: float | None = None,
        long: bool = False,
        candidates: bool = False,
        beam: int | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        lenpen: float | None = None,
        no_repeat_ngram_size: int | None = None,
        batch_size: int | None = None,
        on_progress: Progress | None = None,
    ) -> Summary | list[Summary]:
        """As `summarize`, with a `Summary` in place of a string: its text, notes and evidence."""
        search = beam, min_len, max_len, lenpen, no_repeat_ngram_size
        options = Options(strength, long, candidates, *search, batch_size)
        wishes = wishes_of_arguments(documents, guidance, keywords, highlight, avoid, focus, words)
        pipeline = Pipeline(
            self._model, options, on_progress, finds_evidence=True, logs_notes=False
        )
        summaries = list(pipeline.run(wishes))
        return summaries[0] if isinstance(documents, str) else summaries

    @overload
    def candidates(self, documents: str, **keywords: Unpack[_Keywords]) -> list[Candidate]: ...  # type: ignore[overload-overlap]
    @overload
    def candidates(
        self, documents: Iterable[str], **keywords: Unpack[_Keywords]
    ) -> list[list[Candidate]]: ...
    def candidates(
        self,
        documents: str | Iterable[str],
        *,
        focus: Focuses = None,
        words: Counts = None,
        guidance: Guidances = None,
        keywords: Phrases = None,
        highlight: Numbers = None,
        avoid: Phrases = None,
        strength: float | None = None,
        long: bool = False,
        candidates: bool = True,
        beam: int | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        lenpen: float | None = None,
        no_repeat_ngram_size: int | None = None,
        batch_size: int | None = None,
        on_progress: Progress | None = None,
    ) -> list[Candidate] | list[list[Candidate]]:
        """As `summarize`, with a list of every `Candidate`, best first, in place of a summary."""
        search = beam, min_len, max_len, lenpen, no_repeat_ngram_size
        options = Options(strength, long, candidates, *search, batch_size)
        wishes = wishes_of_arguments(documents, guidance, keywords, highlight, avoid, focus, words)
        found = [
            each.candidates for each in Pipeline(self._model, options, on_progress).run(wishes)
        ]
        return found[0] if isinstance(documents, str) else found

    def stream_text(
        self,
        document: str,
        *,
        focus: str | Iterable[str] | None = None,
        words: int | None = None,
        guidance: str | Guidance | None = None,
        keywords: str | Iterable[str] | None = None,
        highlight: Iterable[int] | None = None,
        avoid: str | Iterable[str] | None = None,
        strength: float | None = None,
        long: bool = False,
        beam: int | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        lenpen: float | None = None,
        no_repeat_ngram_size: int | None = None,
        on_draft: Callable[[str], object] | None = None,
    ) -> TextStream:
        """One document's summary in pieces, as it is written. The stream can be cancelled.

        A composed summary, as for `focus` or `words`, is one piece that comes once it is checked.
        Until then `on_draft` gets all that the model has written, which is unchecked.
        """
        if not isinstance(document, str):
            raise InputError.naming("{document} takes one string, not {}.", type(document).__name__)
        options = Options(
            strength, long, False, beam, min_len, max_len, lenpen, no_repeat_ngram_size
        )
        (wishes,) = wishes_of_arguments(
            document, guidance, keywords, highlight, avoid, focus, words
        )
        return Pipeline(self._model, options, finds_evidence=True).stream(wishes, on_draft)

    def stream(
        self,
        pairs: Iterable[tuple[str, str | Guidance]],
        *,
        strength: float | None = None,
        long: bool = False,
        candidates: bool = False,
        beam: int | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        lenpen: float | None = None,
        no_repeat_ngram_size: int | None = None,
        batch_size: int | None = None,
        on_progress: Progress | None = None,
    ) -> Iterator[str]:
        """The summaries of (document, guidance) pairs, in order and in flat memory."""
        search = beam, min_len, max_len, lenpen, no_repeat_ngram_size
        options = Options(strength, long, candidates, *search, batch_size)
        summaries = Pipeline(self._model, options, on_progress).run(wishes_of_pairs(pairs))
        return (each.text for each in summaries)

    def ranked(
        self,
        pairs: Iterable[tuple[str, str | Guidance]],
        *,
        strength: float | None = None,
        long: bool = False,
        candidates: bool = False,
        beam: int | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        lenpen: float | None = None,
        no_repeat_ngram_size: int | None = None,
        batch_size: int | None = None,
        on_progress: Progress | None = None,
    ) -> Iterator[list[Candidate]]:
        """As `stream`, with each pair's candidates, best first. A search gives one."""
        search = beam, min_len, max_len, lenpen, no_repeat_ngram_size
        options = Options(strength, long, candidates, *search, batch_size)
        summaries = Pipeline(self._model, options, on_progress).run(wishes_of_pairs(pairs))
        return (each.candidates for each in summaries)
