"""McNemar's test and interval for the difference of two models' accuracies on the same rows."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy import special

from evalreport.stats.intervals import Interval


def p_value(only_a: int, only_b: int) -> float:
    """McNemar's exact two-sided test, from the counts of rows that only A or only B gets right."""
    if only_a == only_b:
        return 1.0
    return min(1.0, 2 * float(special.bdtr(min(only_a, only_b), only_a + only_b, 0.5)))


@lru_cache(maxsize=4096)
def interval(only_a: int, only_b: int, rows: int, confidence: float) -> Interval:
    """The melded interval of Fay and Lumbard (2021), which never contradicts the exact test."""
    tail = (1 - confidence) / 2
    return -_upper(only_b, only_a, rows, tail), _upper(only_a, only_b, rows, tail)


@cache
def _quadrature() -> tuple[Any, Any]:
    nodes, weights = special.roots_legendre(200)
    return nodes, weights


@lru_cache(maxsize=1024)
def _beta_nodes(a: int, b: int) -> Any:
    nodes = _quadrature()[0]
    return special.betaincinv(a, b, (nodes + 1) / 2) if b else np.ones_like(nodes)


def _upper(wins: int, losses: int, rows: int, tail: float) -> float:
    """The upper limit: a quantile of T(2B − 1), with T the discordant rate and B its win rate."""
    from scipy.optimize import brentq

    disputed = wins + losses
    if losses == 0:
        return 1.0 if wins == rows else float(special.betaincinv(wins + 1, rows - wins, 1 - tail))
    # The bound moves outwards with T if it is positive, and inwards if it is negative.
    positive = special.betainc(wins + 1, losses, 0.5) < 1 - tail
    a, b = (disputed + 1, rows - disputed) if positive else (disputed, rows - disputed + 1)
    shares, weights = _beta_nodes(a, b), _quadrature()[1]

    def excess(bound: float) -> float:
        won = np.clip((1 + bound / shares) / 2, 0, 1)
        return float(special.betainc(wins + 1, losses, won) @ weights / 2 - (1 - tail))

    return float(brentq(excess, -1, 1))
