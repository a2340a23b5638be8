"""Names the fields that we add to rows, so that none replaces a field that the rows came with.

Beside an input's own `prediction`, ours is `gsum_prediction`, and a run on that output adds
`gsum2_prediction`. Readers take the newest, so commands chain whatever the input held.
"""

from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any

import regex

from guided_fairseq.files.guidance_fields import KIND_FIELDS

GUIDANCE_USED = "guidance_used"  # false beside a prediction that ignored its row's guidance
# The fields that our own commands read again. Those of one role always share a prefix.
ROLE_OF = {
    **dict.fromkeys(("prediction", GUIDANCE_USED), "prediction"),
    **dict.fromkeys(("guidance", *KIND_FIELDS), "guidance"),
    "target": "target",
}
_PREFIX = regex.compile(r"gsum([2-9]|[1-9][0-9]{1,5})?_")


def fold(name: str) -> str:
    return name.strip().casefold()


def without_prefix(name: str) -> str:
    """`name` is folded."""
    return name.removeprefix(_prefix(_generation(name)))


def newest(role: str, names: Iterable[str]) -> str | None:
    """Of folded names, the one under which this role was written last."""
    own = (name for name in names if name.endswith(role) and without_prefix(name) == role)
    return max(own, key=_generation, default=None)


def _generation(name: str) -> int:
    found = _PREFIX.match(name)
    return int(found[1] or 1) if found else 0


def _prefix(generation: int) -> str:
    return {0: "", 1: "gsum_"}.get(generation, f"gsum{generation}_")


class AddedNames:
    """One name for each added field, which is the same in all the rows."""

    def __init__(self, rows: Iterable[Mapping[str, Any]], adds_prediction: bool = False) -> None:
        # An empty column with a role's very name is there to be filled.
        self._taken = {
            fold(name)
            for fields in rows
            for name, value in fields.items()
            if name not in ROLE_OF or value not in (None, "")
        }
        self._free = dict.fromkeys(ROLE_OF.values(), 0)
        for name in self._taken:
            if role := ROLE_OF.get(without_prefix(name)):
                self._free[role] = max(self._free[role], _generation(name) + 1)
        self._of_prediction = _prefix(max(0, self._free["prediction"] - (not adds_prediction)))

    def of(self, name: str) -> str:
        if name in ROLE_OF:
            return _prefix(self._free[ROLE_OF[name]]) + name
        # Any other field, such as "evidence", tells of the newest prediction, and has its prefix.
        longer = f"{self._of_prediction}prediction_{name}"
        choices = chain([self._of_prediction + name, longer], (f"{longer}_{n}" for n in count(2)))
        return next(choice for choice in choices if fold(choice) not in self._taken)

    def rename(self, added: Mapping[str, Any]) -> dict[str, Any]:
        return {self.of(name): value for name, value in added.items()}
