"""The server's one model: how far its loading has come, and what it writes for a request."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from guided_fairseq.checkpoints.download_progress import Download, watching_downloads
from guided_fairseq.errors import InputError
from guided_fairseq.messages import Spelling, as_flag, as_keyword
from guided_fairseq.summarizer import Summarizer
from guided_fairseq.web.bodies import MAX_DOCUMENT_CHARACTERS, CheckBody, SummaryBody
from guided_fairseq.web.wording import as_control, is_from_the_page
from guided_fairseq.web.worker import Event, Job, Worker


class ServedModel:
    """Requests that come before the model has loaded wait for it."""

    _summarizer: Summarizer

    def __init__(self, name: str) -> None:
        self.name = name
        self._worker = Worker()  # a summarizer is not thread-safe
        self._is_ready = False
        self._download: Download | None = None  # the last, while its model is being prepared
        self._download_error: str | None = None

    def run(self, load: Callable[[], Summarizer]) -> None:
        """Loads and works on the calling thread. On the main one, Ctrl-C interrupts any of it."""
        try:
            with watching_downloads(self._watch):
                self._summarizer = load()
                self._is_ready, self._download = True, None
                self._worker.run()
        except InputError as error:
            reason = f"The model did not load, so the server has stopped. {error.spelled(as_flag)}"
            self._worker.stop(HTTPException(503, reason))
            raise
        finally:
            self._worker.stop()

    def _watch(self, news: Download | InputError) -> None:
        if isinstance(news, InputError):
            self._download, self._download_error = None, str(news)
        else:
            self._download, self._download_error = news, None

    def status(self) -> Event:
        download = self._download and self._download._asdict()
        return {"name": self.name, "ready": self._is_ready, "download": download}

    async def description(self, request: Request) -> Event:
        if not self._is_ready:
            await self._worker.submit(request, lambda _: {}).result()
        url = self._summarizer.writer_url
        return {
            "name": self.name,
            "takes_guidance": self._summarizer.takes_guidance,
            "strength": self._summarizer.strength,
            "max_characters": MAX_DOCUMENT_CHARACTERS,
        } | ({"writer": urlsplit(url).netloc} if url else {})

    def summarize(self, request: Request, body: SummaryBody) -> Job:
        spelling = as_control if is_from_the_page(request) else as_keyword
        return self._worker.submit(request, partial(self._write, body, spelling))

    def check(self, request: Request, body: CheckBody) -> Job:
        return self._worker.submit(request, partial(self._check, body))

    def _check(self, body: CheckBody, job: Job) -> Event:
        try:
            found = self._summarizer.check(body.document, body.summary)
        finally:
            self._download = None
        return {"follows": found.follows, "evidence": [item.as_json() for item in found.evidence]}

    def _write(self, body: SummaryBody, spelling: Spelling, job: Job) -> Event:
        is_guided = body.keywords or body.highlight or body.guidance
        if is_guided and not self._summarizer.takes_guidance:
            raise InputError(f"{self.name} takes no guidance. Send the document alone.")
        last_draft = ""

        def tell_draft(draft: str) -> None:
            nonlocal last_draft
            if draft != last_draft:
                last_draft, self._download = draft, None
                job.tell({"draft": draft})

        try:
            stream = self._summarizer.stream_text(
                **dict(body), on_draft=tell_draft, spelling=spelling
            )
            for piece in stream:
                job.tell({"text": piece})
        finally:
            self._download = None
        if (summary := stream.summary) is None:
            raise CancelledError
        evidence = [item.as_json() for item in summary.evidence]
        answered = {} if summary.answered is None else {"answered": summary.answered}
        notes = list(summary.notes)
        if self._download_error and spelling is as_control:  # its user may see no terminal
            notes.append(f"{self._download_error} Then start gsum serve again, for better answers.")
        return {"summary": summary.text, "evidence": evidence, "notes": notes} | answered
