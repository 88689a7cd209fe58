"""The chart of y against x: two axes, and layers of lines, bands and dots, drawn in order.

`layouts.py` has the usual arrangements of the layers.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import dataclass_transform

from evalreport.report.charts.axes import Axis
from evalreport.report.charts.kinds import GREY, MUTED, PAPER, Chart, Corners, Stroke
from evalreport.report.charts.vega import (
    COLOUR,
    GUIDE,
    OUTLINED,
    TIP,
    Datum,
    Spec,
    fitted,
    flattened,
    layer,
    mark,
    nominal,
    quantitative,
    ranged,
    until,
)
from evalreport.results.geometry import Band, Curve, Spread

DASHES: dict[Stroke, tuple[int, int]] = {"dashed": (6, 3), "dotted": (2, 2)}
SOLID = (1, 0)
# From this many points, error bars are fainter and hollow dots smaller.
CROWD = 41
_STROKES: dict[Stroke, Datum] = {
    "thin": {"strokeWidth": 1, "opacity": 0.55},
    "line": {"strokeWidth": 2},
    **{stroke: {"strokeWidth": 2, "strokeDash": dash} for stroke, dash in DASHES.items()},
}
_BAND_OPACITY = 0.16
# The share of the chart's height that a rug's tallest bar takes.
_RUG_HEIGHT = 0.12
# A label's character width and line height, as shares of the plot's width and height.
_LETTER, _LINE = 0.02, 0.06
# How many characters of step labels fit along the x axis.
_STEPS_ROOM = 40


@dataclass(frozen=True)
class Vertex:
    """A point on a line. One with no y is a gap in the line."""

    x: float
    y: float | None
    colour: str
    tip: str
    series: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Point(Vertex):
    """A dot. `low` and `high` bound its y, and `label` is printed beside it."""

    y: float
    low: float | None = None
    high: float | None = None
    label: str = ""
    hollow: bool = False


@dataclass(frozen=True)
class Line:
    """A curve of many points, with one tooltip for them all and any band around it."""

    curve: Curve
    colour: str
    series: str
    tip: str
    stroke: Stroke = "line"
    band: Band | None = None


@dataclass_transform(frozen_default=True)
class Layer(ABC):
    """Marks of one kind on an `XYChart`. Each subclass is a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    @abstractmethod
    def specs(self, frame: "_Frame") -> Iterator[Spec]:
        """The marks as layers of Vega-Lite."""


class XYChart(Chart):
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    height: int = 260

    @property
    def points(self) -> list[Vertex]:
        """The points that are drawn as dots."""
        dotted = (layer for layer in self.layers if isinstance(layer, Dots | Rings))
        return [point for layer in dotted for point in layer.points]


class _Frame:
    """A chart's Vega-Lite x and y channels, and the mapping of data to plotted coordinates."""

    def __init__(self, chart: XYChart) -> None:
        self.chart, self.across, self.up = chart, chart.x.place, chart.y.place
        self.xs = [self.across(point.x) for point in chart.points]
        ys = [self.up(point.y) for point in chart.points if point.y is not None]
        self.x = quantitative("x", **chart.x.spec("x", self.xs))
        self.y = quantitative("y", **chart.y.spec("y", ys))
        self.at_point = {"x": self.x, "y": self.y}
        self.over_range = {"x": self.x, "y": self.y | {"field": "low"}, "y2": until("high")}

    def data(self, points: Sequence[Vertex]) -> list[Datum]:
        return [
            vars(p) | {"x": self.across(p.x), "y": None if p.y is None else self.up(p.y)}
            for p in points
        ]

    def ranges(self, points: Sequence[Point]) -> list[Datum]:
        """The data of the points that have an interval."""
        data = ranged(self.data(points))
        return [datum | {end: self.up(datum[end]) for end in ("low", "high")} for datum in data]


