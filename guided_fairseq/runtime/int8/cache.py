"""Keeps the last few converted models on disk, so that they start quickly."""

import hashlib
import json
import logging
import platform
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock

from guided_fairseq.files.cache_folder import cache_folder
from guided_fairseq.files.job_keys import job_key, source_key
from guided_fairseq.files.staging import staged
from guided_fairseq.runtime.int8.sessions import VERSION, WEIGHTS_FILE, Graphs, top_weight_level

logger = logging.getLogger(__name__)

_FORMAT_VERSION = 1
_MODELS_KEPT = 8
_ABOUT, _CHECKSUMS, _LOCK = "about.json", "checksums.json", "lock"

About = dict[str, Any]
# Writes graphs into a folder, and returns whatever else their user needs at the next start.
Convert = Callable[[Path], About]


@dataclass(frozen=True)
class Converted:
    graphs: Graphs
    about: About


def find(model: object, is_current: Callable[[About], bool] = lambda _: True) -> Converted | None:
    """`model` is plain data that changes whenever the weights do. A damaged entry is not found."""
    for folder in cache_folder("int8").glob(f"{_key(model)}-*"):
        with suppress(OSError, ValueError):
            if json.loads((folder / _CHECKSUMS).read_bytes()) != _checksums(folder):
                logger.warning("%s is damaged, and will be made again.", folder)
                shutil.rmtree(folder)
                continue
            found = _open(folder)
            # Machines that share a home folder may multiply differently.
            if folder.name.endswith(f"-{found.graphs.top_level}") and is_current(found.about):
                with suppress(OSError):
                    folder.touch()
                return found
    return None


def find_or_convert(
    model: object, convert: Convert, is_current: Callable[[About], bool] = lambda _: True
) -> Converted:
    """Where the cache cannot be written, the model is converted for this process alone."""
    root = cache_folder("int8")
    try:
        root.mkdir(parents=True, exist_ok=True)
        # The system lets go of the lock if this process is killed.
        with FileLock(root / _LOCK):
            return find(model, is_current) or _add(root, model, convert)
    except OSError as error:
        logger.warning("Could not keep the converted model in %s: %s", root, error)
        return convert_once(convert)


def convert_once(convert: Convert) -> Converted:
    # Windows cannot delete a mapped file. It does delete a `TemporaryFile` when its mapping ends.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as copy,
    ):
        about = convert(Path(folder))
        with open(Path(folder, WEIGHTS_FILE), "rb") as weights:
            shutil.copyfileobj(weights, copy)
        copy.flush()
        return Converted(Graphs(Path(folder), copy), about)


def _add(root: Path, model: object, convert: Convert) -> Converted:
    # Under the lock, a draft can only be that of a process that was killed.
    drafts = list(root.glob(".*"))
    models = sorted(root.glob("[!.]*-*"), key=lambda folder: -folder.stat().st_mtime)
    for folder in drafts + models[_MODELS_KEPT - 1 :]:
        shutil.rmtree(folder, ignore_errors=True)
    from guided_fairseq.runtime.int8.products import probe

    folder = root / f"{_key(model)}-{top_weight_level(probe())}"
    with staged(folder) as draft:
        draft.mkdir()
        (draft / _ABOUT).write_text(json.dumps(convert(draft)))
        (draft / _CHECKSUMS).write_text(json.dumps(_checksums(draft)))
    return _open(folder)


def _open(folder: Path) -> Converted:
    return Converted(Graphs(folder), json.loads((folder / _ABOUT).read_bytes()))


def _key(model: object) -> str:
    converter = source_key("checkpoints", "nn", "runtime")
    return job_key(
        {"model": model, "by": [_FORMAT_VERSION, converter, VERSION, platform.machine()]}, []
    )


def _checksums(folder: Path) -> dict[str, str]:
    found = {}
    for path in folder.iterdir():
        if path.name != _CHECKSUMS:
            with open(path, "rb") as file:
                found[path.name] = hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
    return found
