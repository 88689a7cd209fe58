"""Gathers a forecast's test rows into runs of times or of steps ahead, large enough to publish."""

from typing import NamedTuple

import numpy as np

from evalreport.analysis.testset import TestSet
from evalreport.data.history import History
from evalreport.metrics.prediction import Array, Truth
from evalreport.stats.disclosure import FEWEST_ROWS

_MOST_STEPS, _FEWEST_SEASONS = 28, 8


class Span(NamedTuple):
    """The rows whose keys lie from `first` to `last`."""

    first: int
    last: int
    rows: int


def steps_ahead(test_set: TestSet, history: History) -> list[Array]:
    """For each split, how many steps ahead its test rows lie."""
    return [history.ahead(split.train, split.test) for split in test_set.design.splits.splits]


def step_runs(test_set: TestSet, history: History) -> tuple[Array, list[Span]]:
    return runs_of(np.concatenate(steps_ahead(test_set, history)), test_set.truth, _MOST_STEPS)


def runs_of(keys: Array, truth: Truth, most: int, season: int = 1) -> tuple[Array, list[Span]]:
    """Each row's run, and the runs: at most about `most`, of consecutive keys."""
    distinct, places = np.unique(keys, return_inverse=True)
    sizes = np.bincount(places, truth.relative_weights > 0)
    width = max(-(-len(distinct) // most), int(np.ceil(FEWEST_ROWS / sizes.mean())))
    # Runs span whole seasons, or their means would oscillate.
    if width > 1 and len(distinct) >= _FEWEST_SEASONS * season:
        width += -width % season
    starts, held = [0], 0
    for index, size in enumerate(sizes):
        held += size
        if held >= FEWEST_ROWS and index + 1 - starts[-1] >= width:
            starts.append(index + 1)
            held = 0
    # The remainder is its own run if it has enough rows, and otherwise joins the last.
    starts = starts if held >= FEWEST_ROWS else starts[:-1]
    if not starts:
        return np.zeros(len(keys), int), []
    codes = np.searchsorted(starts, places, "right") - 1
    lasts = distinct[np.array([*starts[1:], len(distinct)]) - 1]
    runs = zip(distinct[starts], lasts, np.bincount(codes), strict=True)
    return codes, [Span(int(first), int(last), int(rows)) for first, last, rows in runs]


def means_by(codes: Array, values: Array, truth: Truth, length: int = 0) -> Array:
    """The weighted mean of the known values, for each code and for at least `length` codes."""
    weights = truth.relative_weights * ~np.isnan(values)
    with np.errstate(all="ignore"):
        totals = np.bincount(codes, np.nan_to_num(values) * weights, length)
        return np.asarray(totals / np.bincount(codes, weights, length))
