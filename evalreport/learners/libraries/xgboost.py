"""The adapter for XGBoost."""

import json
from typing import Any

from evalreport.learners.frames import category_columns
from evalreport.learners.libraries.booster import Booster, plain_names
from evalreport.learners.libraries.ensemble_path import Sizes, WithOptions
from evalreport.learners.libraries.library import Rows, SharedFit
from evalreport.learners.plain_steps import calling

_BOOSTERS = ("XGBClassifier", "XGBRegressor")
_ROUNDS = Sizes(
    "n_estimators",
    lambda whole, rounds: WithOptions(whole, iteration_range=(0, rounds)),
    # DART rescales its earlier trees, and a linear booster has no rounds to keep.
    lambda params: (
        params.get("booster", "gbtree") != "gbtree"
        or params.keys() & {"callbacks", "rate_drop", "one_drop", "skip_drop"}
    ),
)


class XGBoost(Booster):
    takes_labels = False
    threads = ("n_jobs", "nthread")
    positive_params = ("scale_pos_weight", "monotone_constraints", "base_score")
    column_params = {  # noqa: RUF012
        "monotone_constraints": "signs",
        "interaction_constraints": "groups",
        "feature_weights": "weights",
    }

    def formatted(self, key: str, value: Any) -> Any:
        if key == "interaction_constraints":
            return json.dumps(value)
        return tuple(value) if isinstance(value, list | tuple) else (value,)

    def table_steps(self, estimator: Any, x: Any) -> list[Any]:
        if names := category_columns(x):
            self.set(estimator, enable_categorical=True)
        # XGBoost takes categories that are text or whole numbers.
        fractions = [name for name in names if x[name].cat.categories.dtype.kind == "f"]
        retyped = [
            calling("astype", dict.fromkeys(fractions, kind)) for kind in ("string", "category")
        ]
        return [*(retyped if fractions else ()), *plain_names(x)]

    def path(self, kind: type) -> SharedFit | None:
        is_booster = kind.__module__ == "xgboost.sklearn" and kind.__name__ in _BOOSTERS
        return _ROUNDS if is_booster else None

    def aim_at(self, estimator: Any, level: float) -> bool:
        is_linear = self.params(estimator).get("booster") == "gblinear"
        if is_linear or type(estimator).__name__ == "XGBRFRegressor":
            return False
        self.set(estimator, objective="reg:quantileerror", quantile_alpha=level, eval_metric=None)
        return True

    def obstacle_to_stopping(self, estimator: Any) -> str | None:
        from xgboost import XGBRFClassifier, XGBRFRegressor

        params = self.params(estimator)
        if isinstance(estimator, XGBRFClassifier | XGBRFRegressor):
            return "as a forest, which has only one round"
        if params.get("booster") == "gblinear":
            return 'with booster = "gblinear", which cannot go back to its best round'
        if params.get("booster") == "dart":
            return 'with booster = "dart", whose later rounds rescale the earlier trees'
        return None

    def fit_stopping(self, estimator: Any, rows: Rows, validation: Rows, patience: int) -> int:
        self.set(estimator, early_stopping_rounds=patience)
        estimator.fit(
            rows.x,
            rows.y,
            sample_weight=rows.weights,
            eval_set=[(validation.x, validation.y)],
            sample_weight_eval_set=None if validation.weights is None else [validation.weights],
            verbose=False,
        )
        return int(estimator.best_iteration) + 1


LIBRARY = XGBoost()
