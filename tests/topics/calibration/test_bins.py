"""Calibration bins agree with scikit-learn's and SciPy's."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve

from evalreport.metrics.prediction import Prediction
from evalreport.tasks.classification import Binary, Multiclass
from evalreport.topics.calibration.measure import measure
from tests.analysis.test_curves import held_out


def test_bins_of_large_data_have_scikit_learns_means_and_wilsons_intervals():
    random = np.random.default_rng(0)
    chance = random.random(100_000)
    truth = (random.random(len(chance)) < chance).astype(int)
    predicted = Prediction((chance > 0.5).astype(int), np.column_stack([1 - chance, chance]))

    bins = measure(held_out(Binary(("no", "yes"), 1), truth, predicted), "m")["calibration"].bins

    observed, predicted = calibration_curve(truth, chance, n_bins=10)
    assert [part.observed for part in bins] == pytest.approx(observed)
    assert [part.predicted for part in bins] == pytest.approx(predicted)
    hits = round(observed[0] * bins[0].rows)
    wilson = binomtest(hits, bins[0].rows).proportion_ci(0.95, "wilson")
    assert (bins[0].low, bins[0].high) == pytest.approx(wilson)


def test_several_classes_are_calibrated_by_the_likeliest():
    random = np.random.default_rng(1)
    chances, truth = random.dirichlet([1] * 4, 300), random.integers(3, size=300)
    task = Multiclass(("a", "b", "c", "untested"))
    test_set = held_out(task, truth, Prediction(chances.argmax(1), chances))

    calibration = measure(test_set, "m")["calibration"]

    assert calibration.event == "likeliest"
    assert sum(part.rows for part in calibration.bins) == 300
