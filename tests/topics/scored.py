"""A classifier's made-up probabilities, and the curves that are measured from them."""

from types import SimpleNamespace

import numpy as np
from scipy import special

from evalreport import topics
from evalreport.analysis.curves import positive_curves
from evalreport.analysis.hooks import ON_CURVES
from evalreport.metrics.prediction import Prediction, Truth
from tests.report import factory


def sample(rows, seed=0, centre=0):
    random = np.random.default_rng(seed)
    chance = special.expit(random.normal(centre, 1.5, rows))
    return random.random(rows) < chance, chance


def curves(y, chance, *metrics, positive=1, **roles):
    """The record of curves that every topic makes of these outcomes and probabilities."""
    chances = np.column_stack([1 - chance, chance])[:, :: 1 if positive else -1]
    truth = Truth((y == positive).astype(int), ("a", "b"), positive, **roles)
    prediction = Prediction(chances.argmax(1), chances)
    test_set = SimpleNamespace(
        truth=truth,
        predicted=lambda model: prediction,
        threshold=lambda model: None,
        flags_low_scores=lambda model: False,
        design=SimpleNamespace(confidence=0.95),
        dataset=SimpleNamespace(task=SimpleNamespace(is_binary=True)),
        experiment=SimpleNamespace(named_metrics=metrics),
    )
    fields = topics.fields(ON_CURVES, test_set, "m")
    return positive_curves(truth, prediction.ranking, 0.95).model_copy(update=fields)


def dataset_with(found, *metrics):
    dataset = factory.dataset(["A"], ["a", "b"])
    dataset["models"]["m0"]["curves"] = found.model_dump()
    dataset["metrics"] |= {each.name: each.info.model_dump() for each in metrics}
    return dataset
