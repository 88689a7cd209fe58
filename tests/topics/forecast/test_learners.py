"""Lags and forecasters read only what was known at the cutoff, and forecast the next steps."""

import io
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evalreport
from evalreport.core.errors import InputError
from evalreport.data.history import History
from evalreport.data.panel import Panel
from tests.topics.forecast.backtests import (
    KEYS,
    SEASONAL,
    backtest,
    forecasts,
    result,
    run,
    series,
)

HISTORY = series(3)
LAGGED = {"estimator": "LinearRegression", "lags": [1, 12], "drop": ["unique_id"]}
SPLIT = {"folds": 2, "horizon": 5}
HAS_EXTRA = find_spec("statsforecast") is not None
with_statsforecast = pytest.mark.skipif(not HAS_EXTRA, reason="needs the extra forecast")


def forecaster(name, **params):
    return {"forecaster": f"statsforecast.models.{name}", "params": params}


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    """These tests are not about workers, which take seconds to import statsforecast."""
    monkeypatch.setattr("evalreport.execution.fits.Workload.stays_here", True)


def by_hand(known, steps, lags=(1, 12)):
    """Recursive forecasts of least squares on the lags, by series."""
    by_series = known.groupby("unique_id").y
    rows = pd.concat([known.y, *(by_series.shift(lag) for lag in lags)], axis=1).dropna().to_numpy()
    model, made = LinearRegression().fit(rows[:, 1:], rows[:, 0]), {}
    for name, values in by_series:
        values = list(values)
        for _ in range(steps):
            values.append(model.predict([[values[-lag] for lag in lags]])[0])
        made[name] = values[-steps:]
    return pd.DataFrame(made)


@pytest.mark.parametrize(("gap", "lags"), [(0, (1, 12)), (3, (1, 12)), (0, (2, 3))])
def test_lags_are_the_model_s_own_forecasts_past_the_training_rows(gap, lags):
    report = run(HISTORY, models={"a": LAGGED | {"lags": lags}}, split=SPLIT | {"gap": gap})
    for _, rows in forecasts(report, HISTORY, "a").groupby("split"):
        known = HISTORY[HISTORY.ds < rows.ds.min() - pd.DateOffset(months=gap)]
        made = rows.pivot(index="ds", columns="unique_id", values="prediction")
        np.testing.assert_allclose(made, by_hand(known, gap + 5, lags)[gap:])
    assert report.results.datasets["d"].primary("a").train is None


@settings(max_examples=8)
@given(
    seed=st.integers(0, 999),
    step=st.sampled_from([1, 3, 5]),
    window=st.integers(0, 2),
    lags=st.sets(st.integers(1, 13), min_size=1, max_size=3),
    missing=st.sampled_from([0, 0.1]),
    staggered=st.booleans(),
)
def test_no_forecast_moves_with_the_targets_after_its_cutoff(
    seed, step, window, lags, missing, staggered
):
    random, history = np.random.default_rng(seed), series(3, 48, seed)
    history = history.drop(index=[47, 94, 95] if staggered else [])
    table = backtest(history, horizon=3, step=step)[[*KEYS, "y"]]
    history = history[random.random(len(history)) >= missing]
    boosting = {
        "estimator": "HistGradientBoostingRegressor",
        "params": {"max_iter": 2, "min_samples_leaf": 3},
    }
    models = {
        "trees": boosting | {"lags": lags, "encode": {"ds": "calendar"}},
        "tuned": {
            "estimator": "Ridge",
            "lags": lags,
            "search": {"grid": {"alpha": [1, 1e6]}, "folds": 2},
        },
    } | ({"drift": forecaster("RandomWalkWithDrift")} if HAS_EXTRA else {})
    cutoffs = table.groupby("unique_id").cutoff.unique().map(lambda times: sorted(times)[window])

    def made(factor):
        changed = (
            rows.assign(y=rows.y.where(rows.ds <= rows.unique_id.map(cutoffs), rows.y * factor))
            for rows in (table, history)
        )
        report = run(*changed, models, baseline=SEASONAL, quantiles=[0.1, 0.9])
        assert not any(model.error for model in report.results.datasets["d"].models.values())
        return report.predictions().drop(columns=["actual"])

    before, after = made(1), made(-7)
    pd.testing.assert_frame_equal(before[before.split <= window], after[after.split <= window])
    assert window == 2 or not before.equals(after)


