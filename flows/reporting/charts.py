"""Charts as inline SVG, drawn by matplotlib. Titles and legends are left to the page, where they can wrap."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

import numpy as np
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axis import XAxis, YAxis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flows.reporting.marks import Mark

# In points. A chart is about as wide as a phone, so its text is legible there without a second drawing.
USUAL, SMALL = (340, 225), (200, 185)
LEFT, BOTTOM, RIGHT, TOP = 50, 36, 14, 8
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "path.simplify": False,
    "text.usetex": False,
    "text.parse_math": False,
    "font.family": "DejaVu Sans",
    "font.size": 9.5,
    "axes.axisbelow": True,
    "axes.edgecolor": "#aab2bd",
    "axes.grid": True,
    "axes.labelcolor": "#3d4754",
    "grid.color": "#e9ecf0",
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **{f"{axis}tick.labelcolor": "#5b6675" for axis in "xy"},
    "xtick.bottom": False,
    "ytick.left": False,
}


@dataclass(frozen=True)
class Axis:
    """On a `log` axis, values are given as log(1 + x), so that 0 has a place."""

    label: str
    scale: Literal["number", "whole", "share", "log", "day"] = "number"
    low: Any = None
    high: Any = None

    @classmethod
    def of_days(cls, first: date, last: date) -> "Axis":
        # With less room around a single day, the ticks would be hours.
        room = timedelta(1 if first < last else 2)
        return cls(f"{first} to {last}" if first < last else str(first), "day", first - room, last + room)


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    svg: Markup
    legend: list[Mark]


def chart(title: str, x: Axis, y: Axis, marks: Sequence[Mark], note: str = "", size: tuple[int, int] = USUAL) -> Chart:
    width, height = size
    # The salt makes ids the same from run to run, and different from chart to chart.
    with rc_context(STYLE | {"svg.hashsalt": title}):
        figure = Figure((width / 72, height / 72), frameon=False)
        # Fixed margins, since matplotlib's own layout draws everything twice.
        inside = (width - LEFT - RIGHT) / width, (height - BOTTOM - TOP) / height
        axes = figure.add_axes((LEFT / width, BOTTOM / height, *inside))
        for mark in marks:
            mark.draw(axes)
        axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high))
        _annotate(axes.xaxis, x, 4 if size == SMALL else 6)
        _annotate(axes.yaxis, y, 6)
        axes.xaxis.set_label_coords(0.5, -21 / (height - BOTTOM - TOP))
        axes.yaxis.set_label_coords(-37 / (width - LEFT - RIGHT), 0.5)
        FigureCanvasSVG(figure).print_svg(document := io.StringIO())
    return Chart(title, note, _inline(document.getvalue()), [mark for mark in marks if mark.name])


def compact(value: float) -> str:
    """250, 4k or 1.5M."""
    size, suffix = next((unit for unit in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= unit[0]), (1, ""))
    return f"{round(value / size, 6) + 0:g}{suffix}"


def _annotate(drawn: XAxis | YAxis, axis: Axis, most_ticks: int) -> None:
    drawn.set_label_text(axis.label)
    if axis.scale == "day":
        drawn.set_major_locator(days := AutoDateLocator(minticks=2, maxticks=most_ticks))
        drawn.set_major_formatter(ConciseDateFormatter(days, show_offset=False))
    elif axis.scale == "log":
        powers = int(np.log10(max(np.expm1(drawn.get_view_interval()[1]), 1))) + 1
        values = [0, *10.0 ** np.arange(powers)[::-1][:: -(-powers // (most_ticks + 1))]]
        drawn.set_ticks(np.log1p(values), [compact(value) for value in values])
    else:
        drawn.set_major_locator(MaxNLocator(most_ticks, steps=[1, 2, 5, 10], integer=axis.scale == "whole"))
        drawn.set_major_formatter(lambda at, _: f"{compact(100 * at)}%" if axis.scale == "share" else compact(at))


def _inline(document: str) -> Markup:
    """Without what only a file of its own needs, and with points to a tenth, which halves a scatter plot."""
    svg = re.sub(r'<metadata>.*?</metadata>|(?<=<g) id="[^"]*"', "", document[document.index("<svg") :], flags=re.S)
    # Safe to mark: matplotlib escapes the text that it writes.
    return Markup(re.sub(r'<path d="[^"]*"', lambda path: re.sub(r"(?<=\.\d)\d+|\n", "", path[0]), svg))
