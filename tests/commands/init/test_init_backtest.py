"""`init` recognises a backtest, its models, their intervals and its history."""

import pytest
import tomli

from evalreport.commands.init.quantiles import quantile_columns
from tests.topics.forecast.backtests import backtest, series

HISTORY = series()
TABLE = backtest(HISTORY)
INTERVAL = {"0.1": "M-lo-80", "0.9": "M-hi-80"}


def started(project, table, *options):
    project.write("cv.csv", table)
    done = project.invoke("init", "cv.csv", "--target", "y", *options)
    assert done.returncode == 0, done.stderr
    return tomli.loads((project.folder / "cv.toml").read_text())


def test_the_history_beside_a_backtest_is_found_if_its_values_agree(project):
    project.write("sales.csv", HISTORY)
    project.write("other.csv", HISTORY.assign(y=HISTORY.y * 2))
    study = started(project, TABLE)

    assert study["datasets"]["cv"]["history"] == "sales.csv"
    assert study["evaluation"]["baseline"] == {"strategy": "seasonal_naive", "period": 12}
    assert study["evaluation"]["metrics"][0] == "mase"
    assert study["models"] == {
        "Naive": {"predictions": {"column": "Naive"}},
        "M": {"predictions": {"column": "M", "quantiles": INTERVAL}},
    }


def test_a_history_that_cannot_be_verified_must_be_named(project):
    project.write("train.csv", HISTORY[HISTORY.ds <= TABLE.cutoff.min()])
    study = started(project, TABLE)
    assert "history" not in study["datasets"]["cv"]
    assert study["evaluation"]["baseline"] == {"model": "Naive"}

    (project.folder / "cv.toml").unlink()
    assert (
        started(project, TABLE, "--history", "train.csv")["datasets"]["cv"]["history"]
        == "train.csv"
    )


def test_other_names_are_recognised_and_other_columns_are_no_models(project):
    table = TABLE.rename(columns={"unique_id": "shop", "ds": "month", "cutoff": "forecast_date"})
    study = started(
        project, table.assign(horizon=1, price=2.5, Gappy=table.M.where(table.index > 3))
    )

    dataset = study["datasets"]["cv"]
    assert (dataset["series"], dataset["time"], dataset["cutoff"]) == (
        "shop",
        "month",
        "forecast_date",
    )
    assert list(study["models"]) == ["Naive", "M"]


def test_intervals_in_a_table_with_no_cutoffs_are_no_features(project):
    study = started(project, TABLE[["y", "M", *INTERVAL.values()]])
    assert study["models"] == {"M": {"predictions": {"column": "M", "quantiles": INTERVAL}}}


@pytest.mark.parametrize(
    ("names", "levels"),
    [
        (["A-lo-95", "A-hi-95"], [0.025, 0.975]),
        (["A-lo-80.0", "A-median", "A-hi-80.0"], [0.1, 0.5, 0.9]),
        (["A-q-10", "A-q-90"], [0.1, 0.9]),
        (["A-ql0.25", "A-ql0.75"], [0.25, 0.75]),
    ],
)
def test_the_libraries_names_of_quantiles_are_read(names, levels):
    assert quantile_columns(names) == {"A": dict(zip(levels, names, strict=True))}


@pytest.mark.parametrize("names", [("0.1", "0.9"), ("p10", "P90")])
def test_quantiles_that_name_no_model_belong_to_the_only_one(project, names):
    table = TABLE.drop(columns="Naive").rename(
        columns=dict(zip(INTERVAL.values(), names, strict=True))
    )
    quantiles = dict(zip(INTERVAL, names, strict=True))
    assert started(project, table)["models"] == {
        "M": {"predictions": {"column": "M", "quantiles": quantiles}}
    }


def test_bounds_of_no_level_and_copies_of_the_target_are_no_models(project):
    names = {"M": "yhat", "M-lo-80": "yhat_lower", "M-hi-80": "yhat_upper"}
    study = started(project, TABLE.rename(columns=names).assign(actual=TABLE.y))
    assert list(study["models"]) == ["Naive", "yhat"]


def test_a_table_with_a_row_for_each_model_is_refused(project):
    keys = ["unique_id", "ds", "cutoff", "y"]
    project.write("cv.csv", TABLE.melt(keys, ["Naive", "M"], "model"))
    done = project.invoke("init", "cv.csv", "--target", "y")
    assert "give each model a column of its own" in done.stderr


@pytest.mark.parametrize("spelling", ["%m/%d/%Y", "%d/%m/%Y"])
def test_the_season_is_found_while_the_order_of_day_and_month_is_open(project, spelling):
    project.write("sales.csv", HISTORY.to_csv(index=False, date_format=spelling))
    study = started(project, TABLE.to_csv(index=False, date_format=spelling))

    assert study["datasets"]["cv"]["history"] == "sales.csv"
    assert study["evaluation"]["baseline"] == {"strategy": "seasonal_naive", "period": 12}
