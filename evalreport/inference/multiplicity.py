"""Adjusts a family's p-values and intervals together, in a single step."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike

from evalreport.stats import multiplicity
from evalreport.stats.influence import Influences, covariance

Pair = tuple[str, str]


class Adjusted(NamedTuple):
    """A pair's adjusted p-value, and the level `alpha` that its raw p-value is compared with."""

    p: float
    alpha: float


def adjust(
    p_values: Mapping[Pair, float], alpha: float, influences: Mapping[str, Influences] | None = None
) -> dict[Pair, Adjusted]:
    """Bonferroni's method. Given the models' `influences`, correlated tests count as fewer.

    All pairs get one level, so that their intervals hold together. A step-down method would find
    a few more differences, but no useful intervals agree with its verdicts.
    """
    # Sorted by name, so that the draws do not depend on the order of the models.
    names = sorted(influences or ())
    table = covariance([influences[name] for name in names] if influences else [])
    return adjust_by(p_values, alpha, names, table)


def adjust_by(
    p_values: Mapping[Pair, float], alpha: float, models: Sequence[str], table: ArrayLike
) -> dict[Pair, Adjusted]:
    """As `adjust`, given the covariance `table` of these models' scores, if there are any."""
    count: float = len(p_values)
    if models and count > 1:
        errors = dict(zip(models, multiplicity.errors(table), strict=True))
        count = multiplicity.effective_count((errors[a] - errors[b] for a, b in p_values), alpha)
    return {pair: Adjusted(min(count * p, 1), alpha / count) for pair, p in p_values.items()}
