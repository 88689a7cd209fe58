"""Which of a forecast's columns are leaks, and which count its time."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evalreport.analysis.checks import columns, leaks
from tests.topics.forecast.test_forecasts import study


def stores(sizes=(10, 100, 1000), noise=0.3):
    """Stores of very different sizes, each with a strong week."""
    random, days, parts = np.random.default_rng(0), pd.date_range("2023-01-01", periods=300), []
    for store, size in enumerate(sizes):
        level = 5 + 2 * np.sin(np.arange(300) * 2 * np.pi / 7) + random.normal(0, noise, 300)
        parts.append(pd.DataFrame({"day": days, "store": f"s{store}", "y": size * level}))
    return pd.concat(parts, ignore_index=True)


def leaks_in(project, table):
    project.write("d.csv", table.dropna())
    return [remark.message for remark in leaks.leaky_feature(project.experiment(study()))]


def lag(table, steps):
    return table.groupby("store").y.shift(steps)


@pytest.mark.parametrize("noise", [0.3, 0.01])
@pytest.mark.parametrize("steps", [7, 14])
def test_a_lag_is_no_leak_however_well_it_predicts(project, noise, steps):
    table = stores(noise=noise)
    assert not leaks_in(project, table.assign(past=lag(table, steps)))


def test_a_sum_of_lags_is_no_leak_but_one_with_the_change_since_is(project):
    table = stores(noise=0)
    assert not leaks_in(project, table.assign(a=lag(table, 15), b=lag(table, 16)))
    table = stores()
    said = leaks_in(project, table.assign(a=lag(table, 15), b=(table.y - lag(table, 15)) / 2))
    assert said[0].startswith('A weighted sum of "a" and "b"')


def test_what_tells_series_apart_is_no_leak(project):
    table = stores([3**power for power in range(12)])
    size = table.groupby("store").y.transform("mean")
    assert stats.spearmanr(size, table.y).statistic > 0.99
    assert not leaks_in(project, table.assign(size=size, known=np.log(lag(table, 14))))


@pytest.mark.parametrize("blur", [0, 0.01])
def test_a_leak_is_found_even_in_another_unit_for_each_series(project, blur):
    table = stores()
    blurred = table.y * np.random.default_rng(1).normal(1, blur, len(table))
    assert '"copy" (an R² of' in leaks_in(project, table.assign(copy=blurred))[0]
    takings = blurred * table.store.map({"s0": 100, "s1": 10, "s2": 1})
    ranks = table.assign(x=takings).groupby("store")[["x", "y"]].rank()
    said = f"a rank correlation of {ranks.x.corr(ranks.y):.3f} within series"
    assert said in leaks_in(project, table.assign(takings=takings))[0]


def counted(project, correlation, name="t", roles="", split="{ folds = 3, horizon = 14 }"):
    """The remarks on a series with a counter, whose target has this correlation with time."""
    steps = np.arange(120)
    x, noise = np.random.default_rng(0).normal(size=(2, 120))
    noise -= np.polyval(np.polyfit(steps, noise, 1), steps)
    y = correlation * stats.zscore(steps) + np.sqrt(1 - correlation**2) * stats.zscore(noise)
    days = pd.date_range("2023-01-01", periods=120)
    project.write("d.csv", pd.DataFrame({"day": days, name: steps, "x": x, "w": x**2, "y": y}))
    text = study(f'time = "day"\nweight = "w"\n{roles}', '["mae"]', split, '"best"')
    return columns.id_like_feature(project.experiment(text))


@pytest.mark.parametrize(
    ("correlation", "severity"), [(0.49, "note"), (0.51, "warning"), (-0.51, "warning")]
)
def test_a_forecast_says_that_it_left_a_counter_out(project, correlation, severity):
    (remark,) = counted(project, correlation)
    assert remark.severity == severity
    assert remark.message.startswith('No model gets "t", since')
    assert ("has a trend" in remark.message) == (severity == "warning")


@pytest.mark.parametrize(
    "changed",
    [
        {"roles": 'features = ["t", "x"]'},
        {"roles": 'drop = ["t"]'},
        {"name": "row_id"},
        {"split": '{ method = "kfold" }'},
    ],
)
def test_a_counter_that_is_kept_or_dropped_or_an_id_needs_no_word(project, changed):
    assert counted(project, 0.9, **changed) == []