def test_a_missing_step_takes_the_value_of_a_period_before_or_else_the_last():
    steps, y = np.array([0, 2, 3, 5, 6, 8]), np.array([10.0, 12, 13, 15, 16, 99])
    history = History(y, 0 * steps, steps, steps, steps < 0, period=3)
    panel = Panel.of(history, np.arange(5), np.array([5]))
    np.testing.assert_array_equal(panel.values, [10, 10, 12, 13, 13, 15, 16, np.nan, np.nan])

    seasonal = Panel.of(replace(history, period=2), np.arange(5), np.array([5]))
    np.testing.assert_array_equal(seasonal.known(0), [10, 10, 12, 13, 12, 15, 16])


@pytest.mark.parametrize(
    "model",
    [LAGGED, pytest.param(forecaster("SeasonalNaive", season_length=12), marks=with_statsforecast)],
)
def test_a_short_series_falls_back_to_the_baseline_and_is_counted(model):
    history = HISTORY[(HISTORY.unique_id != "s2") | (HISTORY.ds >= "2018-12-01")].reset_index(
        drop=True
    )
    report = run(history, models={"a": model}, split=SPLIT, baseline=SEASONAL, quantiles=[0.1, 0.9])
    ours, y = forecasts(report, history, "a").query("unique_id == 's2'"), history.y.to_numpy()

    # The last known value, until there is one from a year before.
    np.testing.assert_allclose(ours.prediction, [*[y[-11]] * 5, *[y[-6]] * 4, y[-13]])
    (finding,) = [f for f in report.results.datasets["d"].warnings() if f.code == "naive-fallback"]
    assert "stands in for it in 10 test rows, of 1 series" in finding.message


@pytest.mark.parametrize(
    ("table", "model", "split", "cause"),
    [
        (HISTORY, LAGGED | {"lags": [55]}, SPLIT, "Use shorter lags"),
        (HISTORY, LAGGED, {"method": "kfold"}, "needs training rows that all come before"),
        (HISTORY.assign(lag_1=np.sin(HISTORY.y)), LAGGED, SPLIT, "and the dataset has one"),
        (HISTORY, {"predictions": {"column": "y"}, "lags": [1]}, SPLIT, "trains nothing"),
        (HISTORY, forecaster("Theta") | {"lags": [1]}, SPLIT, "not for a forecaster"),
        pytest.param(
            HISTORY,
            forecaster("Theta", season=12),
            SPLIT,
            "season_length",
            marks=with_statsforecast,
        ),
        pytest.param(
            HISTORY,
            forecaster("Theta") | {"features": ["unique_id"]},
            SPLIT,
            "reads only",
            marks=with_statsforecast,
        ),
    ],
    ids=range(7),
)
def test_what_cannot_work_is_refused_before_any_fit(table, model, split, cause):
    with pytest.raises(InputError, match=cause):
        run(table, models={"a": model}, split=split)


def test_the_first_rows_of_a_lagged_column_are_no_shift():
    noise = HISTORY.assign(y=np.random.default_rng(0).normal(50, 5, len(HISTORY)))
    table = noise.assign(before=noise.groupby("unique_id").y.shift(18))
    d = result(table, models={"a": {"estimator": "Ridge"}}, split={"folds": 2, "horizon": 12})
    assert "shift" in [check.code for check in d.checks]


