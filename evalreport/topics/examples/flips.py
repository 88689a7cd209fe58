"""Flips: the rows on which two models, or two builds of one model, have different grades."""

import numpy as np

from evalreport.metrics.prediction import Array

# Grades are stored to seven figures, so a smaller relative difference may be only rounding.
_ROUNDING = 2e-6
# Floating-point differences between machines, as a share of the median grade.
_NOISE = 1e-9


def stored(grades: Array) -> list[float]:
    """Grades rounded as the results store them."""
    return [float(f"{grade:.7g}") for grade in grades.tolist()]


def flipped(a: Array, b: Array, sign: int) -> tuple[Array, Array]:
    """The rows where `a` has the better grade, and the worse, each with the widest gap first."""
    gaps, sizes = sign * (a - b), np.maximum(np.abs(a), np.abs(b))
    rows = np.flatnonzero(np.abs(gaps) > _ROUNDING * sizes + _NOISE * np.median(sizes))
    rows = rows[np.argsort(-np.abs(gaps[rows]), kind="stable")]
    return rows[gaps[rows] > 0], rows[gaps[rows] < 0]


def shared_out(first: Array, second: Array, most: int) -> tuple[Array, Array]:
    """Truncates two arrays to `most` items in all: half each, or more if the other is short."""
    first = first[: max((most + 1) // 2, most - len(second))]
    return first, second[: most - len(first)]
