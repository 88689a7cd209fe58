"""The splits of a backtest: one for each cutoff, which trains on all that was known by then."""

import numpy as np

from evalreport.core.errors import Refused
from evalreport.data.backtest import Backtest
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split, Splits
from evalreport.results.wording import count, quoted
from evalreport.study.schema.evaluation import SplitSpec
from evalreport.tasks.labels import fold

_KEYS = ("folds", "gap", "horizon")


def scored_windows(backtest: Backtest, spec: SplitSpec) -> dict[int, Array]:
    """The test rows of each window that is scored: all, unless the study's `split` narrows them."""
    _check_keys(backtest, spec)
    ahead = backtest.ahead
    rows = np.flatnonzero((ahead > spec.gap) & (ahead <= spec.gap + (spec.horizon or np.inf)))
    if not len(rows):
        first, last = ahead[ahead > 0].min(), ahead.max()
        raise Refused(f"leaves no forecast to score: they lie {first:,} to {last:,} steps ahead.")
    rows = rows[np.argsort(backtest.windows[rows], kind="stable")]
    windows, starts = np.unique(backtest.windows[rows], return_index=True)
    tests = [*zip(windows.tolist(), np.split(rows, starts[1:]), strict=True)]
    return dict(tests[-spec.folds :] if spec.given("folds") else tests)


def backtest_splits(backtest: Backtest, tests: dict[int, Array]) -> Splits:
    known = backtest.distinct if backtest.has_history else backtest.distinct[:0]
    known = known[np.argsort(backtest.times[known], kind="stable")]
    sizes = backtest.times[known].searchsorted(backtest.ends[[*tests]], "right")
    splits = tuple(map(Split, (known[:size] for size in sizes), tests.values()))
    ahead = backtest.ahead[np.concatenate([*tests.values()])]
    last = count(int(ahead.max()), "step")
    reach = last if not np.ptp(ahead) else f"{ahead.min():,} to {last}"
    cutoffs = count(len(backtest.ends), "cutoff")
    if len(tests) < len(backtest.ends):
        cutoffs = f"{len(tests):,} of the {cutoffs}"
    whose = ", counted from each series' last" * backtest.staggered
    text = f"A backtest from {cutoffs} in {quoted(backtest.column)}{whose}, {reach} ahead"
    return Splits("time" if len(splits) > 1 else "holdout", splits, 1, text)


def _check_keys(backtest: Backtest, spec: SplitSpec) -> None:
    extra = sorted(spec.model_fields_set - {"method", "column", *_KEYS})
    if spec.method not in (None, "time", "column"):
        extra.insert(0, "method")
    if spec.column and fold(spec.column) != fold(backtest.column):
        extra.insert(0, "column")
    if extra:
        raise Refused(
            f"cannot be used with a backtest, whose cutoffs make the folds. Remove it: split then "
            f"takes only {', '.join(_KEYS)}.",
            extra[0],
        )
