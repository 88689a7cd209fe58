"""Extends a learning curve a little way past its last size."""

from collections.abc import Sequence

import numpy as np

# The exponents of the power law. Least squares near its number of features falls as fast as the
# last, and ensembles of trees as slowly as the first.
_EXPONENTS = np.linspace(0.5, 2, 31)


def further_fall(sizes: Sequence[int], losses: Sequence[float], rows: int) -> float:
    """How far a loss falls from the last of the `sizes` to `rows`, by the power law a + b / size^c.

    Two sizes cannot fix c, so it is then 1.
    """
    relative, fits = np.divide(sizes, sizes[-1]), []
    for exponent in _EXPONENTS if len(sizes) > 2 else [1.0]:
        term = relative**-exponent
        slope, floor = np.polyfit(term, losses, 1)
        misfit = np.square(floor + slope * term - losses).sum()
        fits.append((misfit, slope * (1 - (rows / sizes[-1]) ** -exponent)))
    return float(min(fits)[1])
