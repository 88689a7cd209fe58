"""A fitted learner as a pipeline of scikit-learn's, pandas' and Python's own parts.

Such a pipeline loads where evalreport is not installed. It holds the very estimator and steps that
the study fitted, and is handed over only if it predicts what they do.
"""

import copy
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, OneHotEncoder
from sklearn.utils.validation import check_is_fitted

from evalreport import internals
from evalreport.data.columns import Column, Columns
from evalreport.errors import Refused, describe_error
from evalreport.learners.automatic_encoding import MAX_CATEGORIES
from evalreport.learners.calendar import Calendar
from evalreport.learners.encoding import ColumnSteps, Dense, Encoding
from evalreport.learners.frames import (
    as_frame,
    as_series,
    calling,
    cell_type,
    is_free_text,
    levels_of,
)
from evalreport.learners.learner import Predictor
from evalreport.learners.nesting import is_sampler
from evalreport.learners.training import Features, Training
from evalreport.metrics.prediction import Array, Label, Prediction
from evalreport.metrics.thresholds import cut
from evalreport.tasks.labels import match
from evalreport.tasks.task import Task

_VERIFIED_ROWS = 2_000


def standalone(
    predictor: Predictor,
    name: str,
    training: Training,
    features: tuple[str, ...],
    threshold: float | None,
) -> Pipeline:
    task, rows = training.dataset.task, training.split.train
    columns = training.columns(features).take(rows)
    with warnings.catch_warnings(action="ignore"):
        steps = _preprocessing(predictor.features, columns)
        sample = training.columns(features).take(rows[:: math.ceil(len(rows) / _VERIFIED_ROWS)])
        expected = predictor.predict(predictor.features.apply(sample), None)
        expected, cause = cut(expected, threshold, training.truth), ""
        for estimator in _answering(predictor.estimator, predictor.coding.spellings(task.classes)):
            if threshold is not None:
                estimator = _at(threshold, estimator, task.classes[task.require_positive()])
            pipeline = Pipeline([*steps, (name.replace("__", "_"), estimator)])
            try:
                if _agrees(pipeline, as_frame(sample), expected, task):
                    return pipeline
            except Exception as error:
                cause = f" {describe_error(error)}"
    raise Refused(
        f"cannot be made into a pipeline that predicts the same without evalreport.{cause}"
    )


def _agrees(pipeline: Pipeline, frame: pd.DataFrame, expected: Prediction, task: Task) -> bool:
    answers, wanted = np.ravel(pipeline.predict(frame)), task.spelt(expected.values)
    if not (np.allclose if wanted.dtype.kind == "f" else np.array_equal)(answers, wanted):
        return False
    if expected.probabilities is None or not hasattr(pipeline, "predict_proba"):
        return True
    columns = match(pipeline.classes_.tolist(), task.labels)
    return bool(np.allclose(pipeline.predict_proba(frame), expected.probabilities[:, columns]))


def _preprocessing(features: Features, columns: Columns) -> list[tuple[str, Any]]:
    """The fitted steps before the estimator. Samplers leave predicted rows alone, so they go."""
    later: list[tuple[str, Any]] = []
    while isinstance(features.parent, Features):
        if features.step is not None:
            name = features.name.replace("__", "_") + "_" * sum(
                n.startswith(features.name) for n, _ in later
            )
            later.insert(0, (name, _portable(features.step)))
        features = features.parent
    # Whatever types a caller's table has, numbers become floats, and text is "" where missing.
    texts = [name for name, column in columns.items() if cell_type(column) == "text"]
    dates = [
        block.name
        for block in getattr(features.step, "blocks", ())
        if isinstance(block, ColumnSteps) and isinstance(block.fitted[0], Calendar)
    ]
    texts = list(dict.fromkeys([*texts, *dates]))
    types = {name: "string" if name in texts else "float64" for name in columns}
    typing = make_pipeline(calling("astype", types), calling("fillna", dict.fromkeys(texts, "")))
    typed = typing.fit_transform(as_frame(columns))
    encoding = _unencoded(columns) if features.step is None else _encoding(features.step, columns)
    encoding.fit_transform(typed)
    return [("column types", typing), ("column encoding", encoding), *later]


def _portable(step: Any) -> Any:
    if isinstance(step, Calendar):
        return step.pipeline
    return calling("toarray") if isinstance(step, Dense) else step


def _frozen(step: Any) -> Any:
    """A fitted step that a ColumnTransformer will not fit again."""
    try:
        check_is_fitted(step)
    except (TypeError, AttributeError, ValueError):
        return FunctionTransformer(step.transform)
    return FrozenEstimator(step)