class Rule(Layer):
    """A dashed line across the whole chart: vertical at `x`, or horizontal at `y`."""

    x: float | None = None
    y: float | None = None

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        if self.x is not None:
            yield layer([{"x": frame.across(self.x)}], mark("rule", **GUIDE), x=frame.x)
        if self.y is not None:
            yield layer([{"y": frame.up(self.y)}], mark("rule", **GUIDE), y=frame.y)


class Guide(Layer):
    """A dashed reference line through `corners`, drawn as a step function if `stepped`."""

    corners: Corners
    stepped: bool = False

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        data = [{"x": frame.across(float(x)), "y": frame.up(float(y))} for x, y in self.corners]
        style = {"strokeDash": [4, 3], "interpolate": "step-after"}
        line = mark("line", **(GUIDE | (style if self.stepped else {"strokeWidth": 1})))
        yield layer(data, line, **frame.at_point)


class Rug(Layer):
    """Low bars that show where along x the rows lie."""

    spread: Spread

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        tallest = max(self.spread.shares)
        data = [
            {"x": frame.across(start), "end": frame.across(end)}
            | {"low": 0, "high": _RUG_HEIGHT * share / tallest}
            for (start, end), share in zip(
                pairwise(self.spread.edges), self.spread.shares, strict=True
            )
            if share
        ]
        bars = mark("rect", color=GREY, opacity=0.35)
        yield layer(data, bars, x2=until("end"), **frame.over_range)


class CurveBands(Layer):
    """The bands of the curves that have one."""

    lines: Sequence[Line]

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        for line in self.lines:
            band = line.band
            if band:
                ends = {"low": [*map(frame.up, band.low)], "high": [*map(frame.up, band.high)]}
                datum = {"x": [*map(frame.across, band.x)], **ends, "series": line.series}
                area = mark("area", color=line.colour, opacity=_BAND_OPACITY)
                yield layer([datum], area, **frame.over_range) | flattened("x", "low", "high")


class CurveLines(Layer):
    """Curves. Among those of one stroke style, the first is drawn on top."""

    lines: Sequence[Line]

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        channels = {"detail": nominal("line"), "color": COLOUR, "description": TIP}
        for stroke, style in _STROKES.items():
            alike = [line for line in reversed(self.lines) if line.stroke == stroke]
            data = [
                {"x": [*map(frame.across, line.curve.x)], "y": [*map(frame.up, line.curve.y)]}
                | {"line": i, "colour": line.colour, "series": line.series, "tip": line.tip}
                for i, line in enumerate(alike)
            ]
            lines = mark("line", order=False, **style)
            yield layer(data, lines, **frame.at_point, **channels) | flattened("x", "y")


class Ribbon(Layer):
    """A shaded band through the points' intervals."""

    points: Sequence[Point]

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        area = mark("area", opacity=_BAND_OPACITY)
        yield layer(frame.ranges(self.points), area, **frame.over_range, color=COLOUR)


class Whiskers(Layer):
    """A vertical error bar for each point's interval."""

    points: Sequence[Point]
    opacity: float

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        bars = mark("rule", opacity=self.opacity, strokeWidth=1.5)
        yield layer(frame.ranges(self.points), bars, **frame.over_range, color=COLOUR)


class Polyline(Layer):
    """A line through the points of each colour or, if `by_series`, of each series."""

    points: Sequence[Vertex]
    dash: tuple[int, int] = SOLID
    width: float = 1.8
    by_series: bool = False

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        line = mark("line", strokeWidth=self.width, strokeDash=self.dash)
        detail = {"detail": nominal("series")} if self.by_series else {}
        yield layer(frame.data(self.points), line, **frame.at_point, color=COLOUR, **detail)


class Dots(Layer):
    """Solid dots whose area is `size` pixels. `edged` outlines them in the background colour."""

    points: Sequence[Vertex]
    size: int
    edged: bool = False

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        edge = {"stroke": PAPER, "strokeWidth": 1} if self.edged else {}
        dots = mark("circle", size=self.size, opacity=1, **edge)
        yield layer(frame.data(self.points), dots, **frame.at_point, color=COLOUR, description=TIP)


