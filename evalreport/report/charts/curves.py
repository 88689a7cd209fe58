"""Curves, with their bands and points."""

import json
from itertools import pairwise

from evalreport.report.charts.channels import (
    COLOUR,
    TIP,
    Spec,
    around,
    axis,
    nominal,
    quantitative,
    until,
)
from evalreport.report.charts.kinds import GREY, PAPER, CurveChart, Stroke
from evalreport.report.charts.theme import GUIDE, Datum, fitted, flattened, layer, mark, ranged

_STROKES: dict[Stroke, Datum] = {
    "thin": {"strokeWidth": 1, "opacity": 0.55},
    "line": {"strokeWidth": 2},
    "dashed": {"strokeWidth": 2, "strokeDash": [6, 3]},
    "dotted": {"strokeWidth": 2, "strokeDash": [2, 2]},
}
_STRETCHED_TICKS = (0, 0.01, 0.1, 0.5, 0.9, 0.99, 1)
_NEAR_AN_END = (0, 0.0001, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
_ZOOMED_TICKS = (*_NEAR_AN_END, 0.5, *(1 - tick for tick in reversed(_NEAR_AN_END)))
# The share of the chart's height that the tallest bar takes.
_BARS = 0.12


def stretch(share: float) -> float:
    """Tukey's folded cube root. It opens up both ends as log-odds do, but has room for 0 and 1."""
    share = min(max(share, 0), 1)
    return round(float(1 + share ** (1 / 3) - (1 - share) ** (1 / 3)) / 2, 4)


def _axis(title: str, along: str, stretched: bool, limit: int) -> Spec:
    if not stretched:
        return axis(title, along, titleLimit=limit)
    places = [stretch(tick) for tick in _STRETCHED_TICKS]
    labels = json.dumps([f"{tick:g}" for tick in _STRETCHED_TICKS])
    label = f"{labels}[indexof({places}, datum.value)]"
    return axis(title, ticks=len(places), titleLimit=limit, values=places, labelExpr=label)


def curves(chart: CurveChart) -> Spec:
    across, up = (stretch if name in chart.stretched else float for name in "xy")
    scale = around(5, domain=chart.x_range)
    x = quantitative("x", scale=scale, axis=_axis(chart.x_title, "x", "x" in chart.stretched, 320))

    def y(field: str) -> Spec:
        scale = around(5, domain=chart.y_range)
        titled = _axis(chart.y_title, "y", "y" in chart.stretched, 250)
        return quantitative(field, scale=scale, axis=titled)

    layers = []
    if spread := chart.spread:
        tallest = max(spread.shares)
        data: list[Datum] = [
            {"x": across(a), "end": across(b), "low": 0, "high": _BARS * share / tallest}
            for (a, b), share in zip(pairwise(spread.edges), spread.shares, strict=True)
            if share
        ]
        bars = mark("rect", color=GREY, opacity=0.35)
        layers.append(layer(data, bars, x=x, x2=until("end"), y=y("low"), y2=until("high")))
    for line in chart.lines:
        if band := line.band:
            ends = {"low": [*map(up, band.low)], "high": [*map(up, band.high)]}
            data = [{"x": [*map(across, band.x)], **ends, "series": line.series}]
            area = mark("area", color=line.colour, opacity=0.16)
            shaded = layer(data, area, x=x, y=y("low"), y2=until("high"))
            layers.append(shaded | flattened("x", "low", "high"))
    if corners := [{"x": across(a), "y": up(b)} for a, b in chart.guide]:
        layers.append(layer(corners, mark("line", strokeWidth=1, **GUIDE), x=x, y=y("y")))
    tipped = {"x": x, "y": y("y"), "color": COLOUR, "description": TIP}
    for stroke, style in _STROKES.items():
        # Reversed, so that the first line lies on top.
        if alike := [line for line in reversed(chart.lines) if line.stroke == stroke]:
            data = [
                {"x": [*map(across, line.curve.x)], "y": [*map(up, line.curve.y)], "line": i}
                | {"colour": line.colour, "series": line.series, "tip": line.tip}
                for i, line in enumerate(alike)
            ]
            lines = layer(
                data, mark("line", order=False, **style), detail=nominal("line"), **tipped
            )
            layers.append(lines | flattened("x", "y"))
    points = [vars(point) | {"x": across(point.x), "y": up(point.y)} for point in chart.points]
    if intervals := [p | {"low": up(p["low"]), "high": up(p["high"])} for p in ranged(points)]:
        bars = mark("rule", opacity=0.5, strokeWidth=1.5)
        layers.append(layer(intervals, bars, x=x, y=y("low"), y2=until("high"), color=COLOUR))
    if points:
        dots = mark("circle", size=56, opacity=1, stroke=PAPER, strokeWidth=1)
        layers.append(layer(points, dots, **tipped))
    finer = tuple((stretch(tick), f"{tick:g}") for tick in _ZOOMED_TICKS)
    return fitted(layers, 300, dict.fromkeys(chart.stretched, finer))
