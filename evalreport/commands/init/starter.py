"""A starter study for a table with a target: its guessed columns, metrics, split and models."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from evalreport.commands.init.backtest import BacktestLayout, backtest_in
from evalreport.commands.init.outline import Outline, outline_of
from evalreport.commands.init.text import Draft, safe_names, unreserved
from evalreport.commands.init.writing import (
    Started,
    check_new,
    read_options,
    with_option,
    write_study,
)
from evalreport.core.errors import InputError, Refused
from evalreport.data.io.sources import read_file
from evalreport.data.parsing.cells import Cells
from evalreport.metrics.prediction import Array
from evalreport.results.base import TaskName
from evalreport.tasks import task_named
from evalreport.tasks.labels import fold
from evalreport.tasks.task import Task

_ONE_REPEAT_ROWS, _HOLD_OUT_ROWS = 5_000, 100_000
# Past this many rows, boosting sets some aside to stop early, and needs each class among them.
_EARLY_STOPPING_ROWS = 10_000
# The estimator and the parameters of each model, by its name.
StarterModels = dict[str, tuple[str, dict[str, object]]]


def init(
    data: Path,
    target: str,
    output: Path | None,
    task: TaskName | None,
    read: Mapping[str, object],
    history: Path | None = None,
) -> Started:
    """Writes a study that predicts `target`. `read` has the options for reading the file."""
    name = re.sub(r"[^\w-]+", "_", data.name.partition(".")[0]).strip("_")[:50] or "data"
    name = unreserved(name, "data")
    study = output or Path(f"{name}.toml")
    check_new(study)
    spec, is_forecast = read_options(read, str(data)), task is None or task_named(task).forecasts
    try:
        cells = Cells(read_file(data, target, spec), spec)
        layout = backtest_in(cells, target, data, history) if is_forecast else None
        if history and not layout:
            raise Refused('has no column of cutoffs, such as "cutoff", which --history goes with.')
        outline = layout or outline_of(cells, target, task)
    except Refused as refusal:
        raise InputError([with_option(refusal.problem(data, ""))]) from None
    path = _from_study(data, study)
    if isinstance(outline, BacktestLayout):
        return _of_backtest(outline, name, study, data, read)
    checked = write_study(study, _draft(name, path, read, outline), str(data))
    answers = [
        f'Took "{column}" for the answers of another tool: it is scored, and is no feature.'
        for keys in outline.answers.values()
        for column in keys.values()
    ]
    dropped = [f'Dropped "{column}". {reason}' for column, reason in outline.dropped.items()]
    hints = Draft("hints.toml.jinja", {"outline": outline}).text().splitlines()
    return Started(study, checked, [*answers, *dropped, *_warnings(outline), *hints])


def _from_study(data: Path, study: Path) -> Path:
    return Path(os.path.relpath(data.parent.resolve() / data.name, study.parent.resolve()))


def _of_backtest(
    layout: BacktestLayout, name: str, study: Path, data: Path, read: Mapping[str, object]
) -> Started:
    left_out = [f'Left out "{column}". {reason}' for column, reason in layout.left_out.items()]
    metrics, models = (
        ["mase" if layout.has_history else "mae", "wape", "bias"],
        safe_names(layout.models, "model", ()),
    )
    of_quantiles = ["coverage", "wql"] if layout.levels[1:] else ["wql"] * len(layout.levels)
    has_points = all("column" in keys for keys in layout.models.values())
    # A naive forecast in the table is the baseline, which would otherwise stand there twice.
    rules = ("seasonalnaive",) if layout.period > 1 else ("naive", "seasonalnaive")
    naive = sorted((column for column in models if fold(column) in rules), key=fold)
    values = {
        "title": f"Forecasting {layout.target}",
        "name": name,
        "path": _from_study(data, study).as_posix(),
        "history": layout.history and _from_study(layout.history, study).as_posix(),
        "likely": _from_study(layout.candidates[0], study).as_posix()
        if layout.candidates
        else "FILE",
        "read": read,
        "layout": layout,
        "left_out": left_out,
        "metrics": [*metrics, *of_quantiles] if has_points else [*of_quantiles[::-1], *metrics],
        "models": models,
        "rival": models[naive[-1]] if naive and len(models) > 1 else None,
    }
    checked = write_study(study, Draft("backtest.toml.jinja", values), str(data))
    remarks = [f'Took it for a backtest, with the cutoffs in "{layout.cutoff}".']
    if layout.history:
        remarks.append(f"Took the series' earlier values from {layout.history}.")
    elif not layout.has_history:
        files = " or ".join(str(path) for path in layout.candidates[:3])
        maybe = f" They may be in {files}." * bool(files)
        remarks.append(f"MASE and the naive forecasts need the earlier values as history.{maybe}")
    return Started(study, checked, [*remarks, *left_out])


def _draft(name: str, path: Path, read: Mapping[str, object], outline: Outline) -> Draft:
    metrics, models = _metrics_and_models(outline.task, outline.y)
    metrics += ["coverage", "quantile_loss"] * any(outline.quantiles.values())
    values = {
        "title": f"Predicting {outline.target}",
        "name": name,
        "path": path.as_posix(),
        "read": read,
        "outline": outline,
        "warnings": _warnings(outline),
        "metrics": metrics,
        "split": _split(outline),
        "is_large": len(outline.y) > _ONE_REPEAT_ROWS,
        "tools": safe_names(outline.answers, "model", models),
        "models": models,
    }
    return Draft("table.toml.jinja", values)


def _warnings(outline: Outline) -> list[str]:
    return [
        f'Warning: "{name}" may be a follow-up time. If it ends when the outcome happens, it '
        "gives the target away, and is not known when you predict: drop it."
        for name in outline.follow_ups
    ]


def _split(outline: Outline) -> dict[str, object]:
    """The `split` settings for a very large or very small table. Empty if the defaults suit."""
    rows = len(outline.y)
    if rows > _HOLD_OUT_ROWS and not outline.times:
        return {"method": "holdout"}
    if rows > _ONE_REPEAT_ROWS and not outline.times:
        return {"repeats": 1}
    largest_stratum = int(np.bincount(outline.task.strata(outline.y)).max())
    folds = max(min(largest_stratum, rows // 2), 2)
    return {"folds": folds} if folds < 5 else {}


def _metrics_and_models(task: Task, values: Array) -> tuple[list[str], StarterModels]:
    """The metrics and the models of a first study."""
    if not task.classes:
        models = {"linear": "Ridge", "boosting": "HistGradientBoostingRegressor"}
        return ["rmse", "mae", "r2"], {name: (kind, {}) for name, kind in models.items()}
    rows, weights, stopping = np.bincount(values), dict[str, object](), dict[str, object]()
    imbalanced = rows.max() > 2 * rows.min()
    if imbalanced:
        weights["class_weight"] = "balanced"
    if rows.min() < 10 and len(values) > _EARLY_STOPPING_ROWS:
        stopping["early_stopping"] = False
    metrics = ["accuracy", "f1_macro", "roc_auc", "log_loss"]
    if task.is_binary:
        last = "average_precision" if imbalanced else "accuracy"
        metrics = ["precision", "recall", "f1", "roc_auc", last]
    return ["balanced_accuracy", *metrics], {
        "linear": ("LogisticRegression", {"max_iter": 1000, **weights}),
        "boosting": ("HistGradientBoostingClassifier", weights | stopping),
    }
