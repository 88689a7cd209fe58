"""The variance of a mean over splits that share training rows (Nadeau and Bengio, 2003)."""

from typing import Any

from numpy.typing import NDArray

from evalreport.stats.intervals import Spread


def corrected(scores: NDArray[Any], ratio: float, credited: int | None = None) -> Spread:
    """`ratio` is test rows over training rows; `credited` splits count as evidence."""
    count = credited or len(scores)
    return Spread((1 / count + ratio) * float(scores.var(ddof=1)), count - 1)


def capped(scores: NDArray[Any], folds: int) -> Spread:
    """Credits at most two repeats: more of them reuse the same rows and add little."""
    return corrected(scores, 1 / (folds - 1), min(len(scores), 2 * folds))
