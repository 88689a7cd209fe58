"""Each kind of chart, as a value that holds all that its drawing depends on.

A `tip` is a mark's tooltip, and a `series` its label in the legend.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, dataclass_transform

from evalreport.core.hashing import digest
from evalreport.results.geometry import Band, Curve, Spread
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
# The corners of a dashed line to read a chart against, as (x, y).
Guide = Sequence[tuple[float, float]]


@dataclass_transform(frozen_default=True)
class Chart:
    """The base of the kinds, which makes each a frozen dataclass that is compared by its `key`."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)

    @cached_property
    def key(self) -> str:
        """A hash of the kind and its content, which is the same in every process."""
        return digest(type(self).__name__, json.dumps(self, default=vars, allow_nan=False))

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
    # Only an `IntervalChart` prints a remark, and only a `DotChart` marks the baseline.
    remark: str = ""
    baseline: float | None = None
    # The edge of an `IntervalChart` at which an arrow stands for a value too far off to draw.
    beyond: Literal["", "left", "right"] = ""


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


class BarChart(Chart):
    """A bar from zero for each count, under its name and number."""

    rows: Sequence[Item]


class RankChart(Chart):
    """A critical-difference diagram of mean ranks, best first. A bar joins each clique's ranks."""

    rows: Sequence[Item]
    cliques: Sequence[Sequence[float]]
    wide: bool = False


@dataclass(frozen=True)
class Strip:
    """A row of `dots`, each a value and its tip, with a tick at their `mean`."""

    label: str
    colour: str
    mean: float | None
    dots: Sequence[tuple[float, str]]


class StripChart(Chart):
    rows: Sequence[Strip]
    x_title: str


@dataclass(frozen=True)
class Point:
    """A dot on two axes. `low` and `high` bound its y, and `label` is printed beside it."""

    x: float
    y: float
    colour: str
    tip: str
    low: float | None = None
    high: float | None = None
    label: str = ""
    hollow: bool = False
    series: str = ""


class ScatterChart(Chart):
    """Points over a count, or a time if `seconds`. If `joined`, a line links those of one fill."""

    points: Sequence[Point]
    x_title: str
    y_title: str
    joined: bool = False
    seconds: bool = False
    from_zero: bool = False
    reference: float | None = None


class FrontierChart(Chart):
    """Points by cost and quality, with steps through those of the `frontier`, cheapest first."""

    points: Sequence[Point]
    frontier: Sequence[tuple[float, float]]
    x_title: str
    y_title: str


@dataclass(frozen=True)
class Line:
    curve: Curve
    colour: str
    series: str
    tip: str
    stroke: Stroke = "line"
    band: Band | None = None


class CurveChart(Chart):
    """Lines and points, over bars that show the `spread` of rows along x.

    A `stretched` axis runs from 0 to 1, and gives more room to both ends.
    """

    lines: Sequence[Line]
    x_title: str
    y_title: str
    guide: Guide = ()
    points: Sequence[Point] = ()
    x_range: tuple[float, float] = (0, 1)
    y_range: tuple[float, float] = (0, 1)
    stretched: Literal["", "x", "xy"] = ""
    spread: Spread | None = None


@dataclass(frozen=True)
class Series:
    """A value, or None, at each step. With no `tips`, it is a line with no dots."""

    label: str
    colour: str
    values: Sequence[float | None]
    tips: Sequence[str] = ()
    dashed: bool = False


class SeriesChart(Chart):
    """Lines over evenly spaced `steps`, such as periods, with an upright rule at `divide`."""

    series: Sequence[Series]
    steps: Sequence[str]
    y_title: str
    divide: float | None = None
    x_title: str | None = None


@dataclass(frozen=True)
class Trend:
    """A line through dots, with a band from their `low` to their `high`."""

    points: Sequence[Point]
    stroke: Stroke = "line"


class TrendChart(Chart):
    """Lines over a quantity. Charts with one `y_range` can be compared."""

    trends: Sequence[Trend]
    x_title: str
    y_title: str
    y_range: tuple[float, float]


class HistogramChart(Chart):
    bins: Histogram
    tips: Sequence[str]
    x_title: str
    colour: str
    y_title: str = "Rows"
    # Whether x takes only whole numbers.
    whole: bool = False
    reference: float | None = None


class DensityChart(Chart):
    """A grid whose cells are shaded by the rows in them."""

    grid: Density
    tips: Sequence[str]
    x_title: str
    y_title: str
    colour: str
    guide: Guide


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
    """A matrix. A `dense` one has smaller type, and the stylesheet enlarges it on a wide page."""

    tiles: Sequence[Tile]
    rows: Sequence[str]
    columns: Sequence[str]
    dense: bool
    row_title: str = ""
    column_title: str = ""
