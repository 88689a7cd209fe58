"""Charts of rows counted in bins: histograms and density grids."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from evalreport.report.charts import kinds
from evalreport.report.charts.axes import FEWEST_LOG_TICKS, log_labels, round_numbers
from evalreport.report.charts.kinds import INK, PAPER
from evalreport.report.charts.vega import (
    TIP,
    Spec,
    around,
    axis,
    fitted,
    layer,
    mark,
    quantitative,
    until,
)

# The least gap between two ticks of a symlog axis, as a share of its length.
_TICK_GAP = 0.15


def _symlog_ticks(low: float, high: float, knee: float) -> list[float]:
    """Round numbers that lie well apart on a symlog axis: powers of ten, if those are enough."""

    def place(value: float) -> float:
        return math.copysign(math.log1p(abs(value) / knee), value)

    gap = _TICK_GAP * (place(high) - place(low))
    first, last = (math.floor(math.log10(size)) for size in (knee, max(-low, high, knee)))
    for digits in [(1,), (1, 3), (1, 2, 5)]:
        ticks: list[float] = []
        powers = range(first - 1, last + 1)
        sizes = [size for digit in digits for size in round_numbers([digit], powers)]
        for tick in [0, *sizes, *(-size for size in sizes)]:
            if low <= tick <= high and all(abs(place(tick) - place(t)) >= gap for t in ticks):
                ticks.append(tick)
        if len(ticks) > FEWEST_LOG_TICKS:
            break
    return sorted(ticks) if len(ticks) >= FEWEST_LOG_TICKS else _even_ticks(low, high)


def _even_ticks(low: float, high: float) -> list[float]:
    """Three round numbers, for a symlog axis so short that it is nearly linear."""
    power = math.floor(math.log10(high - low))
    for step in reversed(round_numbers((1, 2, 5), range(power - 1, power + 1))):
        first, last = math.ceil(low / step), math.floor(high / step)
        if last - first >= 2:
            break
    return [multiple * step for multiple in (first, (first + last) // 2, last)]


def _binned(
    title: str, along: str, edges: Sequence[float], knee: float | None, padding: int, **options: Any
) -> Spec:
    """The Vega-Lite scale and axis for bin `edges`. With a `knee`, the scale is symlog."""
    low, high = edges[0], edges[-1]
    scale = around(padding, domain=[low, high])
    if knee is None:
        return {"scale": scale, "axis": axis(title, along, **options)}
    ticks = _symlog_ticks(low, high, knee)
    options |= {"ticks": len(ticks) + 4, "values": ticks, "labelExpr": log_labels(ticks)}
    bent = scale | {"type": "symlog", "constant": knee}
    return {"scale": bent, "axis": axis(title, along, **options)}


def histogram(chart: kinds.HistogramChart) -> Spec:
    edges = chart.bins.edges
    bins = zip(pairwise(edges), chart.bins.counts, chart.tips, strict=True)
    data = [{"x": x, "end": end, "y": rows, "tip": text} for (x, end), rows, text in bins if rows]
    along = _binned(chart.x_title, "x", edges, chart.bins.knee, 0, grid=False)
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
