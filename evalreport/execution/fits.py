"""`Fit`, the unit of work (one learner on one split), and the types of its results."""

import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from evalreport.core.hashing import digest
from evalreport.data.dataset import Dataset
from evalreport.learners.learner import Learner
from evalreport.metrics.prediction import Array, Needs, Prediction
from evalreport.resampling.splits import Split
from evalreport.results.base import CoefficientScale, DependenceScale, NoInterval, Unit
from evalreport.usercode.code import Code
from evalreport.usercode.metrics import NamedMetric
from evalreport.usercode.trace import Trace

# Above the safe sizes a fit runs in a subprocess, since it could run out of memory.
_SAFE_ROWS = 20_000
_SAFE_CELLS = 2_000_000
_LARGE_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class Fit:
    """A learner on a split. `needs` is the one kind of prediction to keep, or None for all.

    `importance` is the metric on which to measure each feature's importance, at `threshold`.
    """

    learner: Learner
    split: Split
    needs: Needs | None = None
    on_train: bool = True
    importance: NamedMetric | None = None
    threshold: float | None = None
    # Whether to predict the dataset's external sets too.
    external: bool = False
    # Whether to read coefficients and, with `importance`, partial dependence.
    explain: bool = False
    # Set for the one fit whose coefficients get intervals: each column's reference category.
    references: Mapping[str, int] | None = None
    # Whether this is a tuning fit. It predicts only test rows, so candidates can share one fit.
    tunes: bool = False

    @cached_property
    def path(self) -> str:
        """A key common to the search candidates that can share one fit; else this fit's `key`."""
        shared = self.learner.path if self.tunes else None
        return f"{shared} {self.split.hash}" if shared else self.key

    @cached_property
    def key(self) -> str:
        """A hash shared by the fits of one dataset that give the same result."""
        kept = self.needs, self.on_train, self.importance, self.threshold, self.external
        version, explained = self.learner.code.version, (self.explain, self.references)
        return digest(self.learner.hashes[-1], version, self.split.hash, kept, explained)

    @property
    def metrics(self) -> list[NamedMetric]:
        """The metrics that the worker computes for this fit."""
        return [*self.learner.metrics, *filter(None, [self.importance])]

    @property
    def code_names(self) -> tuple[str, ...]:
        """The names of the classes and functions that this fit uses, other than our own."""
        return (*self.learner.code_names, *(name for m in self.metrics for name in m.code_names))

    @property
    def is_versioned(self) -> bool:
        """Whether the user's code has a `version`, so network or process use can be cached."""
        custom = [metric.custom for metric in self.metrics if metric.custom]
        metrics_versioned = all(spec.version is not None for spec in custom if spec.function)
        model_names = set(self.code_names).difference(*(m.code_names for m in self.metrics))
        return self.learner.code.version is not None or (
            metrics_versioned and all(map(self.learner.code.is_scikit_learns, model_names))
        )

    @property
    def is_scikit_learns(self) -> bool:
        learner = self.learner
        return learner.is_scikit_learns and all(map(learner.code.is_scikit_learns, self.code_names))


