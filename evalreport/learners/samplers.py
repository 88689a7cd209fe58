"""What imbalanced-learn's samplers need of their rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evalreport.core.errors import Refused
from evalreport.metrics.prediction import Array

_OVERSAMPLING_THE_RAREST = ("auto", "minority", "not majority", "all")


def check_neighbours(sampler: Any, y: Array, label: Callable[[int], str]) -> None:
    """Refuses rows whose rarest class has too few for SMOTE or ADASYN to find neighbours in."""
    key = "n_neighbors" if type(sampler).__name__ == "ADASYN" else "k_neighbors"
    if not isinstance(neighbours := getattr(sampler, key, None), int):
        return
    codes, rows = np.unique(y, return_counts=True)
    strategy = getattr(sampler, "sampling_strategy", None)
    if isinstance(strategy, dict):
        grows = strategy.get(codes[rows.argmin()], 0) > rows.min()
    else:
        grows = np.ptp(rows) and (
            isinstance(strategy, float) or strategy in _OVERSAMPLING_THE_RAREST
        )
    if grows and rows.min() <= neighbours:
        raise Refused(
            f'{type(sampler).__name__} needs more rows of class "{label(codes[rows.argmin()])}" '
            f"than {key} = {neighbours}, and a split has only {rows.min()} to train on. Lower "
            f"{key}, or use RandomOverSampler."
        )
