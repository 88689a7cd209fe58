"""Reduces the grades of an item's samples to one. The reducers are named as in Inspect."""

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
    """Splits "pass_at_3" into ("pass_at", 3). k is 0 for a reducer such as "mean"."""
    kind, _, k = reducer.rpartition("_")
    return (kind, int(k)) if kind else (reducer, 0)


def reduced(reducer: str, groups: Array, values: Array) -> Array:
    """One grade for each group of `values`, where `groups` has each value's group, from 0."""
    (kind, k), samples = kind_and_k(reducer), np.bincount(groups)
    if kind == MEAN:
        return np.bincount(groups, values) / samples
    if kind == "mode":
        frame = pd.DataFrame({"cell": groups, "value": values})
        times = frame.groupby(["cell", "value"])["value"].transform("size")
        # Of values that tie, the first wins.
        return np.asarray(values[times.groupby(groups).idxmax().to_numpy()])
    if not k:
        return np.asarray(pd.Series(values).groupby(groups).agg(kind))
    passes = np.bincount(groups, values >= 1)
    if kind == "at_least":
        return (passes >= k).astype(float)
    if kind == "pass_at":
        return pass_at(k, samples, passes)
    return 1 - pass_at(k, samples, samples - passes)


def pass_at(k: int, samples: Array, passes: Array) -> Array:
    """pass@k (Chen et al., 2021): the chance that at least one of k samples passes."""
    fails = samples - passes
    none = special.gammaln(fails + 1) - special.gammaln(np.maximum(fails - k, 0) + 1)
    any_k = special.gammaln(samples + 1) - special.gammaln(samples - k + 1)
    return np.where(fails < k, 1.0, -np.expm1(none - any_k) + 0.0)
