"""How a classifier's scores behave at every threshold, from the first repeat's test rows."""

from typing import Literal

from evalreport.results.base import Number, Record


class Curve(Record):
    """Points joined by straight lines. They are computed on all rows, then thinned."""

    x: list[float]
    y: list[float]


class Band(Record):
    """An interval for a curve's height at each `x`. Each holds for its own point."""

    x: list[float]
    low: list[float]
    high: list[float]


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
    # Only with two classes.
    roc_band: Band | None = None
    precision_recall_band: Band | None = None


class CalibrationBin(Record):
    """`low` and `high` bound `observed`, the share of these rows in which the event happened."""

    predicted: float
    observed: float
    low: Number
    high: Number
    rows: int


class Coefficient(Record):
    value: float
    low: float
    high: float


class Miscalibration(Record):
    """Probabilities from `start` to `end` that are clearly off, and the clearest point of them."""

    start: float
    end: float
    predicted: float
    observed: float


class Spread(Record):
    """The share of the rows whose probability lies between each two `edges`."""

    edges: list[float]
    shares: list[float]


class Calibration(Record):
    """The event is the `positive` class or, past two classes, that the `likeliest` one is right.

    `error` is the mean distance between predicted and observed, weighted by rows. `margin` is
    the most that it could be, by the band. `cases` is the effective number of the rarer outcome.
    """

    event: Literal["positive", "likeliest"]
    bins: list[CalibrationBin]
    error: float
    smooth: Curve | None = None
    band: Band | None = None
    spread: Spread | None = None
    faults: list[Miscalibration] = []
    margin: Number = None
    cases: Number = None
    slope: Coefficient | None = None
    intercept: Coefficient | None = None
    # The rows with a probability of exactly 0 or 1, which the slope and the intercept leave out.
    certain: int = 0
    certain_and_wrong: int = 0


class Counts(Record):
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
    counts: Counts | None = None
    used: Number = None
    costs: dict[str, Costs] = {}


class Curves(Record):
    """With two classes, `classes` holds the positive one alone."""

    classes: list[ClassCurves]
    calibration: Calibration | None = None
    thresholds: Thresholds | None = None
    # The share of rows that score highest (x), and the share of the positives among them (y).
    gains: Curve | None = None
    # The threshold probability (x) and the net benefit (y).
    net_benefit: Curve | None = None
