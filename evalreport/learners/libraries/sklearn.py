"""The adapter for scikit-learn's estimators, wrappers and pipelines."""

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from evalreport.core import internals
from evalreport.core.errors import Refused
from evalreport.learners.encoding import fit_transform
from evalreport.learners.layout import Layout
from evalreport.learners.libraries import library_of
from evalreport.learners.libraries.library import Library, Rows, SharedFit
from evalreport.learners.libraries.sklearn_paths import PATHS
from evalreport.learners.libraries.sklearn_weights import (
    WEIGHTS,
    can_route,
    direct_parameter,
    fit_routed,
)
from evalreport.learners.nesting import is_sampler
from evalreport.tasks.coding import Coding
from evalreport.usercode.builder import parameters

# Scorers that depend on which class is positive.
_OF_ONE_CLASS = re.compile(r"f1|precision|recall|jaccard|average_precision|.*likelihood_ratio")


_QUANTILE: dict[str, Callable[[float], dict[str, Any]]] = {
    "DummyRegressor": lambda level: {"strategy": "quantile", "quantile": level},
    "GradientBoostingRegressor": lambda level: {"loss": "quantile", "alpha": level},
    "HistGradientBoostingRegressor": lambda level: {"loss": "quantile", "quantile": level},
    "QuantileRegressor": lambda level: {"quantile": level},
}


