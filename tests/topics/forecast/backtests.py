"""Made-up series and backtests of them, and a way to evaluate a study that has both."""

import numpy as np
import pandas as pd

import evalreport

DATASET = {"target": "y", "time": "ds", "series": "unique_id", "task": "regression"}
SEASONAL = {"strategy": "seasonal_naive", "period": 12}
KEYS = ["unique_id", "cutoff", "ds"]


def series(count=6, months=60, seed=0):
    """Monthly series of unlike sizes, with a season and a drift."""
    random, dates = (
        np.random.default_rng(seed),
        pd.date_range("2015-01-01", periods=months, freq="MS"),
    )
    ids, steps = np.indices((count, months)).reshape(2, -1)
    walk = random.normal(size=(count, months)).cumsum(axis=1).ravel()
    y = (1 + ids) * (100 + 20 * np.sin(steps * np.pi / 6) + walk + random.normal(0, 3, len(ids)))
    return pd.DataFrame({"unique_id": [f"s{i}" for i in ids], "ds": dates[steps], "y": y.round(3)})


def backtest(history, windows=3, horizon=4, step=None, seed=1):
    """The last windows of each series, with the last value and a noisy guess that has intervals."""
    parts = []
    for _, rows in history.groupby("unique_id"):
        for end in len(rows) - (step or horizon) * np.arange(windows)[::-1]:
            known = rows.iloc[end - horizon - 1]
            parts.append(rows[end - horizon : end].assign(cutoff=known.ds, Naive=known.y))
    table = pd.concat(parts, ignore_index=True)[["unique_id", "ds", "cutoff", "y", "Naive"]]
    guess = (table.y * np.random.default_rng(seed).normal(1, 0.04, len(table))).round(3)
    return table.assign(**{"M": guess, "M-lo-80": guess * 0.95, "M-hi-80": guess * 1.05})


GUESS = {"predictions": {"column": "M", "quantiles": {"0.1": "M-lo-80", "0.9": "M-hi-80"}}}
NAIVE = {"predictions": {"column": "Naive"}}


def study(table, history=None, models=None, dataset=None, **evaluation):
    """The tables of a study of frames. It is a backtest if the table has cutoffs."""
    keys = {"cutoff": "cutoff", "history": history} if "cutoff" in table else {}
    return {
        "datasets": {"d": {"table": table, **DATASET, **keys, **(dataset or {})}},
        "evaluation": {"metrics": ["mae"], "learning_curve": False, **evaluation},
        "models": models or {"m": GUESS, "naive": NAIVE},
    }


def run(*arguments, **keys):
    return evalreport.evaluate(study(*arguments, **keys), jobs=1, cache=None)


def result(*arguments, **keys):
    return run(*arguments, **keys).results.datasets["d"]


def forecasts(report, table, model):
    """A model's predictions, beside the rows of the table that they are for."""
    made = report.predictions().query("model == @model").set_index("id")
    return table.join(made.drop(columns="actual"), how="inner")
