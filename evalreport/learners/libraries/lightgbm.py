"""The adapter for LightGBM."""

import re
from typing import Any

import numpy as np

from evalreport.learners.libraries.booster import Booster, plain_names
from evalreport.learners.libraries.ensemble_path import Sizes, WithOptions
from evalreport.learners.libraries.library import Rows, SharedFit
from evalreport.usercode.builder import parameters

_MONOTONE = ("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc")
_BOOSTING = ("boosting_type", "boosting", "boost")
_LOSS_AND_METRIC = ("objective_type", "app", "application", "loss", "metric", "metrics")
# Aliases of the number of rounds, any of which overrides n_estimators.
_COUNTS = re.compile(r"num_(iteration|tree|round)s?|num_boost_round|n_iter|nrounds|max_iter")
_ROUNDS = Sizes(
    "n_estimators",
    lambda whole, rounds: WithOptions(whole, num_iteration=rounds),
    # DART rescales its earlier trees.
    lambda params: (
        any(map(_COUNTS.fullmatch, params))
        or any(params.get(key, "gbdt") != "gbdt" for key in _BOOSTING)
    ),
)


class LightGBM(Booster):
    threads = ("n_jobs", "num_threads", "num_thread", "nthread", "nthreads")
    verbosity = ("verbose", "verbosity")
    quiet = -1
    stops_after = (
        "early_stopping_round",
        "early_stopping_rounds",
        "early_stopping",
        "n_iter_no_change",
    )
    positive_params = (
        "scale_pos_weight",
        "pos_bagging_fraction",
        "neg_bagging_fraction",
        *_MONOTONE,
    )
    column_params = {  # noqa: RUF012
        **dict.fromkeys(_MONOTONE, "signs"),
        "interaction_constraints": "groups",
        "feature_contri": "weights",
        "categorical_feature": "columns",
        "cat_feature": "columns",
    }

    def table_steps(self, estimator: Any, x: Any) -> list[Any]:
        return plain_names(x)

    def path(self, kind: type) -> SharedFit | None:
        return _ROUNDS if kind.__module__ == "lightgbm.sklearn" else None

    def aim_at(self, estimator: Any, level: float) -> bool:
        given = self.params(estimator).keys()
        # Its quantile loss allows no monotone constraint.
        if given & _MONOTONE:
            return False
        losses = dict.fromkeys({"objective", *(given & _LOSS_AND_METRIC)}, "quantile")
        self.set(estimator, **losses, alpha=level)
        return True

    def obstacle_to_stopping(self, estimator: Any) -> str | None:
        params = self.params(estimator)
        for key in _BOOSTING:
            if str(params.get(key)).lower() == "dart":
                return f'with {key} = "{params[key]}", whose later rounds rescale the earlier trees'
        return None

    def fit_stopping(self, estimator: Any, rows: Rows, validation: Rows, patience: int) -> int:
        given = self.params(estimator).keys() & self.stops_after
        self.set(estimator, **dict.fromkeys({self.stops_after[0], *given}, patience))
        eval_arguments: dict[str, Any] = {"eval_set": [(validation.x, validation.y)]}
        if "eval_X" in parameters(type(estimator).fit):
            # It turns the labels of `y` and `eval_set` into codes, but not those of `eval_y`.
            is_classifier = hasattr(estimator, "predict_proba")
            y = np.searchsorted(np.unique(rows.y), validation.y) if is_classifier else validation.y
            eval_arguments = {"eval_X": validation.x, "eval_y": y}
        weights = None if validation.weights is None else [validation.weights]
        estimator.fit(
            rows.x, rows.y, sample_weight=rows.weights, eval_sample_weight=weights, **eval_arguments
        )
        return int(estimator.best_iteration_ or estimator.n_iter_)

    def feature_names(self, estimator: Any) -> list[str] | None:
        names = super().feature_names(estimator)
        # LightGBM makes names up for an array.
        return [] if names and names == [f"Column_{i}" for i in range(len(names))] else names


LIBRARY = LightGBM()
