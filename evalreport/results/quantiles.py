"""Predicted quantiles: whether a model's intervals hold as many true values as they claim."""

from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.scores import Score, nominal

# `close` and `unsure` both allow the nominal level, or nearly. Only `close` rules out a large miss.
Trust = Literal["narrow", "wide", "close", "unsure", "untested"]


class LevelShare(Record):
    """The share of true values below one predicted quantile, which should be its `level`."""

    level: float
    value: Number
    low: Number = None
    high: Number = None


class StepCoverage(Record):
    """The coverage on the rows from `first` to `last` steps ahead."""

    first: int
    last: int
    rows: int
    value: Number


class QuantileCheck(Record):
    """How well a model's quantiles, and the interval between the outer two, keep their word."""

    rows: int
    crossed: int
    """The rows in which a lower quantile is above a higher one."""
    by_level: list[LevelShare]
    coverage: Score | None = None
    """Missing if there is one quantile, as are the fields below."""
    width: Number = None
    tolerance: Number = None
    """How far the coverage may be from its nominal level, and still be close."""
    trust: Trust | None = None
    lopsided: Literal["below", "above"] | None = None
    """The side on which clearly too many true values fall, if only one does."""
    by_step: list[StepCoverage] = []

    @property
    def nominal(self) -> float:
        return nominal([share.level for share in self.by_level])


def in_points(share: float | None, level: float) -> str:
    """A share as a percentage, with the decimals that its distance from `level` needs."""
    if share is None:
        return "not available"
    is_fine = min(level, 1 - level) < 0.05 or 0.995 <= share < 1
    return f"{100 * share:.{int(is_fine)}f}%"


def held(check: QuantileCheck) -> str:
    """The coverage with its interval, as in "76% (70% to 81%)"."""
    coverage = check.coverage or Score()
    value, low, high = (
        in_points(x, check.nominal) for x in (coverage.value, coverage.low, coverage.high)
    )
    return value if coverage.low is None else f"{value} ({low} to {high})"
