import numpy as np
import pytest
from sklearn.metrics import top_k_accuracy_score

from evalreport.core.errors import Refused
from evalreport.metrics.prediction import Prediction
from evalreport.metrics.statistic import NotAvailable
from evalreport.tasks.classification import Multiclass

TASK = Multiclass(tuple(range(7)))
RNG = np.random.default_rng(0)
TRUTH = TASK.truth(RNG.integers(0, 7, 200), weights=RNG.random(200))
# Few distinct scores, so that many tie.
PREDICTION = Prediction(TRUTH.values, scores=RNG.integers(0, 4, (200, 7)).astype(float))


@pytest.mark.parametrize("params", [{}, {"k": 1}, {"k": 5}])
def test_top_k_accuracy_is_scikit_learns(params):
    metric = TASK.metric("top_k_accuracy", params)
    expected = top_k_accuracy_score(
        TRUTH.values, PREDICTION.scores, sample_weight=TRUTH.weights, **params
    )
    assert metric.score(TRUTH, PREDICTION) == pytest.approx(expected)
    assert metric.title == f"Top-{params.get('k', 2)} accuracy"


@pytest.mark.parametrize("k", [0, 1.5, True, "5"])
def test_k_is_a_whole_number(k):
    with pytest.raises(Refused, match="whole number"):
        TASK.metric("top_k_accuracy", {"k": k})


def test_the_top_of_all_classes_is_no_score():
    with pytest.raises(NotAvailable, match="always have the true one"):
        TASK.metric("top_k_accuracy", {"k": 7}).score(TRUTH, PREDICTION)
