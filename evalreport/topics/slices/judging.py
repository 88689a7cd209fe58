"""Which slices are weak, and which protected slices are treated differently.

It reads only the results, so that the findings and the sections give one judgement.
"""

from collections.abc import Callable, Iterator, Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple

from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import DISPARITIES, DisparityName
from evalreport.results.rounding import number
from evalreport.results.slices import Disparity, Slice, Slices
from evalreport.results.wording import joined

# A slice's shortfall is reported only above this share of the model's lead over the baseline.
_MATTERS = 0.1
# The four-fifths rule of thumb, and the gap in a rate that is commonly held to matter.
_LEAST_RATIO, _MOST_GAP = 0.8, 0.1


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
    are the test sets that show it so, and the measures and `slices` are those of the first.
    """

    column: str
    cohorts: Sequence[str]
    measures: Sequence[DisparityName]
    sure: bool
    slices: Slices

    @property
    def verb(self) -> Literal["treats", "may treat"]:
        return "treats" if self.sure else "may treat"

    def where(self, dataset: DatasetResult) -> str:
        """Its test sets as the end of a clause, or "" if it is only on those that rank."""
        return on_sets(dataset, self.cohorts) if any(self.cohorts) else ""

    def extent(self, dataset: DatasetResult, quote: Callable[[str], str]) -> str:
        """A sentence on whom the first measure sets apart, and by how much."""
        measure = self.slices.disparities[self.measures[0]]
        lowest, highest = quote(measure.lowest), quote(measure.highest)
        outcome = quote(dataset.class_title(measure.outcome or dataset.positive or ""))
        size = number(measure.value, 2)
        if measure.rate == "recall":
            text = f"misses {outcome} more often for {lowest} than for {highest}, by {size}"
        elif measure.rate == "false_positive_rate":
            text = f"wrongly predicts {outcome} more often for {highest} than {lowest}, by {size}"
        elif measure.value:
            text = f"predicts {outcome} for {lowest} {size} times as often as for {highest}"
        else:
            text = f"never predicts {outcome} for {lowest}, as it does for {highest}"
        place = on_sets(dataset, self.cohorts[:1]) if len(self.cohorts) > 1 else ""
        sentence = f"It {text}{place and ','}{place}."
        if large := _behind_a_small_slice(self.slices, measure, dataset.positive):
            label, ratio = large
            sentence += f" For {quote(label)} it does so {number(ratio, 2)} times as often."
        return sentence


def _behind_a_small_slice(
    slices: Slices, ratio: Disparity, positive: str | None
) -> tuple[str, float] | None:
    """A large slice that is also clearly below four fifths, with its ratio, if the lowest is small.

    Without it, a handful of rows would hide what happens to many.
    """
    parts = {part.label: part for part in slices.slices if part.rates}
    if ratio.rate != "selection_rate" or not parts[ratio.lowest].small:
        return None

    def given(part: Slice) -> list[float]:
        """The share that is given the outcome, between the ends of its interval."""
        share = part.rates["selection_rate"]
        points = (share.low or 0, share.value or 0, share.high or 0)
        return sorted(point if ratio.outcome == positive else 1 - point for point in points)

    low, highest, _ = given(parts[ratio.highest])
    below = [p for p in parts.values() if not p.small and given(p)[2] < low]
    ratios = [(part.label, given(part)[1] / highest) for part in below]
    return min((r for r in ratios if r[1] < _LEAST_RATIO), key=lambda r: r[1], default=None)


def on_sets(dataset: DatasetResult, cohorts: Sequence[str]) -> str:
    """Test sets as the end of a clause, with its space. "" is that of the splits."""
    one_split = len(dataset.split.test_sizes) == 1
    internal = "on the internal test rows" if one_split else "in cross-validation"
    return f" {joined([dataset.where(name) if name else internal for name in cohorts], 'sets')}"


def unjudged(
    dataset: DatasetResult, protected: Sequence[tuple[str, Slices]], quote: Callable[[str], str]
) -> str:
    """A clause that names the slices that some measure of disparity leaves out, or ""."""
    cohorts: dict[str, list[str]] = {}
    for cohort, slices in protected:
        labels = [label for measure in slices.disparities.values() for label in measure.left_out]
        if len(slices.disparities) < len(DISPARITIES):
            labels += [part.label for part in slices.slices if part.small]
        for label in labels:
            cohorts.setdefault(label, []).append(cohort)
    if not cohorts:
        return ""
    sets = dict.fromkeys(cohort for of_label in cohorts.values() for cohort in of_label)
    place = on_sets(dataset, [*sets]) if dataset.cohorts else ""
    if len({frozenset(of_label) for of_label in cohorts.values()}) > 1:
        place = " in some test sets"
    return f"{joined([*map(quote, cohorts)], 'slices')} cannot be judged{place}"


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
            by_cohort = {cohort: s for cohort, s in protected if s.column == column}
            large = {cohort: list(_large(slices, wider)) for cohort, slices in by_cohort.items()}
            cohorts = [cohort for cohort, measures in large.items() if measures]
            if cohorts and column not in by_column:
                first = cohorts[0]
                by_column[column] = Difference(
                    column, cohorts, large[first], sure, by_cohort[first]
                )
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
