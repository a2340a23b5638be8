"""What an analysis returns: words, tables and plots, with no say in how they are drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Cell = str | int | float | None  # None is a figure that the rows cannot give
Series = dict[str, list[float | None]]

# Names that stand beside the systems' own.
REFERENCES, BEST, GUIDED = RESERVED_NAMES = "references", "best of all", "the guided system"
HALF_GUIDED = {1: "guided by the 1st half", 2: "guided by the 2nd half"}


@dataclass(frozen=True)
class Table:
    key: str
    caption: str
    columns: list[str]
    rows: list[list[Cell]]


@dataclass(frozen=True)
class Bars:
    """A group of bars for each category, one bar for each series."""

    title: str
    y_label: str
    categories: list[str]
    series: Mapping[str, Sequence[float | None]]


@dataclass(frozen=True)
class Lines:
    """A line through each series' (x, y) points."""

    title: str
    x_label: str
    y_label: str
    series: dict[str, list[tuple[float, float]]]


@dataclass(frozen=True)
class Section:
    """One analysis. Without tables, `text` says what it lacked."""

    title: str
    text: str
    tables: list[Table] = field(default_factory=list)
    plots: list[Bars | Lines] = field(default_factory=list)


def percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.2f}"
    return "–" if cell is None else str(cell)


def difference_text(test: Mapping[str, float]) -> str:
    """One measure's result from `metrics.compare`."""
    p = "p < 0.001" if test["p_value"] < 0.001 else f"p = {test['p_value']:.3f}"
    return f"{test['difference']:+.2f} ({p})"


def series_table(key: str, bars: Bars) -> Table:
    """The figures behind a plot, one row for each series."""
    rows: list[list[Cell]] = [[name, *values] for name, values in bars.series.items()]
    return Table(key, f"{bars.title}, {bars.y_label}", ["System", *bars.categories], rows)
