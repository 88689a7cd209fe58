"""Operating points: what a model catches and costs at each threshold, and as it is used."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.operating import RECALL_SLACK, Thresholds
from evalreport.results.rounding import MINUS, decimals, number

# The most decimals of a threshold that someone has written, and not tuned.
_WRITTEN_PLACES = 10
# An axis is stretched if over half of the rows have a probability this near to 0 or 1.
_NEAR_END = 0.04


@dataclass(frozen=True)
class OperatingPoint:
    """The counts, rates and costs at one threshold. `by_split` marks a median of tuned ones."""

    threshold: float
    caught: int
    missed: int
    false_alarms: int
    recall: float
    precision: float | None
    f1: float | None
    costs: Mapping[str, float | None]
    in_use: bool = False
    by_split: bool = False

    @property
    def label(self) -> str:
        """The threshold as text. A median has none, since the counts are not those at it."""
        if self.by_split:
            return "as tuned"
        return threshold_text(self.threshold, exact=not self.in_use)


def threshold_text(threshold: float, *, exact: bool = False) -> str:
    """A threshold in its fewest digits. The float just above 0 or 0.5 reads "above 0.5".

    One of very many digits, as tuning gives, is rounded unless it must be `exact`.
    """
    below = math.nextafter(threshold, -math.inf)
    if below in (0, 0.5):
        return f"above {below:g}"
    if (places := _written_places(threshold)) is not None:
        return _fixed(threshold, places)
    if exact:
        return repr(threshold).replace("-", MINUS)
    return number(threshold, decimals(1 - threshold if 0.99 < threshold < 1 else threshold))


def aligned(shown: Sequence[OperatingPoint]) -> list[str]:
    """The labels of a column of points, with zeros added so that their decimals line up."""
    places = [None if point.by_split else _written_places(point.threshold) for point in shown]
    most = max((n for n in places if n is not None), default=0)
    return [
        point.label if n is None else _fixed(point.threshold, most)
        for point, n in zip(shown, places, strict=True)
    ]


def _written_places(threshold: float) -> int | None:
    return next((n for n in range(_WRITTEN_PLACES + 1) if round(threshold, n) == threshold), None)


def _fixed(threshold: float, places: int) -> str:
    return f"{threshold + 0:,.{places}f}".replace("-", MINUS)


def points_of(view: DatasetView, model: str, test_set: TestSetView) -> list[OperatingPoint]:
    """A model's operating points, from the one that flags most rows to the one that flags least."""
    sweep = test_set.curves(model).thresholds
    if not sweep or not sweep.counts:
        return []
    counts, points = sweep.counts, []
    for i, threshold in enumerate(sweep.thresholds):
        point = OperatingPoint(
            threshold,
            counts.caught[i],
            counts.positives - counts.caught[i],
            counts.false_alarms[i],
            sweep.recall[i] or 0,
            sweep.precision[i],
            sweep.f1[i],
            {metric: costs.values[i] for metric, costs in sweep.costs.items()},
            in_use=threshold == sweep.used,
        )
        is_median = point.in_use and test_set.is_internal and is_tuned_by_split(view, model)
        points.append(_as_predicted(view, model, sweep, point) if is_median else point)
    return points


def is_tuned_by_split(view: DatasetView, model: str) -> bool:
    threshold = view.dataset.models[model].threshold
    return threshold is not None and len(set(threshold.chosen)) > 1


def _as_predicted(
    view: DatasetView, model: str, sweep: Thresholds, median: OperatingPoint
) -> OperatingPoint:
    """The point of the model's own predictions, which are those of its confusion matrix."""
    report = view.dataset.models[model].class_report
    assert report
    yes = [scores.label for scores in report.classes].index(view.dataset.positive or "")
    scores, caught = report.classes[yes], report.confusion[yes][yes]
    false_alarms = report.confusion[1 - yes][yes]
    return replace(
        median,
        caught=caught,
        missed=scores.support - caught,
        false_alarms=false_alarms,
        recall=report.share(yes, yes),
        precision=scores.precision if caught + false_alarms else None,
        f1=scores.f1,
        costs={metric: costs.used for metric, costs in sweep.costs.items()},
        by_split=True,
    )


def in_use(points: Sequence[OperatingPoint]) -> OperatingPoint | None:
    return next((point for point in points if point.in_use), None)


def fixed(points: Sequence[OperatingPoint]) -> list[OperatingPoint]:
    """The points that one threshold gives on all the rows."""
    return [point for point in points if not point.by_split]


def reaching(points: Sequence[OperatingPoint], recall: float) -> OperatingPoint:
    """The point of at least this recall with the fewest false alarms, and then the most caught."""
    return min(
        (point for point in fixed(points) if point.recall >= recall - RECALL_SLACK),
        key=lambda point: (point.false_alarms, -point.caught, not point.in_use, len(point.label)),
    )


def cheapest(points: Sequence[OperatingPoint], metric: str) -> OperatingPoint:
    return min(fixed(points), key=lambda p: (p.costs[metric] or 0, not p.in_use, len(p.label)))


def is_stretched(sweep: Thresholds) -> bool:
    """Whether so many probabilities are near 0 or 1 that a plain axis would hide them."""
    counts = sweep.counts
    if sweep.scale != "probability" or not counts:
        return False
    flagged = zip(sweep.thresholds, counts.caught, counts.false_alarms, strict=True)
    inner = [hits + alarms for cut, hits, alarms in flagged if min(cut, 1 - cut) >= _NEAR_END]
    return max(inner, default=0) - min(inner, default=0) < (counts.positives + counts.negatives) / 2
