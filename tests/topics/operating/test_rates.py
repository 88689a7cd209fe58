"""The rates at each threshold agree with scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from evalreport.metrics.prediction import Prediction
from evalreport.tasks.classification import Binary, Multiclass
from evalreport.topics.operating.measure import measure, thresholds
from tests.analysis.test_curves import held_out


@settings(max_examples=40)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10)), max_size=40))
def test_rates_equal_scikit_learns_with_any_ties(rows):
    truth = np.array([0, 1, *(int(label) for label, _ in rows)])
    chance = np.array([3, 3, *(score for _, score in rows)]) / 10
    predicted = Prediction((chance > 0.5).astype(int), np.column_stack([1 - chance, chance]))

    rates = thresholds(Binary(("no", "yes"), 1).truth(truth), predicted, (), None)

    for threshold in (0, 0.3, 0.5, 1):
        index, flagged = rates.thresholds.index(threshold), chance >= threshold
        expected = precision_recall_fscore_support(
            truth, flagged, average="binary", zero_division=0
        )
        assert rates.precision[index] == (pytest.approx(expected[0]) if flagged.any() else None)
        assert (rates.recall[index], rates.f1[index]) == pytest.approx(expected[1:3])


def test_several_classes_have_no_thresholds():
    truth = np.arange(30) % 3
    test_set = held_out(Multiclass(("a", "b", "c")), truth, Prediction(truth, np.eye(3)[truth]))

    assert measure(test_set, "m") == {}
