"""A judge's mean grade, corrected by gold labels on a random part of the answers.

This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023), written as a regression estimator: the labels'
mean, plus `slope` times how far the judge's mean on all answers exceeds that on the labelled ones.
It is right however wrong the judge is, and a better judge only makes it more precise.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalreport.metrics.prediction import Array, Truth
from evalreport.metrics.statistic import OfMeans
from evalreport.stats.weights import effective_size

# The fewest labelled items that correct a score, and the fewest of them in any one run.
FEWEST_LABELS = 20
FEWEST_IN_RUN = 5
# The fewest groups that they must come from, if there are groups.
FEWEST_LABELLED_GROUPS = 5
_ROUNDING = 1e-20


class Labels(NamedTuple):
    """One model's gold labels on one metric. Each array is by item and run.

    Of an item's `answers`, so many are `labelled`. On those, `gold` is the labels' mean, `judged`
    the judge's, and `agreed` the share on which the two are equal. All three are 0 if none is.
    """

    gold: Array
    judged: Array
    agreed: Array
    labelled: Array
    answers: Array

    @staticmethod
    def of(stacked: Array) -> "Labels":
        """The labels from an array whose last axis has these fields."""
        return Labels(*np.moveaxis(stacked, -1, 0))


@dataclass(frozen=True, eq=False)
class Correction:
    """The correction of the judge's `grades`, which are by item and run, by `labels`.

    Each run is corrected by its own labels, with one slope for all.
    """

    truth: Truth
    grades: Array
    labels: Labels

    @cached_property
    def weights(self) -> Array:
        """Each item's share of the weight."""
        return np.asarray(self.truth.relative_weights / self.truth.relative_weights.sum())

    @cached_property
    def coverage(self) -> Array:
        """By item and run: the share of the answers that have a label."""
        return np.asarray(self.labels.labelled / self.labels.answers)

    @cached_property
    def label_weights(self) -> Array:
        """By item and run: the share of the weight of that run's labels."""
        weights = self.weights[:, None] * self.coverage
        return np.asarray(weights / weights.sum(axis=0))

    @cached_property
    def _is_labelled(self) -> Array:
        return np.asarray(self.truth.relative_weights[:, None] * self.coverage > 0)

    @property
    def items(self) -> int:
        """How many items have a label that counts."""
        return int(self._is_labelled.any(axis=1).sum())

    @property
    def effective_items(self) -> float:
        """Kish's effective number of labelled items."""
        weights = self.label_weights.mean(axis=1)
        return float(effective_size(weights.sum(), weights @ weights))

    @property
    def lack(self) -> str | None:
        """A sentence on why the labels are too few to correct the score, or None."""
        too_few = "which is too few to correct the judge"
        if self.items < FEWEST_LABELS:
            return f"Fewer than {FEWEST_LABELS} items have a gold label, {too_few}."
        if self._is_labelled.sum(axis=0).min() < FEWEST_IN_RUN:
            return (
                f"In some run, fewer than {FEWEST_IN_RUN} items have a gold label. Each run needs "
                "its own, since a judge may flatter one more than another."
            )
        if self.truth.groups is not None:
            by_run = [self.truth.groups[is_labelled] for is_labelled in self._is_labelled.T]
            if min(len(np.unique(groups)) for groups in by_run) < FEWEST_LABELLED_GROUPS:
                fewer = "In some run, fewer" if len(by_run) > 1 else "Fewer"
                return f"{fewer} than {FEWEST_LABELLED_GROUPS} groups have a gold label, {too_few}."
        return None

    def on_labels(self, values: Array) -> float:
        """The mean of `values`, which are by item and run, over the labelled answers."""
        return float((self.label_weights * values).sum() / values.shape[1])

    def spread(self, values: Array) -> float:
        """Their variance over the labelled answers, which is 0 if it is only rounding."""
        variance = self.on_labels((values - self.on_labels(values)) ** 2)
        return variance if variance > _ROUNDING * self.on_labels(values**2) else 0.0

    @cached_property
    def slope(self) -> float:
        """How far the judge is relied on: PPI++'s λ, over the share of answers with no label.

        The judge's variance is taken on the labelled answers. ppi_py takes it on all, which makes
        a pass rate of 0.85 too high by 0.01 with 30 labels, and a suite would keep that bias.
        """
        gold, judged = (part - self.on_labels(part) for part in self.labels[:2])
        unlabelled = float(self.weights @ (1 - self.coverage).mean(axis=1))
        spread = self.spread(self.labels.judged)
        if not (unlabelled and spread):
            return 0.0
        return float(np.clip(self.on_labels(gold * judged) / spread, 0, 1 / unlabelled))

    @cached_property
    def residuals(self) -> Array:
        """By item and run: the part of the labels that the judge does not explain."""
        return np.asarray(self.labels.gold - self.slope * self.labels.judged)

    @cached_property
    def run_scores(self) -> Array:
        corrections = (self.label_weights * self.residuals).sum(axis=0)
        return np.asarray(self.slope * (self.weights @ self.grades) + corrections)

    def statistic(self, limits: tuple[float, float]) -> OfMeans:
        """The corrected score, moved into the `limits` of the labels if it lies beyond them."""
        value = float(self.run_scores.mean())
        shift = float(np.clip(value, *limits)) - value

        def finish(judge: Array, *means: Array) -> Array:
            sums, shares = np.split(np.array(means), 2)
            return np.asarray(self.slope * judge + (sums / shares).mean(axis=0) + shift)

        terms = [self.grades.mean(axis=1), *(self.coverage * self.residuals).T, *self.coverage.T]
        return OfMeans(self.truth, terms, finish)

    @property
    def without_judge(self) -> "Correction":
        """The score that the labels alone give."""
        return replace(self, labels=self.labels._replace(judged=np.zeros_like(self.grades)))
