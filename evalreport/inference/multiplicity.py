"""Adjusts a family's p-values and intervals together, in a single step."""

from collections.abc import Mapping
from typing import NamedTuple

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
    count: float = len(p_values)
    if influences:
        # Sorted by name, so that the draws do not depend on the order of the models.
        names = sorted(influences)
        drawn = multiplicity.errors(covariance([influences[name] for name in names]))
        errors = dict(zip(names, drawn, strict=True))
        count = multiplicity.effective_count((errors[a] - errors[b] for a, b in p_values), alpha)
    return {pair: Adjusted(min(count * p, 1), alpha / count) for pair, p in p_values.items()}
