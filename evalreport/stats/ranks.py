"""Models compared over several datasets, from one score on each (Demšar, 2006)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special


def ranks(values: NDArray[Any]) -> NDArray[Any]:
    """Ranks along the last axis, with 1 for the smallest. Ties share the mean of their ranks."""
    from scipy.stats import rankdata

    return np.asarray(rankdata(values, axis=-1), dtype=float)


@dataclass(frozen=True)
class FriedmanTest:
    """Friedman's `chi2`, corrected for ties, and Iman and Davenport's `f`, which gives `p`."""

    chi2: float
    f: float
    p: float


def friedman(table: NDArray[Any]) -> FriedmanTest:
    """Friedman's test of ranks, with a row for each dataset and a column for each model."""
    datasets, models = table.shape
    centred = table - (models + 1) / 2
    if not centred.any():
        return FriedmanTest(0, 0, 1)
    chi2 = float((models - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum())
    rest = datasets * (models - 1) - chi2
    f = (datasets - 1) * chi2 / rest if rest > 0 else math.inf
    p = float(special.fdtrc(models - 1, (models - 1) * (datasets - 1), f))
    # F gives p = 0 if all datasets rank the models alike, so p is floored at the chance of that.
    orders = sorted(map(_orders, table))
    return FriedmanTest(chi2, f, max(p, 1 / math.prod(orders[:-1])))


def _orders(row: NDArray[Any]) -> int:
    """The number of distinct permutations of one dataset's ranks."""
    ties = np.unique_counts(row).counts
    return math.factorial(len(row)) // math.prod(map(math.factorial, ties))


@dataclass(frozen=True)
class SignedRanks:
    """Wilcoxon's sums of the ranks of positive and of negative differences, and their p-value."""

    plus: float
    minus: float
    p: float


def wilcoxon(differences: NDArray[Any]) -> SignedRanks:
    """Wilcoxon's two-sided signed-rank test, with the ranks of zeros split evenly.

    The p-value is exact even with ties, where SciPy either tries all 2ⁿ signs or approximates.
    Given only the differences' signs, this is the sign test.
    """
    rounded = differences.round(12)
    order = ranks(np.abs(rounded))
    plus, minus, zeros = (float(order[np.sign(rounded) == s].sum()) for s in (1, -1, 0))
    # The chance of each sum of doubled ranks, which are whole numbers, under random signs.
    chance = np.ones(1)
    for step in (2 * order[rounded != 0]).astype(int):
        chance = (np.pad(chance, (0, step)) + np.pad(chance, (step, 0))) / 2
    p = min(1.0, 2 * float(chance[: int(2 * min(plus, minus)) + 1].sum()))
    return SignedRanks(plus + zeros / 2, minus + zeros / 2, p)


def fewest_datasets(models: int, alpha: float) -> int:
    """The fewest datasets at which winning on all (p = 2 / 2ⁿ) survives Holm's correction."""
    return math.ceil(1 + math.log2(math.comb(models, 2) / alpha))


def cliques(count: int, differ: Callable[[int, int], bool]) -> list[range]:
    """The bars of a critical-difference diagram: maximal runs of models where no pair differs."""
    runs: list[range] = []
    for start in range(count):
        stop = start + 1
        while stop < count and not any(differ(earlier, stop) for earlier in range(start, stop)):
            stop += 1
        if stop - start > 1 and (not runs or stop > runs[-1].stop):
            runs.append(range(start, stop))
    return runs
