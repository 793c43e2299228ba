"""What a chart is made of. A mark with a name appears in the legend."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

# Okabe and Ito's colours, which people with colour blindness can tell apart.
BLUE, RED, GREEN, AMBER, PINK, SKY = "#0b62a4", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY = "#3d4754", "#8e98a5"
RIVALS = (AMBER, GREEN, PINK, SKY, RED, INK, "#7b5cc4", "#8c6d31", "#a3b018", "#11a9b5", "#a11d45")
SHADES = (0.35, 0.6, 0.95)


@dataclass(frozen=True, kw_only=True)
class Mark:
    name: str = ""
    color: str = BLUE

    @property
    def symbol(self) -> str:
        """How the legend draws it."""
        return type(self).__name__.lower()

    def draw(self, axes: Axes) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Line(Mark):
    x: Any
    y: Any
    width: float = 1.6
    has_dots: bool = False

    def draw(self, axes: Axes) -> None:
        marker = "o" if self.has_dots else ""
        axes.plot(self.x, self.y, color=self.color, linewidth=self.width, marker=marker, markersize=self.width + 1.5)


@dataclass(frozen=True)
class Guide(Mark):
    """A dashed line to compare with: level at `at` on one axis, or the diagonal."""

    axis: Literal["x", "y", "diagonal"]
    at: Any = 0

    def draw(self, axes: Axes) -> None:
        style: dict[str, Any] = {"color": self.color, "linewidth": 1, "linestyle": (0, (4, 3))}
        if self.axis == "diagonal":
            axes.axline((0, 0), slope=1, **style)
        else:
            (axes.axvline if self.axis == "x" else axes.axhline)(self.at, **style)


@dataclass(frozen=True)
class Intervals(Mark):
    x: Any
    low: Any
    high: Any

    def draw(self, axes: Axes) -> None:
        axes.vlines(self.x, self.low, self.high, color=self.color, alpha=0.25, linewidth=3)


@dataclass(frozen=True)
class Bars(Mark):
    edges: np.ndarray
    heights: Any

    def draw(self, axes: Axes) -> None:
        axes.stairs(self.heights, self.edges, fill=True, color=self.color, alpha=0.55)


@dataclass(frozen=True)
class Cloud(Mark):
    """Points from 0 upwards, as one dot for each occupied cell of a grid, darker where it holds more.

    Unlike a sample, that shows every outlier; unlike all the points, its size has a bound.
    """

    x: np.ndarray
    y: np.ndarray
    cells: int = 80
    size: float = 3
    shades: tuple[float, ...] = SHADES

    def dots(self) -> tuple[np.ndarray, np.ndarray]:
        """One of the points of each occupied cell, and how many it stands for."""
        points = np.column_stack([self.x, self.y])
        column, row = ((side * (self.cells / (side.max(initial=0) or 1))).astype(int) for side in (self.x, self.y))
        cell = column * (self.cells + 1) + row
        counts = np.bincount(cell)
        member = np.empty(len(counts), int)
        member[cell] = np.arange(len(cell))
        return points[member[counts > 0]], counts[counts > 0]

    def draw(self, axes: Axes) -> None:
        dots, counts = self.dots()
        darkness = (len(self.shades) * np.log(counts) / np.log(counts.max(initial=1) + 1)).astype(int)
        for level in np.unique(darkness):
            # One path of strokes without length is a fifth the size of as many markers.
            strokes = np.repeat(dots[darkness == level], 3, axis=0).astype(float)
            strokes[2::3] = np.nan
            style: dict[str, Any] = {"color": self.color, "alpha": self.shades[level], "linewidth": self.size}
            axes.plot(*strokes.T, solid_capstyle="round", clip_on=False, **style)
