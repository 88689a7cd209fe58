"""What each threshold of a classifier catches and costs."""

from typing import Literal

from evalreport.results.base import Number, Record

# For each of these recalls, the best threshold that reaches it is among those measured.
ROUND_RECALLS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
# Sums of weights may fall this far short of a recall that they reach.
RECALL_SLACK = 1e-9


class ThresholdCounts(Record):
    """The unweighted rows of each class, and how many each threshold flags."""

    positives: int
    negatives: int
    caught: list[int]
    false_alarms: list[int]


class Costs(Record):
    """The mean cost of a row at each threshold, and with all rows or none flagged."""

    values: list[float]
    all: float
    none: float
    used: Number = None
    """Of the model's own predictions, whose threshold may differ from split to split."""


class Thresholds(Record):
    """Rates at each threshold, in parallel lists."""

    scale: Literal["probability", "score"]
    thresholds: list[float]
    precision: list[Number]
    """Null where no row is flagged."""
    recall: list[Number]
    f1: list[Number]
    counts: ThresholdCounts | None = None
    used: Number = None
    """The threshold at which the model predicts. If each split tuned its own, their median."""
    costs: dict[str, Costs] = {}
    """By metric."""
    at_most: bool = False
    """Whether scores at or below a threshold are flagged. `thresholds` then falls."""

    @property
    def ends(self) -> tuple[float, float]:
        """The range of an axis of these thresholds."""
        if self.scale == "probability":
            return 0, 1
        return min(self.thresholds), max(self.thresholds)
