"""Where the files go that can be made again."""

from pathlib import Path

from platformdirs.unix import Unix


def cache_folder(name: str) -> Path:
    # The same layout on every system, since saved indexes and $XDG_CACHE_HOME rely on it.
    return Unix("guided-fairseq").user_cache_path / name
