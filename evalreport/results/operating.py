"""What each threshold of a classifier catches and costs."""

from typing import Literal

from evalreport.results.base import Number, Record


class ThresholdCounts(Record):
    """Unweighted rows: those of each class, and those of them that each threshold flags."""

    positives: int
    negatives: int
    caught: list[int]
    false_alarms: list[int]


class Costs(Record):
    """The mean cost of a row at each threshold, and with all rows or none flagged."""

    values: list[float]
    all: float
    none: float


class Thresholds(Record):
    """Parallel lists. A row counts as positive if its score is at least the threshold.

    `used` is the one at which the model predicts, if there is one. `costs` go by metric.
    """

    scale: Literal["probability", "score"]
    thresholds: list[float]
    precision: list[Number]
    recall: list[Number]
    f1: list[Number]
    counts: ThresholdCounts | None = None
    used: Number = None
    costs: dict[str, Costs] = {}
