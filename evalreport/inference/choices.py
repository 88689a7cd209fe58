"""The table of methods that a study may ask for by name."""

from collections.abc import Callable
from dataclasses import dataclass

from evalreport.core.errors import Refused, unknown
from evalreport.inference.corrected_t import BAYESIAN, CORRECTED_T
from evalreport.inference.estimate import Design, Estimate
from evalreport.inference.methods import (
    BOOTSTRAP,
    DELONG,
    MCNEMAR,
    OVERLAP,
    PASSES,
    Method,
    by_folds,
    for_pair,
)
from evalreport.metrics.grades import has_runs
from evalreport.metrics.metric import Metric


@dataclass(frozen=True)
class Need:
    """A condition on the metric or the splits. `unmet` follows the method's name in a refusal."""

    holds: Callable[[Metric, Design], bool]
    unmet: str


@dataclass(frozen=True)
class Choice:
    """A value of `method` in a study: what then runs, and where it may."""

    pick: Callable[[Estimate], Method]
    needs: tuple[Need, ...] = ()

    def obstacle(self, metric: Metric, design: Design) -> str | None:
        return next((need.unmet for need in self.needs if not need.holds(metric, design)), None)


_ACCURACY = Need(
    lambda metric, _: metric.kind in ("accuracy", "passes"),
    "compares only accuracy, or one pass or fail for each item",
)
_AUC = Need(lambda metric, _: metric.kind == "auc", "compares ROC AUC only")
_NO_EXTREME = Need(
    lambda metric, _: metric.kind != "extreme", "cannot show how large an unseen error may be"
)
_FOLDS = (
    Need(lambda _, design: design.splits.folds > 1, "needs several folds, not one test set"),
    Need(
        lambda metric, design: not design.is_pooled(metric),
        "needs a score for each fold, and some test folds are too small or lack a class",
    ),
)
_UNWEIGHTED = Need(
    lambda _, design: not design.truth.weighted, "counts rows, so it cannot weigh them"
)
_ROWS = (
    Need(lambda _, design: len(design.splits.splits) == 1, "needs one test set, not several folds"),
    Need(lambda _, design: not design.grouped, "needs independent rows, not groups of them"),
    Need(lambda metric, _: not has_runs(metric), "leaves out the spread between runs"),
)

CHOICES = {
    "auto": Choice(for_pair),
    "capped_t": Choice(by_folds, _FOLDS[:1]),
    "corrected_t": Choice(lambda _: CORRECTED_T, _FOLDS),
    "bayesian": Choice(lambda _: BAYESIAN, _FOLDS),
    "mcnemar": Choice(
        lambda one: PASSES if one.metric.kind == "passes" else MCNEMAR,
        (_ACCURACY, *_ROWS, _UNWEIGHTED),
    ),
    "delong": Choice(lambda _: DELONG, (_AUC, *_ROWS)),
    "bootstrap": Choice(lambda _: BOOTSTRAP, (_NO_EXTREME, *_ROWS)),
    "overlap": Choice(lambda _: OVERLAP, (_ACCURACY,)),
}


def check_choice(method: str, metric: Metric, design: Design) -> None:
    """Refuses a method that cannot compare this metric on these splits."""
    obstacles = {name: choice.obstacle(metric, design) for name, choice in CHOICES.items()}
    fitting = [name for name, obstacle in obstacles.items() if obstacle is None]
    if method not in CHOICES:
        raise unknown(f'There is no method "{method}".', method, fitting)
    if method not in fitting:
        choices = " or ".join(", ".join(f'"{name}"' for name in fitting).rsplit(", ", 1))
        raise Refused(
            f'The method "{method}" {obstacles[method]}. '
            f'For "{metric.name}" on these splits, use {choices}.'
        )
