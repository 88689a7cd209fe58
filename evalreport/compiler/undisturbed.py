"""Keeps a call from Python apart from its caller's settings, and leaves them as they were."""

import gc
import inspect
import random
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from evalreport.compiler.progress import Progress
from evalreport.core import internals
from evalreport.execution.pool import Pool


@contextmanager
def undisturbed(pool: Pool, progress: Progress) -> Iterator[None]:
    """Runs the block with the settings of a new process. Then closes the pool, and warns."""
    with ExitStack() as stack:
        # A fit's own warnings are still recorded, and become findings.
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        import numpy as np
        import sklearn

        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(gc.set_threshold, *gc.get_threshold())
        # A caller's libraries hold millions of objects, which each full collection would visit.
        gc.set_threshold(100_000)
        stack.enter_context(np.errstate(all="ignore"))
        stack.enter_context(sklearn.config_context(transform_output="default"))
        stack.enter_context(internals.keeping_joblib_workers())
        stack.callback(pool.join)
        stack.enter_context(pool)
        yield
    for text in progress.warnings:
        warnings.warn(text, stacklevel=_caller_level())


def _caller_level() -> int:
    """The `stacklevel` of the first frame outside evalreport, for a warning from `undisturbed`."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals["__name__"].partition(".")[0] in ("evalreport", "contextlib"):
        level, frame = level + 1, frame.f_back
    return level