class Rings(Layer):
    """Dots that are filled or hollow, with their labels.

    If `joined`, a line links the filled ones, and a dashed line the hollow ones.
    """

    points: Sequence[Point]
    joined: bool = False

    def specs(self, frame: _Frame) -> Iterator[Spec]:
        # Filled dots are the ones to see, so they lie on top, and keep their size in a crowd.
        small = 10 if len(self.points) >= CROWD else 46
        data = frame.data(self.points)
        filled = [dict(d, fill=d["colour"], size=46) for d in data if not d["hollow"]]
        hollow = [dict(d, fill=PAPER, size=small) for d in data if d["hollow"]]
        if self.joined:
            for dots, dash in [(filled, SOLID), (hollow, (4, 3))]:
                line = mark("line", strokeWidth=1.8, strokeDash=dash)
                yield layer(dots, line, **frame.at_point, color=COLOUR)
        rings = mark("point", opacity=1, strokeWidth=1.4)
        look = {"size": quantitative("size", scale=None), **OUTLINED}
        yield layer(hollow + filled, rings, **frame.at_point, description=TIP, **look)
        labels = mark("text", align="left", dx=6, dy=-7)
        yield layer(
            frame.data(self._labelled(frame)), labels, **frame.at_point, text=nominal("label")
        )

    def _labelled(self, frame: _Frame) -> list[Point]:
        """The points to label. A label that would cover the next dot is merged into that dot's."""
        points = [replace(point, x=frame.across(point.x)) for point in self.points]
        across = math.log10 if frame.chart.x.is_logarithmic else float
        left, right = map(across, frame.chart.x.extent(frame.xs))
        ys = [y for point in points for y in (point.y, point.low, point.high) if y is not None]
        letter, line = _LETTER * (right - left), _LINE * (max(ys) - min(ys))

        def label(group: list[Point]) -> Point:
            return replace(group[-1], label=", ".join(dot.label for dot in points if dot in group))

        def covers(text: Point, dot: Point) -> bool:
            # The gap before the text and the dot's own width come to two letters.
            end = across(text.x) + letter * (len(text.label) + 2)
            return bool(across(dot.x) <= end and abs(dot.y - text.y) <= line)

        groups: list[list[Point]] = []
        for dot in sorted((point for point in points if point.label), key=lambda point: point.x):
            near = [group for group in groups if covers(label(group), dot)]
            groups = [group for group in groups if group not in near] + [[*chain(*near), dot]]
        return [label(group) for group in groups]


def _step_labels(frame: _Frame) -> Iterator[Spec]:
    """Text layers with as many step labels as fit under the x axis."""
    labels = [label for _, label in frame.chart.x.zoomed_ticks]
    last = len(labels) - 1
    count = min(max(_STEPS_ROOM // (max(map(len, labels)) + 2), 2), 6, last + 1)
    even = sorted({round(i * last / max(count - 1, 1)) for i in range(count)})
    # Periods within one day share its date, which is printed once.
    ticks = sorted({labels[step]: step for step in reversed(even)}.values())
    inner, final = [step for step in ticks if 0 < step < last], {last} & {*ticks[1:]}
    for align, steps in [("left", [0]), ("center", inner), ("right", [*final])]:
        data = [{"x": step, "text": labels[step]} for step in steps]
        texts = mark("text", color=MUTED, align=align, dy=14)
        yield layer(data, texts, x=frame.x, y={"value": "height"}, text=nominal("text"))


def plot(chart: XYChart) -> Spec:
    frame = _Frame(chart)
    specs = [spec for layer in chart.layers for spec in layer.specs(frame)]
    if chart.x.steps:
        specs += _step_labels(frame)
    ticks = {"x": chart.x.zoomed_ticks, "y": chart.y.zoomed_ticks}
    shown = [spec for spec in specs if spec["data"]["values"]]
    named = {along: ticks[along] for along in ticks if ticks[along]}
    return fitted(shown, chart.height, named)
