"""The Tuner, which is asked for candidates and told how they did, inside one outer split."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from evalreport.learners.learner import Candidate
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.metrics.statistic import NotAvailable
from evalreport.metrics.thresholds import best_threshold, cut
from evalreport.resampling.splits import Split
from evalreport.study.schema.models import SearchSpec


@dataclass(frozen=True, eq=False)
class Proposal:
    """A candidate to fit and score on these inner splits."""

    candidate: Candidate
    splits: tuple[Split, ...]


@dataclass(frozen=True)
class Trial:
    """How a candidate did on inner splits. With an `error` it has no scores, and cannot win."""

    candidate: Candidate
    scores: tuple[float, ...] = ()
    error: str | None = None
    threshold: float | None = None
    fit_times: tuple[float, ...] = ()
    predict_times: tuple[float, ...] = ()
    warnings: tuple[str, ...] = ()
    # Whether its fits were shared with other candidates.
    shared: bool = False

    @property
    def mean(self) -> float | None:
        return float(np.mean(self.scores)) if self.scores else None


@dataclass(frozen=True, eq=False)
class Tuning:
    """What is picked on inner splits: a `search`'s winner, a threshold, or both at once.

    `inner` holds the inner splits of each outer split. With no search, there is one candidate.
    """

    search: SearchSpec | None
    metric: Metric
    candidates: Sequence[Candidate]
    inner: Sequence[tuple[Split, ...]]
    folds: int
    shuffle: bool | None = None
    threshold_metric: Metric | None = None

    def tuners(self) -> "list[Tuner]":
        """A new one for each outer split."""
        method = self.search.method if self.search else "exhaustive"
        tuner = importlib.import_module(f"{__package__}.{method}").TUNER
        return [tuner(self, inner) for inner in self.inner]

    def trial(
        self,
        proposal: Proposal,
        truth: Truth,
        predictions: Sequence[Prediction],
        threshold: float | None,
    ) -> Trial:
        """Scores a proposal's predictions, at the best threshold or else at the given one."""
        folds, metric = (
            [split.test for split in proposal.splits],
            self.threshold_metric or self.metric,
        )
        try:
            if self.threshold_metric:
                pooled = truth.take(np.concatenate(folds)), Prediction.join(predictions)
                threshold = best_threshold(metric, *pooled)
            metric, predictions = self.metric, [cut(p, threshold, truth) for p in predictions]
            scores = metric.over_folds(truth, folds, predictions, metric.is_pooled(truth, folds))
        except NotAvailable as reason:
            error = f"{metric.title}, which it is tuned for, is not available. {reason}"
            return Trial(proposal.candidate, error=error)
        return Trial(proposal.candidate, tuple(scores), threshold=threshold)


@dataclass(eq=False)
class Tuner(ABC):
    """Picks one outer split's candidate. It sees that split's training rows alone."""

    tuning: Tuning
    inner: tuple[Split, ...]
    trials: list[Trial] = field(default_factory=list)

    @abstractmethod
    def ask(self) -> list[Proposal]:
        """What to try next, all at once. Nothing, when it has finished."""

    @abstractmethod
    def count_fits(self) -> int:
        """How many fits it will ask for."""

    def tell(self, trials: Sequence[Trial]) -> None:
        """Takes a trial for each proposal, in order."""
        self.trials += trials

    @property
    def winner(self) -> Trial | None:
        best = best_of([trial.mean for trial in self.trials], self.tuning.metric)
        return None if best is None else self.trials[best]


def best_of(scores: Sequence[float | None], metric: Metric) -> int | None:
    """The index of the best score; ties go to the first."""
    scored = {at: metric.merit(score) for at, score in enumerate(scores) if score is not None}
    return max(scored, key=scored.__getitem__, default=None)
