"""What a learning curve says of more rows, from the change in score between two of its sizes."""

import math
from dataclasses import dataclass
from typing import Literal

from evalreport.metrics.metric import Metric
from evalreport.results.learning import CurveReading
from evalreport.results.rounding import MOST_PLACES, decimals, number, with_interval

# Thresholds for a change in score, as shares of the error at the smaller training size.
WORTHWHILE = 0.02
_SLIGHT = 0.05
_RULED_OUT = 0.1
# A flat stretch shows that a curve is level only if the rows grow by this factor along it.
_LEAST_GROWTH = 1.5
# A curve that ends below this share of a split's training rows says nothing of adding to those.
_WHOLE = 0.9
Trend = Literal["rising", "level", "falling", "unclear"]


@dataclass(frozen=True)
class Change:
    """How a score moves from `fewer` to `more` training rows. A positive `gain` is for the better.

    `error` is the score's distance from a perfect one at `fewer` rows.
    """

    fewer: int
    more: int
    error: float
    gain: float
    low: float | None
    high: float | None


def error_of(metric: Metric, score: float) -> float:
    """A score's distance from a perfect one or, if there is none, its size."""
    perfect = metric.range[metric.higher_is_better]
    return abs(score - perfect) if math.isfinite(perfect) else abs(score)


def read(change: Change, metric: str, trained: int, *, overfits: bool) -> CurveReading:
    """A curve's trend in words. `metric` is a title, and `trained` a split's training rows."""
    trend, verdict = _trend(change)
    if change.more < _WHOLE * trained:
        verdict = f"The curve stops short of a split's {trained:,} rows"
    places = decimals(change.gain, change.low, change.high)
    gain, low, high = change.gain, change.low, change.high
    # A bound on which the verdict rests must not read as 0.
    bound = low if trend == "rising" else high if trend == "falling" else None
    while bound and not round(bound, places) and places < MOST_PLACES:
        places += 1
    verb = "changed" if not round(gain, places) else "improved" if gain > 0 else "worsened"
    if verb == "worsened":
        gain, low, high = -gain, None if high is None else -high, None if low is None else -low
    opening, sizes = f"{verdict}: {metric} {verb} by", f"from {change.fewer:,} to {change.more:,}"
    full, short = with_interval(gain, low, high, places=places), number(gain, places)
    doubt = ", which may be chance" if gain and low is None else ""
    if not gain and low is None:
        opening, full, short = f"{verdict}: {metric}", "did not change", "did not change"
    return CurveReading(
        trend=trend,
        overfits=overfits,
        text=f"{opening} {full} {sizes} training rows{doubt}.",
        brief=f"{opening} {short} {sizes} rows.",
    )


def _trend(change: Change) -> tuple[Trend, str]:
    """Which way the curve goes, and a clause that says so."""
    gain, error = change.gain, change.error
    if change.low is None or change.high is None:
        return "unclear", "It is not known whether more rows help"
    if change.low > 0 and gain > WORTHWHILE * error:
        return "rising", "More rows would probably help"
    if change.high < 0 and gain < -WORTHWHILE * error:
        return "falling", "It did worse with more rows"
    if gain > WORTHWHILE * error:
        return "unclear", "More rows may or may not help"
    if gain < -_SLIGHT * error:
        return "unclear", "More rows are not shown to help"
    if change.more < _LEAST_GROWTH * change.fewer:
        return "unclear", "The sizes are too close to tell whether more rows help"
    if change.high <= _RULED_OUT * error or not error:
        return "level", "More rows are unlikely to help much"
    return "level", "More rows are not shown to help"
