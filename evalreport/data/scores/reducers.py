"""Makes one mark of an item's samples. The reducers have the names that Inspect gives them."""

import re

import numpy as np
import pandas as pd
from scipy import special

from evalreport.metrics.prediction import Array
from evalreport.study.schema.scores import REDUCER

MEAN = "mean"


def is_known(reducer: str) -> bool:
    return bool(re.fullmatch(REDUCER, reducer))


def kind_and_k(reducer: str) -> tuple[str, int]:
    """Such as ("pass_at", 3). Only the reducers that count passes have a k above 0."""
    kind, _, k = reducer.rpartition("_")
    return (kind, int(k)) if kind else (reducer, 0)


def reduced(reducer: str, cells: Array, values: Array) -> Array:
    """A mark for each cell, where `cells` numbers them from 0 and has one entry for each value."""
    (kind, k), samples = kind_and_k(reducer), np.bincount(cells)
    if kind == MEAN:
        return np.bincount(cells, values) / samples
    if kind == "mode":
        frame = pd.DataFrame({"cell": cells, "value": values})
        times = frame.groupby(["cell", "value"])["value"].transform("size")
        # Of values that tie, the first wins.
        return np.asarray(values[times.groupby(cells).idxmax().to_numpy()])
    if not k:
        return np.asarray(pd.Series(values).groupby(cells).agg(kind))
    passes = np.bincount(cells, values >= 1)
    if kind == "at_least":
        return (passes >= k).astype(float)
    if kind == "pass_at":
        return pass_at(k, samples, passes)
    return 1 - pass_at(k, samples, samples - passes)


def pass_at(k: int, samples: Array, passes: Array) -> Array:
    """The chance that k of the samples hold a pass, as in Chen and others (2021)."""
    fails = samples - passes
    none = special.gammaln(fails + 1) - special.gammaln(np.maximum(fails - k, 0) + 1)
    any_k = special.gammaln(samples + 1) - special.gammaln(samples - k + 1)
    return np.where(fails < k, 1.0, -np.expm1(none - any_k) + 0.0)
