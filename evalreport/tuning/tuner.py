"""The ask-and-tell interface of hyperparameter search, which runs inside each outer split."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from evalreport.learners.learner import Candidate
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.metrics.statistic import NotAvailable
from evalreport.metrics.thresholds import apply_threshold, best_threshold
from evalreport.resampling.splits import Split
from evalreport.resampling.splitter import Splitter
from evalreport.results.base import TunerName
from evalreport.study.problems import Problems
from evalreport.study.schema.models import SearchSpec
from evalreport.tuning.candidates import candidates_of


@dataclass(frozen=True, eq=False)
class Proposal:
    """A candidate to fit and score on these inner splits."""

    candidate: Candidate
    splits: tuple[Split, ...]


@dataclass(frozen=True)
class Trial:
    """A candidate's scores on inner splits. A trial with an `error` has none, and cannot win."""

    candidate: Candidate
    scores: tuple[float, ...] = ()
    error: str | None = None
    threshold: float | None = None
    fit_times: tuple[float, ...] = ()
    predict_times: tuple[float, ...] = ()
    warnings: tuple[str, ...] = ()
    # Whether the candidate reused another's fit, as smaller ensembles reuse the largest.
    shared: bool = False

    @property
    def mean(self) -> float | None:
        return float(np.mean(self.scores)) if self.scores else None


@dataclass(frozen=True, eq=False)
class Rung:
    """Trials on the same splits, which hold a `share` of the inner splits' training rows.

    Scores can be compared within a rung, and never between two.
    """

    share: float
    splits: tuple[Split, ...]
    trials: list[Trial] = field(default_factory=list)

    def best_first(self, metric: Metric) -> list[Trial]:
        """The trials that have a score. Of two that tie, the earlier comes first."""
        scored = [trial for trial in self.trials if trial.scores]
        return sorted(scored, key=lambda trial: -metric.oriented(trial.mean or 0.0))


@dataclass(frozen=True, eq=False)
class Tuning:
    """One model's tuning setup: a parameter `search`, a decision threshold to tune, or both.

    `inner` holds the inner splits of each outer split. With no search, there is one candidate.
    """

    splitter: Splitter
    search: SearchSpec | None
    metric: Metric
    candidates: Sequence[Candidate]
    inner: Sequence[tuple[Split, ...]]
    folds: int
    shuffle: bool | None = None
    threshold_metric: Metric | None = None

    def tuners(self) -> "list[Tuner]":
        """A new tuner for each outer split."""
        tuner = tuner_named(self.search.method if self.search else "exhaustive")
        return [tuner(self, inner) for inner in self.inner]

    def count_fits(self) -> int:
        return sum(tuner.count_fits() for tuner in self.tuners())

    def trial(
        self,
        proposal: Proposal,
        truth: Truth,
        predictions: Sequence[Prediction],
        threshold: float | None,
    ) -> Trial:
        """Scores a proposal, at the best threshold for `threshold_metric`, else at `threshold`."""
        folds, metric = (
            [split.test for split in proposal.splits],
            self.threshold_metric or self.metric,
        )
        try:
            if self.threshold_metric:
                pooled = truth.take(np.concatenate(folds)), Prediction.join(predictions)
                threshold = best_threshold(metric, *pooled)
            metric, predictions = (
                self.metric,
                [apply_threshold(p, threshold, truth) for p in predictions],
            )
            scores = metric.over_folds(truth, folds, predictions, metric.is_pooled(truth, folds))
        except NotAvailable as reason:
            error = f"{metric.title}, which it is tuned for, is not available. {reason}"
            return Trial(proposal.candidate, error=error)
        return Trial(proposal.candidate, tuple(scores), threshold=threshold)


@dataclass(eq=False)
class Tuner(ABC):
    """Picks the best candidate for one outer split, using only that split's training rows."""

    # How many random candidates an adaptive tuner starts with. None for other tuners.
    startup: ClassVar[int | None] = None

    tuning: Tuning
    inner: tuple[Split, ...]
    # The rungs so far. Once the tuner has finished, the last is on all of `inner`.
    rungs: list[Rung] = field(default_factory=list)

    @staticmethod
    def candidates(search: SearchSpec, seed: int, problems: Problems) -> list[Candidate]:
        """The candidates known before any fit: all of a grid, or a random search's draws."""
        return candidates_of(search, seed, problems)

    @abstractmethod
    def ask(self) -> list[Proposal]:
        """The proposals to try next, all at once. There are none when the tuner has finished."""

    @abstractmethod
    def count_fits(self) -> int:
        """The number of fits that the tuner plans to ask for."""

    def tell(self, trials: Sequence[Trial]) -> None:
        """Records the results of the last `ask`: one trial for each proposal, in order."""
        self.rungs[-1].trials.extend(trials)

    @property
    def trials(self) -> list[Trial]:
        return [trial for rung in self.rungs for trial in rung.trials]

    @property
    def winner(self) -> Trial | None:
        """The best trial of the last rung, or None if all failed."""
        ranked = self.rungs[-1].best_first(self.tuning.metric) if self.rungs else []
        return ranked[0] if ranked else None

    def _propose(self, candidates: Sequence[Candidate], rung: Rung | None = None) -> list[Proposal]:
        """Proposes candidates on the new `rung` or, by default, on the full inner splits."""
        if rung or not self.rungs or self.rungs[-1].share < 1:
            self.rungs.append(rung or Rung(1.0, self.inner))
        return [Proposal(candidate, self.rungs[-1].splits) for candidate in candidates]


def tuner_named(method: TunerName) -> type[Tuner]:
    tuner: type[Tuner] = importlib.import_module(f"{__package__}.{method}").TUNER
    return tuner
