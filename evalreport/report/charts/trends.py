"""Lines with bands, over a quantity."""

from evalreport.report.charts.channels import COLOUR, TIP, Spec, around, axis, quantitative, until
from evalreport.report.charts.kinds import Stroke, TrendChart
from evalreport.report.charts.theme import fitted, layer, mark, ranged

_DASHES: dict[Stroke, list[int]] = {"dashed": [6, 3], "dotted": [2, 2]}


def trends(chart: TrendChart) -> Spec:
    x = quantitative("x", scale=around(10), axis=axis(chart.x_title, grid=False))

    def y(field: str) -> Spec:
        scale = around(10, domain=chart.y_range)
        return quantitative(field, scale=scale, axis=axis(chart.y_title, "y", titleLimit=200))

    layers = []
    for trend in chart.trends:
        points = [vars(point) for point in trend.points]
        if spread := ranged(points):
            band = mark("area", opacity=0.16)
            layers.append(layer(spread, band, x=x, y=y("low"), y2=until("high"), color=COLOUR))
        line = mark("line", strokeWidth=1.8, strokeDash=_DASHES.get(trend.stroke, [1, 0]))
        dots = mark("circle", size=22, opacity=1)
        layers.append(layer(points, line, x=x, y=y("y"), color=COLOUR))
        layers.append(layer(points, dots, x=x, y=y("y"), color=COLOUR, description=TIP))
    return fitted(layers, 220)
