"""Whether a classifier's probabilities agree with what happened."""

from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.geometry import Band, Curve, Spread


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
