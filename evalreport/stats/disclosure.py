"""The five-row rule: which values, means, ranges and bins of a column may be published.

It is the threshold rule of statistical disclosure control, with top and bottom coding for ranges.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

FEWEST_ROWS = 5
# With fewer rows, the five lowest and the five highest values overlap.
FEWEST_FOR_RANGE = 2 * FEWEST_ROWS
SHORT_FIGURES = 6
# Axis limits are rounded to a step of about this fraction of the axis's length.
_AXIS_STEP = 0.05
# In an exponential tail, the gap from the 5th most extreme value to the 1st is about this many
# times the gap from the 10th to the 5th.
_TAIL = 3
# Times are truncated to a unit only if they span at least this many of that unit.
_TIME_UNITS = 60

_Array = NDArray[Any]
# A bin's lower and upper edge. An outer edge is None if it would reveal a rare extreme value.
Ends = tuple[float | None, float | None]


def common(values: _Array) -> _Array:
    """The distinct values that occur in at least `FEWEST_ROWS` rows, sorted."""
    distinct, rows = np.unique(values, return_counts=True)
    return np.asarray(distinct[rows >= FEWEST_ROWS])


def is_aggregate(values: _Array) -> bool:
    """Whether a mean or a slope of these numbers rests on enough rows to be published.

    The mean of a column that is 0 in all rows but one would give that row's value away.
    """
    known = values[~np.isnan(values)]
    if len(known) < FEWEST_ROWS:
        return False
    # If all but four rows share one value, that value is the mode of any nine rows.
    distinct, rows = np.unique(known[: 2 * FEWEST_ROWS - 1], return_counts=True)
    others = np.count_nonzero(known != distinct[rows.argmax()])
    return bool(others == 0 or others >= FEWEST_ROWS or len(known) - others < FEWEST_ROWS)


def moments(values: _Array) -> tuple[float | None, float | None]:
    """The mean and standard deviation, ignoring NaN. Both are None unless `is_aggregate`."""
    if not is_aggregate(values):
        return None, None
    known = values[~np.isnan(values)]
    with np.errstate(all="ignore"):
        return float(known.mean()), float(known.std(ddof=1))


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits strictly between `low` and `high`, near their midpoint."""
    if low < 0 < high:
        return 0.0
    middle = low / 2 + high / 2
    first = -math.floor(math.log10(max(abs(low), abs(high)) or 1))
    rounded = (round(middle, places) for places in range(first, first + 17))
    return next((number for number in rounded if low < number < high), middle)


def outer_range(values: _Array, bulk: _Array) -> tuple[float, float]:
    """Axis limits for `values`, clipped to the range of `bulk`, that disclose no extreme value.

    Each limit is the 5th most extreme value if `FEWEST_ROWS` rows have it. Otherwise it is a round
    number further out, extrapolated from the gap between the 5th and the 10th.
    """
    ordered = np.sort(values)
    inner = ordered.clip(bulk.min(), bulk.max())[FEWEST_ROWS - 1 : 1 - FEWEST_ROWS].tolist()
    length = inner[-1] - inner[0]
    step = _round_step(_AXIS_STEP * (length or abs(inner[0]) or 1))

    def end(fifth: float, tenth: float, outwards: int) -> float:
        if np.count_nonzero(ordered == fifth) >= FEWEST_ROWS:
            return fifth
        reach = Decimal(str(outwards * fifth + min(_TAIL * abs(fifth - tenth), length / 2)))
        rounded = outwards * float((math.floor(reach / step) + 1) * step)
        # Rounding outwards must not take a limit across zero.
        return 0.0 if outwards * fifth < 0 <= outwards * rounded else rounded

    depth = min(FEWEST_ROWS, len(inner) - 1)
    return end(inner[0], inner[depth], -1), end(inner[-1], inner[-1 - depth], 1)


def _round_step(least: float) -> Decimal:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`."""
    power = Decimal(1).scaleb(Decimal(least or 1).adjusted())
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def quantiles(values: _Array, shares: _Array) -> _Array:
    """Distinct, publishable quantiles: a rare value is replaced by a round number near it."""
    if len(values) < FEWEST_FOR_RANGE:
        return common(values)
    ordered, held = np.sort(values), set(common(values).tolist())
    ranks = np.ceil(np.round(shares * len(ordered), 6)).astype(int) - 1
    ranks = np.clip(ranks, FEWEST_ROWS - 1, len(ordered) - FEWEST_ROWS)
    reach, whole = max(FEWEST_ROWS // 2, len(ordered) // 100), bool((ordered % 1 == 0).all())
    points = []
    for rank in ranks.tolist():
        if (point := float(ordered[rank])) not in held:
            around = ordered[max(rank - reach, 0) : rank + reach + 1]
            point = roundest(float(around[0]), float(around[-1]))
        points.append(round(point) if whole else point)
    return np.unique(np.array(points, float))


def coarse_times(times: _Array) -> _Array:
    """Truncates timestamps to days, hours or minutes, unless all fall on a quarter hour."""
    if times.dtype.kind != "M" or (times == times.astype("M8[15m]")).all():
        return times
    for unit in ("D", "h", "m"):
        if np.ptp(cut := times.astype(f"M8[{unit}]")).astype(int) >= _TIME_UNITS:
            return cut
    return times


def joined_bins(bins: Sequence[_Array]) -> list[_Array]:
    """Ordered bins of row positions, with each bin that is too small joined to a neighbour."""
    joined: list[_Array] = []
    for rows in bins:
        if joined and min(len(joined[-1]), len(rows)) < FEWEST_ROWS:
            rows = np.sort(np.concatenate([joined.pop(), rows]))
        joined.append(rows)
    return joined


def bin_ends(values: _Array, bins: Sequence[_Array]) -> list[Ends]:
    """Publishable edges of each bin: its minimum and maximum, if common and of few digits.

    Any other edge is a round number between two bins, or None at the two outer ends.
    """
    held = set(common(values).tolist())
    short = {
        value for value in held if float(f"{value:.{SHORT_FIGURES}g}") == value or value % 1 == 0
    }
    ranges = [(float(values[rows].min()), float(values[rows].max())) for rows in bins]
    cuts = [None, *(roundest(below[1], above[0]) for below, above in pairwise(ranges)), None]
    return [
        (least, most)
        if least == most and least in held
        else (least if least in short else start, most if most in short else end)
        for (least, most), (start, end) in zip(ranges, pairwise(cuts), strict=False)
    ]
