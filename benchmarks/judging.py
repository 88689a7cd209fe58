"""Our intervals for simulated studies, and how intervals are judged against a known truth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.inference.choices import CHOICES, for_interval
from evalreport.inference.estimate import Estimate, NotEstimable, difference
from evalreport.inference.methods.method import Options
from evalreport.metrics.prediction import Array

LEVELS = (0.95, 0.99)
MOST_MISSES = 0.07
LEAST_COVERAGE = 0.93
# An estimate, and then its two limits at each of `LEVELS`.
Limits = tuple[float, ...]
NO_LIMITS = (math.nan,) * 2 * len(LEVELS)
# The gap, in true standard deviations, that an ideal test finds 80% of the time.
_GAP = 2.8


def of_score(model: Estimate) -> Limits:
    method = for_interval(model)
    try:
        return model.value, *(limit for level in LEVELS for limit in method.interval(model, level))
    except NotEstimable:
        return model.value, *NO_LIMITS


def of_pair(a: Estimate, b: Estimate, method: str = "auto") -> Limits:
    try:
        test = CHOICES[method].pick(a).test(a, b, Options())
    except NotEstimable:
        return difference(a, b), *NO_LIMITS
    return difference(a, b), *(limit for level in LEVELS for limit in test.interval(level))


@dataclass(frozen=True)
class Judged:
    """One rule's intervals, with a figure for each model or pair. No interval is no miss."""

    misses: Array
    misses_at_99: Array
    widths: Array
    powers: Array
    withheld: Array

    @staticmethod
    def of(limits: Array, truth: Array) -> "Judged":
        """Judges `Limits` against the `truth`, both by study and then by model or pair."""
        value, low, high, lower, higher = np.moveaxis(limits, 2, 0)
        spread = np.nanstd(value - truth, axis=0)
        return Judged(
            np.mean((truth < low) | (truth > high), axis=0),
            np.mean((truth < lower) | (truth > higher), axis=0),
            np.ma.median(np.ma.masked_invalid(high - low), axis=0).filled() / (2 * 1.96 * spread),
            np.mean(low - truth + _GAP * spread > 0, axis=0),
            np.isnan(low).mean(axis=0),
        )

    @staticmethod
    def joined(parts: Sequence["Judged"]) -> "Judged":
        return Judged(
            *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        )

    @property
    def coverages(self) -> Array:
        """Of the intervals that were given, the share that hold the truth."""
        return 1 - self.misses / (1 - self.withheld)


def percentage(share: float, count: int, least: float = 0, most: float = 1) -> str:
    """A percentage of so many trials, in bold if it misses its target by more than chance would."""
    target = min(max(share, least), most)
    missed = abs(share - target) > 1.645 * math.sqrt(target * (1 - target) / count)
    return f"**{100 * share:.1f}**" if missed else f"{100 * share:.1f}"


def row(design: str, judged: Judged, count: int, contrast: float) -> str:
    """A table's row for a pair and then its two scores. `contrast` is how a plainer rule fares."""
    cells = (
        percentage(judged.misses[0], count, most=MOST_MISSES),
        f"{100 * judged.misses_at_99[0]:.1f}",
        f"{judged.widths[0]:.2f}",
        f"{100 * judged.powers[0]:.0f}",
        percentage(judged.coverages[1:3].min(), count, least=LEAST_COVERAGE),
        f"{100 * (1 - judged.misses_at_99[1:3].max()):.1f}",
        f"{100 * contrast:.0f}",
    )
    return f"| {design} | {' | '.join(cells)} |"
