"""Converts a fitted learner to a scikit-learn Pipeline that loads without evalreport.

The Pipeline reuses the fitted encoding, steps and estimator, and must reproduce their predictions.
"""

import copy
import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder

from evalreport.core import internals
from evalreport.core.errors import Refused, describe_error
from evalreport.data.columns import Columns
from evalreport.data.schema import Schema
from evalreport.learners.encoding import plain_step
from evalreport.learners.frames import as_given, as_spelt, selecting, series_step
from evalreport.learners.learner import Predictor
from evalreport.learners.nesting import is_sampler
from evalreport.learners.schema_steps import reading_step
from evalreport.learners.training import Features, Training
from evalreport.metrics.prediction import Array, Label, Prediction
from evalreport.metrics.thresholds import apply_threshold
from evalreport.tasks.labels import match
from evalreport.tasks.task import Task

_VERIFIED_ROWS = 2_000


def standalone(
    predictor: Predictor,
    name: str,
    training: Training,
    features: tuple[str, ...],
    threshold: float | None,
    *,
    as_read: bool,
    as_polars: bool,
) -> Pipeline:
    """Converts a predictor to a plain Pipeline, verified on a sample of the training rows.

    Raises `Refused` if no conversion gives the same predictions.
    """
    task, rows = training.dataset.task, training.split.train
    schema = training.dataset.metadata.schema.learnt(training.columns(features).take(rows))
    with warnings.catch_warnings(action="ignore"):
        sample = training.columns(features).take(rows[:: math.ceil(len(rows) / _VERIFIED_ROWS)])
        steps = _preprocessing(predictor.features, schema, sample, as_read, as_polars)
        expected = predictor.predict(predictor.features.apply(sample), None)
        expected, cause = apply_threshold(expected, threshold, training.truth), ""
        for estimator in _labelled_forms(
            predictor.estimator, predictor.coding.spellings(task.classes)
        ):
            if threshold is not None:
                estimator = _with_threshold(
                    threshold, estimator, task.classes[task.require_positive()]
                )
            pipeline = Pipeline([*steps, (name.replace("__", "_"), estimator)])
            try:
                if _agrees(pipeline, as_given(sample), expected, task):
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


def _preprocessing(
    features: Features, schema: Schema, sample: Columns, as_read: bool, as_polars: bool
) -> list[tuple[str, Any]]:
    """The fitted steps before the estimator, without samplers, which act only in training."""
    later: list[tuple[str, Any]] = []
    while isinstance(features.parent, Features):
        if features.step is not None:
            name = features.name.replace("__", "_") + "_" * sum(
                n.startswith(features.name) for n, _ in later
            )
            later.insert(0, (name, plain_step(features.step)))
        features = features.parent
    own = [column.own for column in sample.values() if column.own]
    if own and not features.step:
        # It was fitted on the caller's own cells, and takes the like.
        return [("columns", selecting(own, as_pandas=not as_polars).fit(as_given(sample))), *later]
    reading = reading_step(schema)
    encoding = features.step.plain(sample) if features.step else _unencoded(sample, as_read)
    # These steps learn nothing from the sample, but scikit-learn requires them to be fitted.
    encoding.fit_transform(reading.fit_transform(as_spelt(sample)))
    steps = [("column types", reading), ("column encoding", encoding), *later]
    if own:
        named = selecting(own, as_pandas=True, names=[*sample])
        steps.insert(0, ("columns", named.fit(as_given(sample))))
    return steps


def _unencoded(columns: Columns, as_read: bool) -> ColumnTransformer:
    parts: list[tuple[Any, list[str]]] = []
    for numbers, run in groupby(columns, lambda name: columns[name].categories is None):
        if numbers:
            parts.append(("passthrough", list(run)))
        else:
            parts += [(series_step(columns[name], as_read=as_read), [name]) for name in run]
    table = make_column_transformer(*parts, verbose_feature_names_out=False)
    return table.set_output(transform="pandas")


def _labelled_forms(estimator: Any, labels: Array | None) -> Iterator[Any]:
    """Yields versions of the estimator that predict `labels` in place of codes, simplest first."""
    if labels is None:
        yield estimator
        yield _holding(VotingRegressor([("model", estimator)]), estimator)
        return
    if labels.tolist() == list(range(len(labels))) and labels.dtype.kind == "i":
        yield estimator
    with suppress(AttributeError):
        yield _relabelled(estimator, labels)
    # A one-member VotingClassifier can map any estimator's codes to labels.
    for voting in ("soft", "hard"):
        vote = _holding(VotingClassifier([("model", estimator)], voting=voting), estimator)
        vote.le_ = LabelEncoder()
        vote.le_.classes_ = vote.classes_ = labels
        yield vote


def _holding(ensemble: Any, estimator: Any) -> Any:
    """Makes a voting ensemble count as fitted, with this estimator as its only member."""
    ensemble.estimators_, ensemble.named_estimators_ = [estimator], {"model": estimator}
    return ensemble


def _relabelled(estimator: Any, labels: Array) -> Any:
    """A copy whose `classes_` are the labels. Raises `AttributeError` where they cannot be set."""
    relabelled = copy.copy(estimator)
    if steps := getattr(relabelled, "steps", None):
        kept = [(name, step) for name, step in steps[:-1] if not is_sampler(step)]
        return Pipeline([*kept, (steps[-1][0], _relabelled(steps[-1][1], labels))])
    if hasattr(relabelled, "response_method") and hasattr(relabelled, "estimator_"):
        threshold = getattr(relabelled, "best_threshold_", getattr(relabelled, "threshold", None))
        positive = labels[
            1 if getattr(relabelled, "pos_label", None) is None else relabelled.pos_label
        ].item()
        inner = next(_labelled_forms(relabelled.estimator_, labels))
        return _with_threshold(threshold, inner, positive, relabelled.response_method)
    internals.set_classes(relabelled, labels)
    return relabelled


def _with_threshold(threshold: Any, estimator: Any, positive: Label, method: str = "auto") -> Any:
    wrapper = FixedThresholdClassifier(
        estimator, threshold=threshold, pos_label=positive, response_method=method
    )
    wrapper.estimator_ = estimator
    return wrapper
