"""Lines over time, or over any other evenly spaced steps."""

from typing import Literal

import altair as alt

from evalreport.report.charts import kinds
from evalreport.report.charts.channels import axis, colour, tip
from evalreport.report.charts.kinds import MUTED
from evalreport.report.charts.theme import fitted, marks
from evalreport.report.text import shorten

_HEIGHT = 260
# The characters of step labels that fit along the axis.
_ROOM = 40


def series(chart: kinds.SeriesChart) -> alt.LayerChart:
    last = len(chart.steps) - 1
    x = alt.X(
        "x:Q",
        scale=alt.Scale(domain=[0, last], nice=False, padding=10),
        # Its labels are users' text, which goes only into marks.
        axis=alt.Axis(title=chart.x_title, labels=False, grid=False, titlePadding=24),
    )
    scale = alt.Scale(zero=False, nice=False, padding=14)
    y = alt.Y("y:Q", scale=scale, axis=axis(chart.y_title, "y", titleLimit=220))
    layers = []
    if chart.divide is not None:
        rule = marks([{"x": chart.divide}]).mark_rule(aria=False, color=MUTED, strokeDash=[3, 3])
        layers.append(rule.encode(x=x))
    for dashed in (False, True):
        data = [
            {"x": at, "y": value, "colour": line.colour, "series": line.label}
            | {"tip": line.tips[at] if line.tips else ""}
            for line in chart.series
            if line.dashed == dashed
            for at, value in enumerate(line.values)
        ]
        drawn = marks(data).mark_line(
            aria=False, strokeWidth=1.6, strokeDash=[4, 3] if dashed else [1, 0]
        )
        layers += [drawn.encode(x=x, y=y, color=colour(), detail="series:N")] if data else []
        if dots := [datum for datum in data if datum["tip"] and datum["y"] is not None]:
            circles = marks(dots).mark_circle(size=30, opacity=1)
            layers.append(circles.encode(x=x, y=y, color=colour(), description=tip()))
    labels = [shorten(step, 19) for step in chart.steps]
    count = min(max(_ROOM // (max(map(len, labels)) + 2), 2), 6, last + 1)
    ticks = sorted({round(at * last / max(count - 1, 1)) for at in range(count)})
    aligned: dict[Literal["left", "center", "right"], list[int]] = {
        "left": ticks[:1],
        "center": ticks[1:-1],
        "right": ticks[1:][-1:],
    }
    for align, chosen in aligned.items():
        text = marks([{"x": at, "text": labels[at]} for at in chosen]).mark_text(
            aria=False, color=MUTED, align=align, dy=14
        )
        layers += [text.encode(x=x, y=alt.value("height"), text="text:N")] if chosen else []
    return fitted(layers, _HEIGHT, {"x": tuple(enumerate(labels))})
