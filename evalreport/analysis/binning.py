"""Bins for charts, on a scale that a skewed column or a few outliers cannot squash."""

from dataclasses import dataclass

import numpy as np

from evalreport.metrics.prediction import Array
from evalreport.results.mistakes import Density, Histogram
from evalreport.stats.disclosure import outer_range

GRID = 30
# Tukey's fences for values that are "far out", in interquartile ranges.
_FENCE = 3
# Outliers are left off only if they would make the axis this many times longer.
_SQUASH = 2
# If more than this share of rows are outliers, they are a long tail, and the axis is symlog.
_MOST_LEFT_OFF = 0.03


@dataclass(frozen=True)
class Scale:
    """An axis from `low` to `high`. With a `knee` it is symlog: linear near 0, and then log."""

    low: float
    high: float
    knee: float | None = None

    def edges(self, bins: int) -> Array:
        low, high = self.low, self.high
        # Too narrow a range has no room for distinct edges.
        if high - low <= 1e-9 * max(abs(low), abs(high), 1e-290):
            pad = max(abs(low) * 0.01, 0.5)
            low, high = low - pad, high + pad
        start, end = _symlog(np.array([low, high]), self.knee)
        edges = _inverse_symlog(np.linspace(start, end, bins + 1), self.knee)
        # Rounding must not push the first or last row out.
        edges[0], edges[-1] = low, high
        return edges

    def edges_from_zero(self, bins: int) -> Array:
        """The edges of about `bins` bins, with an edge at zero."""
        low, high = _symlog(np.array([min(self.low, 0), max(self.high, 0)]), self.knee)
        step = (high - low) / bins if high - low > 1e-290 else 0.5
        steps = np.arange(np.floor(low / step - 1e-9), np.floor(high / step + 1e-9) + 2)
        return _inverse_symlog(steps * step, self.knee)

    def edges_around_zero(self, each_side: int) -> Array:
        reach = max(-self.low, self.high)
        side = Scale(0, reach if reach > 1e-290 else 0.5, self.knee).edges(each_side)
        return np.concatenate([-side[:0:-1], side])


def _symlog(values: Array, knee: float | None) -> Array:
    """The symlog transform, sign(x) · log(1 + |x| / knee), or the identity with no `knee`."""
    return values if knee is None else np.sign(values) * np.log1p(np.abs(values) / knee)


def _inverse_symlog(places: Array, knee: float | None) -> Array:
    return places if knee is None else np.sign(places) * np.expm1(np.abs(places)) * knee


def _without_outliers(values: Array, knee: float | None = None) -> Array:
    """The values without far outliers, if those would stretch the axis over `_SQUASH` times."""
    places = _symlog(values, knee)
    # Where most values are equal, the quartiles coincide and wider quantiles stand in.
    for tail in (0.25, 0.1, 0.02):
        low, high = np.quantile(places, [tail, 1 - tail])
        if reach := _FENCE * (high - low):
            inside = (low - reach <= places) & (places <= high + reach)
            return values[inside] if np.ptp(places) > _SQUASH * np.ptp(places[inside]) else values
    return values


def _has_tail(values: Array, knee: float | None = None) -> bool:
    """Whether the outliers are too many to leave off."""
    return len(values) - len(_without_outliers(values, knee)) > max(_MOST_LEFT_OFF * len(values), 2)


def _knee(values: Array) -> float:
    """The symlog scale's linear range: the power of ten nearest the lower quartile of |x|."""
    small = max(np.quantile(np.abs(values[values != 0]), 0.25), 1e-100)
    return float(10 ** np.round(np.log10(small)))


def scale_of(*columns: Array) -> Scale:
    """An axis that covers all but a few outliers of each column, symlog if one has a long tail.

    Its ends disclose no extreme value that fewer than five rows hold.
    """
    knee = next((_knee(column) for column in columns if _has_tail(column)), None)
    held = [
        column if _has_tail(column, knee) else _without_outliers(column, knee) for column in columns
    ]
    ends = [*map(outer_range, columns, held)]
    return Scale(min(low for low, _ in ends), max(high for _, high in ends), knee)


def histogram(values: Array, *, from_zero: bool = False) -> Histogram:
    scale, bins = scale_of(values), int(np.clip(np.sqrt(len(values)), 5, GRID))
    edges = scale.edges_from_zero(bins) if from_zero else scale.edges(bins)
    return Histogram(
        edges=edges.tolist(),
        counts=np.histogram(values, edges)[0].tolist(),
        below=int(np.sum(values < edges[0])),
        above=int(np.sum(values > edges[-1])),
        knee=scale.knee,
    )


def density(x: Array, y: Array, across: Scale, up: Scale, *, around_zero: bool = False) -> Density:
    """The rows in each cell of a grid, for a chart of `y` against `x`."""
    x_edges = across.edges(GRID)
    # An even number of bins each side keeps the edge at zero when a chart merges them in twos.
    y_edges = up.edges_around_zero(14) if around_zero else up.edges(GRID)
    counts, _, _ = np.histogram2d(x, y, (x_edges, y_edges))
    return Density(
        x_edges=x_edges.tolist(),
        y_edges=y_edges.tolist(),
        cells=[(int(i), int(j), int(counts[i, j])) for i, j in np.argwhere(counts)],
        outside=len(x) - int(counts.sum()),
        x_knee=across.knee,
        y_knee=up.knee,
    )
