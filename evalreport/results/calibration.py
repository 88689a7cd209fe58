"""Whether a classifier's probabilities agree with what happened."""

from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.geometry import Band, Curve, Spread


class CalibrationBin(Record):
    """Rows with similar probabilities, and how often the event happened in them."""

    predicted: float
    observed: float
    low: Number
    high: Number
    rows: int


class Coefficient(Record):
    """A calibration slope or intercept."""

    value: float
    low: float
    high: float


class Miscalibration(Record):
    """A significantly miscalibrated range of probabilities, and its most significant point."""

    start: float
    end: float
    predicted: float
    observed: float


class Calibration(Record):
    """How well probabilities agree with what happened."""

    event: Literal["positive", "likeliest"]
    """The event: the `positive` class or, with over two, that the `likeliest` one is right."""
    bins: list[CalibrationBin]
    error: float
    """The expected calibration error: the mean gap between predicted and observed."""
    smooth: Curve | None = None
    band: Band | None = None
    spread: Spread | None = None
    faults: list[Miscalibration] = []
    margin: Number = None
    """The mean distance from the diagonal to the confidence band's far edge."""
    cases: Number = None
    """The effective sample size of the rarer outcome."""
    slope: Coefficient | None = None
    intercept: Coefficient | None = None
    certain: int = 0
    """The rows with a probability of exactly 0 or 1."""
    certain_and_wrong: int = 0

    @property
    def share(self) -> float:
        """The share of rows in which the event happened. With weights, it is approximate."""
        return sum(b.observed * b.rows for b in self.bins) / sum(b.rows for b in self.bins)
