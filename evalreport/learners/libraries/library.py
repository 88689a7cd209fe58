"""The adapter for any estimator that has fit and predict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from evalreport.core.errors import Refused
from evalreport.learners.layout import Layout
from evalreport.metrics.prediction import Array
from evalreport.tasks.coding import Coding
from evalreport.usercode.builder import parameters

# How a parameter speaks of columns: a sign or a weight for each, some of them, or groups of them.
ColumnKind = Literal["signs", "weights", "columns", "groups"]


class Rows(NamedTuple):
    """What an estimator learns from, or stops on."""

    x: Any
    y: Array
    weights: Array | None = None


class Submodel(NamedTuple):
    """What stands for a fitted candidate, with about the seconds that it would take alone.

    `shared_seconds` is the part of its prediction's time that was spent once for the whole path.
    """

    estimator: Any
    seconds: float
    shared_seconds: float = 0.0


class Path(ABC):
    """Candidates that differ only in `params`, and that one fit can serve."""

    @property
    @abstractmethod
    def params(self) -> tuple[str, ...]: ...

    def branch(self, params: Mapping[str, Any]) -> object:
        """What else candidates must share, or None if one with these parameters is fitted alone."""
        return ()

    @abstractmethod
    def fit(self, estimators: Sequence[Any], rows: Rows, test: Any) -> Sequence[Submodel | None]:
        """For each unfitted estimator, what predicts `test` as its own fit would, or else None."""


class Library:
    """How to fit an estimator and ask it. A library's own adapter overrides what differs."""

    # Parameters that take class 1 for the positive one.
    of_positive: ClassVar[tuple[str, ...]] = ("pos_label", "scale_pos_weight")
    # Parameters with a value for each class in turn.
    by_class: ClassVar[tuple[str, ...]] = ()
    by_column: ClassVar[Mapping[str, ColumnKind]] = {}

    def params(self, estimator: Any) -> dict[str, Any]:
        """Its own parameters that are set."""
        return {k: v for k, v in getattr(estimator, "__dict__", {}).items() if v is not None}

    def set(self, estimator: Any, **params: Any) -> None:
        vars(estimator).update(params)

    def seed(self, estimator: Any, seed: int) -> None:
        """Seeds what has no parameter random_state to say that it needs a seed."""

    def confine(self, estimator: Any) -> None:
        """Holds it to one thread, and keeps it from writing logs."""

    def speaks_of_positive(self, estimator: Any) -> bool:
        return not self.params(estimator).keys().isdisjoint(self.of_positive)

    def name_classes(self, estimator: Any, coding: Coding) -> None:
        """Turns the labels in its parameters into the codes that it will see."""
        params = self.params(estimator)
        if "pos_label" in params:
            self.set(estimator, pos_label=coding.code_of(params["pos_label"]))
        for key in params.keys() & self.by_class:
            if isinstance(params[key], list | tuple | np.ndarray):
                self.set(estimator, **{key: coding.listed(params[key])})

    def place_columns(self, estimator: Any, layout: Callable[[], Layout]) -> None:
        """Turns the features that its parameters name or count into the columns that it gets."""
        for key, value in self.params(estimator).items() if self.by_column else ():
            match self.by_column.get(key):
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
            self.set(estimator, **{key: self.spelt(key, value)})

    def spelt(self, key: str, value: Any) -> Any:
        """A parameter that goes by column, in the form that the library takes."""
        return value

    def needs_table(self, estimator: Any) -> bool:
        """Whether its parameters only work on the table unencoded."""
        return False

    def table_steps(self, estimator: Any, x: Any) -> list[Any]:
        """Readies it for a DataFrame, and gives the transformers that make one fit for it."""
        return []

    def takes_folds(self, estimator: Any, *, partition: bool) -> bool:
        """Whether its `cv` may be a list of folds. In a `partition`, each row is tested once."""
        return False

    def weight_parameter(self, estimator: Any) -> str | None:
        """The argument of `fit` that takes sample weights to the final estimator, if any."""
        takes = parameters(getattr(type(estimator), "fit", None))
        return "sample_weight" if "sample_weight" in takes else None

    def fit(self, estimator: Any, rows: Rows) -> None:
        estimator.fit(rows.x, rows.y, **self.weighing(estimator, rows.weights))

    def path(self, kind: type) -> Path | None:
        """How one fit can serve several candidates of exactly this class, if it can."""
        return None

    def weighing(self, estimator: Any, weights: Array | None) -> dict[str, Any]:
        name = None if weights is None else self.weight_parameter(estimator)
        return {name: np.array(weights)} if name else {}

    def patience(self, estimator: Any) -> int | None:
        """The rounds after which its own parameters ask it to stop, on rows that it is given."""
        return None

    def check_stopping(self, estimator: Any) -> None:
        raise Refused(
            f"{type(estimator).__name__} cannot stop early on rows that it is given. XGBoost, "
            "LightGBM, CatBoost and scikit-learn's histogram boosting can."
        )

    def fit_stopping(self, estimator: Any, rows: Rows, validation: Rows, patience: int) -> int:
        """Fits until `patience` rounds gain nothing on `validation`. Returns the rounds kept."""
        raise NotImplementedError

    def predicting(self, estimator: Any) -> AbstractContextManager[None]:
        """Held while a fitted estimator is asked for predictions."""
        return nullcontext()

    def gives(self, estimator: Any, method: str) -> bool:
        """Whether it has this method, with a column for each class."""
        return hasattr(estimator, method)

    def ask(self, estimator: Any, method: str, x: Any) -> Any:
        return getattr(estimator, method)(x)

    def feature_names(self, estimator: Any) -> list[str] | None:
        """The columns that it was fitted on: none for an array, and None if it does not say."""
        names = [str(name) for name in getattr(estimator, "feature_names_in_", ())]
        return names if names or hasattr(estimator, "n_features_in_") else None


LIBRARY = Library()
