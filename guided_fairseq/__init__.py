"""Guided summarization: a fairseq plugin, the `gsum` command and a small Python API."""

import importlib
import os
import sys
from typing import TYPE_CHECKING, Any

from guided_fairseq.errors import InputError

if TYPE_CHECKING:
    from guided_fairseq.document.document import Document
    from guided_fairseq.files.documents.reading import read_document
    from guided_fairseq.guidance.value import Guidance
    from guided_fairseq.pipeline.checking import Check, check
    from guided_fairseq.pipeline.evidence import Evidence, find_evidence
    from guided_fairseq.pipeline.summary import Candidate, Summary
    from guided_fairseq.pipeline.text_stream import TextStream
    from guided_fairseq.summarizer import Summarizer

__version__ = "0.3.0"
__all__ = [
    "Candidate",
    "Check",
    "Document",
    "Evidence",
    "Guidance",
    "InputError",
    "Summarizer",
    "Summary",
    "TextStream",
    "check",
    "find_evidence",
    "read_document",
]
_HOMES = {
    "Candidate": "pipeline.summary",
    "Check": "pipeline.checking",
    "Document": "document.document",
    "Evidence": "pipeline.evidence",
    "Guidance": "guidance.value",
    "Summarizer": "summarizer",
    "Summary": "pipeline.summary",
    "TextStream": "pipeline.text_stream",
    "check": "pipeline.checking",
    "find_evidence": "pipeline.evidence",
    "read_document": "files.documents.reading",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `gsum --help` and `gsum score` start without torch.
    if name in _HOMES:
        return getattr(importlib.import_module(f"guided_fairseq.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class _PluginPath(list[str]):
    """Makes `--user-dir` work after this package has been imported.

    fairseq then imports nothing. It only asks whether the flag's folder is in our `__path__`,
    letter for letter, so that question is our one chance to register.
    """

    def __contains__(self, folder: object) -> bool:
        found = isinstance(folder, str) and os.path.realpath(folder) in map(os.path.realpath, self)
        if found and "fairseq" in sys.modules:
            importlib.import_module("guided_fairseq.models")
        return found


__path__ = _PluginPath(__path__)
