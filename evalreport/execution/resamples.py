"""Shares a custom metric's resamples among the cores, since each is a call of a user's function."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.core.errors import EvalreportError, Refused
from evalreport.execution.cores import warm_up_fits
from evalreport.execution.pool import Pool
from evalreport.inputs.variables import adopt
from evalreport.metrics.custom import SPREAD, CustomStatistic, Origin
from evalreport.metrics.prediction import Array
from evalreport.usercode.code import Code
from evalreport.usercode.trace import Trace

# Less work than this is done sooner than it is sent.
_SECONDS_TO_SHARE = 0.1
_SHARES_A_CORE = 3


@contextmanager
def resampling_on(pool: Pool, code: Code) -> Iterator[None]:
    """Within it, what the workers read for a metric joins the trace of `code`."""
    token = SPREAD.set(partial(_spread, pool, code))
    try:
        yield
    finally:
        SPREAD.reset(token)


def _spread(
    pool: Pool, code: Code, statistic: CustomStatistic, units: Array, counts: Array
) -> Array:
    start, cores = time.perf_counter(), len(pool.local)
    scores = statistic.resampled_here(units, counts[:2])
    seconds, rest = (time.perf_counter() - start) * len(counts) / 2, counts[2:]
    if cores == 1 or seconds < _SECONDS_TO_SHARE or statistic.origin is None:
        return np.concatenate([scores, statistic.resampled_here(units, rest)])
    shares = dict(enumerate(np.array_split(rest, _SHARES_A_CORE * cores)))
    work = partial(_resample, statistic.origin, code, dict(os.environ), statistic.value(), units)
    found = {}
    for (at, _), (some, trace) in pool.map(work, shares.items(), warm_up_fits):
        # A worker's contacts may be its fits'. The metric's own have shown here already.
        code.trace.add(replace(trace, contacts=set()))
        found[at] = some
    # Only now, since users' code is run by one thread at a time.
    for at, share in shares.items():
        if found[at] is None:
            found[at] = statistic.resampled_here(units, share)
    return np.concatenate([scores, *(found[at] for at in shares)])


def _resample(
    origin: Origin,
    code: Code,
    environment: Mapping[str, str],
    value: float,
    units: Array,
    share: tuple[int, Array],
) -> tuple[Array | None, Trace]:
    """No scores if this process cannot import the function, or has one that gives another value."""
    adopt(environment)
    trace, scores = Trace(), None
    with suppress(EvalreportError, Refused), code.traced(trace, ()), np.errstate(all="ignore"):
        statistic = origin.find(origin.truth).statistic(origin.truth, origin.prediction)
        if isinstance(statistic, CustomStatistic) and math.isclose(statistic.value(), value):
            scores = statistic.resampled_here(units, share[1])
    trace.add(code.trace)
    return scores, trace