@dataclass(frozen=True, eq=False)
class Workload:
    """The data and code that a worker needs for all fits on one dataset.

    `environment` holds the build's environment variables, and is not sent to a cluster. `opened`
    lists the files that Python has read so far, which a cluster gets only on demand.
    """

    dataset: Dataset
    code: Code
    code_names: tuple[str, ...] = ()
    timeout: float | None = None
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    environment: Mapping[str, str] | None = field(default_factory=os.environ.copy, repr=False)
    opened: frozenset[str] = frozenset()

    @property
    def is_large(self) -> bool:
        """Whether the dataset is so large that saving memory is worth starting a new process."""
        return len(self.dataset.y) * len(self.dataset.columns) > _LARGE_CELLS

    @property
    def stays_here(self) -> bool:
        """Whether the study has an object that no other process can be given."""
        return any(held.obstacle for held in self.code.objects.values())

    @property
    def is_hashable(self) -> bool:
        """Whether the cache can tell the study's tables in memory from any others."""
        return all(held.hash for held in self.code.objects.values() if held.kind == "table")

    def time_limit(self, fit: Fit) -> float | None:
        """A fit's limit in seconds. The baseline has none."""
        return None if fit.learner.is_instant else self.timeout

    def is_safe(self, fit: Fit) -> bool:
        """Whether a fit may run in the main process, with no timeout or protection from crashes."""
        rows = len(self.dataset.y)
        small = rows <= _SAFE_ROWS and rows * len(self.dataset.columns) <= _SAFE_CELLS
        is_light = fit.learner.is_instant or (small and self.timeout is None)
        return self.stays_here or (fit.is_scikit_learns and is_light)


@dataclass(frozen=True, eq=False)
class Permutations:
    """One split's permutation importance, measured on `rows` test rows.

    `losses[feature][shuffle]` is how much the score worsens. `moments[feature]` sums the second and
    third powers of each row's (or group's) influence on that. `reason` says why `losses` is None.
    """

    losses: Array | None
    rows: int
    reason: str | None = None
    moments: Array | None = None


@dataclass(frozen=True)
class Equation:
    """A linear model: its score is the `intercept` plus a term for each feature, on some `scale`.

    The intercept and each term have a value per class, or one for a numeric target. A numeric
    feature has two `terms`: its slope, and the effect of a missing value relative to the median. A
    categorical one has a term for each of `dependence.levels`. Unknown values are NaN.
    """

    reason: str | None = None
    scale: CoefficientScale = "target"
    intercept: list[float] = field(default_factory=list)
    terms: dict[str, list[list[float]]] = field(default_factory=dict)
    penalised: bool = False


@dataclass(frozen=True)
class Uncertainty:
    """How sure an equation is, from `units` independent ones of some `unit`.

    The lists are by term, as in `terms.terms_of`, and by class but the reference. They hold the
    estimate without any penalty, its standard error and degrees of freedom, and what voids those.
    """

    reason: str | None = None
    unit: Unit = "row"
    units: int = 0
    unpenalised: list[list[float]] = field(default_factory=list)
    errors: list[list[float]] = field(default_factory=list)
    freedom: list[list[float]] = field(default_factory=list)
    obstacles: list[list[NoInterval | None]] = field(default_factory=list)


@dataclass(frozen=True)
class Responses:
    """Partial dependence: mean outputs on test `rows`, as `means[feature][grid point][class]`."""

    reason: str | None = None
    scale: DependenceScale = "target"
    means: dict[str, list[list[float]]] = field(default_factory=dict)
    rows: int = 0


@dataclass(frozen=True, eq=False)
class FitResult:
    """A fit's test and training predictions and explanations. Times include preprocessing."""

    test: Prediction
    train: Prediction | None = None
    fit_time: float = 0.0
    predict_time: float = 0.0
    warnings: tuple[str, ...] = ()
    permutations: Permutations | None = None
    # For each external set: its prediction, or the error that it gave.
    external: Mapping[str, Prediction | str] = field(default_factory=dict)
    # The boosting rounds that early stopping kept.
    rounds: int | None = None
    equation: Equation | None = None
    uncertainty: Uncertainty | None = None
    responses: Responses | None = None
    # Whether several search candidates shared one fit, so that the times are estimates.
    shared: bool = False
    # The total time in the worker; for a shared fit, an estimate of the time alone.
    seconds: float = 0.0
    trace: Trace = field(default_factory=Trace)


@dataclass(frozen=True)
class FitError:
    """Why a fit failed. It is `fatal` if it crashed, ran out of memory or passed the timeout."""

    message: str
    fatal: bool = False
    trace: Trace = field(default_factory=Trace, compare=False)


Outcome = FitResult | FitError
