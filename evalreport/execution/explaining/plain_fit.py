"""The plain regression that a fitted pipeline amounts to, where it amounts to one.

Steps and estimators are accepted by name. One that is not known may have looked at the target, and
an interval that ignored that would be too short.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from evalreport.core.errors import Refused
from evalreport.data.columns import Columns
from evalreport.execution.explaining.coefficients import fitted_steps
from evalreport.learners.encoding import Dense
from evalreport.learners.learner import Predictor
from evalreport.learners.nesting import is_sampler, nested_in
from evalreport.metrics.prediction import Array
from evalreport.stats.glm import Family
from evalreport.usercode.builder import parameters

_FAMILIES: dict[str, Family] = {
    **dict.fromkeys(("LinearRegression", "Ridge", "RidgeCV"), "linear"),
    **dict.fromkeys(("LogisticRegression", "LogisticRegressionCV"), "logistic"),
    "PoissonRegressor": "poisson",
}
_SELECTING = ("Lasso", "ElasticNet", "Lars", "OrthogonalMatchingPursuit", "ARDRegression")
# Modules whose transformers never read the target, and single classes of which that is true.
_BLIND_MODULES = ("sklearn.preprocessing.", "sklearn.impute.")
_BLIND = ("ColumnTransformer", "FeatureUnion", "Pipeline", "VarianceThreshold")
# Parameters whose choice leaves the columns of the equation as they are.
_SAME_COLUMNS = ("C", "alpha", "penalty", "l1_ratio", "class_weight", "solver", "tol", "max_iter")
_SELECTS = "{} chooses columns by the target, and an interval would ignore that choice."


@dataclass(frozen=True, eq=False)
class PlainFit:
    """A fitted `linear` estimator, and the `steps` between a predictor's features and it."""

    predictor: Predictor
    steps: list[Any]
    linear: Any
    family: Family

    @staticmethod
    def of(predictor: Predictor) -> "PlainFit":
        """Raises `Refused`, with the reason, unless the fit's coefficients can have intervals."""
        *steps, linear = _unwrapped(predictor.estimator)
        # A sampler leaves no fitted step behind, only features that are no longer the dataset's.
        if predictor.features.rows is None or any(map(is_sampler, steps)):
            raise Refused("A sampler changes the training rows. Use class_weight in its place.")
        for outer in (*fitted_steps(predictor), *steps):
            for step, *_ in nested_in(outer):
                _check_step(step)
        return PlainFit(predictor, steps, linear, _family(linear))

    @property
    def has_intercept(self) -> bool:
        return bool(self.linear.fit_intercept)

    @property
    def width(self) -> int:
        """The number of columns that the estimator gets."""
        return int(np.shape(self.linear.coef_)[-1])

    def matrix(self, columns: Columns) -> Array:
        """Some rows as the estimator gets them."""
        x = self.predictor.features.apply(columns)
        for step in self.steps:
            x = step.transform(x)
        return np.array(x.toarray() if sparse.issparse(x) else x, dtype=float)

    def class_weights(self, y: Array, weights: Array) -> Array:
        """What the estimator's `class_weight` multiplies each row's weight by."""
        from sklearn.utils.class_weight import compute_class_weight

        if (stated := getattr(self.linear, "class_weight", None)) is None:
            return np.ones(len(y))
        codes, classes = self.predictor.coding.encode(y), self.linear.classes_
        # Older versions of scikit-learn balance the classes' rows, and not their weights.
        weighs = "sample_weight" in parameters(compute_class_weight)
        more = {"sample_weight": weights} if weighs else {}
        by_class = compute_class_weight(stated, classes=classes, y=codes, **more)
        return np.asarray(by_class[np.searchsorted(classes, codes)])


def check_searched(keys: Iterable[str]) -> None:
    """Raises `Refused` if a search of these parameters may have chosen the equation's columns."""
    for key in keys:
        if re.split(r"__|\.", key)[-1] not in _SAME_COLUMNS:
            raise Refused(f"A search chose {key} by the target, and an interval would ignore that.")


def _unwrapped(estimator: Any) -> Iterator[Any]:
    """The fitted steps inside any pipelines, searches and thresholds, and then the estimator."""
    module = type(estimator).__module__
    if module in ("sklearn.pipeline", "imblearn.pipeline"):
        yield from (step for _, step in estimator.steps[:-1] if hasattr(step, "fit"))
        yield from _unwrapped(estimator.steps[-1][1])
    elif module.startswith("sklearn.model_selection.") and getattr(estimator, "refit", True):
        check_searched(getattr(estimator, "best_params_", ()))
        is_search = hasattr(estimator, "best_estimator_")
        yield from _unwrapped(estimator.best_estimator_ if is_search else estimator.estimator_)
    else:
        yield estimator


def _check_step(step: Any) -> None:
    name, module = type(step).__name__, type(step).__module__
    if isinstance(step, Dense) or (module.startswith("sklearn.") and name in _BLIND):
        return
    if module.startswith("sklearn.feature_selection."):
        raise Refused(_SELECTS.format(name))
    if name == "TargetEncoder" or not module.startswith(_BLIND_MODULES):
        raise Refused(f"{name} may learn from the target, and an interval would ignore that.")


def _family(linear: Any) -> Family:
    name, module = type(linear).__name__, type(linear).__module__
    if name.startswith(_SELECTING) or module.startswith("sklearn.feature_selection."):
        raise Refused(_SELECTS.format(name))
    if name not in _FAMILIES or not module.startswith("sklearn."):
        raise Refused(f"{name} is no plain least-squares, logistic or Poisson regression.")
    if _has_l1_penalty(linear):
        raise Refused(_SELECTS.format("Its L1 penalty"))
    if getattr(linear, "positive", False):
        raise Refused("Its coefficients are held above 0, and an interval would ignore that.")
    if not getattr(linear, "refit", True):
        raise Refused("With refit = false, its coefficients are a mean of several fits.")
    return _FAMILIES[name]


def _has_l1_penalty(linear: Any) -> bool:
    penalty = getattr(linear, "penalty", None)
    if penalty in (None, "l2") or getattr(linear, "C", 1) == np.inf:
        return False
    ratios: Any = getattr(linear, "l1_ratio_", getattr(linear, "l1_ratio", None))
    return penalty in ("l1", "elasticnet") or any(np.ravel(ratios))
