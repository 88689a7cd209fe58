"""Lines with bands, over a quantity."""

import altair as alt

from evalreport.report.charts.channels import axis, colour, tip
from evalreport.report.charts.kinds import Stroke, TrendChart
from evalreport.report.charts.theme import fitted, marks, ranged

_DASHES: dict[Stroke, list[int]] = {"dashed": [6, 3], "dotted": [2, 2]}


def trends(chart: TrendChart) -> alt.LayerChart:
    across = alt.Scale(zero=False, nice=False, padding=10)
    x = alt.X("x:Q", scale=across, axis=axis(chart.x_title, grid=False))

    def y(field: str) -> alt.Y:
        scale = alt.Scale(domain=list(chart.y_range), zero=False, nice=False, padding=10)
        return alt.Y(f"{field}:Q", scale=scale, axis=axis(chart.y_title, "y", titleLimit=200))

    layers = []
    for trend in chart.trends:
        points = [vars(point) for point in trend.points]
        if spread := ranged(points):
            band = marks(spread).mark_area(aria=False, opacity=0.16)
            layers.append(band.encode(x=x, y=y("low"), y2=alt.Y2("high"), color=colour()))
        dash = _DASHES.get(trend.stroke, [1, 0])
        line = marks(points).mark_line(aria=False, strokeWidth=1.8, strokeDash=dash)
        dots = marks(points).mark_circle(size=22, opacity=1)
        layers.append(line.encode(x=x, y=y("y"), color=colour()))
        layers.append(dots.encode(x=x, y=y("y"), color=colour(), description=tip()))
    return fitted(layers, 220)
