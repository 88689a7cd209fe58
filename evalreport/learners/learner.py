"""`Learner`, the base class of every kind of model, and `Predictor`, the result of fitting one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalreport.core import internals
from evalreport.core.errors import Refused
from evalreport.data.dataset import Dataset
from evalreport.learners.libraries import library_of
from evalreport.learners.nesting import is_sampler, printed
from evalreport.learners.training import Cost, Features, Training, count_rows, safe_copy
from evalreport.learners.tunable import is_tunable, tunes_itself
from evalreport.metrics.prediction import Array, Needs, Prediction
from evalreport.resampling.splits import Split
from evalreport.resampling.splitter import Splitter
from evalreport.results.base import TaskName
from evalreport.results.findings import Reading
from evalreport.results.models import Step
from evalreport.study.problems import Problems
from evalreport.tasks import ESTIMATOR_TYPES
from evalreport.tasks.coding import Coding
from evalreport.usercode.builder import nested_parameters
from evalreport.usercode.code import Code
from evalreport.usercode.metrics import NamedMetric

Candidate = Mapping[str, Any]


@dataclass(frozen=True)
class Traits:
    """What is known of a model before any fit. `printed` is its estimator as Python prints it."""

    task: TaskName | None = None
    probabilities: bool = False
    scores: bool = True
    printed: str | None = None
    takes_weights: bool = False
    # Whether the estimator, or a step before it, resamples rows.
    samples: bool = False
    # Whether it has parameters that are worth a search, and whether it runs a search of its own.
    tunable: bool = True
    tunes_itself: bool = False
    # Whether it answers without a look at the features, as scikit-learn's dummies do.
    ignores_features: bool = False

    @staticmethod
    def of(estimator: Any) -> "Traits":
        from sklearn.dummy import DummyClassifier, DummyRegressor
        from sklearn.utils import get_tags

        kind = internals.declared_type(estimator)
        # A mixin used without BaseEstimator has no tags to give.
        with suppress(AttributeError):
            if hasattr(estimator, "__sklearn_tags__"):
                kind = get_tags(estimator).estimator_type or kind
        return Traits(
            ESTIMATOR_TYPES.get(kind),
            hasattr(estimator, "predict_proba"),
            hasattr(estimator, "decision_function"),
            takes_weights=library_of(estimator).weight_parameter(estimator) is not None,
            samples=any(map(is_sampler, nested_parameters(estimator).values())),
            tunable=is_tunable(estimator),
            tunes_itself=tunes_itself(estimator),
            # A subclass may read them.
            ignores_features=type(estimator) in (DummyClassifier, DummyRegressor),
        )

    def printing(self, estimator: Any) -> "Traits":
        """These traits, with the estimator's printed form."""
        return replace(self, printed=printed(estimator))


