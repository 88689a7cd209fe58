"""Charts with two numeric axes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

from evalreport.report.charts import kinds
from evalreport.report.charts.channels import (
    COLOUR,
    OUTLINED,
    TIP,
    Spec,
    around,
    axis,
    nominal,
    quantitative,
    until,
)
from evalreport.report.charts.kinds import INK, MUTED, PAPER, Point
from evalreport.report.charts.theme import GUIDE, fitted, layer, mark, ranged

# The room that a label's text takes, as shares of the plot's width and height.
_LETTER, _LINE = 0.02, 0.06
# Costs that differ by more than this factor get a logarithmic axis.
_WIDE = 20
_PLAIN = "format(datum.value, ',~r')"


def _log_range(values: list[float]) -> tuple[list[float], list[float]]:
    """The ends and the ticks of a logarithmic axis that holds these values."""
    first, last = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
    steps = (1, 2, 5) if last - first < 3 else (1,)
    ticks = [step * 10.0**power for power in range(first, last + 1) for step in steps]
    low = max(tick for tick in ticks if tick <= min(values) * 1.000001)
    high = min(tick for tick in ticks if tick > max(values))
    return [low / 1.15, high * 1.15], ticks


def _seconds_axis(title: str, values: list[float]) -> Spec:
    """An axis of time. It is logarithmic, since fit times differ by orders of magnitude."""
    ends, ticks = _log_range(values)
    label = f"datum.value < 1 ? format(datum.value * 1000, '~g') + ' ms' : {_PLAIN} + ' s'"
    scale = {"type": "log", "domain": ends, "nice": False}
    return quantitative("x", scale=scale, axis=axis(title, ticks=20, values=ticks, labelExpr=label))


def _count_axis(title: str, values: list[float]) -> Spec:
    ticks = max(1, min(5, int(max(values) - min(values))))
    return quantitative(
        "x", scale=around(12), axis=axis(title, ticks=ticks, format=",d", grid=False)
    )


def _labels(points: Sequence[Point], log: bool, ends: Sequence[float]) -> list[Point]:
    """The points to label. Where a label would cover the next dot, the two share one there."""
    across = math.log10 if log else float
    left, right = map(across, ends)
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


def scatter(chart: kinds.ScatterChart) -> Spec:
    points = chart.points
    if chart.seconds:
        # A clock can read 0, which a logarithmic axis cannot show.
        points = [replace(point, x=max(point.x, 1e-6)) for point in points]
    xs = [point.x for point in points]
    x = (_seconds_axis if chart.seconds else _count_axis)(chart.x_title, xs)
    ends = _log_range(xs)[0] if chart.seconds else (min(xs), max(xs))
    return fitted(_layers(replace(chart, points=points), x, _labels(points, chart.seconds, ends)))


def frontier(chart: kinds.FrontierChart) -> Spec:
    xs = [point.x for point in chart.points]
    if log := 0 < _WIDE * min(xs) < max(xs):
        ends, ticks = _log_range(xs)
        scale = {"type": "log", "domain": ends, "nice": False}
        along = axis(f"{chart.x_title}, log scale", ticks=20, values=ticks, labelExpr=_PLAIN)
    else:
        ends, along = [min(xs), max(xs)], axis(chart.x_title)
        scale = around(20)
    x = quantitative("x", scale=scale, axis=along)
    dots = kinds.ScatterChart(chart.points, chart.x_title, chart.y_title)
    corners = [{"x": cost, "y": quality} for cost, quality in chart.frontier]
    steps = mark("line", color=MUTED, strokeDash=[4, 3], interpolate="step-after")
    labels = _labels(chart.points, log, ends)
    return fitted([layer(corners, steps, x=x, y=_y(dots, "y")), *_layers(dots, x, labels)])


def _y(chart: kinds.ScatterChart, field: str) -> Spec:
    scale = {"zero": True} if chart.from_zero else around(14)
    return quantitative(field, scale=scale, axis=axis(chart.y_title, "y", titleLimit=200))


def _layers(chart: kinds.ScatterChart, x: Spec, labels: Sequence[Point]) -> list[Spec]:
    points, crowded, y = chart.points, len(chart.points) > 40, partial(_y, chart)
    layers = []
    if chart.reference is not None:
        layers.append(layer([{"y": chart.reference}], mark("rule", **GUIDE), y=y("y")))
    if intervals := ranged([vars(point) for point in points]):
        if chart.joined:
            spread = mark("area", opacity=0.16)
        else:
            opacity = 0.2 if crowded else 0.45
            spread = mark("rule", opacity=opacity, strokeWidth=1.5)
        layers.append(layer(intervals, spread, x=x, y=y("low"), y2=until("high"), color=COLOUR))
    # Filled dots are the ones to see, so they lie on top, and keep their size in a crowd.
    filled = [dict(vars(p), fill=p.colour, size=46) for p in points if not p.hollow]
    hollow = [dict(vars(p), fill=PAPER, size=10 if crowded else 46) for p in points if p.hollow]
    for series, dash in [(filled, [1, 0]), (hollow, [4, 3])]:
        if chart.joined and series:
            line = mark("line", strokeWidth=1.8, strokeDash=dash)
            layers.append(layer(series, line, x=x, y=y("y"), color=COLOUR))
    dots = mark("point", opacity=1, strokeWidth=1.4)
    look = {"size": quantitative("size", scale=None), **OUTLINED}
    layers.append(layer(hollow + filled, dots, x=x, y=y("y"), description=TIP, **look))
    if labelled := [vars(point) for point in labels]:
        label = mark("text", align="left", dx=6, dy=-7)
        layers.append(layer(labelled, label, x=x, y=y("y"), text=nominal("label")))
    return layers


def _binned(
    title: str, along: str, edges: Sequence[float], knee: float | None, padding: int, **options: Any
) -> Spec:
    """The scale and axis over bins. With a `knee`, they are logarithmic beyond it both ways."""
    low, high = edges[0], edges[-1]
    scale = around(padding, domain=[low, high])
    if knee is None:
        return {"scale": scale, "axis": axis(title, along, **options)}
    decades = range(math.ceil(math.log10(max(-low, high, knee) / knee)) + 1)
    # A round number of decades apart, and clear of zero's own label.
    stride = 1 + len(decades) * (2 if low < 0 < high else 1) // 8
    sizes = [knee * 10**power for power in decades[stride - 1 :: stride]]
    ticks = [tick for tick in sorted([0, *sizes, *(-s for s in sizes)]) if low <= tick <= high]
    large = max(-low, high) >= 1e5
    style = "~s" if large and knee >= 1 else "~e" if large or knee < 1e-4 else ",~r"
    label = f"datum.value ? format(datum.value, '{style}') : '0'"
    titled = axis(title, along, ticks=len(ticks) + 4, values=ticks, labelExpr=label, **options)
    return {"scale": scale | {"type": "symlog", "constant": knee}, "axis": titled}


def histogram(chart: kinds.HistogramChart) -> Spec:
    edges = chart.bins.edges
    bins = zip(pairwise(edges), chart.bins.counts, chart.tips, strict=True)
    data = [{"x": x, "end": end, "y": rows, "tip": text} for (x, end), rows, text in bins if rows]
    steps: dict[str, Any] = {"tickMinStep": 1, "format": ",d"} if chart.whole else {}
    along = _binned(chart.x_title, "x", edges, chart.bins.knee, 0, grid=False, **steps)
    x = quantitative("x", **along)
    y = quantitative("y", axis=axis(chart.y_title, "y", tickMinStep=1))
    columns = mark("rect", color=chart.colour, stroke=PAPER, strokeWidth=0.6)
    layers = [layer(data, columns, x=x, x2=until("end"), y=y, y2={"datum": 0}, description=TIP)]
    if chart.reference is not None and edges[0] <= chart.reference <= edges[-1]:
        rule = mark("rule", color=INK, strokeDash=[4, 3])
        layers.append(layer([{"x": chart.reference}], rule, x=x))
    return fitted(layers)


def density(chart: kinds.DensityChart) -> Spec:
    xs, ys = chart.grid.x_edges, chart.grid.y_edges
    cells = [
        {"x": xs[i], "x_end": xs[i + 1], "y": ys[j], "y_end": ys[j + 1], "rows": rows, "tip": text}
        for (i, j, rows), text in zip(chart.grid.cells, chart.tips, strict=True)
    ]
    x = quantitative("x", **_binned(chart.x_title, "x", xs, chart.grid.x_knee, 4))
    y = quantitative("y", **_binned(chart.y_title, "y", ys, chart.grid.y_knee, 4, titleLimit=250))
    most = max(2, *(rows for _, _, rows in chart.grid.cells))
    shade = {"type": "log", "domain": [1, most], "range": [0.28, 1]}
    opacity = quantitative("rows", scale=shade, legend=None)
    place = {"x": x, "x2": until("x_end"), "y": y, "y2": until("y_end")}
    boxes = layer(
        cells, mark("rect", color=chart.colour), **place, opacity=opacity, description=TIP
    )
    corners = [{"x": a, "y": b} for a, b in chart.guide]
    guide = mark("line", color=INK, strokeWidth=1, strokeDash=[4, 3])
    return fitted([boxes, layer(corners, guide, x=x, y=y)], 320)
