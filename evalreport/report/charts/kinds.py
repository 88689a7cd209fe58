"""The kinds of chart, as immutable data that fully determine a drawing. See also `xy.py`.

A `tip` is a mark's tooltip, and a `series` its label in the legend.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, dataclass_transform

from evalreport.core.hashing import digest
from evalreport.results.mistakes import Density, Histogram

# Colours are the stylesheet's variables, so one drawing serves light and dark.
INK = "var(--ink)"
MUTED = "var(--muted)"
PAPER = "var(--paper)"
RULE = "var(--rule)"
GREY = "var(--baseline)"
DATA = "var(--data)"
BLUE = "var(--positive)"
ORANGE = "var(--negative)"

Stroke = Literal["line", "dashed", "dotted", "thin"]
# Lines of one colour are told apart by these.
STROKES: tuple[Stroke, ...] = ("line", "dashed", "dotted")
# The (x, y) vertices of a dashed reference line.
Corners = Sequence[tuple[float, float]]


def _typed(part: object) -> tuple[str, dict[str, object]]:
    """A part of a chart for JSON, with its class, since two classes may have the same fields."""
    return type(part).__name__, vars(part)


@dataclass_transform(frozen_default=True)
class Chart:
    """The base class of charts. Each subclass becomes a frozen dataclass, compared by `key`."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)

    @cached_property
    def key(self) -> str:
        """A hash of the kind and its content, which is the same in every process."""
        return digest(json.dumps(self, default=_typed, allow_nan=False))

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chart) and self.key == other.key


@dataclass(frozen=True)
class Item:
    """A named value. `text` is the value as it is printed."""

    label: str
    value: float
    text: str
    tip: str
    colour: str


@dataclass(frozen=True)
class IntervalRow(Item):
    """A named value with its interval. `detail` is a second line under the name."""

    low: float | None = None
    high: float | None = None
    detail: str = ""
    hollow: bool = False
    # Only an `IntervalChart` prints a remark, and only a `DotChart` draws the baseline.
    remark: str = ""
    baseline: float | None = None
    # If the value is off the scale, the edge of an `IntervalChart` where an arrow replaces it.
    beyond: Literal["", "left", "right"] = ""
    # In an `IntervalChart`, the name of the group of rows that this one begins.
    heading: str = ""


class IntervalChart(Chart):
    """A forest plot, with a dashed line at `reference` and a band from −`margin` to `margin`."""

    rows: Sequence[IntervalRow]
    x_title: str
    reference: float | None = None
    margin: float | None = None
    wide: bool = False


class DotChart(Chart):
    """A dot and its range beside each short label, compact enough to serve every screen."""

    rows: Sequence[IntervalRow]
    x_title: str
    reference: float | None = None


class RankChart(Chart):
    """A critical-difference diagram of mean ranks, best first. A bar joins each clique's ranks."""

    rows: Sequence[Item]
    cliques: Sequence[Sequence[float]]
    wide: bool = False


class HistogramChart(Chart):
    bins: Histogram
    tips: Sequence[str]
    x_title: str
    colour: str
    y_title: str = "Rows"
    reference: float | None = None


class DensityChart(Chart):
    """A grid whose cells are shaded by the rows in them."""

    grid: Density
    tips: Sequence[str]
    x_title: str
    y_title: str
    colour: str
    guide: Corners


@dataclass(frozen=True)
class Tile:
    """A cell of a heatmap, with a `strength` from 0 to 1. `detail` is a second line of text."""

    row: int
    column: int
    colour: str
    strength: float
    text: str
    tip: str
    detail: str = ""
    series: str = ""


class HeatmapChart(Chart):
    """A matrix. A `dense` one is as wide as a page, and scrolls on a phone."""

    tiles: Sequence[Tile]
    rows: Sequence[str]
    columns: Sequence[str]
    dense: bool
    row_title: str = ""
    column_title: str = ""
