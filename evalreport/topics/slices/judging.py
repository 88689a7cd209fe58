"""Which slices are weak, and which protected slices are treated differently.

It reads only the results, so that the findings and the sections give one judgement.
"""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple

from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import DISPARITIES, DisparityName
from evalreport.results.slices import Slice, Slices
from evalreport.results.wording import joined

# A slice's shortfall is reported only above this share of the model's lead over the baseline.
_MATTERS = 0.1
# The four-fifths rule of thumb, and the gap in a rate that is commonly held to matter.
_LEAST_RATIO, _MOST_GAP = 0.8, 0.1
RANKING_ROWS = "on the rows that rank the models"


class Place(NamedTuple):
    """Names a slice. `cohort` is "" for the test rows that rank the models."""

    cohort: str
    column: str
    label: str


class Weakness(NamedTuple):
    """A slice on which a model does worse than its `overall` score on all slices, by `gap`."""

    place: Place
    part: Slice
    overall: float
    gap: float
    # Whether the baseline drops at least half as much there, so the rows may be hard for any model.
    excused: bool


class Difference(NamedTuple):
    """The `measures` by which a model treats a protected column's slices differently.

    It is `sure` if that survives a correction for all the measures that were looked at. `cohorts`
    are the test sets that show it so, and the measures are those of the first.
    """

    column: str
    cohorts: Sequence[str]
    measures: Sequence[DisparityName]
    sure: bool

    @property
    def verb(self) -> Literal["treats", "may treat"]:
        return "treats" if self.sure else "may treat"

    def where(self, dataset: DatasetResult) -> str:
        """Its test sets as the end of a clause, or "" if it is only on those that rank."""
        places = [dataset.where(name) if name else RANKING_ROWS for name in self.cohorts]
        return f" {joined(places, 'sets')}" if any(self.cohorts) else ""


def slicings(dataset: DatasetResult, model: str) -> list[tuple[str, Slices]]:
    """A model's slices on every test set, as (cohort, slices)."""
    result = dataset.models[model]
    return [("", slices) for slices in result.slices] + [
        (cohort, slices)
        for cohort in dataset.cohorts
        for slices in result.validation(cohort).slices
    ]


def where(dataset: DatasetResult, cohort: str) -> str:
    """A cohort as the end of a clause, with its space, or "" for the rows that rank the models."""
    return f" {dataset.where(cohort)}" if cohort else ""


def judged(dataset: DatasetResult, model: str) -> dict[Place, tuple[Slices, Slice]]:
    """The slices that can be judged against the rest: large enough, and with an interval."""
    if dataset.metrics[dataset.primary_metric].ideal is not None:
        return {}
    return {
        Place(cohort, column.column, part.label): (column, part)
        for cohort, column in slicings(dataset, model)
        for part in column.slices
        if len(column.slices) > 1 and not part.small and None not in (column.overall, part.low)
    }


def weaknesses(dataset: DatasetResult, model: str) -> list[Weakness]:
    """The slices on which a model does clearly worse than on all rows, the worst first."""
    parts, sign = judged(dataset, model), dataset.metrics[dataset.primary_metric].sign
    if not parts:
        return []
    # Only the constant baseline shows that rows are hard. A user's model may share the weakness.
    guessing = slicings(dataset, BASELINE) if BASELINE in dataset.models else []
    guesses = {
        Place(cohort, column.column, part.label): (column.overall, part.value)
        for cohort, column in guessing
        for part in column.slices
    }
    weak, wider = [], _widening(dataset.confidence, len(parts))
    for place, (column, part) in parts.items():
        overall, value = column.overall or 0, part.value or 0
        edge, gap = part.high if sign > 0 else part.low, sign * (overall - value)
        guess, guess_there = guesses.get(place, (None, None))
        if gap > max(wider * abs((edge or 0) - value), _MATTERS * abs(overall - (guess or 0))):
            lost = 0 if guess is None or guess_there is None else sign * (guess - guess_there)
            weak.append(Weakness(place, part, overall, gap, excused=lost >= gap / 2))
    return sorted(weak, key=lambda weakness: -weakness.gap)


def differences(dataset: DatasetResult, model: str) -> dict[str, Difference]:
    """By protected column that has one: its difference. The sure ones come first."""
    protected = [
        (cohort, slices) for cohort, slices in slicings(dataset, model) if slices.protected
    ]
    # The two classes' ratios count as one look, since they test the same gap.
    looks = sum(len(slices.disparities) for _, slices in protected)
    by_column: dict[str, Difference] = {}
    for sure in (True, False) if looks else ():
        wider = _widening(dataset.confidence, looks if sure else 1)
        for column in dict.fromkeys(slices.column for _, slices in protected):
            large = {c: list(_large(s, wider)) for c, s in protected if s.column == column}
            cohorts = [cohort for cohort, measures in large.items() if measures]
            if cohorts and column not in by_column:
                by_column[column] = Difference(column, cohorts, large[cohorts[0]], sure)
    return by_column


def _large(slices: Slices, wider: float) -> Iterator[DisparityName]:
    """Each large disparity whose interval, scaled by `wider`, excludes parity."""
    ratio, odds = (slices.disparities.get(name) for name in DISPARITIES)
    if ratio and ratio.value < _LEAST_RATIO:
        # The difference in rates is the same for both classes, and less skewed than their ratio.
        gap = next(gap for gap in slices.gaps if gap.rate == "selection_rate")
        if gap.difference > wider * (gap.difference - (gap.low or 0)):
            yield "selection_rate_ratio"
    if odds and odds.value > max(_MOST_GAP, wider * (odds.value - odds.low)):
        yield "equalized_odds_difference"


def _widening(confidence: float, looks: int) -> float:
    """The factor by which Bonferroni's correction for `looks` tests widens a normal interval."""
    tail, quantile = (1 - confidence) / 2, NormalDist().inv_cdf
    return quantile(tail / looks) / quantile(tail)
