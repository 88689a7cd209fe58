"""The adapter for CatBoost, whose `get_params` returns copies of only the parameters set."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalreport.learners.frames import category_columns
from evalreport.learners.libraries.booster import Booster
from evalreport.learners.libraries.ensemble_path import Sizes, WithOptions
from evalreport.learners.libraries.library import Rows, SharedFit, Submodel
from evalreport.learners.plain_steps import calling
from evalreport.tasks.coding import Coding
from evalreport.usercode.builder import parameters

# Parameters that rescale earlier trees, so that a truncated model differs from a shorter fit.
_SHRINKING = {"model_shrink_rate", "monotone_constraints", "langevin", "posterior_sampling"}
# Below this many rounds, CatBoost has other defaults.
_FEW_ROUNDS = 200


class _Rounds(SharedFit):
    params = ("iterations", "n_estimators", "num_boost_round", "num_trees")

    def branch(self, params: Mapping[str, Any]) -> object:
        named = [key for key in self.params if type(params.get(key)) is int]
        # Unless it is given one, CatBoost picks a learning rate by the number of rounds.
        if len(named) != 1 or params.keys().isdisjoint({"learning_rate", "eta"}):
            return None
        return None if params.keys() & _SHRINKING else (named[0], params[named[0]] < _FEW_ROUNDS)

    def fit(self, estimators: Sequence[Any], rows: Rows, test: Any) -> Sequence[Submodel | None]:
        size = next(key for key in self.params if key in estimators[0].get_params())
        path = Sizes(
            size, lambda whole, rounds: WithOptions(whole, ntree_end=rounds, thread_count=1)
        )
        return path.fit(estimators, rows, test)


class CatBoost(Booster):
    threads = ("thread_count",)
    verbosity = ("verbose", "silent", "logging_level", "verbose_eval")
    quiet = False
    positive_params = ("scale_pos_weight", "monotone_constraints")
    class_params = ("class_weights",)
    column_params = {  # noqa: RUF012
        "monotone_constraints": "signs",
        "feature_weights": "weights",
        "cat_features": "columns",
        "text_features": "columns",
        "ignored_features": "columns",
    }

    def set(self, estimator: Any, **params: Any) -> None:
        if not estimator.is_fitted():
            estimator.set_params(**params)

    def seed(self, estimator: Any, seed: int) -> None:
        if self.params(estimator).keys().isdisjoint({"random_seed", "random_state"}):
            self.set(estimator, random_seed=seed)

    def confine(self, estimator: Any) -> None:
        super().confine(estimator)
        if self.params(estimator).keys().isdisjoint({"train_dir", "allow_writing_files"}):
            self.set(estimator, allow_writing_files=False)

    def name_classes(self, estimator: Any, coding: Coding) -> None:
        super().name_classes(estimator, coding)
        if (weights := self.params(estimator).get("class_weights")) is not None:
            if isinstance(weights, dict):
                weights = [weights.get(code, 1.0) for code in coding.learnt]
            self.set(estimator, class_weights=tuple(weights))

    def formatted(self, key: str, value: Any) -> Any:
        if self.column_params[key] != "columns" and isinstance(value, list):
            return f"({','.join(map(str, value))})"
        # scikit-learn cannot clone with a list, which CatBoost copies. A tuple's copy is itself.
        return tuple(value) if isinstance(value, list) else value

    def needs_table(self, estimator: Any) -> bool:
        return any(self.params(estimator).get(key) for key in ("cat_features", "text_features"))

    def table_steps(self, estimator: Any, x: Any) -> list[Any]:
        params = self.params(estimator)
        texts, stated = (
            [x.columns[index] for index in params.get(key, ())]
            for key in ("text_features", "cat_features")
        )
        names = [name for name in x.columns if name in {*stated, *category_columns(x)} - {*texts}]
        if not names + texts:
            return []
        self.set(estimator, cat_features=tuple(map(x.columns.get_loc, names)))
        # CatBoost takes neither floats nor missing values for categories.
        return [
            calling("astype", {name: "float64" for name in stated if x[name].dtype.kind in "bi"}),
            calling("astype", dict.fromkeys(names + texts, "string")),
            calling("fillna", dict.fromkeys(names + texts, "")),
            calling("astype", dict.fromkeys(names, "category") | dict.fromkeys(texts, "object")),
        ]

    def path(self, kind: type) -> SharedFit | None:
        return _Rounds() if kind.__module__ == "catboost.core" else None

    def aim_at(self, estimator: Any, level: float) -> bool:
        keys = self.params(estimator).keys() & {"loss_function", "objective", "eval_metric"}
        self.set(estimator, **dict.fromkeys({"loss_function", *keys}, f"Quantile:alpha={level}"))
        return True

    def fit_stopping(self, estimator: Any, rows: Rows, validation: Rows, patience: int) -> int:
        from catboost import Pool

        params = self.params(estimator)
        kinds = {
            key: list(params[key]) for key in ("cat_features", "text_features") if params.get(key)
        }
        eval_set = Pool(
            validation.x, validation.y, weight=validation.weights, thread_count=1, **kinds
        )
        estimator.fit(
            rows.x,
            rows.y,
            sample_weight=rows.weights,
            eval_set=eval_set,
            early_stopping_rounds=patience,
        )
        return int(estimator.tree_count_)

    def ask(self, estimator: Any, method: str, x: Any) -> Any:
        threads = (
            {"thread_count": 1}
            if "thread_count" in parameters(getattr(type(estimator), method))
            else {}
        )
        return getattr(estimator, method)(x, **threads)

    def feature_names(self, estimator: Any) -> list[str] | None:
        names = list(estimator.feature_names_ or ())
        # CatBoost numbers the columns of an array.
        return [] if names == [*map(str, range(len(names)))] else names


LIBRARY = CatBoost()
