"""What the adapters of XGBoost, LightGBM and CatBoost share."""

import re
from typing import Any, ClassVar

from evalreport.core.errors import Refused
from evalreport.learners.libraries.library import Library
from evalreport.learners.plain_steps import calling

# Early-stopping metrics that depend on which class is positive.
_OF_ONE_CLASS = re.compile(r"aucpr|average_precision|PRAUC|\bF1?\b|Recall|Precision|error@")


class Booster(Library):
    """The base of the adapters for libraries of gradient boosting."""

    # The parameters for the number of threads. The first is set even if it is not given.
    threads: ClassVar[tuple[str, ...]]
    # For a library that logs by default: its logging parameters, and the silent `verbose` value.
    verbosity: ClassVar[tuple[str, ...]] = ()
    quiet: ClassVar[int] = 0
    stops_after: ClassVar[tuple[str, ...]] = ("early_stopping_rounds",)

    def params(self, estimator: Any) -> dict[str, Any]:
        return {k: v for k, v in estimator.get_params(deep=False).items() if v is not None}

    def set(self, estimator: Any, **params: Any) -> None:
        estimator.set_params(**params)

    def confine(self, estimator: Any) -> None:
        given = self.params(estimator).keys()
        self.set(estimator, **dict.fromkeys({self.threads[0], *(given & self.threads)}, 1))
        if self.verbosity and given.isdisjoint(self.verbosity):
            self.set(estimator, verbose=self.quiet)

    def assumes_positive_class(self, estimator: Any) -> bool:
        params = self.params(estimator)
        stops_on = str([params.get("eval_metric"), params.get("metric")])
        return super().assumes_positive_class(estimator) or bool(_OF_ONE_CLASS.search(stops_on))

    def patience(self, estimator: Any) -> int | None:
        params = self.params(estimator)
        # A subclass that overrides `fit` may make its own validation split.
        if type(estimator).fit.__module__.partition(".")[0] != type(self).__name__.lower():
            return None
        return next((int(params[key]) for key in self.stops_after if params.get(key, 0) > 0), None)

    def check_stopping(self, estimator: Any) -> None:
        if obstacle := self.obstacle_to_stopping(estimator):
            raise Refused(
                f"{type(estimator).__name__} cannot stop early {obstacle}. "
                "Turn early stopping off, or use ordinary boosted trees."
            )

    def obstacle_to_stopping(self, estimator: Any) -> str | None:
        """The setting, if any, that keeps the estimator from going back to its best round."""
        return None


def plain_names(x: Any) -> list[Any]:
    """Returns a step that renames the columns if a booster rejects their names; otherwise []."""
    names = [str(name) for name in x.columns]
    spaced = {re.sub(r"\s", "_", name) for name in names}
    if len(spaced) == len(names) and not re.search(r"""[\[\]{}<>",:\n\r]""", "".join(names)):
        return []
    plain = [f"{index}_" + re.sub(r"\W", "_", name) for index, name in enumerate(names)]
    return [calling("set_axis", plain, axis=1)]
