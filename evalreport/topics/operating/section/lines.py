"""A model's line and dots on the section's charts, and curves that are cut at an axis's end."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from evalreport.report.charts.xy import Line, Point
from evalreport.report.view import DatasetView
from evalreport.results.geometry import Curve


def line(view: DatasetView, model: str, curve: Curve) -> Line:
    label = view.short_label(model)
    return Line(curve, view.colours[model], label, label)


def dot(view: DatasetView, model: str, x: float, y: float, tip: str) -> Point:
    label = view.short_label(model)
    return Point(x, y, view.colours[model], f"{label}: {tip}", series=label)


def above(curve: Curve, floor: float) -> Iterator[Curve]:
    """The pieces of a curve that are at or above `floor`."""
    points = [(curve.x[0], curve.y[0])]
    for (x0, y0), (x1, y1) in pairwise(zip(curve.x, curve.y, strict=True)):
        if (y0 < floor) != (y1 < floor):
            points.append((x0 + (x1 - x0) * (floor - y0) / (y1 - y0), floor))
        points.append((x1, y1))
    for shown, piece in groupby(points, lambda point: point[1] >= floor):
        if shown:
            x, y = zip(*piece, strict=True)
            yield Curve(x=list(x), y=list(y))


def below(curve: Curve, ceiling: float) -> Iterator[Curve]:
    """The pieces of a curve that are at or below `ceiling`."""
    for piece in above(Curve(x=curve.x, y=[-y for y in curve.y]), -ceiling):
        yield Curve(x=piece.x, y=[-y for y in piece.y])
