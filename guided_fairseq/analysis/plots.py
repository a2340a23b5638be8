"""Draws a plot as SVG, with matplotlib."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from guided_fairseq.analysis.section import BEST, GUIDED, HALF_GUIDED, REFERENCES, Bars, Lines

_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "gsum",  # the same report gives the same bytes
    "text.parse_math": False,  # a dollar sign in a name is text
}
# Okabe and Ito's colours, which colour-blind readers can tell apart, then matplotlib's.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"]
_COLOURS += ["#8c564b", "#9467bd", "#bcbd22", "#17becf"]
_NOT_SYSTEMS = {REFERENCES: "#a6a6a6", BEST: "#222222", GUIDED: "#222222"}
_NOT_SYSTEMS |= {HALF_GUIDED[1]: "#24476b", HALF_GUIDED[2]: "#a3bfdb"}
_MOST_LABELLED_BARS = 12


def colours(plots: list[Bars | Lines]) -> dict[str, str]:
    """One colour for each series, the same in every plot."""
    names = dict.fromkeys(
        name for plot in plots for name in plot.series if name not in _NOT_SYSTEMS
    )
    chosen = {name: _COLOURS[number % len(_COLOURS)] for number, name in enumerate(names)}
    return chosen | _NOT_SYSTEMS


def _draw_bars(axes: Any, plot: Bars, colour: dict[str, str]) -> list[Any]:
    width = 0.8 / len(plot.series)
    centres = np.arange(len(plot.categories))
    handles = []
    for number, (name, values) in enumerate(plot.series.items()):
        places = centres - 0.4 + width * (number + 0.5)
        bars = axes.bar(places, np.array(values, dtype=float), 0.94 * width, color=colour[name])
        if len(plot.series) * len(centres) <= _MOST_LABELLED_BARS:
            axes.bar_label(bars, fmt="%.1f", fontsize=7.5, padding=2)
        handles.append(bars)
    crowded = len(centres) * max(map(len, plot.categories)) > 56
    slant = {"rotation": 30, "ha": "right"} if crowded else {}
    axes.set_xticks(centres, plot.categories, **slant)
    axes.tick_params(axis="x", length=0)
    axes.margins(y=0.1)
    axes.set_ylim(0, max(1, axes.get_ylim()[1]))
    return handles


def _draw_lines(axes: Any, plot: Lines, colour: dict[str, str]) -> list[Any]:
    axes.set_xlabel(plot.x_label)
    return [
        axes.plot(*zip(*points, strict=True), marker="o", color=colour[name])[0]
        for name, points in plot.series.items()
    ]


def svg(plot: Bars | Lines, colour: dict[str, str]) -> bytes:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        legend_rows = (len(plot.series) + 2) // 3
        figure = Figure(figsize=(5.2, 3 + 0.2 * legend_rows), layout="constrained")
        axes = figure.subplots()
        axes.set(title=plot.title, ylabel=plot.y_label)
        axes.grid(axis="y", color="#e4e4e4")
        if isinstance(plot, Bars):
            handles = _draw_bars(axes, plot, colour)
        else:
            handles = _draw_lines(axes, plot, colour)
        labels = [textwrap.fill(name, 24) for name in plot.series]
        figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
        file = io.BytesIO()
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()
