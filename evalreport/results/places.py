"""How many decimals a column of scores gets, so that a score reads the same wherever it stands."""

from collections.abc import Iterable, Sequence
from statistics import median_low

from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.rounding import (
    MOST_PLACES,
    decimals,
    dwarfed,
    own_places,
    places_apart,
    with_interval,
)
from evalreport.results.scores import Score


def _ordinary(scores: Sequence[Score], among: Sequence[Score]) -> list[Score]:
    """The `scores` that are not tiny beside the median of `among`, or else all of them."""
    needs = [decimals(s.value, s.low, s.high) for s in among if s.value is not None]
    usual = median_low(needs or [0])
    return [
        s
        for s in scores
        if not dwarfed(s.value, s.low, s.high, usual)
        and decimals(s.value, s.low, s.high) <= max(usual, MOST_PLACES)
    ] or list(scores)


def shared_places(scores: Iterable[Score]) -> int:
    """One number of decimals for a column of scores, so that their points line up."""
    valued = [score for score in scores if score.value is not None]
    ranged = [s for s in valued if s.low is not None and s.high is not None and s.low < s.high]
    setting = _ordinary(ranged or valued, valued)
    return max((decimals(s.value, s.low, s.high) for s in setting), default=3)


def column_places(dataset: DatasetResult, metric: str, cohort: str = "") -> int:
    """The decimals of all models' scores on a metric, on a cohort or else on the ranking splits.

    A model that is said to beat another never prints the same score.
    """
    scores = {
        name: (model.validation(cohort) if cohort else model).metrics.get(metric, Score())
        for name, model in dataset.models.items()
    }
    # The baseline's interval is often the narrowest, so it sets nothing.
    rivals = [s for name, s in scores.items() if name != BASELINE and s.value is not None]
    if not cohort and metric == dataset.primary_metric:
        ranked = [scores[name] for name in dataset.ranked() if name != BASELINE]
        usual = _ordinary(ranked, [*scores.values()])
        rivals = ([score for score in usual if score.low != score.high] or usual)[:1]
    places = shared_places(rivals or scores.values())
    pairs = dataset.cohorts[cohort].comparisons if cohort else dataset.comparisons
    decided = [
        (scores[pair.a].value, scores[pair.b].value)
        for pair in [*pairs, *([] if cohort else dataset.undeclared)]
        if pair.metric == metric and pair.verdict in ("better", "worse")
        if pair.a in scores and pair.b in scores
    ]
    return max((places_apart(a, b, places) for a, b in decided), default=places)


def primary_places(dataset: DatasetResult, model: str, cohort: str = "") -> int:
    """The decimals of one model's primary score."""
    score = dataset.on(cohort, model) if cohort else dataset.primary(model)
    shared = column_places(dataset, dataset.primary_metric, cohort)
    return own_places(score.value, score.low, score.high, shared)


def primary_text(dataset: DatasetResult, model: str, cohort: str = "") -> str:
    """One model's primary score with its interval, as the tables give it."""
    score = dataset.on(cohort, model) if cohort else dataset.primary(model)
    if score.value is None:
        return "not available"
    places = primary_places(dataset, model, cohort)
    return with_interval(score.value, score.low, score.high, places=places)
