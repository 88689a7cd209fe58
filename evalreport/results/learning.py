"""A learning curve: a model's score by the number of its training rows."""

from typing import Literal

from evalreport.results.base import Number, Record


class CurveReading(Record):
    """A learning curve's trend, and whether the model overfits."""

    trend: Literal["rising", "level", "falling", "unclear"]
    overfits: bool
    text: str
    brief: str = ""
    """The `text` in one short line, without its interval."""


class LearningCurve(Record):
    """The primary metric by training rows, in parallel lists."""

    sizes: list[int]
    train: list[Number]
    test: list[Number]
    test_low: list[Number]
    test_high: list[Number]
    fit_time: list[Number]
    predict_time: list[Number]
    errors: list[str | None]
    """Why each size could not be fitted, or null."""
    reading: CurveReading | None = None
    full_fit_gain: Number = None
    """If the curve is still steep: about how much better a fit on all the rows, but for any final
    test set, scores than the last size. It is extrapolated."""
