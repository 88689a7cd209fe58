"""Rows in the order of their scores, from which every curve is read."""

from dataclasses import dataclass

import numpy as np

from evalreport.metrics.prediction import Array, Truth


@dataclass(frozen=True, eq=False)
class Sweep:
    """At each distinct score, from the highest down: the weight that reaches it, and is right."""

    scores: Array
    flagged: Array
    found: Array

    @staticmethod
    def of(scores: Array, code: int | None, truth: Truth) -> "Sweep":
        counted = np.flatnonzero(truth.relative_weights)
        order = counted[np.argsort(-scores[counted])]
        ordered, weights = scores[order], truth.relative_weights[order]
        found = weights * (truth.values[order] == code)
        last = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(order) - 1)
        return Sweep(ordered[last], weights.cumsum()[last], found.cumsum()[last])

    def at(self, thresholds: Array) -> tuple[Array, Array]:
        """The weight that each threshold flags, and the part of it that is right."""
        reached = np.searchsorted(-self.scores.astype(float), -thresholds, side="right")
        return np.append(0, self.flagged)[reached], np.append(0, self.found)[reached]

    def quantiles(self, steps: int) -> Array:
        """The scores that cut the positive rows into equal parts, and those that so cut all."""
        shares = np.linspace(0, 1, steps + 1)
        cuts = [np.searchsorted(sums, shares * sums[-1]) for sums in (self.found, self.flagged)]
        return np.unique(self.scores[np.concatenate(cuts)])
