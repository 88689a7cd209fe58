from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from evalreport.analysis.curves import curves
from evalreport.metrics.prediction import Prediction
from evalreport.tasks.classification import Binary, Multiclass

BINARY = Binary(("no", "yes"), 1)


def held_out(task, y, prediction):
    """What curves and their topics read of a test set, on which every model predicts the same."""
    return SimpleNamespace(
        dataset=SimpleNamespace(task=task),
        design=SimpleNamespace(confidence=0.95),
        flags_low_scores=lambda model: False,
        experiment=SimpleNamespace(named_metrics=[]),
        truth=task.truth(np.asarray(y)),
        predicted=lambda model: prediction,
    )


def binary(truth, chance):
    chance = np.asarray(chance, float)
    predicted = Prediction((chance > 0.5).astype(int), np.column_stack([1 - chance, chance]))
    return curves(held_out(BINARY, truth, predicted), "m")


@settings(max_examples=40)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10)), max_size=40))
def test_curves_equal_scikit_learns_with_any_ties(rows):
    truth = np.array([0, 1, *(int(label) for label, _ in rows)])
    chance = np.array([3, 3, *(score for _, score in rows)]) / 10
    found = binary(truth, chance)
    (own,) = found.classes
    assert own.roc_auc == pytest.approx(metrics.roc_auc_score(truth, chance))
    assert own.average_precision == pytest.approx(metrics.average_precision_score(truth, chance))
    # The drawn lines enclose the stated areas.
    assert np.trapezoid(own.roc.y, own.roc.x) == pytest.approx(own.roc_auc, abs=1e-4)
    drawn = np.trapezoid(own.precision_recall.y, own.precision_recall.x)
    assert drawn == pytest.approx(own.average_precision, abs=1e-4)


def test_a_constant_scorer_has_the_diagonal():
    (own,) = binary([0, 1, 0, 0], [0.25] * 4).classes
    assert (own.roc.x, own.roc.y, own.roc_auc) == ([0, 1], [0, 1], 0.5)


def test_large_data_is_thinned_and_keeps_its_shape():
    random = np.random.default_rng(0)
    chance = random.random(100_000)
    truth = (random.random(len(chance)) < chance).astype(int)
    found = binary(truth, chance)
    (own,) = found.classes
    assert len(own.roc.x) <= 120
    assert np.trapezoid(own.roc.y, own.roc.x) == pytest.approx(own.roc_auc, abs=1e-3)


def test_several_classes_go_one_against_the_rest():
    random = np.random.default_rng(1)
    chances, truth = random.dirichlet([1] * 4, 300), random.integers(3, size=300)
    target = Multiclass(("a", "b", "c", "untested"))
    found = curves(held_out(target, truth, Prediction(chances.argmax(1), chances)), "m")
    assert {own.label: own.roc_auc for own in found.classes} == pytest.approx(
        {label: metrics.roc_auc_score(truth == i, chances[:, i]) for i, label in enumerate("abc")}
    )


def test_a_model_that_ranks_nothing_has_no_curves():
    assert curves(held_out(BINARY, np.array([0, 1]), Prediction(np.array([0, 1]))), "m") is None