@with_statsforecast
@pytest.mark.parametrize(
    ("name", "params"), [("Theta", {"season_length": 12}), ("ARIMA", {"order": (1, 1, 0)})]
)
def test_a_forecaster_gives_what_statsforecast_s_cross_validation_does(name, params):
    from statsforecast import StatsForecast, models

    history = (
        HISTORY.assign(price=np.random.default_rng(0).random(len(HISTORY)))
        if name == "ARIMA"
        else HISTORY
    )
    own = StatsForecast([getattr(models, name)(**params)], "MS")
    table = own.cross_validation(
        df=history, h=4, n_windows=3, step_size=2, level=[50, 95]
    ).reset_index(drop=True)
    model = forecaster(name, **params) | ({"features": ["price"]} if "price" in history else {})
    report = run(table, history, {"a": model}, quantiles=[0.025, 0.5, 0.75])

    made = forecasts(report, table, "a")
    ours = made[["prediction", "quantile_0.025", "quantile_0.5", "quantile_0.75"]]
    np.testing.assert_allclose(
        ours, made[[name, f"{name}-lo-95", name, f"{name}-hi-50"]], rtol=1e-7
    )


@with_statsforecast
def test_forecasters_are_searched_and_fail_as_other_models_do():
    models = {
        "tuned": forecaster("SeasonalNaive") | {"search": {"grid": {"season_length": [5, 12]}}},
        "plain": forecaster("WindowAverage", window_size=3),
        "broken": forecaster("NaNModel"),
    }
    d = result(
        HISTORY,
        models=models,
        split=SPLIT,
        baseline=SEASONAL,
        metrics=["mae", "coverage"],
        quantiles=[0.1, 0.9],
    )

    assert d.against_guessing("tuned").identical
    assert d.models["plain"].metrics["coverage"].reason == "The model gives no quantiles."
    assert "its forecast has NaN" in d.models["broken"].error


@with_statsforecast
def test_a_forecaster_s_fits_are_cached_by_what_they_read(project):
    project.write("d.csv", HISTORY)
    text = """
        datasets.d = { path = "d.csv", target = "y", time = "ds", series = "unique_id" }
        evaluation = { split = { folds = 2, horizon = 5 }, metrics = ["mae"] }
        models.a = { forecaster = "statsforecast.models.WindowAverage", params.window_size = 3 }
    """
    assert project.cached(text)[1] == 4
    assert project.cached(text.replace("= 3", "= 4"))[1] == 2
    assert project.cached(text.replace('"mae"', '"mae", "rmse"'))[1] == 0
    project.write(
        "d.csv", HISTORY.assign(unique_id=np.roll(HISTORY.unique_id.to_numpy(object), 1)).iloc[:]
    )
    assert project.cached(text)[1] == 4


def test_a_pipeline_that_drops_the_lags_is_refused():
    first = make_column_transformer((OneHotEncoder(), ["unique_id"]))
    model = {"estimator": make_pipeline(first, LinearRegression()), "lags": [1]}
    with pytest.raises(InputError, match="which its first step drops"):
        run(HISTORY, models={"a": model}, split=SPLIT)


def test_a_test_step_with_no_row_does_not_borrow_another_s_calendar():
    days = pd.date_range("2024-01-01", periods=140)
    y = 50 + 40.0 * (days.day_of_week == 5) + np.random.default_rng(0).normal(0, 0.1, 140)
    table = pd.DataFrame({"unique_id": "a", "ds": days, "y": y, "busy": days.day_of_week == 5})
    table["y"] += table.y.shift(1, fill_value=50) / 2
    # The last Friday has no row, and the next row is a busy Saturday.
    table = table.drop(index=137).reset_index(drop=True)
    model = {"estimator": "LinearRegression", "lags": [1], "features": ["busy"]}
    made = forecasts(
        run(table, models={"a": model}, split=SPLIT, baseline=SEASONAL | {"period": 7}), table, "a"
    )

    saturday = made[made.ds == days[138]]
    assert saturday.prediction.item() == pytest.approx(saturday.y.item(), abs=5)


