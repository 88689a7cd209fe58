"""Scores that were computed elsewhere, fold by fold or once."""

from evalreport.results.base import Record


class Folds(Record):
    """Scores by fold. The dataset's `rows` counts the folds, and is 1 for one score a model."""

    test_share: float | None = None
    """The share of the rows that a fold tested. Without it there are no intervals or verdicts."""
    left_out: int = 0
    """How many folds were dropped because some model has no score for them."""
    runs: dict[str, int] = {}
    """By model, how many runs each of its scores is the mean of, if several."""
