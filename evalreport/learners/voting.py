"""Joins saved pipelines in one of scikit-learn's voting ensembles, which loads without evalreport.

Each pipeline is a black box that takes a DataFrame.
"""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder

from evalreport.learners.frames import as_given
from evalreport.learners.plain_steps import applying, calling, chained
from evalreport.learners.standalone import verified_sample, with_threshold
from evalreport.learners.training import Training


class Voter(NamedTuple):
    """A fitted pipeline, with the columns that it was fitted on and its weight in the mean."""

    pipeline: Any
    features: tuple[str, ...]
    weight: float


def voting(
    voters: Mapping[str, Voter],
    training: Training,
    features: tuple[str, ...],
    threshold: float | None,
) -> Pipeline:
    """The fitted pipeline that gives the weighted mean of the voters' numbers or probabilities."""
    task, sample = training.dataset.task, as_given(verified_sample(training, features))
    named = [(name, voter.pipeline) for name, voter in voters.items()]
    weights = [voter.weight for voter in voters.values()]
    if "probabilities" in task.predictions:
        method, vote = "predict_proba", VotingClassifier(named, voting="soft", weights=weights)
        vote.le_ = LabelEncoder()
        vote.le_.classes_ = vote.classes_ = np.sort(named[0][1].classes_)
    else:
        method, vote = "predict", VotingRegressor(named, weights=weights)
    with warnings.catch_warnings(action="ignore"):
        labels = dict(zip(features, sample.columns, strict=True))
        vote.estimators_ = [
            _aligned(voter, [*map(labels.get, voter.features)], method, sample)
            for voter in voters.values()
        ]
    if threshold is not None:
        vote = with_threshold(threshold, vote, task.classes[task.require_positive()])
    vote.feature_names_in_ = np.array(features, object)
    return Pipeline([("blend", vote)])


def _aligned(voter: Voter, columns: list[Any], method: str, sample: Any) -> Any:
    """The voter as the ensemble needs it: taking all the columns, and with its classes sorted.

    The ensemble adds up its members' outputs by position, whatever their `classes_` say.
    """
    answer = getattr(voter.pipeline, method)
    expected = np.asarray(answer(sample[columns]))
    before, after = [calling("__getitem__", columns)], []
    # One that finds its own columns is left to do so, since it may know other spellings of them.
    with suppress(Exception):
        if np.array_equal(answer(sample), expected):
            before = []
    if method == "predict_proba":
        order = np.argsort(voter.pipeline.classes_).tolist()
        if order != sorted(order):
            after = [applying(np.asarray), calling("take", order, 1)]
    elif expected.ndim > 1:
        after = [applying(np.asarray), calling("ravel")]
    if not (before or after):
        return voter.pipeline
    return SimpleNamespace(**{method: chained(*before, applying(answer), *after).transform})
