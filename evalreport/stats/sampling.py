"""Tests of whether some units were drawn at random from all, without replacement.

Each gives a two-sided p-value. `drawn` masks the units that were.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats


def by_value(values: NDArray[Any], drawn: NDArray[Any]) -> float:
    """Whether the drawn units' values are higher or lower than the rest: Wilcoxon's rank sum."""
    levels, codes = np.unique(values, return_inverse=True)
    if len(levels) <= 2:
        # A rare value makes the normal tail far too thin, and two values allow an exact test.
        return by_class(codes, drawn)[0]
    return within_strata(stats.rankdata(values), drawn, np.zeros(len(values), int))


def by_class(codes: NDArray[Any], drawn: NDArray[Any]) -> tuple[float, int]:
    """Fisher's exact test of each class against the rest, by Bonferroni, and the oddest class."""
    sizes, hits = np.bincount(codes), np.bincount(codes, drawn).astype(int)
    # The tails are slow to compute, and many small classes have the same counts.
    counts, of_class = np.unique([sizes, hits], axis=1, return_inverse=True)
    urn = len(codes), counts[0], int(drawn.sum())
    tails = np.minimum(
        stats.hypergeom.cdf(counts[1], *urn), stats.hypergeom.sf(counts[1] - 1, *urn)
    )
    tails = tails[of_class.ravel()]
    tests = len(sizes) if len(sizes) > 2 else 1
    return min(2 * tests * float(tails.min()), 1), int(tails.argmin())


def within_strata(values: NDArray[Any], drawn: NDArray[Any], strata: NDArray[Any]) -> float:
    """Whether the drawn values lie to one side within their strata, as Mantel (1963) tests it."""
    sizes, hits = np.bincount(strata), np.bincount(strata, drawn)
    deviations = values - (np.bincount(strata, values) / sizes)[strata]
    spreads = np.bincount(strata, deviations**2) / np.maximum(sizes - 1, 1)
    variance = float(spreads @ (hits * (1 - hits / sizes)))
    if variance <= 1e-20 * float(np.square(values).max()):
        return 1.0
    # A few extreme values make the tail heavy, and their own squares then stand for the variance.
    variance = max(variance, float(np.square(deviations * (1 - hits / sizes)[strata])[drawn].sum()))
    return 2 * float(special.ndtr(-abs(deviations[drawn].sum()) / math.sqrt(variance)))


def by_clusters(clusters: NDArray[Any], drawn: NDArray[Any]) -> bool:
    """Whether clusters seem to have been drawn first: fewer have a drawn unit than chance gives."""
    sizes, hits = np.bincount(clusters), np.bincount(clusters, drawn)
    if ((hits == 0) | (hits == sizes)).all():
        return True
    missed = (1 - drawn.mean()) ** sizes
    return bool((hits == 0).sum() - missed.sum() > 1.5 * math.sqrt(missed @ (1 - missed)))
