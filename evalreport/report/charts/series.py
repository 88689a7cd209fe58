"""Lines over time, or over any other evenly spaced steps."""

from evalreport.report.charts import kinds
from evalreport.report.charts.channels import COLOUR, TIP, Spec, around, axis, nominal, quantitative
from evalreport.report.charts.kinds import MUTED
from evalreport.report.charts.theme import GUIDE, fitted, layer, mark
from evalreport.results.wording import shorten

_HEIGHT = 260
# The characters of step labels that fit along the axis.
_ROOM = 40


def series(chart: kinds.SeriesChart) -> Spec:
    last = len(chart.steps) - 1
    x = quantitative(
        "x",
        scale={"domain": [0, last], "nice": False, "padding": 10},
        # Its labels are users' text, which goes only into marks.
        axis={"title": chart.x_title, "labels": False, "grid": False, "titlePadding": 24},
    )
    y = quantitative("y", scale=around(14), axis=axis(chart.y_title, "y", titleLimit=220))
    layers = []
    if chart.divide is not None:
        layers.append(layer([{"x": chart.divide}], mark("rule", **GUIDE), x=x))
    for dashed in (False, True):
        data = [
            {"x": at, "y": value, "colour": line.colour, "series": line.label}
            | {"tip": line.tips[at] if line.tips else ""}
            for line in chart.series
            if line.dashed == dashed
            for at, value in enumerate(line.values)
        ]
        if data:
            lines = mark("line", strokeWidth=1.6, strokeDash=[4, 3] if dashed else [1, 0])
            layers.append(layer(data, lines, x=x, y=y, color=COLOUR, detail=nominal("series")))
        if dots := [datum for datum in data if datum["tip"] and datum["y"] is not None]:
            circles = mark("circle", size=30, opacity=1)
            layers.append(layer(dots, circles, x=x, y=y, color=COLOUR, description=TIP))
    labels = [shorten(step, 19) for step in chart.steps]
    count = min(max(_ROOM // (max(map(len, labels)) + 2), 2), 6, last + 1)
    ticks = sorted({round(at * last / max(count - 1, 1)) for at in range(count)})
    aligned = {"left": ticks[:1], "center": ticks[1:-1], "right": ticks[1:][-1:]}
    for align, chosen in aligned.items():
        if data := [{"x": at, "text": labels[at]} for at in chosen]:
            text = mark("text", color=MUTED, align=align, dy=14)
            layers.append(layer(data, text, x=x, y={"value": "height"}, text=nominal("text")))
    return fitted(layers, _HEIGHT, {"x": tuple(enumerate(labels))})
