"""Which method runs: by default, or as a study names it for a comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

from evalreport.core.errors import Refused, unknown
from evalreport.inference.estimate import Design, Estimate
from evalreport.inference.methods import corrected_t, exact, fold_scores, influence
from evalreport.inference.methods.bootstrap import BOOTSTRAP
from evalreport.inference.methods.delong import DELONG
from evalreport.inference.methods.method import Method
from evalreport.inference.methods.overlap import OVERLAP
from evalreport.inference.methods.ppi import PPI
from evalreport.inference.methods.runs import over_runs
from evalreport.metrics.folds import FoldMetric
from evalreport.metrics.grades import has_runs, is_corrected
from evalreport.metrics.metric import Metric
from evalreport.resampling.splitter import PERIODS
from evalreport.results.untestable import obstacle


def for_interval(model: Estimate) -> Method:
    """The default method for the interval of one score."""
    return _automatic(model, of_pair=False)


def for_pair(model: Estimate) -> Method:
    """The default method for the difference of two scores."""
    return _automatic(model, of_pair=True)


def _automatic(model: Estimate, *, of_pair: bool) -> Method:
    design, kind = model.design, model.metric.kind
    if isinstance(model.metric, FoldMetric):
        method = fold_scores.FOLD_T_OF_PAIRS if of_pair else fold_scores.FOLD_T
    elif design.of_series:
        method = influence.SERIES
    elif design.batches and (kind != "extreme" or design.splits.folds == 1):
        method = influence.BATCHES
    elif design.splits.folds == 1:
        method = _on_one_test_set(model, of_pair=of_pair)
    # A maximum has no influences, and training scores count a row many times in a repeat.
    elif kind == "extreme" or design.scored is not None:
        method = _by_splits(model, of_pair=of_pair)
    elif design.splits.kind == "kfold":
        method = influence.FOLDS
    else:
        # Groups may span the stretches of time, which would then not be independent.
        method = influence.STRETCHES if design.periods else _by_splits(model, of_pair=of_pair)
    return _with_caveats(over_runs(method) if model.runs else method, model)


def _on_one_test_set(model: Estimate, *, of_pair: bool) -> Method:
    kind = model.metric.kind
    if kind == "passes":
        return exact.PASSES if of_pair else exact.PASS_RATE
    if kind == "grades":
        return PPI if is_corrected(model.metric) else influence.ITEMS
    if model.design.grouped:
        return influence.TEST_GROUPS
    if kind == "accuracy" and not model.truth.weighted:
        return exact.MCNEMAR if of_pair else exact.WILSON
    return DELONG if kind == "auc" else influence.TEST_ROWS


def _by_splits(model: Estimate, *, of_pair: bool = True) -> Method:
    """The form of the corrected t that suits these folds."""
    if isinstance(model.metric, FoldMetric):
        return fold_scores.CAPPED_T
    if model.pooled:
        return corrected_t.POOLED_T
    if model.design.splits.kind == "time":
        return corrected_t.TIME_T_OF_PAIRS if of_pair else corrected_t.TIME_T
    return corrected_t.CAPPED_T


def _forms(model: Estimate) -> ModuleType:
    """The module of the published corrected t, for our own folds or for those from elsewhere."""
    return fold_scores if isinstance(model.metric, FoldMetric) else corrected_t


def _with_caveats(method: Method, model: Estimate) -> Method:
    """The method, with a caveat for pooled folds, very few groups or a class with no test row."""
    if model.pooled and model.design.splits.kind == "time" and model.design.scored is None:
        method = method.qualified(
            "pooled",
            "folds pooled",
            "The test folds are too small or too unlike in size to count alike, so the score is "
            "taken on all their predictions together.",
        )
    elif model.pooled and method.measure is not corrected_t.POOLED_T.measure:
        method = method.qualified(
            "pooled",
            "folds pooled",
            "Some test folds are too small or too uniform to score alone, so the score is taken on "
            "each repeat's predictions together, which hides the luck of single fits.",
        )
    if method.key.startswith(influence.TEST_GROUPS.key) and model.design.units.max() + 1 < PERIODS:
        method = method.qualified(
            "few",
            f"fewer than {PERIODS}",
            "So few groups or periods say little about the next, and give a very wide interval.",
        )
    if model.metric.requires.two_classes and model.truth.lacks_class:
        method = method.qualified(
            "partial",
            "some classes untested",
            "Some classes have no test row, so the score does not say how well they are "
            "recognised. Macro precision, recall and F1 count such a class as 0 if the model "
            "predicts it, and leave it out otherwise.",
        )
    return method


@dataclass(frozen=True)
class Need:
    """A method's precondition. `unmet` completes the error 'The method "NAME" ...' if it fails."""

    holds: Callable[[Metric, Design], bool]
    unmet: str


