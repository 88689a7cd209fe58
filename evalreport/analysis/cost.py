"""Which models are shown to cost less than which, so that cost can break a tie."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from evalreport.analysis.best_set import contest_of
from evalreport.analysis.conclusion import caveats
from evalreport.analysis.testset import TestSet
from evalreport.inference.comparisons import Family, compare
from evalreport.inference.scores import Scorer
from evalreport.metrics.grades import GradeMetric
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.stats.disclosure import FEWEST_ROWS


def cheaper_than(
    test_set: TestSet, dataset: DatasetResult, gates: Sequence[Gate]
) -> dict[str, list[str]]:
    """By model that could be recommended: the others that it is shown to undercut."""
    metric = test_set.experiment.cost
    if metric is None:
        return {}
    predictions, models = test_set.predictions(metric), _in_the_running(dataset, gates)
    family = Family("cost", tuple(combinations(models, 2)), metric)
    prices = {model: fixed_price(metric, predictions[model]) for model in models}
    undercut: dict[str, list[str]] = {}
    # A scorer of its own, since pages describe every method that the test set's has used.
    for compared in compare(Scorer(test_set.design), family, predictions):
        for pair in (compared, compared.seen_from(compared.b)):
            # Fixed prices have no variance to test by, and need none.
            own, other = prices[pair.a], prices[pair.b]
            if pair.verdict == "better" or (own is not None and other is not None and own < other):
                undercut.setdefault(pair.a, []).append(pair.b)
    return undercut


def _in_the_running(dataset: DatasetResult, gates: Sequence[Gate]) -> list[str]:
    """The models that no flawless model beats, whichever findings the study mutes."""
    contest = contest_of(dataset)
    models = [model for model in contest.models if model != BASELINE]
    flawless = [m for m in models if not (dataset.voiding(m) or caveats(dataset, m, gates))]
    return [
        model
        for model in models
        if not any(contest.verdict(rival, model) == "better" for rival in flawless)
    ]


def fixed_price(metric: Metric, predictions: Sequence[Prediction]) -> float | None:
    """What a model costs, if that is the same for every graded item."""
    costs = metric.reads(predictions[0]) if isinstance(metric, GradeMetric) else None
    if costs is None or len(costs) < FEWEST_ROWS or not np.allclose(costs, costs.flat[0], 1e-10, 0):
        return None
    return float(f"{costs.flat[0]:.10g}")
