"""Scores that were computed elsewhere, fold by fold or once."""

from evalreport.results.base import Record

ONE_SCORE = "With one score for each model, there are no intervals or verdicts."
NO_TEST_SHARE = (
    "Intervals and verdicts need the dataset's test_share, the share of the rows that a fold "
    "tested."
)


class Folds(Record):
    """Scores by fold. The dataset's `rows` counts the folds, and is 1 for one score a model."""

    test_share: float | None = None
    """The share of the rows that a fold tested. Without it there are no intervals or verdicts."""
    left_out: int = 0
    """How many folds were dropped because some model has no score for them."""


def obstacle(folds: int, test_share: float | None) -> str:
    """A sentence on why so many folds' scores get no interval, or "" if they get one."""
    if folds == 1:
        return ONE_SCORE
    return "" if test_share else NO_TEST_SHARE
