"""The usual arrangements of a chart of y against x: curves, a scatter, and lines over steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evalreport.report.charts.axes import Axis
from evalreport.report.charts.kinds import Corners
from evalreport.report.charts.xy import (
    CROWD,
    SOLID,
    CurveBands,
    CurveLines,
    Dots,
    Guide,
    Layer,
    Line,
    Point,
    Polyline,
    Ribbon,
    Rings,
    Rug,
    Rule,
    Vertex,
    Whiskers,
    XYChart,
)
from evalreport.results.geometry import Spread


def curve_chart(
    lines: Sequence[Line],
    x_title: str,
    y_title: str,
    guide: Corners = (),
    points: Sequence[Point] = (),
    *,
    x_range: tuple[float, float] = (0, 1),
    y_range: tuple[float, float] = (0, 1),
    stretched: Literal["", "x", "xy"] = "",
    spread: Spread | None = None,
) -> XYChart:
    """Curves and points on fixed axes, over bars that show any `spread` of rows along x."""
    x = Axis(x_title, "stretched" if stretched else "linear", x_range, 5, title_room=320)
    y = Axis(y_title, "stretched" if stretched == "xy" else "linear", y_range, 5, title_room=250)
    layers: list[Layer] = [Rug(spread)] if spread else []
    layers += [CurveBands(lines), Guide(guide), CurveLines(lines)]
    layers += [Whiskers(points, 0.5), Dots(points, 56, edged=True)]
    return XYChart(x, y, layers, height=300)


def scatter_chart(
    points: Sequence[Point],
    x: Axis | str,
    y_title: str,
    *,
    joined: bool = False,
    from_zero: bool = False,
    reference: float | None = None,
    under: Sequence[Layer] = (),
) -> XYChart:
    """A scatter chart with intervals, and a horizontal line at `reference`.

    If `x` is a string, it titles an integer axis. If `joined`, lines link the points and the
    intervals form a band.
    """
    if isinstance(x, str):
        x = Axis(x, "count", padding=12, grid=False)
    y = Axis(y_title, "from zero" if from_zero else "linear", title_room=200)
    intervals = (
        Ribbon(points) if joined else Whiskers(points, 0.2 if len(points) >= CROWD else 0.45)
    )
    return XYChart(x, y, [*under, Rule(y=reference), intervals, Rings(points, joined)])


@dataclass(frozen=True)
class Series:
    """A value, or None, at each step. With no `tips`, it is a line with no dots."""

    label: str
    colour: str
    values: Sequence[float | None]
    tips: Sequence[str] = ()
    dashed: bool = False

    def vertices(self) -> list[Vertex]:
        return [
            Vertex(
                step, value, self.colour, self.tips[step] if self.tips else "", series=self.label
            )
            for step, value in enumerate(self.values)
        ]


def series_chart(
    series: Sequence[Series],
    steps: Sequence[str],
    y_title: str,
    divide: float | None = None,
    x_title: str | None = None,
    *,
    under: Sequence[Layer] = (),
) -> XYChart:
    """Lines over evenly spaced `steps`, such as periods, with a vertical line at `divide`."""
    layers: list[Layer] = [*under, Rule(x=divide)]
    for dashed in (False, True):
        points = [point for line in series if line.dashed == dashed for point in line.vertices()]
        layers.append(Polyline(points, (4, 3) if dashed else SOLID, width=1.6, by_series=True))
        layers.append(Dots([point for point in points if point.tip and point.y is not None], 30))
    x = Axis(x_title, "steps", padding=10, grid=False, steps=steps)
    return XYChart(x, Axis(y_title, title_room=220), layers)
