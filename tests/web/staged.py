"""The real server and a real model in this process, where a test can hold them up."""

import json
import socket
import threading
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

from browsers import until
from toy_task import ROOT

from guided_fairseq.checkpoints.download_progress import progress_arguments
from guided_fairseq.web.app import create_app
from guided_fairseq.web.served_model import ServedModel
from guided_fairseq.web.server import serving
from guided_fairseq.web.worker import Job

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")


def start_request(address, route="summarize", unsent=0, **fields):
    """A field that is None is left out."""
    fields = {name: it for name, it in ({"document": ARTICLE} | fields).items() if it is not None}
    body = json.dumps(fields).encode()
    head = f"POST /api/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    connection = socket.create_connection(address, timeout=60)
    connection.sendall(f"{head}Content-Length: {len(body) + unsent}\r\n\r\n".encode() + body)
    return connection


class Stage:
    """The model loads once `loaded` is set, and a search waits after `most_steps` in all."""

    def __init__(self, summarizer):
        self._summarizer, self.model = summarizer, ServedModel("test/small-bart")
        self.loaded, self.steps, self.most_steps = threading.Event(), 0, None
        self.documents, self.streams, self.jobs = [], [], []

    @contextmanager
    def running(self, host="127.0.0.1", token=None):
        working = threading.Thread(target=self.model.run, args=(self._load,))
        watched = getattr(self._summarizer._model, "watched", nullcontext)  # no chat model is
        run = Job.run
        with (
            patch.object(Job, "run", lambda job: self.jobs.append(job) or run(job)),
            socket.create_server(("127.0.0.1", 0)) as listener,
            serving(create_app(self.model, host, token), listener),
            watched(self._step),
        ):
            self.address = listener.getsockname()
            self.url = f"http://{host}:{self.address[1]}"
            working.start()
            try:
                yield self
            finally:
                self.model._worker.stop()
                self.most_steps = None
                self.loaded.set()
                working.join()

    def _load(self):
        with progress_arguments(self.model.name)["tqdm_class"](total=4e8, disable=True) as bar:
            bar.update(1e8)
        self.loaded.wait()
        return self

    def _step(self):
        until(lambda: self.most_steps is None or self.steps < self.most_steps)
        self.steps += 1

    def __getattr__(self, name):
        return getattr(self._summarizer, name)

    def stream_text(self, document, **options):
        self.documents.append(document)
        if document == "Fail.":
            raise MemoryError
        self.streams.append(self._summarizer.stream_text(document, **options))
        return self.streams[-1]

    def await_cancelling(self):
        """Of the request that is being served, and that the test holds up."""
        until(lambda: self.jobs[-1].monitor.is_cancelled)