@dataclass(frozen=True, eq=False, kw_only=True)
class Learner(ABC):
    """A model as plain values, which can be hashed and sent to a worker."""

    code: Code
    seed: int = 0
    features: tuple[str, ...] = ()
    traits: Traits = Traits()
    readings: tuple[Reading, ...] = ()
    # The features that the model's first step drops, and those dropped as a selector matched none.
    unread: Sequence[str] = ()
    lost: Sequence[str] = ()
    # For a model saved by `evalreport fit`: the target leaks that its own study found.
    known_leaks: Sequence[str] = ()
    # The class of an estimator inside it that was fitted to a target before any split.
    prefitted: str | None = None
    # How many test rows are known to have been among the training rows.
    retested: int = 0
    # For a study's `score`: 1, or -1 if predictions hold it negated so that higher is positive.
    score_sign: int | None = None
    # The raw answers that match no class, the commonest first.
    unmatched: Sequence[str] = ()
    # The raw answers from a file, by split hash or by the name of an external set.
    answers: Mapping[str, pd.Series] = field(default_factory=dict)
    # The names of its runs, if it was trained several times elsewhere, and their `answers`.
    runs: tuple[str, ...] = ()
    run_answers: Sequence[Mapping[str, pd.Series]] = ()
    # For a model that needs no fit: the prediction for each external set, or why there is none.
    external: Mapping[str, Prediction | str] = field(default_factory=dict)

    @property
    def trains(self) -> bool:
        """Whether this study trains all of the model, on each split's training rows."""
        return True

    @property
    def predicts_rows(self) -> bool:
        """Whether each row is predicted from its own features, and not from its series' past.

        Only then can training rows be scored like test rows, and a feature be varied.
        """
        return True

    @property
    def learns_rows(self) -> bool:
        """Whether it trains and `predicts_rows`, as a training score and a learning curve need."""
        return self.trains and self.predicts_rows

    @property
    def pools_series(self) -> bool:
        """Whether one fit learns from the rows of all series."""
        return self.trains

    @property
    def is_instant(self) -> bool:
        """Whether a fit is as quick and safe as a baseline's."""
        return self.predicts_rows and not self.features

    @property
    def read_features(self) -> tuple[str, ...]:
        unread = set(self.features if self.traits.ignores_features else self.unread)
        return tuple(name for name in self.features if name not in unread)

    @property
    def flags_low_scores(self) -> bool:
        """Whether a threshold is on a score of which low values mean the positive class."""
        return self.score_sign == -1 and not self.traits.probabilities

    def known_classes(self, name: str) -> Sequence[str]:
        """The classes that the model lists for the named dataset, even those that no row has."""
        return ()

    def own_split(self, name: str, dataset: Dataset) -> Split | None:
        """The training and test rows that the model's own file gives for the named dataset."""
        return None

    def with_members(self, learners: "Mapping[str, Learner]") -> "Learner":
        """This learner with those of the other models that it is made of, if it has any."""
        return self

    @property
    def shares(self) -> dict[str, float]:
        """By name, the share in its predictions of each model that it is made of."""
        return {}

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> "Learner":
        """Validates this learner against a dataset and its splits, and returns it configured."""
        return self

    def check_training(self, dataset: Dataset, splits: Iterable[Split]) -> None:  # noqa: B027
        """Raises `Refused` if a fit is sure to fail on any of these splits."""

    def for_metric(self, metric: NamedMetric) -> "Learner | None":
        """The learner to use in place of this one on another metric, if any."""
        return None

    def giving(self, needs: Needs | None) -> "Learner":
        """This learner without the work that one kind of prediction does not need."""
        return self

    def tuned(self, candidate: Candidate) -> "Learner":
        """This learner with the values of one candidate of a search."""
        return self

    @property
    @abstractmethod
    def hashes(self) -> tuple[str, ...]:
        """A cumulative hash after each step. The last covers all that a fit depends on."""

    @property
    def code_names(self) -> tuple[str, ...]:
        """The names of all classes and functions that a fit uses."""
        return ()

    @property
    def metrics(self) -> tuple[NamedMetric, ...]:
        """The metrics that a fit computes."""
        return ()

    @property
    def is_scikit_learns(self) -> bool:
        """Whether a fit runs no code but scikit-learn's and ours."""
        return all(map(self.code.is_scikit_learns, self.code_names))

    @property
    def requested(self) -> tuple[str, ...]:
        """The columns that the model names explicitly. A time column is a feature only if named."""
        return ()

    @property
    def encoded(self) -> tuple[str, ...]:
        """The features that get the automatic encoding."""
        return ()

    @property
    def plain_features(self) -> tuple[str, ...]:
        """The features that are not handled by a custom encoder or a factory."""
        return ()

    @property
    def follows_splits(self) -> bool:
        """Whether each split's predictions come from a fit on that split's training rows."""
        return self.trains

    @property
    def knows_training_rows(self) -> bool:
        """Whether the rows on which the model was trained are known."""
        return self.follows_splits

    def given(self, split: Split) -> Prediction | None:
        """The prediction for a split's test rows, if that needs no fit."""
        return None

    def fit(self, training: Training) -> "Predictor":
        """Fits on a split's training rows. Called only where there is no `given` prediction."""
        raise NotImplementedError

    @property
    def path(self) -> str | None:
        """A hash shared by all candidates that one fit can serve, or None if fitted alone."""
        return None

    def fit_path(self, learners: Sequence[Any], training: Training) -> "list[Predictor | None]":
        """Fits once for learners with the same `path`. Returns a predictor or None for each.

        None means that the learner must be fitted alone.
        """
        raise NotImplementedError

    def as_fitted(self, training: Training) -> "tuple[Learner, Training]":
        """The learner that `fit_pipeline` saves, and its training data with any added columns."""
        return self, training

    def fit_pipeline(self, training: Training, threshold: float | None) -> Any:
        """Fits, and gives a scikit-learn pipeline that works without evalreport."""
        raise Refused("is no estimator that is trained here, so there is nothing to fit.")

    def steps(self, dataset: Dataset, searched: Iterable[str]) -> list[Step]:
        """The steps that the model's card shows, without the parameters that are `searched`."""
        return []

    @property
    def fits_with_weights(self) -> bool:
        """Whether fits use a dataset's sampling weights."""
        return True

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        """Sentences for the model's card, given its predictions for each split."""
        return []


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fitted estimator, with the steps that make its `features` and what the fit cost."""

    estimator: Any
    features: Features
    coding: Coding
    cost: Cost
    # The boosting rounds that early stopping kept.
    rounds: int | None = field(default=None, kw_only=True)
    # For a fit that several candidates share: the prediction time spent once for all of them.
    shared_seconds: float = field(default=0.0, kw_only=True)
    # The fits that predict the task's quantiles, from the same features.
    by_level: Sequence["Predictor"] = field(default=(), kw_only=True)
    # The rows last asked about, and those after a pipeline's transformers, for the next method.
    _last: list[Any] = field(default_factory=list, init=False, repr=False)

    def predicting(self) -> AbstractContextManager[None]:
        final = self._head_and_final[1]
        return library_of(final).predicting(final)

    @cached_property
    def _head_and_final(self) -> tuple[Sequence[Any], Any]:
        return library_of(self.estimator).head_and_final(self.estimator)

    def predict(self, x: Any, needs: Needs | None) -> Prediction:
        return self.complete(x, self.values(x), needs)

    def values(self, x: Any) -> Array:
        """The predicted numbers, or the dataset's codes of the predicted classes."""
        answers, rows = np.asarray(self._ask("predict", x)), count_rows(x)
        if answers.shape not in {(rows,), (rows, 1)}:
            raise Refused(f"predict returned shape {answers.shape} for {rows} rows.")
        return self.coding.decode(answers.ravel())

    def complete(self, x: Any, values: Array, needs: Needs | None) -> Prediction:
        """Adds to `values` the other kinds of prediction that are needed and available."""
        estimator = self.estimator
        if self.by_level and needs in (None, "quantiles"):
            return Prediction(
                values, quantiles=np.column_stack([p.values(x) for p in self.by_level])
            )

        def ask(method: str) -> Any:
            return self._ask(method, x) if library_of(estimator).gives(estimator, method) else None

        return self.coding.complete(values, ask, getattr(estimator, "classes_", None), needs)

    def decisions(self, x: Any) -> Array:
        """The estimator's decision function, always as a matrix."""
        return np.asarray(self._ask("decision_function", x), float).reshape(count_rows(x), -1)

    def _ask(self, method: str, x: Any) -> Any:
        head, final = self._head_and_final
        if not self._last or self._last[0] is not x:
            rows = safe_copy(x, self.estimator) if head else x
            for step in head:
                rows = step.transform(rows)
            self._last[:] = x, rows
        rows = self._last[1] if internals.shares_work(final) else safe_copy(self._last[1], final)
        return library_of(final).ask(final, method, rows)


UNKNOWN_TRAINING_ROWS = (
    "Its training rows are unknown: if they include these test rows, its scores are too good."
)