@with_statsforecast
def test_conformal_intervals_are_those_of_statsforecast_and_can_be_saved(project):
    from statsforecast import StatsForecast, models, utils

    intervals = utils.ConformalIntervals(h=5, n_windows=3)
    own = StatsForecast([models.WindowAverage(3, "W", intervals)], "MS")
    model = forecaster("WindowAverage", window_size=3, prediction_intervals={"n_windows": 3})
    saved(project, model, quantiles=[0.1, 0.9])

    np.testing.assert_allclose(
        predicted(project, HISTORY)[["quantile_0.1", "quantile_0.9"]],
        own.forecast(df=HISTORY, h=5, level=[80])[["W-lo-80", "W-hi-80"]],
    )
    model["params"]["prediction_intervals"] = True
    with pytest.raises(InputError, match="must be a table such as"):
        run(HISTORY, models={"a": model}, split=SPLIT)


@with_statsforecast
def test_a_forecaster_reads_yes_and_no_as_one_and_zero():
    flags = np.random.default_rng(0).random(len(HISTORY)) < 0.3
    model = forecaster("ARIMA", order=(1, 0, 0)) | {"features": ["offer"]}
    scores = [
        result(HISTORY.assign(offer=offer), models={"a": model}, split=SPLIT).primary("a").value
        for offer in (flags, 1.0 * flags)
    ]
    assert scores[0] == pytest.approx(scores[1])


def saved(project, model, table=HISTORY, **keys):
    run(table, models={"a": model}, split=SPLIT, **keys).fit(
        "a", output=project.folder / "a.joblib"
    )


def predicted(project, table, *options):
    project.write("new.csv", table)
    done = project.invoke("predict", "a.joblib", "new.csv", *options)
    return pd.read_csv(io.StringIO(done.stdout)) if done.returncode == 0 else done.stderr


def test_a_saved_model_with_lags_forecasts_the_next_steps(project):
    known = HISTORY[HISTORY.ds < "2019-07-01"]
    saved(project, LAGGED, known)
    later = HISTORY[HISTORY.ds >= "2019-07-01"]

    def wide(made):
        return made.pivot(index="ds", columns="unique_id", values="prediction")

    next_steps = wide(predicted(project, known, "--steps", "3"))
    assert list(next_steps.index) == ["2019-07-01", "2019-08-01", "2019-09-01"]
    np.testing.assert_allclose(next_steps, by_hand(known, 3))
    shuffled = later.drop(columns="y").sample(frac=1, random_state=0)
    np.testing.assert_allclose(wide(predicted(project, shuffled)), by_hand(known, 6))

    # Newer values take the place of its forecasts, without a new fit.
    newer = predicted(project, later.assign(y=later.y.where(later.ds < "2019-12-01")))
    lags = HISTORY.groupby("unique_id").y.agg(
        lag_1=lambda y: y.iloc[-2], lag_12=lambda y: y.iloc[-13]
    )
    np.testing.assert_allclose(
        newer.prediction, joblib.load(project.folder / "a.joblib").predict(lags)
    )
    assert list(newer.id) == [5, 11, 17]


@pytest.mark.parametrize(
    "times",
    [
        pd.bdate_range("2024-01-01", periods=63),
        pd.date_range("2015-01-31", periods=63, freq="ME"),
        pd.date_range("2024-01-01", periods=63, freq="h"),
        pd.Index(range(1, 64)),
    ],
    ids=["weekdays", "month ends", "hours", "numbers"],
)
def test_the_next_steps_keep_to_the_series_clock(project, times):
    table = HISTORY.assign(ds=np.tile(times[:60], 3))
    saved(project, LAGGED, table)
    made = predicted(project, table[:60], "--steps", "3").ds
    assert list(
        made if times.dtype.kind == "i" else pd.to_datetime(made, format="ISO8601")
    ) == list(times[60:])


