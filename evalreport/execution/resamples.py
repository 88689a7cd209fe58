"""Scores a custom metric's resamples in parallel, since each one calls the user's function."""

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

# Work shorter than this is faster to do here than to send to a worker.
_MIN_PARALLEL_SECONDS = 0.1
_BATCHES_PER_CORE = 3


def resample_on(pool: Pool, code: Code, statistic: Statistic, units: Array, counts: Array) -> Array:
    """Scores a statistic's resamples, in parallel if it is a slow custom metric.

    The files and variables that workers read are added to `code.trace`, for cache invalidation.
    """
    if isinstance(statistic, Rescaled):
        scores = resample_on(pool, code, statistic.inner, units, counts)
        return statistic.factor * scores + statistic.shift
    if not isinstance(statistic, CustomStatistic):
        return statistic.resampled(units, counts)
    start, cores = time.perf_counter(), len(pool.local)
    scores = statistic.resampled(units, counts[:2])
    seconds, rest = (time.perf_counter() - start) * len(counts) / 2, counts[2:]
    if cores == 1 or seconds < _MIN_PARALLEL_SECONDS or statistic.origin is None:
        return np.concatenate([scores, statistic.resampled(units, rest)])
    batches = dict(enumerate(np.array_split(rest, _BATCHES_PER_CORE * cores)))
    work = partial(_resample, statistic.origin, code, dict(os.environ), statistic.value(), units)
    by_batch = {}
    for (index, _), (batch_scores, trace) in pool.map(work, batches.items(), warm_up_fits):
        # Ignore a worker's network and process use, which may come from its earlier fits. The
        # metric's own was recorded above.
        code.trace.add(replace(trace, contacts=set()))
        by_batch[index] = batch_scores
    # Score failed batches here only after the pool is done: one thread at a time runs users' code.
    for index, batch in batches.items():
        if by_batch[index] is None:
            by_batch[index] = statistic.resampled(units, batch)
    return np.concatenate([scores, *(by_batch[index] for index in batches)])


def _resample(
    origin: Origin,
    code: Code,
    environment: Mapping[str, str],
    value: float,
    units: Array,
    batch: tuple[int, Array],
) -> tuple[Array | None, Trace]:
    """Returns (scores, trace) for one batch. scores is None if `value` cannot be reproduced."""
    adopt(environment)
    trace, scores = Trace(), None
    with suppress(EvalreportError, Refused), code.traced(trace, ()), np.errstate(all="ignore"):
        statistic = origin.find(origin.truth).statistic(origin.truth, origin.prediction)
        if isinstance(statistic, CustomStatistic) and math.isclose(statistic.value(), value):
            scores = statistic.resampled(units, batch[1])
    trace.add(code.trace)
    return scores, trace
