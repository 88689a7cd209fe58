"""The interface of an adapter, with defaults that suit any estimator that has fit and predict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from evalreport.core.errors import Refused
from evalreport.learners.layout import Layout, refers_to_columns
from evalreport.metrics.prediction import Array
from evalreport.tasks.coding import Coding
from evalreport.usercode.builder import parameters

# What a parameter holds: a sign or a weight for each column, some columns, or groups of columns.
ColumnKind = Literal["signs", "weights", "columns", "groups"]


class Rows(NamedTuple):
    """The features, targets and sample weights of a training or validation set."""

    x: Any
    y: Array
    weights: Array | None = None


class Submodel(NamedTuple):
    """One candidate's predictor from a shared fit, with the estimated time of a fit of its own.

    `shared_seconds` is the prediction time that was spent once for all the candidates.
    """

    estimator: Any
    seconds: float
    shared_seconds: float = 0.0


class SharedFit(ABC):
    """A way to get, from one fit, all candidates of a search that differ only in `params`.

    Such candidates form a "path", as in a regularisation path. tidymodels calls them sub-models.
    """

    @property
    @abstractmethod
    def params(self) -> tuple[str, ...]: ...

    def branch(self, params: Mapping[str, Any]) -> object:
        """A key that candidates must also share, or None if this candidate is fitted alone."""
        return ()

    @abstractmethod
    def fit(self, estimators: Sequence[Any], rows: Rows, test: Any) -> Sequence[Submodel | None]:
        """A submodel for each unfitted estimator, valid for `test`, or None to fit it alone."""


class Library:
    """How to fit an estimator and predict with it. Each library overrides what differs."""

    # Whether it can learn any labels, and not only the codes 0, 1 and so on.
    takes_labels: ClassVar[bool] = True
    # Parameters that take class 1 for the positive one.
    positive_params: ClassVar[tuple[str, ...]] = ("pos_label", "scale_pos_weight")
    # Parameters that list one value per class.
    class_params: ClassVar[tuple[str, ...]] = ()
    column_params: ClassVar[Mapping[str, ColumnKind]] = {}

    def params(self, estimator: Any) -> dict[str, Any]:
        """The estimator's parameters that are not None, without those of nested estimators."""
        return {k: v for k, v in getattr(estimator, "__dict__", {}).items() if v is not None}

    def set(self, estimator: Any, **params: Any) -> None:
        vars(estimator).update(params)

    def seed(self, estimator: Any, seed: int) -> None:
        """Seeds an estimator whose signature does not show that it needs a `random_state`."""

    def confine(self, estimator: Any) -> None:
        """Limits the estimator to one thread, and keeps it from writing logs."""

    def assumes_positive_class(self, estimator: Any) -> bool:
        """Whether a parameter of the estimator takes class 1 for the positive one."""
        return not self.params(estimator).keys().isdisjoint(self.positive_params)

    def name_classes(self, estimator: Any, coding: Coding) -> None:
        """Replaces the labels in the estimator's parameters by the codes that it will see."""
        params = self.params(estimator)
        if "pos_label" in params:
            self.set(estimator, pos_label=coding.code_of(params["pos_label"]))
        for key in params.keys() & self.class_params:
            if isinstance(params[key], list | tuple | np.ndarray):
                self.set(estimator, **{key: coding.listed(params[key])})

    def names_columns(self, estimator: Any) -> bool:
        """Whether a parameter of the estimator refers to columns, by name or position."""
        params = self.params(estimator)
        return any(refers_to_columns(params.get(key)) for key in self.column_params)

    def place_columns(self, estimator: Any, layout: Callable[[], Layout]) -> None:
        """Rewrites parameters that refer to features so that they refer to encoded columns."""
        for key, value in self.params(estimator).items():
            match self.column_params.get(key):
                case "signs":
                    value = layout().constraints(key, value)
                case "weights":
                    value = layout().values(key, value, 1.0)
                case "columns":
                    value = layout().columns(key, value)
                case "groups":
                    value = layout().groups(key, value)
                case None:
                    continue
            self.set(estimator, **{key: self.formatted(key, value)})

    def formatted(self, key: str, value: Any) -> Any:
        """The value of one of `column_params`, in the form that the library takes."""
        return value

    def needs_table(self, estimator: Any) -> bool:
        """Whether the estimator's parameters work only on the unencoded table."""
        return False

    def table_steps(self, estimator: Any, x: Any) -> list[Any]:
        """Configures the estimator for a DataFrame, and returns the steps to apply to `x` first."""
        return []

    def takes_folds(self, estimator: Any, *, partition: bool) -> bool:
        """Whether `cv` may be a list of folds. In a `partition`, each row is tested once."""
        return False

    def weight_parameter(self, estimator: Any) -> str | None:
        """The argument of `fit` that takes sample weights to the final estimator, if any."""
        takes = parameters(getattr(type(estimator), "fit", None))
        return "sample_weight" if "sample_weight" in takes else None

    def fit(self, estimator: Any, rows: Rows) -> None:
        estimator.fit(rows.x, rows.y, **self.weight_arguments(estimator, rows.weights))

    def path(self, kind: type) -> SharedFit | None:
        """How one fit can serve several candidates of exactly this class, if it can."""
        return None

    def weight_arguments(self, estimator: Any, weights: Array | None) -> dict[str, Any]:
        name = None if weights is None else self.weight_parameter(estimator)
        return {name: np.array(weights)} if name else {}

    def aim_at(self, estimator: Any, level: float) -> bool:
        """Makes an unfitted estimator predict this quantile. False if it has no quantile loss."""
        return False

    def patience(self, estimator: Any) -> int | None:
        """The early-stopping patience that the estimator's own parameters set, if any."""
        return None

    def check_stopping(self, estimator: Any) -> None:
        """Raises `Refused` if the estimator cannot stop early on a validation set."""
        raise Refused(
            f"{type(estimator).__name__} cannot stop early on rows that it is given. XGBoost, "
            "LightGBM, CatBoost and scikit-learn's histogram boosting can."
        )

    def fit_stopping(self, estimator: Any, rows: Rows, validation: Rows, patience: int) -> int:
        """Fits until `patience` rounds gain nothing on `validation`. Returns the rounds kept."""
        raise NotImplementedError

    def head_and_final(self, estimator: Any) -> tuple[Sequence[Any], Any]:
        """A fitted pipeline's transformers and its last step, if it only chains them."""
        return (), estimator

    def predicting(self, estimator: Any) -> AbstractContextManager[None]:
        """A context to hold while a fitted estimator predicts."""
        return nullcontext()

    def gives(self, estimator: Any, method: str) -> bool:
        """Whether the estimator has this method, and it gives a column for each class."""
        return hasattr(estimator, method)

    def ask(self, estimator: Any, method: str, x: Any) -> Any:
        return getattr(estimator, method)(x)

    def feature_names(self, estimator: Any) -> list[str] | None:
        """The names of the training columns: empty for an array, and None if unknown."""
        names = [str(name) for name in getattr(estimator, "feature_names_in_", ())]
        return names if names or hasattr(estimator, "n_features_in_") else None


LIBRARY = Library()
