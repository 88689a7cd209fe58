"""Charts with two numeric axes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import altair as alt

from evalreport.report.charts import kinds
from evalreport.report.charts.channels import axis, colour, outlined, tip
from evalreport.report.charts.kinds import INK, MUTED, PAPER, Point
from evalreport.report.charts.theme import fitted, marks, ranged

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


def _seconds_axis(title: str, values: list[float]) -> alt.X:
    """An axis of time. It is logarithmic, since fit times differ by orders of magnitude."""
    ends, ticks = _log_range(values)
    label = f"datum.value < 1 ? format(datum.value * 1000, '~g') + ' ms' : {_PLAIN} + ' s'"
    scale = alt.Scale(type="log", domain=ends, nice=False)
    return alt.X("x:Q", scale=scale, axis=axis(title, ticks=20, values=ticks, labelExpr=label))


def _count_axis(title: str, values: list[float]) -> alt.X:
    ticks = max(1, min(5, int(max(values) - min(values))))
    scale = alt.Scale(zero=False, nice=False, padding=12)
    return alt.X("x:Q", scale=scale, axis=axis(title, ticks=ticks, format=",d", grid=False))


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


def scatter(chart: kinds.ScatterChart) -> alt.LayerChart:
    points = chart.points
    if chart.seconds:
        # A clock can read 0, which a logarithmic axis cannot show.
        points = [replace(point, x=max(point.x, 1e-6)) for point in points]
    xs = [point.x for point in points]
    x = (_seconds_axis if chart.seconds else _count_axis)(chart.x_title, xs)
    ends = _log_range(xs)[0] if chart.seconds else (min(xs), max(xs))
    return fitted(_layers(replace(chart, points=points), x, _labels(points, chart.seconds, ends)))


def frontier(chart: kinds.FrontierChart) -> alt.LayerChart:
    xs = [point.x for point in chart.points]
    if log := 0 < _WIDE * min(xs) < max(xs):
        ends, ticks = _log_range(xs)
        scale = alt.Scale(type="log", domain=ends, nice=False)
        along = axis(f"{chart.x_title}, log scale", ticks=20, values=ticks, labelExpr=_PLAIN)
    else:
        ends, along = [min(xs), max(xs)], axis(chart.x_title)
        scale = alt.Scale(zero=False, nice=False, padding=20)
    x = alt.X("x:Q", scale=scale, axis=along)
    dots = kinds.ScatterChart(chart.points, chart.x_title, chart.y_title)
    steps = marks([{"x": cost, "y": quality} for cost, quality in chart.frontier])
    steps = steps.mark_line(aria=False, color=MUTED, strokeDash=[4, 3], interpolate="step-after")
    labels = _labels(chart.points, log, ends)
    return fitted([steps.encode(x=x, y=_y(dots, "y")), *_layers(dots, x, labels)])


def _y(chart: kinds.ScatterChart, field: str) -> alt.Y:
    around = alt.Scale(zero=False, nice=False, padding=14)
    scale = alt.Scale(zero=True) if chart.from_zero else around
    return alt.Y(f"{field}:Q", scale=scale, axis=axis(chart.y_title, "y", titleLimit=200))


def _layers(chart: kinds.ScatterChart, x: alt.X, labels: Sequence[Point]) -> list[alt.Chart]:
    points, crowded, y = chart.points, len(chart.points) > 40, partial(_y, chart)
    layers = []
    if chart.reference is not None:
        rule = marks([{"y": chart.reference}]).mark_rule(aria=False, color=MUTED, strokeDash=[3, 3])
        layers.append(rule.encode(y=y("y")))
    if intervals := ranged([vars(point) for point in points]):
        if chart.joined:
            spread = marks(intervals).mark_area(aria=False, opacity=0.16)
        else:
            opacity = 0.2 if crowded else 0.45
            spread = marks(intervals).mark_rule(aria=False, opacity=opacity, strokeWidth=1.5)
        layers.append(spread.encode(x=x, y=y("low"), y2=alt.Y2("high"), color=colour()))
    # Filled dots are the ones to see, so they lie on top, and keep their size in a crowd.
    filled = [dict(vars(p), fill=p.colour, size=46) for p in points if not p.hollow]
    hollow = [dict(vars(p), fill=PAPER, size=10 if crowded else 46) for p in points if p.hollow]
    for series, dash in [(filled, [1, 0]), (hollow, [4, 3])]:
        if chart.joined and series:
            line = marks(series).mark_line(aria=False, strokeWidth=1.8, strokeDash=dash)
            layers.append(line.encode(x=x, y=y("y"), color=colour()))
    dots = marks(hollow + filled).mark_point(opacity=1, strokeWidth=1.4)
    size = alt.Size("size:Q", scale=None)
    layers.append(dots.encode(x=x, y=y("y"), size=size, description=tip(), **outlined()))
    if labelled := [vars(point) for point in labels]:
        label = marks(labelled).mark_text(aria=False, align="left", dx=6, dy=-7)
        layers.append(label.encode(x=x, y=y("y"), text=alt.Text("label:N")))
    return layers


def _binned(
    title: str, along: str, edges: Sequence[float], knee: float | None, padding: int, **options: Any
) -> dict[str, Any]:
    """The scale and axis over bins. With a `knee`, they are logarithmic beyond it both ways."""
    low, high = edges[0], edges[-1]
    ends: dict[str, Any] = {"domain": [low, high], "zero": False, "nice": False, "padding": padding}
    if knee is None:
        return {"scale": alt.Scale(**ends), "axis": axis(title, along, **options)}
    decades = range(math.ceil(math.log10(max(-low, high, knee) / knee)) + 1)
    # A round number of decades apart, and clear of zero's own label.
    stride = 1 + len(decades) * (2 if low < 0 < high else 1) // 8
    sizes = [knee * 10**power for power in decades[stride - 1 :: stride]]
    ticks = [tick for tick in sorted([0, *sizes, *(-s for s in sizes)]) if low <= tick <= high]
    large = max(-low, high) >= 1e5
    style = "~s" if large and knee >= 1 else "~e" if large or knee < 1e-4 else ",~r"
    label = f"datum.value ? format(datum.value, '{style}') : '0'"
    titled = axis(title, along, ticks=len(ticks) + 4, values=ticks, labelExpr=label, **options)
    return {"scale": alt.Scale(type="symlog", constant=knee, **ends), "axis": titled}


def histogram(chart: kinds.HistogramChart) -> alt.LayerChart:
    edges = chart.bins.edges
    bins = zip(pairwise(edges), chart.bins.counts, chart.tips, strict=True)
    data = [{"x": x, "end": end, "y": rows, "tip": text} for (x, end), rows, text in bins if rows]
    steps: dict[str, Any] = {"tickMinStep": 1, "format": ",d"} if chart.whole else {}
    along = _binned(chart.x_title, "x", edges, chart.bins.knee, 0, grid=False, **steps)
    x = alt.X("x:Q", **along)
    y = alt.Y("y:Q", axis=axis(chart.y_title, "y", tickMinStep=1))
    columns = marks(data).mark_rect(color=chart.colour, stroke=PAPER, strokeWidth=0.6)
    layers = [columns.encode(x=x, x2=alt.X2("end"), y=y, y2=alt.datum(0), description=tip())]
    if chart.reference is not None and edges[0] <= chart.reference <= edges[-1]:
        rule = marks([{"x": chart.reference}]).mark_rule(aria=False, color=INK, strokeDash=[4, 3])
        layers.append(rule.encode(x=x))
    return fitted(layers)


def density(chart: kinds.DensityChart) -> alt.LayerChart:
    xs, ys = chart.grid.x_edges, chart.grid.y_edges
    cells = [
        {"x": xs[i], "x_end": xs[i + 1], "y": ys[j], "y_end": ys[j + 1], "rows": rows, "tip": text}
        for (i, j, rows), text in zip(chart.grid.cells, chart.tips, strict=True)
    ]
    x = alt.X("x:Q", **_binned(chart.x_title, "x", xs, chart.grid.x_knee, 4))
    y = alt.Y("y:Q", **_binned(chart.y_title, "y", ys, chart.grid.y_knee, 4, titleLimit=250))
    most = max(2, *(rows for _, _, rows in chart.grid.cells))
    shade = alt.Scale(type="log", domain=[1, most], range=[0.28, 1])
    opacity = alt.Opacity("rows:Q", scale=shade, legend=None)
    x2, y2 = alt.X2("x_end"), alt.Y2("y_end")
    boxes = marks(cells).encode(x=x, x2=x2, y=y, y2=y2, opacity=opacity, description=tip())
    guide = marks([{"x": a, "y": b} for a, b in chart.guide]).encode(x=x, y=y)
    guide = guide.mark_line(aria=False, color=INK, strokeWidth=1, strokeDash=[4, 3])
    return fitted([boxes.mark_rect(color=chart.colour), guide], 320)
