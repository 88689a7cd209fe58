import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, r2_score

from evalreport.results.full_fit import trained_on

STUDY = """
[datasets.d]
loader = "sklearn.datasets.make_regression"
params = {{ n_samples = {rows}, n_features = {width}, n_informative = {width}, noise = {noise} }}
[evaluation]
split = {{ repeats = 1 }}
[models.m]
estimator = "{estimator}"
"""


@pytest.mark.parametrize(
    ("estimator", "rows", "width", "noise", "trend", "overfits", "words"),
    [
        ("LinearRegression", 4000, 2, 30, "level", False, "unlikely to help much"),
        ("Ridge", 150, 90, 5, "rising", False, "would probably help"),
        ("DecisionTreeRegressor", 2000, 1, 200, "unclear", True, "may or may not help"),
    ],
)
def test_a_curve_is_read(project, estimator, rows, width, noise, trend, overfits, words):
    study = STUDY.format(estimator=estimator, rows=rows, width=width, noise=noise)
    models = project.dataset(study).models
    reading = models["m"].learning_curve.reading
    assert (reading.trend, reading.overfits) == (trend, overfits)
    assert words in reading.text
    assert models["baseline"].learning_curve.reading is None


@pytest.mark.parametrize(("metric", "scorer"), [("mae", mean_absolute_error), ("r2", r2_score)])
def test_the_stated_gain_is_that_of_plain_fits_whichever_way_the_metric_runs(
    project, metric, scorer
):
    text = f"""
        datasets.d.builtin = "diabetes"
        models.m.estimator = "Ridge"
        [evaluation]
        metrics = ["{metric}"]
        split.method = "holdout"
        learning_curve.sizes = [0.1, 1.0]
    """
    x, y = load_diabetes(return_X_y=True)
    fewer, more = (
        scorer(y[split.test], Ridge().fit(x[split.train], y[split.train]).predict(x[split.test]))
        for (split,) in project.experiment(text).curve
    )
    reading = project.dataset(text).models["m"].learning_curve.reading
    said = re.search(r"would probably help: .* improved by ([\d.]+) \(([\d.]+) to", reading.text)
    assert float(said[1]) == pytest.approx(abs(more - fewer), rel=0.03)
    assert 0 < float(said[2]) < float(said[1])


def least_squares(project, rows, width, evaluation="", dataset=""):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, width))).add_prefix("x")
    features = json.dumps(list(table))
    table = table.assign(y=table.iloc[:, :5].sum(axis=1) + rng.normal(size=rows), day=range(rows))
    project.write("d.csv", table)
    return project.dataset(f"""
        datasets.d = {{ path = "d.csv", target = "y", features = {features}{dataset} }}
        models.m.estimator = "LinearRegression"
        [evaluation]
        metrics = ["mse"]
        {evaluation}
        """)


@pytest.mark.parametrize(
    ("rows", "split", "trained", "spoken"),
    [
        (500, "repeats = 1", 400, "500 rows"),
        (500, 'method = "holdout"', 375, "500 rows"),
        (625, "repeats = 1, test_size = 0.2", 400, "500 rows outside the final test set"),
    ],
)
def test_a_steep_curve_says_what_a_fit_on_all_rows_gains(project, rows, split, trained, spoken):
    dataset = least_squares(project, rows, 100, f"split = {{ {split} }}")
    # With p normal features and an intercept, least squares adds about p / (n − p − 2) to the MSE.
    truth = 100 / (trained - 102) - 100 / (500 - 102)
    assert truth / 2 < dataset.models["m"].learning_curve.full_fit_gain < 2 * truth
    assert f"fitted on all {spoken}, it is probably better by about 0." in dataset.conclusion.text
    assert trained_on(dataset) == f"{trained} ({trained / 500:.0%}) of the {spoken}"


@pytest.mark.parametrize(
    ("width", "evaluation", "more"),
    [
        (5, "split.repeats = 1", ""),
        (100, "split.folds = 2", ', time = "day"'),
        (100, 'split = { method = "holdout", test_size = 0.6 }', ""),
        (100, "split.repeats = 1\nlearning_curve.sizes = [0.4, 0.6]", ""),
        (100, "split.repeats = 1\nlearning_curve.sizes = [0.3, 1.0]", ""),
    ],
    ids=["flat", "in time", "too far", "stops short", "too few sizes"],
)
def test_nothing_is_promised_without_grounds(project, width, evaluation, more):
    dataset = least_squares(project, 500, width, evaluation, more)
    assert dataset.models["m"].learning_curve.full_fit_gain is None
    assert "probably better" not in dataset.conclusion.text
