"""Where the files go that can be made again."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """The same layout on every system, since saved indexes rely on it.

    platformdirs has it only in its class for Unix, which takes "C:\\cache" for a relative path.
    """
    named = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (named if named.is_absolute() else Path.home() / ".cache") / "guided-fairseq" / name
