"""Permutation importance: scores a fitted model with one feature shuffled at a time."""

from typing import Any

import numpy as np

from evalreport.data.columns import Columns
from evalreport.engine.answers import add_rankings, predict_values
from evalreport.engine.fits import Fit, Shuffled
from evalreport.engine.stages import Stages
from evalreport.metrics.predicted import Array
from evalreport.metrics.table import NotAvailable
from evalreport.study.problems import describe_error

SHUFFLES = 5
MOST_ROWS = 10_000


def shuffle_features(fit: Fit, model: Any, stages: Stages) -> Shuffled:
    """A failure here costs the model its importance, and not its scores."""
    assert fit.importance is not None
    workload, random = stages.workload, np.random.default_rng(fit.recipe.seed)
    rows = fit.split.test
    if len(rows) > MOST_ROWS:
        rows = random.choice(rows, MOST_ROWS, replace=False)
    metric, truth = fit.importance.find(workload.target), workload.y[rows]
    stage = stages.before_estimator(fit.recipe)

    def scores(columns: Columns) -> list[float]:
        x = stage.apply(columns)
        values = predict_values(model, x, workload.target, stages.present)
        predicted = add_rankings(model, x, values, workload.target, stages.present, metric.needs)
        copies = np.arange(len(values)).reshape(-1, len(rows))
        return [metric.score(truth, predicted.take(copy)) for copy in copies]

    def taken(at: Array) -> Columns:
        return {name: workload.columns[name].take(at) for name in fit.recipe.features}

    # All shuffles of a feature go through one call, as most of a small call's time is overhead.
    intact = taken(np.tile(rows, SHUFFLES))
    mixed = taken(np.concatenate([random.permutation(rows) for _ in range(SHUFFLES)]))
    try:
        whole = np.array(scores(intact))
        shuffled = np.array([scores({**intact, name: mixed[name]}) for name in intact])
    except NotAvailable as reason:
        return Shuffled(None, len(rows), f"{metric.title} is not available in a split. {reason}")
    except MemoryError:
        return Shuffled(None, len(rows), "The shuffled rows did not fit in memory.")
    except Exception as error:
        return Shuffled(None, len(rows), f"On shuffled rows: {describe_error(error)}")
    return Shuffled(whole - shuffled if metric.higher_is_better else shuffled - whole, len(rows))
