"""The calibration slope and intercept of probabilities at or near 0 and 1, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special

from evalreport.metrics.statistic import NotAvailable
from evalreport.report.blocks import leaves
from evalreport.report.view import dataset_views
from evalreport.topics.calibration import section
from tests.metrics.test_evidence import logistic, sample, score


def test_they_decide_neither_coefficient_and_the_card_counts_them(project, case):
    results = project.results(case("calibration-zero-one"))
    rows = pd.read_csv(project.folder / "data.csv").query("0 < forest < 1")
    logit = special.logit(rows.forest.to_numpy())
    slope = logistic(rows.y.to_numpy(), sm.add_constant(logit))
    intercept = logistic(rows.y.to_numpy(), np.ones(len(rows)), offset=logit)

    forest = results.datasets["d"].models["forest"]
    curve = forest.curves.calibration
    assert (curve.slope.value, curve.intercept.value) == pytest.approx((slope, intercept))
    assert forest.metrics["calibration_slope"].value == pytest.approx(slope)
    assert forest.metrics["calibration_intercept"].value == pytest.approx(intercept)
    (view,) = dataset_views(results)
    of_forest, of_a = ([*leaves(section.of_model(view, model))][-1] for model in ("forest", "a"))
    assert of_forest.columns[-1] == "Rows given exactly 0 or 1"
    assert of_forest.rows[0][-1].plain == "73 (2 wrong)"
    assert "exactly" not in str(of_a)


def test_a_tiny_probability_counts_as_it_is():
    ill, chance = sample(0)
    chance[ill.argmax()] = 1e-14
    x, y = sm.add_constant(special.logit(chance)), ill * 1
    expected = sm.Logit(y, x).fit(disp=False).params[-1]
    assert score("calibration_slope", ill, chance) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["calibration_slope", "calibration_intercept"])
def test_a_model_that_is_always_certain_has_neither(metric):
    ill, chance = sample(0)
    with pytest.raises(NotAvailable, match="every probability is exactly 0 or 1"):
        score(metric, ill, chance.round())


def test_one_other_probability_gives_no_slope():
    ill, chance = sample(0)
    with pytest.raises(NotAvailable, match="apart from those of exactly 0 or 1, every row"):
        score("calibration_slope", ill, np.where(abs(chance - 0.5) < 0.3, 1 / 3, chance.round()))
