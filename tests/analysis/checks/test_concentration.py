"""The check for a loss that a few rows make most of."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from evalreport.analysis.checks.concentration import MEAN_LOSSES, heaviest
from evalreport.metrics.arguments import MAKERS
from evalreport.metrics.table import known_names

CODE = "concentrated-loss"


def rate(draw, rows, **how):
    random = np.random.default_rng(0)
    return np.mean(
        [len(heaviest(draw(random, rows), np.ones(rows), **how)) > 0 for _ in range(300)]
    )


def log_losses(spread, centre):
    def draw(random, rows):
        odds = random.normal(centre, spread, rows)
        return np.logaddexp(0, np.where(random.random(rows) < special.expit(odds), -odds, odds))

    return draw


@pytest.mark.parametrize("rows", [50, 60, 100, 500, 5000])
def test_normal_errors_and_sound_classifiers_almost_never_fire(rows):
    assert rate(lambda random, n: random.normal(size=n) ** 2, rows) <= 0.01
    assert rate(lambda random, n: 1.0 * (random.random(n) < 0.02), rows) == 0
    for spread, centre in (2, 0), (15, 0), (1.5, -5):
        assert rate(log_losses(spread, centre), rows, is_log_loss=True) <= 0.01


@pytest.mark.parametrize("rows", [100, 200, 500])
def test_squared_lognormal_errors_mostly_fire(rows):
    assert rate(lambda random, n: random.lognormal(size=n) ** 2, rows) > 0.6


def test_every_metric_that_is_named_exists():
    assert set(MEAN_LOSSES) <= {*known_names(), *MAKERS, "mean_mark"}


def messages(project, table, metric, dataset="", predictions='{ column = "said" }', more=""):
    project.write("d.csv", table)
    task = "classification" if table.y.nunique() == 2 else "regression"
    text = f"""
        datasets.d = {{ path = "d.csv", target = "y", task = "{task}" {dataset} }}
        evaluation.metrics = ["{metric}"]
        models.m.predictions = {predictions}
        {more}
    """
    return [finding.message for finding in project.dataset(text).findings if finding.code == CODE]


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    y = random.normal(50, 5, 200)
    return pd.DataFrame({"x": random.normal(size=200), "y": y, "said": y + random.normal(size=200)})


@pytest.mark.parametrize(
    "metric",
    ["rmse", "mse", "mae", "r2", "mape", "wape", "explained_variance", "d2_absolute_error_score"],
)
def test_it_counts_the_rows_that_make_most_of_a_loss(project, table, metric):
    assert messages(project, table, metric) == []
    table.loc[:4, "said"] = table.y[:5] + 10_000
    (message,) = messages(project, table, metric)
    assert "comes from 3 of 200 test rows, so its interval may be too short" in message
    assert messages(project, table, "median_absolute_error") == []


def test_weights_count(project, table):
    table.loc[0, "said"] += 100
    assert messages(project, table.assign(w=[0] + [1] * 199), "rmse", ', weight = "w"') == []
    table.loc[0, "said"] = table.y[0] + 2
    (message,) = messages(project, table.assign(w=[90] + [1] * 199), "rmse", ', weight = "w"')
    assert "1 of 200 test rows" in message


def test_a_few_groups_count_unless_they_are_merely_large(project, table):
    table = pd.concat([table] * 5, ignore_index=True).assign(x=range(1000))
    large = table.assign(g=np.maximum(np.arange(1000) // 10, 60))
    assert messages(project, large, "rmse", ', group = "g"') == []
    table.loc[:49, "said"] = table.y[:50] + 12
    (message,) = messages(project, table.assign(g=np.arange(1000) // 25), "rmse", ', group = "g"')
    assert "2 of 40 groups" in message


def test_an_external_set_is_checked_too(project, table):
    project.write("e.csv", table.assign(x=table.x + 0.01, y=[900, *table.y[1:]]))
    project.write("d.csv", table)
    text = """
        datasets.d = { path = "d.csv", target = "y", external.there = "e.csv" }
        evaluation = { metrics = ["rmse"], learning_curve = false, split.repeats = 1 }
        models.m.estimator = "LinearRegression"
    """
    (message,) = [f.message for f in project.dataset(text).findings if f.code == CODE]
    assert "1 of 200 test rows in there" in message


def test_a_classifier_needs_undue_confidence_or_uneven_prices(project):
    y = np.arange(200) % 2
    table = pd.DataFrame({"x": range(200), "y": y, "p": np.where(y, 0.999, 0.001), "price": 1.0})
    given = '{ probability = "p" }'
    table.loc[1, "p"] = 0.01
    assert messages(project, table, "log_loss", predictions=given) == []
    table.loc[1, "p"] = 1e-9
    assert "confident mistakes" in messages(project, table, "log_loss", predictions=given)[0]
    prices = '{ false_positive = 1, false_negative = "price" }'
    cost = f'metrics.c = {{ builtin = "cost", params = {prices} }}'
    table.loc[:23, "p"] = 0.4
    assert messages(project, table, "c", predictions=given, more=cost) == []
    table.loc[1, "price"] = 500
    assert "1 of 200" in messages(project, table, "c", predictions=given, more=cost)[0]


def test_a_mean_mark_is_checked_by_item(project):
    project.write("m.csv", pd.DataFrame({"id": range(100), "cents": [400, 300] + [2.5, 3] * 49}))
    text = """
        datasets.d = { task = "scores", id = "id" }
        evaluation.metrics = ["cents"]
        metrics.cents = { column = "cents", higher_is_better = false }
        models.m.scores = "m.csv"
    """
    (message,) = [f.message for f in project.dataset(text).findings if f.code == CODE]
    assert "2 of 100 items" in message
