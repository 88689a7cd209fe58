"""Curves, bands and histograms as points, and how to interpolate, average and simplify curves."""

import heapq
import math
from bisect import bisect_right
from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from evalreport.results.base import Record

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


# Closer together at both ends, where curves turn fastest.
_GRID = [(1 - math.cos(math.pi * i / 80)) / 2 for i in range(81)]


class Curve(Record):
    """Points joined by straight lines, simplified from the full curve."""

    x: list[float]
    y: list[float]


class Band(Record):
    """An interval for a curve's height at each `x`."""

    x: list[float]
    low: list[float]
    high: list[float]


class Spread(Record):
    """A histogram of predicted probabilities, as shares of the rows."""

    edges: list[float]
    shares: list[float]


def heights(curve: Curve, xs: Sequence[float]) -> list[float]:
    """The curve's y at each x, by linear interpolation. On a vertical segment it is the top."""
    points = list(zip(curve.x, curve.y, strict=True))
    if curve.x[0] > curve.x[-1]:
        points.reverse()
    across = [x for x, _ in points]
    tops = dict(sorted(points))

    def height(x: float) -> float:
        after = bisect_right(across, x)
        if x in tops or after in (0, len(points)):
            return tops[across[max(after - 1, 0)]]
        (x0, y0), (x1, y1) = points[after - 1], points[after]
        return y0 + (y1 - y0) * (x - x0) / (x1 - x0)

    return [height(x) for x in xs]


def averaged(curves: Sequence[Curve]) -> Curve:
    """The mean height at each x, so that the area is the mean of the areas."""
    if len(curves) == 1:
        return curves[0]
    columns = zip(*(heights(curve, _GRID) for curve in curves), strict=True)
    return Curve(x=_GRID, y=[fmean(column) for column in columns])


def thinned(x: "ArrayLike", y: "ArrayLike", most: int, *, tolerance: float, places: int) -> Curve:
    """Simplifies a polyline (Douglas and Peucker, 1973), and rounds it to `places`.

    It keeps at most `most` points, and drops those within `tolerance` of the simplified line.
    """
    import numpy as np

    xs, ys = np.asarray(x, float), np.asarray(y, float)
    turns: list[tuple[float, int, int, int]] = []

    def examine(first: int, last: int) -> None:
        """Queue the point between these two that lies farthest from the segment that joins them."""
        if last - first < 2:
            return
        dx, dy = xs[last] - xs[first], ys[last] - ys[first]
        px, py = xs[first + 1 : last] - xs[first], ys[first + 1 : last] - ys[first]
        # To the segment, not its line: a curve can double back.
        along = ((px * dx + py * dy) / (dx * dx + dy * dy or 1)).clip(0, 1)
        distances = np.hypot(px - along * dx, py - along * dy)
        farthest = int(distances.argmax())
        if distances[farthest] > tolerance:
            heapq.heappush(turns, (-distances[farthest], first + 1 + farthest, first, last))

    kept = {0, len(xs) - 1}
    examine(0, len(xs) - 1)
    while turns and len(kept) < most:
        _, turn, first, last = heapq.heappop(turns)
        kept.add(turn)
        examine(first, turn)
        examine(turn, last)
    x, y = ([round(value, places) for value in axis[sorted(kept)].tolist()] for axis in (xs, ys))
    return Curve(x=x, y=y)