@dataclass(frozen=True)
class Choice:
    """One value of a comparison's `method`: how it picks a `Method`, and what it needs."""

    pick: Callable[[Estimate], Method]
    needs: tuple[Need, ...] = ()

    def obstacle(self, metric: Metric, design: Design) -> str | None:
        return next((need.unmet for need in self.needs if not need.holds(metric, design)), None)


_NO_RUNS = "leaves out the spread between runs"
_ACCURACY = Need(
    lambda metric, _: metric.kind in ("accuracy", "passes"),
    "compares only accuracy, or one pass or fail for each item",
)
_AUC = Need(lambda metric, _: metric.kind == "auc", "compares ROC AUC only")
_NO_EXTREME = Need(
    lambda metric, _: metric.kind != "extreme", "cannot show how large an unseen error may be"
)
_FOLDS = (
    Need(
        lambda metric, design: (
            design.splits.folds > 1
            or (
                isinstance(metric, FoldMetric)
                and not obstacle(len(design.truth), metric.test_share)
            )
        ),
        "needs several folds, not one test set, and for scores by fold their test_share",
    ),
    Need(
        lambda _, design: not (design.batches and design.batches.overlap),
        "counts each cutoff, though the windows overlap",
    ),
    Need(
        lambda metric, design: not design.is_pooled(metric),
        "needs a score for each fold, and some test folds are too small or lack a class",
    ),
)
_UNWEIGHTED = Need(
    lambda _, design: not design.truth.weighted, "counts rows, so it cannot weigh them"
)
_ROWS = (
    Need(lambda metric, _: not isinstance(metric, FoldMetric), "needs rows or items, not folds"),
    Need(lambda _, design: len(design.splits.splits) == 1, "needs one test set, not several folds"),
    Need(lambda _, design: not design.grouped, "needs independent rows, not groups of them"),
    Need(lambda metric, _: not has_runs(metric), _NO_RUNS),
    Need(lambda metric, _: not is_corrected(metric), "is too sure of a few gold labels"),
)

CHOICES = {
    "auto": Choice(for_pair),
    "capped_t": Choice(lambda model: _with_caveats(_by_splits(model), model), _FOLDS[:2]),
    "corrected_t": Choice(lambda model: _forms(model).CORRECTED_T, _FOLDS),
    "bayesian": Choice(lambda model: _forms(model).BAYESIAN, _FOLDS),
    "mcnemar": Choice(
        lambda model: exact.PASSES if model.metric.kind == "passes" else exact.MCNEMAR,
        (_ACCURACY, *_ROWS, _UNWEIGHTED),
    ),
    "delong": Choice(lambda _: DELONG, (_AUC, *_ROWS)),
    "bootstrap": Choice(lambda _: BOOTSTRAP, (_NO_EXTREME, *_ROWS)),
    "overlap": Choice(lambda _: OVERLAP, (_ACCURACY,)),
}


def check_choice(method: str, metric: Metric, design: Design, *, runs: bool = False) -> None:
    """Refuses a method that cannot compare this metric on these splits, or models with `runs`."""
    obstacles = {name: choice.obstacle(metric, design) for name, choice in CHOICES.items()}
    if runs:
        obstacles |= {name: obstacles[name] or _NO_RUNS for name in CHOICES.keys() - {"auto"}}
    fitting = [name for name, obstacle in obstacles.items() if obstacle is None]
    if method not in CHOICES:
        raise unknown(f'There is no method "{method}".', method, fitting)
    if method not in fitting:
        choices = " or ".join(", ".join(f'"{name}"' for name in fitting).rsplit(", ", 1))
        raise Refused(
            f'The method "{method}" {obstacles[method]}. '
            f'For "{metric.name}" on these splits, use {choices}.'
        )
