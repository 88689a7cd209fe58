"""Lines on a plane whose vertical axis is a share."""

import altair as alt

from evalreport.report.charts.theme import MUTED, PAPER, Row, axis, colour, fitted, marks

_STROKES: dict[str, Row] = {
    "thin": {"strokeWidth": 1, "opacity": 0.55},
    "line": {"strokeWidth": 2},
    "dashed": {"strokeWidth": 2, "strokeDash": [6, 3]},
    "dotted": {"strokeWidth": 2, "strokeDash": [2, 2]},
}


def curves(
    lines: list[Row],
    dots: list[Row],
    guide: list[list[float]],
    x_title: str,
    y_title: str,
    x_range: list[float],
) -> alt.LayerChart:
    """Each line's `x` and `y` are lists, joined in their own order; `guide` is dashed."""
    across = alt.Scale(domain=x_range, nice=False, zero=False, padding=5)
    x = alt.X("x:Q", scale=across, axis=axis(x_title))

    def y(field: str) -> alt.Y:
        scale = alt.Scale(domain=[0, 1], nice=False, padding=5)
        return alt.Y(f"{field}:Q", scale=scale, axis=axis(y_title, titleLimit=250))

    tip = alt.Description("tip:N")
    layers = []
    if guide:
        ends = marks([{"x": a, "y": b} for a, b in guide])
        line = ends.mark_line(aria=False, color=MUTED, strokeWidth=1, strokeDash=[3, 3])
        layers.append(line.encode(x=x, y=y("y")))
    for stroke, style in _STROKES.items():
        # Reversed, so that the first line lies on top.
        if alike := [line for line in reversed(lines) if line["stroke"] == stroke]:
            layers.append(
                marks([{**line, "line": i} for i, line in enumerate(alike)])
                .transform_flatten(["x", "y"])
                .mark_line(order=False, **style)
                .encode(x=x, y=y("y"), detail=alt.Detail("line:N"), color=colour(), description=tip)
            )
    if ranged := [dot for dot in dots if None not in (dot["low"], dot["high"])]:
        bars = marks(ranged).mark_rule(aria=False, opacity=0.5, strokeWidth=1.5)
        layers.append(bars.encode(x=x, y=y("low"), y2=alt.Y2("high"), color=colour()))
    if dots:
        points = marks(dots).mark_circle(size=56, opacity=1, stroke=PAPER, strokeWidth=1)
        layers.append(points.encode(x=x, y=y("y"), color=colour(), description=tip))
    return fitted(layers, 300)
