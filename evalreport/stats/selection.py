"""The winner's curse: what to expect of the best of several scores that have errors."""

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalreport.stats import multiplicity, tuned


def expected(scores: ArrayLike, errors: NDArray[Any]) -> float:
    """The true score to expect of whichever is highest. `errors` is as `multiplicity` draws it.

    Noise is added to pick a leader, and taken away to score it, in amounts that make the two
    independent (Rasines and Young, 2023). It is the normal form of picking on a bootstrap sample
    and scoring on the rows left out (Tsamardinos, Greasidou and Borboudakis, 2018).
    """
    scores = np.asarray(scores, dtype=float)
    picked = (scores[:, None] + tuned.SELECTION_NOISE * errors).argmax(axis=0)
    scored = scores[picked] - errors[picked, np.arange(len(picked))] / tuned.SELECTION_NOISE
    # At worst all are equally good, and then their mean is unbiased.
    return float(np.clip(scored.mean(), scores.mean(), scores.max()))


def widening(errors: NDArray[Any], confidence: float) -> float:
    """How much further out a one-sided limit must lie to hold for all these scores at once."""
    largest = np.max([multiplicity.standardised(draws) for draws in errors], axis=0)
    level = (1 + confidence) / 2
    return max(float(np.quantile(largest, level)) / NormalDist().inv_cdf(level), 1.0)
