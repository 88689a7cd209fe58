"""`compare`: `evaluate` for one table, with the study's keys as keywords."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalreport.commands.python.evaluate import evaluate
from evalreport.compiler.load import Folder
from evalreport.compiler.report import Report
from evalreport.core.cache import DEFAULT_FOLDER
from evalreport.core.errors import Answer, InputError, Problem, Refused, unknown, within
from evalreport.study.schema.datasets import SOURCES, DatasetSpec
from evalreport.study.schema.evaluation import EvaluationSpec
from evalreport.study.schema.study import StudySpec
from evalreport.usercode.composing import is_frame

DATASET = "data"
_OF_EVALUATION = {*EvaluationSpec.model_fields}
_OF_STUDY = {*StudySpec.model_fields} - {*_OF_EVALUATION, "datasets", "models", "evaluation"}
_OF_DATASET = {*DatasetSpec.model_fields} - {
    *(*SOURCES, *_OF_STUDY),
    *("sha256", "test_path", "params", "evaluation"),
}
# The keywords that may hold a column's values in place of its name.
_COLUMNS = ("target", "group", "weight", "time", "id")
# What stands here for scikit-learn's keywords.
_INSTEAD = {
    "cv": 'split={"folds": 5, "repeats": 1}',
    "scoring": 'metrics=["roc_auc"]',
    "y": "target",
    "groups": "group",
    "sample_weight": "weight",
    "n_jobs": "jobs",
    "random_state": "seed",
}


def compare(
    models: Mapping[str, Any] | Iterable[Any],
    table: Any,
    target: Any = None,
    *,
    name: str = "comparison",
    jobs: int | None = None,
    cache: Folder | None = DEFAULT_FOLDER,
    quiet: bool = False,
    **keys: Any,
) -> Report:
    """Compare estimators, by name, on a pandas or Polars frame. It writes nothing but the cache.

    `target` is a column's name, or its values. The other keywords are the keys of a dataset, such
    as `group` and `time`, of `[evaluation]`, such as `metrics` and `split`, and of the top of a
    study, such as `seed` and `gates`. A model may also be a dict of a `[models.NAME]` table's keys.
    There is no `learning_curve` unless it is asked for.
    """
    try:
        study = _study(models, table, {"target": target, **keys})
        return evaluate(study, name=name, jobs=jobs, cache=cache, quiet=quiet)
    except Refused as refusal:
        raise InputError([refusal.problem("")]) from None
    except InputError as error:
        raise InputError(map(_for_keywords, error.problems)) from None


def _study(models: Any, table: Any, keys: dict[str, Any]) -> dict[str, Any]:
    if is_frame(models):
        raise Refused(
            'the models come first: compare({"NAME": estimator}, frame, target="COLUMN").'
        )
    if not is_frame(table):
        advice = "Call its collect()." if hasattr(table, "collect") else "Use pandas.DataFrame(X)."
        if hasattr(table, "to_frame"):
            advice = (
                'Use X.to_frame("text"), and begin a pipeline for text with '
                'make_column_transformer((TfidfVectorizer(), "text")).'
            )
        kind = type(table).__name__
        raise Refused(f"takes a pandas or Polars frame, not a {kind}. {advice}", "table")
    known = _OF_EVALUATION | _OF_STUDY | _OF_DATASET
    for key in keys.keys() - known:
        if key in _INSTEAD:
            raise Refused(f"unknown keyword. Use {_INSTEAD[key]}.", key, "unknown-key")
        raise replace(unknown("unknown keyword.", key, sorted(known), key), code="unknown-key")
    for key in _COLUMNS:
        if isinstance(keys.get(key), int) and not isinstance(keys[key], bool):
            keys[key] = str(keys[key])
        elif _are_values(keys.get(key), table):
            with within(key):
                table, keys[key] = _with_column(table, keys[key], key)
    own_metrics = {}
    if isinstance(keys.get("metrics"), Mapping):
        own_metrics = {key: value for key, value in keys["metrics"].items() if value is not None}
    for key in ("metrics", "features", "drop", "categorical", "slices", "protected", "mute"):
        if isinstance(keys.get(key), str | Mapping):
            keys[key] = [keys[key]] if isinstance(keys[key], str) else [*keys[key]]

    def among(names: set[str]) -> dict[str, Any]:
        return {key: value for key, value in keys.items() if key in names}

    return {
        **among(_OF_STUDY),
        "datasets": {DATASET: {"table": table, **among(_OF_DATASET)}},
        # The curve takes longer than all the scores, and is only drawn.
        "evaluation": {"learning_curve": False, **among(_OF_EVALUATION)},
        "metrics": own_metrics or None,
        "models": _models(models),
    }


def _models(models: Any) -> dict[str, Any]:
    """The `[models]` table. A name that could not be a file's becomes the model's title."""
    if isinstance(models, Mapping):
        named = [(str(name), model) for name, model in models.items()]
    else:
        is_one = hasattr(models, "fit") or isinstance(models, str)
        named = _named([models] if is_one or not isinstance(models, Iterable) else [*models])
    tables: dict[str, Any] = {}
    for title, model in named:
        name = re.sub(r"[^\w-]+", "_", title).strip("_")[:60] or "model"
        name = title if re.fullmatch(r"[\w-]{1,60}", title) else name
        if name in tables:
            raise Refused(f'"{title}" and another are both named "{name}". Rename one.', "models")
        kind = "factory" if callable(model) and not hasattr(model, "fit") else "estimator"
        keys = model if isinstance(model, Mapping) else {kind: model}
        tables[name] = {"title": None if name == title else title, **keys}
    return tables


def _named(models: list[Any]) -> list[tuple[str, Any]]:
    """A list's models, each with the name in its pair, or that of its last estimator's class."""
    counts, named = Counter[str](), []
    for model in models:
        if isinstance(model, tuple) and len(model) == 2:
            named.append((str(model[0]), model[1]))
            continue
        last = model.steps[-1][1] if getattr(model, "steps", None) else model
        name = last if isinstance(last, str) else getattr(last, "__name__", type(last).__name__)
        counts[name] += 1
        named.append((f"{name}-{counts[name]}" if counts[name] > 1 else name, model))
    return named


def _are_values(given: Any, table: Any) -> bool:
    """Whether a keyword holds a value for each row, and not the names of columns."""
    is_list = (
        isinstance(given, list) and len(given) == len(table) and len(given) > len(table.columns)
    )
    return is_list or (hasattr(given, "shape") and given.shape != ())


def _with_column(table: Any, given: Any, role: str) -> tuple[Any, str]:
    """The table with a column of these values, and that column's name."""
    if is_frame(given) and given.shape[1] == 1:
        given = given[given.columns[0]]
    if np.shape(given) not in ((len(table),), (len(table), 1)):
        raise Refused(f"has the shape {np.shape(given)}, and the table has {len(table):,} rows.")
    label = getattr(given, "name", None)
    values = given if hasattr(given, "name") else np.ravel(given)
    if label is not None and label in table.columns:
        if not np.array_equal(np.asarray(table[label], str), np.asarray(values, str)):
            raise Refused(
                f'is named "{label}", as is a column of the table with other values. If it is made '
                "from that column, drop the column. Otherwise rename it."
            )
        return table, str(label)
    name = str(label) if label not in (None, "") else role
    if name in table.columns:
        raise Refused(f'has no name, and the table has a column "{name}". Pass a named Series.')
    if not isinstance(table, pd.DataFrame):
        import polars

        return table.with_columns(polars.Series(name, values)), name
    if isinstance(values, pd.Series) and _is_reordered(values.index, table.index):
        raise Refused(
            "has the table's index in another order. To match rows by it, pass "
            f"{role}.loc[table.index]. To match them by position, pass {role}.to_numpy()."
        )
    cells = values.array if isinstance(values, pd.Series | pd.Index) else np.asarray(values)
    return table.assign(**{name: cells}), name


def _is_reordered(index: pd.Index, other: pd.Index) -> bool:
    return not index.equals(other) and bool(index.isin(other).all() and other.isin(index).all())


def _for_keywords(problem: Problem) -> Problem:
    """A problem as the caller of `compare` can act on it, who has keywords and no tables."""
    own = rf"(datasets\.{DATASET}|evaluation)(\.|$)"
    message = problem.message
    if problem.answers:
        is_own = re.match(own, problem.key) is not None
        answers = (_spoken(answer, is_own or bool(answer.table)) for answer in problem.answers)
        message = " ".join([problem.cause, *answers])
    return replace(problem, key=re.sub(f"^{own}", "", problem.key), message=message)


def _spoken(answer: Answer, is_keyword: bool) -> str:
    first, *inner = answer.key.split(".")
    value = answer.value
    for key in reversed(inner):
        value = {key: value}
    if is_keyword and not answer.table.startswith(("models", "metrics")):
        return f"If {answer.when}, pass {first}={value!r}."
    return (
        f"If {answer.when}, add {first!r}: {value!r} to the dict of {answer.table or 'the model'}."
    )
