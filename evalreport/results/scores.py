"""Scores, their intervals, and the differences between models."""

from typing import Literal

from evalreport.results.base import Number, Record

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]


class MetricInfo(Record):
    title: str
    higher_is_better: bool


class MethodInfo(Record):
    """An interval or a test, in words for the reader."""

    title: str
    description: str
    approximate: bool = False


class Score(Record):
    """One model on one metric.

    `reason` says why `value` is null or, where there is a value, why there is no interval.
    `splits` has a score for each split, or for each repeat where the aggregation is `pooled`.
    `method` is a key of the dataset's `methods`.
    """

    value: Number = None
    low: Number = None
    high: Number = None
    train: Number = None
    train_low: Number = None
    train_high: Number = None
    splits: list[Number] = []
    aggregation: Literal["mean", "pooled"] = "mean"
    method: str | None = None
    reason: str | None = None


class Comparison(Record):
    """Model `a` minus model `b`. The interval is for this pair alone; the verdict is about `a`."""

    a: str
    b: str
    metric: str
    difference: Number
    low: Number = None
    high: Number = None
    p: Number = None
    p_adjusted: Number = None
    family: str
    margin: float | None = None
    verdict: Verdict
    method: str
    # Only the overlap rule has these: it compares one interval for each model.
    a_interval: tuple[float, float] | None = None
    b_interval: tuple[float, float] | None = None
    # What the verdict leaves open, in a sentence or two.
    note: str | None = None


class Conclusion(Record):
    """`leader` has the best estimate. It is the `winner` only if it beats every rival."""

    text: str = ""
    leader: str | None = None
    winner: str | None = None
