"""How a classifier's scores behave at every threshold, from the first repeat's test rows."""

from typing import Literal

from evalreport.results.base import Number, Record


class Curve(Record):
    """Points joined by straight lines. They are computed on all rows, then thinned."""

    x: list[float]
    y: list[float]


class ClassCurves(Record):
    """One class against the rest. `share` of the rows are in it; the areas use every point."""

    label: str
    share: float
    # False-positive rate (x) and recall (y).
    roc: Curve
    roc_auc: float
    # Recall (x) and precision (y).
    precision_recall: Curve
    average_precision: float


class CalibrationBin(Record):
    """`low` and `high` bound `observed`, the share of these rows in which the event happened."""

    predicted: float
    observed: float
    low: Number
    high: Number
    rows: int


class Calibration(Record):
    """The event is the `positive` class or, past two classes, that the `likeliest` one is right.

    `error` is the mean distance between predicted and observed, weighted by rows.
    """

    event: Literal["positive", "likeliest"]
    bins: list[CalibrationBin]
    error: float


class Thresholds(Record):
    """Parallel lists. A row counts as positive if its score is at least the threshold."""

    scale: Literal["probability", "score"]
    thresholds: list[float]
    precision: list[Number]
    recall: list[Number]
    f1: list[Number]


class Curves(Record):
    """With two classes, `classes` holds the positive one alone."""

    classes: list[ClassCurves]
    calibration: Calibration | None = None
    thresholds: Thresholds | None = None