def _as_learnt(column: Column) -> FunctionTransformer:
    """The step that gives a table of one column the type that `as_frame` gives it."""
    dtype = as_series("", column).dtype
    call = methodcaller("astype", str(dtype))
    if isinstance(dtype, pd.CategoricalDtype) and not is_free_text(column.categories or ()):
        # A category that training never saw becomes missing.
        levels = calling("set_categories", dtype.categories.tolist())
        steps = make_pipeline(
            FunctionTransformer(call), FunctionTransformer(attrgetter("cat")), levels
        )
        call = methodcaller("apply", steps.transform)
    return FunctionTransformer(call, feature_names_out="one-to-one")


def _by_kind(
    names: Iterable[str], columns: Columns, numbers: Any, categories: Callable[[Column], Any]
) -> Iterator[tuple[Any, Any]]:
    """A transformer for each run of numbers and for each column of categories, in order."""
    for plain, run in groupby(names, lambda name: columns[name].categories is None):
        if plain:
            yield numbers, list(run)
        else:
            yield from ((categories(columns[name]), [name]) for name in run)


def _unencoded(columns: Columns) -> ColumnTransformer:
    parts = _by_kind(columns, columns, "passthrough", _as_learnt)
    table = make_column_transformer(*parts, verbose_feature_names_out=False)
    return table.set_output(transform="pandas")


def _encoding(encoding: Encoding, columns: Columns) -> ColumnTransformer:
    imputer, parts = SimpleImputer(strategy="median", keep_empty_features=True), []
    for block in encoding.blocks:
        if isinstance(block, ColumnSteps):
            parts.append(_column_steps(block, columns[block.name]))
        else:
            parts += _by_kind(block.names, columns, imputer, _one_hot)
    return make_column_transformer(*parts, sparse_threshold=float(encoding.sparse))


def _column_steps(block: ColumnSteps, column: Column) -> tuple[Pipeline, str | list[str]]:
    steps = [_frozen(_portable(step)) for step in block.fitted]
    if block.takes == "table":
        return make_pipeline(_as_learnt(column), *steps), [block.name]
    if block.takes == "series" and column.categories is not None:
        steps.insert(0, calling("replace", "", np.nan))
    return make_pipeline(*steps), block.name


def _one_hot(column: Column) -> OneHotEncoder:
    assert column.categories is not None
    text = cell_type(column) == "text"
    levels = levels_of(column.categories).categories.tolist()
    values = [*levels, ""] if text else [*map(float, levels), np.nan]
    seen = [values[code] for code in np.unique(column.values % len(values))]
    return OneHotEncoder(
        categories=[seen],
        drop="if_binary",
        handle_unknown="ignore",
        max_categories=MAX_CATEGORIES if len(seen) > MAX_CATEGORIES else None,
        sparse_output=False,
    )


def _answering(estimator: Any, labels: Array | None) -> Iterator[Any]:
    """Forms of an estimator that may answer with `labels` for its codes, the plainest first."""
    if labels is None:
        yield estimator
        yield _around(VotingRegressor([("model", estimator)]), estimator)
        return
    if labels.tolist() == list(range(len(labels))) and labels.dtype.kind == "i":
        yield estimator
    with suppress(AttributeError):
        yield _relabelled(estimator, labels)
    # A vote of one is scikit-learn's way to put labels on any estimator's codes.
    for voting in ("soft", "hard"):
        vote = _around(VotingClassifier([("model", estimator)], voting=voting), estimator)
        vote.le_ = LabelEncoder()
        vote.le_.classes_ = vote.classes_ = labels
        yield vote


def _around(ensemble: Any, estimator: Any) -> Any:
    ensemble.estimators_, ensemble.named_estimators_ = [estimator], {"model": estimator}
    return ensemble


def _relabelled(estimator: Any, labels: Array) -> Any:
    """A copy whose `classes_` are the labels. Raises `AttributeError` where they cannot be set."""
    twin = copy.copy(estimator)
    if steps := getattr(twin, "steps", None):
        kept = [(name, step) for name, step in steps[:-1] if not is_sampler(step)]
        return Pipeline([*kept, (steps[-1][0], _relabelled(steps[-1][1], labels))])
    if hasattr(twin, "response_method") and hasattr(twin, "estimator_"):
        threshold = getattr(twin, "best_threshold_", getattr(twin, "threshold", None))
        positive = labels[1 if getattr(twin, "pos_label", None) is None else twin.pos_label].item()
        inner = next(_answering(twin.estimator_, labels))
        return _at(threshold, inner, positive, twin.response_method)
    internals.set_classes(twin, labels)
    return twin


def _at(threshold: Any, estimator: Any, positive: Label, method: str = "auto") -> Any:
    wrapper = FixedThresholdClassifier(
        estimator, threshold=threshold, pos_label=positive, response_method=method
    )
    wrapper.estimator_ = estimator
    return wrapper
