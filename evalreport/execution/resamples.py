"""Shares a custom metric's resamples among the cores, since each is a call of a user's function."""

import math
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.core.errors import EvalreportError, Refused
from evalreport.execution.cores import warm_up_fits
from evalreport.execution.pool import Pool
from evalreport.inputs.variables import adopt
from evalreport.metrics.custom import CustomStatistic, Origin
from evalreport.metrics.prediction import Array
from evalreport.metrics.statistic import Rescaled, Statistic
from evalreport.usercode.code import Code
from evalreport.usercode.trace import Trace

# Less work than this is done sooner than it is sent.
_SECONDS_TO_SHARE = 0.1
_SHARES_A_CORE = 3


def resample_on(pool: Pool, code: Code, statistic: Statistic, units: Array, counts: Array) -> Array:
    """Scores a statistic's resamples, on the pool's cores if it is a user's metric and slow.

    What the workers read for the metric joins the trace of `code`.
    """
    if isinstance(statistic, Rescaled):
        scores = resample_on(pool, code, statistic.inner, units, counts)
        return statistic.factor * scores + statistic.shift
    if not isinstance(statistic, CustomStatistic):
        return statistic.resampled(units, counts)
    start, cores = time.perf_counter(), len(pool.local)
    scores = statistic.resampled(units, counts[:2])
    seconds, rest = (time.perf_counter() - start) * len(counts) / 2, counts[2:]
    if cores == 1 or seconds < _SECONDS_TO_SHARE or statistic.origin is None:
        return np.concatenate([scores, statistic.resampled(units, rest)])
    shares = dict(enumerate(np.array_split(rest, _SHARES_A_CORE * cores)))
    work = partial(_resample, statistic.origin, code, dict(os.environ), statistic.value(), units)
    by_share = {}
    for (index, _), (of_share, trace) in pool.map(work, shares.items(), warm_up_fits):
        # A worker's contacts may be its fits'. The metric's own have shown here already.
        code.trace.add(replace(trace, contacts=set()))
        by_share[index] = of_share
    # Only now, since users' code is run by one thread at a time.
    for index, share in shares.items():
        if by_share[index] is None:
            by_share[index] = statistic.resampled(units, share)
    return np.concatenate([scores, *(by_share[index] for index in shares)])


def _resample(
    origin: Origin,
    code: Code,
    environment: Mapping[str, str],
    value: float,
    units: Array,
    share: tuple[int, Array],
) -> tuple[Array | None, Trace]:
    """Scores one share in a worker. None if it cannot import the metric, or gets another value."""
    adopt(environment)
    trace, scores = Trace(), None
    with suppress(EvalreportError, Refused), code.traced(trace, ()), np.errstate(all="ignore"):
        statistic = origin.find(origin.truth).statistic(origin.truth, origin.prediction)
        if isinstance(statistic, CustomStatistic) and math.isclose(statistic.value(), value):
            scores = statistic.resampled(units, share[1])
    trace.add(code.trace)
    return scores, trace
