"""Which files a model's name stands for, and whether they have changed."""

from pathlib import Path

from guided_fairseq.checkpoints.downloads import find_file, is_unknown_offline
from guided_fairseq.errors import InputError

CONVERTED_FILE, ADAPTER_FILE = "model.pt", "adapter.pt"
_BUNDLED = {
    name: Path(__file__).with_name("bundled") / f"{name}.pt"
    for name in ("answer-writer", "bangla-headlines", "checker")
}


def checkpoint_file(name: str) -> Path | None:
    """None for a model that transformers saved. The user's own files come before a bundled one."""
    path = Path(name)
    files = (CONVERTED_FILE, ADAPTER_FILE, "checkpoint_best.pt", "checkpoint_last.pt")
    in_folder = (path / file for file in files)
    found = next((file for file in (path, *in_folder) if file.is_file()), None)
    if found is None and path.suffix == ".pt":
        raise InputError(f"The checkpoint {name} does not exist.")
    return found or _BUNDLED.get(name)


def stamp(name: str) -> str:
    """Changes whenever the model may have, and reads none of its weights."""
    if file := checkpoint_file(name):
        files = [file]
    elif Path(name).is_dir():
        files = sorted(filter(Path.is_file, Path(name).iterdir()))
    else:
        # The folder of this file names the hub's revision.
        config = find_file(name, "config.json")
        return str([config, is_unknown_offline(name, "generation_config.json")])
    states = {str(file.resolve()): file.stat() for file in files}
    # A copy can keep the time of the last write, but not that of the last change.
    return str({file: (it.st_size, it.st_mtime_ns, it.st_ctime_ns) for file, it in states.items()})
