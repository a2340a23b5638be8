"""Short keys that change with whatever decides a result."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import guided_fairseq
from guided_fairseq.files.input_file import STANDARD_INPUT


def release_key() -> str:
    """Changes with any upgrade, also one between two commits that have one version number."""
    return f"{guided_fairseq.__version__}+{source_key('.')}"


@cache
def source_key(*folders: str) -> str:
    """Changes with any of the code in these folders of the package."""
    package = Path(guided_fairseq.__file__).parent
    return job_key({}, sorted(file for each in folders for file in (package / each).rglob("*.py")))


def job_key(settings: Mapping[str, Any], files: Iterable[str | Path]) -> str:
    """Identifies a run by its settings and its input files, so that only the same run resumes."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
    for path in files:
        if path == STANDARD_INPUT or not Path(path).is_file():
            return secrets.token_hex(6)  # a pipe never repeats
        with open(path, "rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
