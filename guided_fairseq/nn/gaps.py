"""The order in which a batch keeps its rows when some of them end."""

from collections.abc import Sequence


def close_gaps(is_open: Sequence[bool]) -> list[int]:
    """The open rows, with the last ones filling the gaps, so that the fewest move."""
    count = sum(is_open)
    last = (row for row in range(count, len(is_open)) if is_open[row])
    return [row if is_open[row] else next(last) for row in range(count)]
