"""Shares of some rows, for learning curves and halving. A smaller one lies inside a larger."""

import numpy as np

from evalreport.metrics.prediction import Array


def latest(train: Array, times: Array, share: float) -> Array:
    """The most recent rows, with all rows of the earliest time among them."""
    own = times[train]
    return np.asarray(train[own >= np.sort(own)[-_size(train, share)]])


def seeded(train: Array, units: Array, strata: Array, share: float, seed: int) -> Array:
    """Whole units, which are rows or groups, in the order of `train`. The arrays are aligned."""
    _, unit = np.unique(units, return_inverse=True)
    sizes = np.bincount(unit)
    order = np.random.default_rng(seed).permutation(len(sizes))
    # A unit counts for its rarest stratum. Taking each stratum at its own pace keeps their shares,
    # and puts one unit of each first.
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    kinds = np.full(len(sizes), len(rarity))
    np.minimum.at(kinds, unit, rarity[strata])
    pace = np.empty(len(order))
    for kind in (present := np.unique(kinds)):
        members = kinds[order] == kind
        pace[members] = np.arange(members.sum()) / members.sum()
    order, least = order[np.argsort(pace, kind="stable")], len(present)
    count = np.searchsorted(np.cumsum(sizes[order]), _size(train, share)) + 1
    return np.asarray(train[np.isin(unit, order[: max(least, count)])])


def _size(train: Array, share: float) -> int:
    return max(1, int(share * len(train) + 1e-9))