class ScikitLearn(Library):
    """The adapter for scikit-learn, and for imbalanced-learn, whose estimators subclass it."""

    positive_params = (*Library.positive_params, "monotonic_cst")
    class_params = ("priors", "class_prior")
    column_params = {  # noqa: RUF012
        "monotonic_cst": "signs",
        "interaction_cst": "groups",
        "categorical_features": "columns",
    }

    def assumes_positive_class(self, estimator: Any) -> bool:
        params = self.params(estimator)
        if super().assumes_positive_class(estimator) or "response_method" in params:
            return True
        grids = params.get("param_grid") or params.get("param_distributions") or ()
        searched = {
            key.rpartition("__")[2]
            for grid in ([grids] if isinstance(grids, dict) else grids)
            for key in grid
        }
        return not searched.isdisjoint({*self.positive_params, "monotone_constraints"}) or any(
            _OF_ONE_CLASS.fullmatch(scorer)
            if isinstance(scorer, str)
            else "pos_label" in parameters(internals.scorer_parts(scorer)[0])
            for scorer in _scorers(params)
        )

    def name_classes(self, estimator: Any, coding: Coding) -> None:
        super().name_classes(estimator, coding)
        scorer = self.params(estimator).get("scoring")
        if "pos_label" in internals.scorer_parts(scorer)[1]:
            # A factory may hand out the same scorer every time.
            estimator.scoring = copy.deepcopy(scorer)
            arguments = internals.scorer_parts(estimator.scoring)[1]
            arguments["pos_label"] = coding.code_of(arguments["pos_label"])

    def names_columns(self, estimator: Any) -> bool:
        return super().names_columns(estimator) or "transformers" in self.params(estimator)

    def place_columns(self, estimator: Any, layout: Callable[[], Layout]) -> None:
        super().place_columns(estimator, layout)
        # A ColumnTransformer finds its own columns in a table, and cannot in a matrix.
        if (parts := self.params(estimator).get("transformers")) and layout().encoded:
            estimator.transformers = [
                (*part[:2], layout().columns("transformers", part[2])) for part in parts
            ]

    def takes_folds(self, estimator: Any, *, partition: bool) -> bool:
        # Stacking and ensemble=False use cross_val_predict, which needs every row tested once.
        predicts_all = (
            hasattr(estimator, "final_estimator") or getattr(estimator, "ensemble", True) is False
        )
        return type(estimator).__name__ != "TargetEncoder" and (partition or not predicts_all)

    def check_stopping(self, estimator: Any) -> None:
        if steps := getattr(estimator, "steps", None):
            library_of(steps[-1][1]).check_stopping(steps[-1][1])
        elif not hasattr(estimator, "max_bins"):
            super().check_stopping(estimator)
        elif "X_val" not in parameters(type(estimator).fit):
            raise Refused(f"needs scikit-learn 1.7 or later for {type(estimator).__name__}.")

    def aim_at(self, estimator: Any, level: float) -> bool:
        params = self.params(estimator)
        inner = params["steps"][-1][1] if params.get("steps") else params.get("regressor")
        if inner is not None:
            return library_of(inner).aim_at(inner, 1 - level if _falls(params) else level)
        names = (kind.__name__ for kind in type(estimator).__mro__)
        settings = next((_QUANTILE[name](level) for name in names if name in _QUANTILE), {})
        self.set(estimator, **settings)
        return bool(settings)

    def patience(self, estimator: Any) -> int | None:
        steps = getattr(estimator, "steps", None)
        return library_of(steps[-1][1]).patience(steps[-1][1]) if steps else None

    def fit_stopping(self, estimator: Any, rows: Rows, validation: Rows, patience: int) -> int:
        if steps := getattr(estimator, "steps", None):
            *before, last = (step for _, step in steps if step not in (None, "passthrough"))
            for step in before:
                if is_sampler(step):
                    rows = Rows(*step.fit_resample(rows.x, rows.y))
                else:
                    rows = rows._replace(x=fit_transform(step, rows.x, rows.y))
                    validation = validation._replace(x=step.transform(validation.x))
            return library_of(last).fit_stopping(last, rows, validation, patience)
        self.set(estimator, early_stopping=True, n_iter_no_change=patience)
        estimator.fit(
            rows.x,
            rows.y,
            sample_weight=rows.weights,
            X_val=validation.x,
            y_val=validation.y,
            sample_weight_val=validation.weights,
        )
        return int(estimator.n_iter_)

    def weight_parameter(self, estimator: Any) -> str | None:
        return direct_parameter(estimator) or (WEIGHTS if can_route(estimator) else None)

    def fit(self, estimator: Any, rows: Rows) -> None:
        if rows.weights is not None and not direct_parameter(estimator) and can_route(estimator):
            fit_routed(estimator, rows)
        else:
            super().fit(estimator, rows)

    def path(self, kind: type) -> SharedFit | None:
        if not kind.__module__.startswith("sklearn."):
            return None
        return PATHS.get(re.sub("(Classifier|Regressor)$", "", kind.__name__))

    def predicting(self, estimator: Any) -> AbstractContextManager[None]:
        return internals.computing_once(estimator)

    def head_and_final(self, estimator: Any) -> tuple[Sequence[Any], Any]:
        if type(estimator).__module__ != "sklearn.pipeline" or not hasattr(estimator, "steps"):
            return (), estimator
        *head, final = (step for _, step in estimator.steps)
        return [step for step in head if step not in (None, "passthrough")], final

    def gives(self, estimator: Any, method: str) -> bool:
        if (
            method == "decision_function"
            and _scores_pairs(estimator)
            and len(estimator.classes_) > 2
        ):
            return False
        return super().gives(estimator, method)

    def feature_names(self, estimator: Any) -> list[str] | None:
        if steps := getattr(estimator, "steps", None):
            return library_of(steps[0][1]).feature_names(steps[0][1])
        return super().feature_names(estimator)


def _falls(params: Mapping[str, Any]) -> bool:
    """Whether a transform of the target turns its order round, as a reciprocal does."""
    function = params.get("func") or getattr(params.get("transformer"), "func", None)
    if function is None:
        return False
    with np.errstate(all="ignore"):
        rises = np.diff(np.ravel(function(np.array([[0.25], [0.5], [20.0], [40.0]]))))
    return bool((rises[::2] < 0).any())


def _scorers(params: Mapping[str, Any]) -> list[Any]:
    scoring = params.get("scoring", [])
    if isinstance(scoring, dict):
        return list(scoring.values())
    return list(scoring) if isinstance(scoring, list | tuple) else [scoring]


def _scores_pairs(estimator: Any) -> bool:
    """Whether the decision function is an SVC's with a column for each pair of classes."""
    if steps := getattr(estimator, "steps", None):
        return _scores_pairs(steps[-1][1])
    if type(estimator).__name__.startswith(("OneVs", "AdaBoost")):
        return False
    for name in ("best_estimator_", "final_estimator_", "estimator_", "estimator"):
        inner = getattr(estimator, "__dict__", {}).get(name)
        if inner is not None:
            return _scores_pairs(inner)
    return getattr(estimator, "decision_function_shape", "") == "ovo"


LIBRARY = ScikitLearn()
