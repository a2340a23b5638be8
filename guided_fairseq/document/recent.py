"""Keeps what was worked out from the last few long documents, so a further question is quick."""

import threading
from collections import OrderedDict
from typing import Any

# In characters. A shorter document is worked out again in no time.
SHORTEST_KEPT, MOST_KEPT = 10_000, 2_000_000

Results = dict[object, Any]


class RecentDocuments:
    """The one that was used longest ago goes first."""

    def __init__(self) -> None:
        self._kept = OrderedDict[bytes, tuple[int, Results]]()
        self._lock = threading.Lock()

    def results_of(self, digest: bytes, characters: int) -> Results:
        """For the caller to fill."""
        with self._lock:
            _, results = self._kept.setdefault(digest, (characters, {}))
            self._kept.move_to_end(digest)
            while sum(size for size, _ in self._kept.values()) > MOST_KEPT:
                self._kept.popitem(last=False)
            return results


RECENT = RecentDocuments()
