"""Tells from the data which end of a score, such as a scorecard's points, is the positive class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalreport.metrics.prediction import Array, Truth
from evalreport.stats import delong

# The standard errors from 0.5 at which an AUC shows a score's direction beyond doubt.
_CLEAR = 3


class Lean(NamedTuple):
    """A score's ROC AUC, and its `side`: 1 or -1 if that is clearly above or below 0.5, else 0."""

    auc: float
    side: int

    @staticmethod
    def of_runs(runs: Sequence["Lean"]) -> "Lean":
        """The runs' mean AUC, with a side only if all of them show it."""
        sides = {run.side for run in runs}
        return Lean(sum(run.auc for run in runs) / len(runs), 0 if len(sides) > 1 else runs[0].side)


def lean_of(scores: Array, truth: Truth) -> Lean:
    """How well high scores go with the positive class, by Mann and Whitney's test."""
    if truth.lacks_class:
        return Lean(0.5, 0)
    positive, weights = truth.values == truth.positive, truth.relative_weights
    levels = np.unique(scores, return_inverse=True)[1]
    auc = delong.area(levels, weights * positive, weights * ~positive)
    sizes = truth.effective_class_rows
    error = np.sqrt((sizes.sum() + 1) / (12 * sizes.prod()))
    return Lean(auc, int(np.sign(auc - 0.5)) if abs(auc - 0.5) >= _CLEAR * error else 0)