def test_a_forecast_of_one_later_time_is_that_of_the_steps_up_to_it(project):
    model = {"estimator": "Ridge", "lags": [1], "encode": {"ds": "calendar"}}
    table = HISTORY.assign(size=HISTORY.unique_id.str[1].astype(int) ** 2)
    saved(project, model, table)
    every = predicted(project, table).query("ds == '2020-04-01'")

    alone = predicted(
        project, table[["unique_id", "size"]].drop_duplicates().assign(ds="2020-04-01")
    )
    np.testing.assert_allclose(alone.prediction, every.prediction)


def test_newer_values_that_leave_a_hole_in_the_lags_are_refused(project):
    saved(project, LAGGED, HISTORY[HISTORY.ds < "2019-01-01"])
    assert "skips 9 steps" in predicted(project, HISTORY[HISTORY.ds >= "2019-10-01"])


def test_the_next_hours_keep_their_zone_over_a_change_of_the_clocks(project):
    hours = pd.date_range("2024-03-29", periods=63, freq="h", tz="Europe/Paris")
    table = HISTORY.assign(ds=np.tile(hours[:60].astype(str), 3))
    saved(project, LAGGED, table)
    assert list(predicted(project, table[:60], "--steps", "3").ds) == list(hours[60:].astype(str))


def test_predict_says_what_a_forecast_lacks(project):
    table = HISTORY.assign(price=np.random.default_rng(0).random(len(HISTORY)))
    saved(project, LAGGED, table)

    assert 'needs the future of "price"' in predicted(project, table)
    assert "has no time after 2019-12-01" in predicted(project, table.drop(columns="y"))
    stranger = pd.DataFrame({"unique_id": ["s9"], "ds": ["2020-01-01"], "price": [0.5]})
    assert "a series that the model has no value of" in predicted(project, stranger)


@with_statsforecast
def test_a_saved_forecaster_forecasts_as_statsforecast_does(project):
    from statsforecast import StatsForecast
    from statsforecast.models import SeasonalNaive

    saved(project, forecaster("SeasonalNaive", season_length=12), quantiles=[0.1, 0.9])
    own = StatsForecast([SeasonalNaive(12)], "MS").forecast(df=HISTORY, h=5, level=[80])
    made = predicted(project, HISTORY)[["prediction", "quantile_0.1", "quantile_0.9"]]
    np.testing.assert_allclose(
        made, own[["SeasonalNaive", "SeasonalNaive-lo-80", "SeasonalNaive-hi-80"]]
    )


def test_a_blend_of_forecasts_is_scored_and_says_why_it_cannot_be_saved():
    models = {"a": LAGGED, "b": LAGGED | {"lags": [12]}, "both": {"blend": ["a", "b"]}}
    report = run(HISTORY, models=models, split=SPLIT)
    a, b, both = (forecasts(report, HISTORY, name).prediction for name in models)

    np.testing.assert_allclose(both, (a + b) / 2)
    with pytest.raises(evalreport.FitFailed, match="forecasts from its own past"):
        report.fit("both")


@pytest.mark.system
@with_statsforecast
def test_a_forecaster_runs_on_workers_and_nothing_else_imports_statsforecast(project, monkeypatch):
    monkeypatch.undo()
    project.write("d.csv", HISTORY)
    text = """
        datasets.d = { path = "d.csv", target = "y", time = "ds", series = "unique_id" }
        evaluation = { split = { folds = 2, horizon = 5 }, baseline = "naive", timeout = 60 }
    """
    d = project.dataset(text + '    models.a.forecaster = "statsforecast.models.Naive"')
    assert d.against_guessing("a").identical

    project.write("lags.toml", text + '    models.a = { estimator = "Ridge", lags = [1] }')
    code = "import evalreport, sys; evalreport.evaluate('lags.toml', cache=None, jobs=1)"
    code += "; assert 'statsforecast' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=project.folder, check=True)
