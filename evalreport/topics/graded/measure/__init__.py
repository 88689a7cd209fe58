"""What graded items show beyond their means: head-to-head counts, difficulty, cost and noise."""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet, TestSets
from evalreport.inference.choices import for_pair
from evalreport.inference.estimate import Estimate, NotEstimable, negligible
from evalreport.inference.gold import correction_of, label_variances
from evalreport.inference.influences import weighed_truth
from evalreport.inference.intervals import variance_of
from evalreport.metrics.grades import GradeMetric, is_corrected, item_grades
from evalreport.metrics.prediction import Array
from evalreport.results.datasets import DatasetResult, shared_ranks
from evalreport.results.graded import Difficulty, Extreme, Graded, Items, Noise, WinsAndLosses
from evalreport.results.wording import ID_CHARACTERS, shorten
from evalreport.topics.graded.measure.judge import by_judge, judge

_MOST_IDS = 50


def items(test_set: TestSet) -> Items | None:
    if (grades := test_set.dataset.metadata.grades) is None or not test_set.dataset.task.has_items:
        return None
    primary, groups = test_set.experiment.metrics[0], test_set.dataset.groups
    models = test_set.estimates(primary)
    leader = next(iter(shared_ranks({n: -primary.oriented(m.value) for n, m in models.items()})))
    assert isinstance(primary, GradeMetric)
    # Items are counted by their own grades, which no gold corrects.
    counted = by_judge(test_set, primary) if is_corrected(primary) else models
    rivals = models.keys() - {leader}
    graded = {
        name: Graded(
            samples=grades.models[name].samples,
            runs=grades.models[name].runs,
            against_leader=None if name == leader else _tally(model, counted[leader]),
            noise=_noise(models[name]) if name in models else None,
            gap_noise=_noise(models[name], models[leader]) if name in rivals else None,
        )
        for name, model in counted.items()
    }
    metrics = test_set.experiment.metrics
    costs = {m.name: test_set.estimates(m) for m in metrics[1:] if not m.higher_is_better}
    return Items(
        leader=leader,
        groups=len(np.unique(groups.values)) if groups else None,
        left_out=grades.left_out,
        models=graded,
        difficulty=_difficulty(list(counted.values()), test_set),
        frontiers={
            name: _frontier(models, cost)
            for name, cost in costs.items()
            if len(models) > 1 and models.keys() <= cost.keys()
        },
        judges={
            metric.name: judge(test_set, metric)
            for metric in test_set.experiment.named_metrics
            if isinstance(metric, GradeMetric) and is_corrected(metric)
        },
    )


def _grades(model: Estimate) -> Array:
    assert isinstance(model.metric, GradeMetric)
    return item_grades(model.metric.column, model.once)


def _tally(model: Estimate, leader: Estimate) -> WinsAndLosses:
    ours, theirs = _grades(model), _grades(leader)
    lead = np.where(np.isclose(ours, theirs, 1e-10, 0), 0, model.metric.sign * (ours - theirs))
    return WinsAndLosses(
        wins=int((lead > 0).sum()), losses=int((lead < 0).sum()), ties=int((lead == 0).sum())
    )


def _difficulty(models: Sequence[Estimate], test_set: TestSet) -> Difficulty | None:
    """How many models pass each item, if the metric is a share and there are several models."""
    metric, most_ids = models[0].metric, _MOST_IDS if test_set.experiment.evaluation.examples else 0
    if len(models) < 2 or metric.scale != "share":
        return None
    grades = np.array([*map(_grades, models)])
    passes = grades if metric.higher_is_better else 1 - grades

    def extreme(share: int) -> Extreme:
        ids = test_set.dataset.ids[(passes == share).all(axis=0)]
        shown = [shorten(str(item), ID_CHARACTERS) for item in ids[:most_ids]]
        return Extreme(count=len(ids), ids=shown)

    # Rounding must not count an item as passed by no model, or by all, unless it is.
    total, most = passes.sum(axis=0), len(models)
    rounded = np.where((total == 0) | (total == most), total, total.round().clip(1, most - 1))
    passed_by = np.bincount(rounded.astype(int), minlength=most + 1)
    return Difficulty(
        metric=metric.name, passed_by=passed_by.tolist(), none=extreme(0), every=extreme(1)
    )


def _noise(*models: Estimate) -> Noise | None:
    """How the variance of a score, or of a difference, divides among its sources."""
    measure = for_pair(models[0]).measure
    try:
        influences = reduce(operator.sub, (model.influences(measure) for model in models))
        variance = variance_of(influences, negligible(*models))
    except NotEstimable:
        return None
    if not (total := variance.value):
        return None
    by_runs, by_labels = variance.luck, 0.0
    if is_corrected(models[0].metric):
        unlabelled = [1 - correction_of(model).coverage.mean() for model in models]
        by_labels = min(float(label_variances(*models) @ unlabelled), total - by_runs)
    by_items = total - by_runs - by_labels
    sampled = sum(map(_sampling_variance, models))
    # Variance between items includes sampling variance, so the latter is capped at the former.
    known = None if np.isnan(sampled) else min(sampled, by_items)
    return Noise(
        samples=known and known / total,
        runs=by_runs / total,
        items=(by_items - (known or 0)) / total,
        labels=by_labels / total,
    )


def _sampling_variance(model: Estimate) -> float:
    """What sampling adds to the variance of a score, or NaN if some item has one sample."""
    assert isinstance(model.metric, GradeMetric)
    assert model.once.grade_noise is not None
    weights = weighed_truth(model).relative_weights
    variance = (weights / weights.sum()) ** 2 @ model.once.grade_noise[:, model.metric.column]
    return float(variance * (correction_of(model).slope ** 2 if is_corrected(model.metric) else 1))


def _frontier(quality: Mapping[str, Estimate], cost: Mapping[str, Estimate]) -> list[str]:
    """The Pareto frontier: the models that none beats on both cost and quality, cheapest first."""
    points = {name: (cost[name].value, -m.metric.oriented(m.value)) for name, m in quality.items()}
    frontier: list[str] = []
    for name in sorted(points, key=lambda name: (points[name], name)):
        last = points[frontier[-1]] if frontier else None
        if last is None or points[name][1] < last[1] or points[name] == last:
            frontier.append(name)
    return frontier


def measure(test_sets: TestSets, result: DatasetResult) -> Fields:
    return {"items": items(test_sets.ranking)}


PARTS = [hooks.ON_DATASET.answered_by(measure)]
