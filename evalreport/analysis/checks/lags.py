"""Finds features that are made of values of the target which a forecast would not yet know."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from evalreport.data.columns import Columns
from evalreport.data.history import History
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split
from evalreport.results.wording import count

_SAMPLE, _FEWEST_ROWS = 100, 10
# The longest lag, and the longest moving-average window, that are searched for.
_LONGEST_LAG, _LONGEST_MEAN = 2_000, 400
# The share of rows that must match. Gaps and imputed first rows keep a lag from matching all.
_MATCHING = 0.8
_known_lags: WeakKeyDictionary[Experiment, dict[str, "Lag"]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Lag:
    """The target lagged by `steps`, or its moving average over a `window` that ends at that lag."""

    steps: int
    window: int = 1

    def __str__(self) -> str:
        if self.window > 1:
            return f"the mean of the last {self.window:,} values"
        return f"the value {count(self.steps, 'step')} before"


def reach_of(experiment: Experiment, history: History) -> int:
    """The forecast horizon: the most steps by which a test row follows its training rows."""
    return max(int(history.ahead(s.train, s.test).max()) for s in experiment.splits.splits)


def near_lags(experiment: Experiment) -> dict[str, Lag]:
    """By name, the features that are lags of the target shorter than the forecast horizon."""
    if experiment not in _known_lags:
        _known_lags[experiment] = dict(lags_within(experiment, experiment.splits.splits))
    return _known_lags[experiment]


def lags_within(experiment: Experiment, splits: Sequence[Split]) -> Iterator[tuple[str, Lag]]:
    """The features that are lags of the target shorter than these splits' horizon."""
    history, times = experiment.splitter.history, experiment.dataset.times
    if history is None or times is None or not history.has_past:
        return
    # Counts distinct times, not calendar steps: a lag made by shifting rows skips absent times.
    reach = max(int(times[s.test].max() - times[s.train].max()) for s in splits)
    if reach > 1:
        for name, sample in _samples(experiment.features, history):
            if lag := _lag_of(sample, min(reach - 1, _LONGEST_LAG)):
                yield name, lag


def is_past_target(experiment: Experiment, name: str) -> bool:
    """Whether a feature is a lag of the target, or its moving average, at any distance."""
    if (history := experiment.dataset.history) is None:
        return False
    samples = _samples({name: experiment.features[name]}, history)
    return any(_lag_of(sample, _LONGEST_LAG) for _, sample in samples)


def foreknown(experiment: Experiment) -> dict[str, str]:
    """By name, a description of each feature derived from the current or a future target."""
    if (history := experiment.dataset.history) is None:
        return {}
    samples = _samples(experiment.features, history)
    return {name: how for name, sample in samples if (how := _made_of_future(sample))}


@dataclass(frozen=True, eq=False)
class _Sample:
    """A feature's values `x` in some `rows` of a table that is sorted by series and time."""

    x: Array
    rows: Array
    y: Array
    series: Array
    steps: Array

    def targets(self, offsets: Array) -> Array:
        """The target at each of the `offsets` from each sampled row, or NaN outside its series."""
        wanted = self.rows[:, None] + offsets
        places = wanted.clip(0, len(self.y) - 1)
        within = (places == wanted) & (self.series[places] == self.series[self.rows, None])
        return np.where(within, self.y[places], np.nan)

    def matches(self, candidates: Array) -> Array:
        return np.isclose(candidates, self.x[:, None], rtol=1e-5, atol=0)

    def hits(self, candidates: Array) -> Array:
        """For each column of `candidates`, the number of rows in which it equals the feature."""
        return np.asarray(self.matches(candidates).sum(axis=0))


def _samples(features: Columns, history: History) -> Iterator[tuple[str, _Sample]]:
    """A sample of each numeric feature, without values that would match the target by chance."""
    order = np.argsort(history.places, kind="stable")
    if history.backtest:
        order = order[np.isin(order, history.backtest.distinct)]
    y, series, steps = history.y[order], history.series[order], history.steps[order]
    # Zeros and modes match by chance: a flag's 0 equals a closed shop's sales, or a zero change.
    usual = [0, _commonest(y)]
    for name, column in features.items():
        if column.categories is not None:
            continue
        x = column.values[order]
        rows = np.flatnonzero(~np.isnan(x) & ~np.isin(x, [*usual, _commonest(x)]))
        if len(rows) >= _FEWEST_ROWS:
            rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE)).astype(int)]
            yield name, _Sample(x[rows], rows, y, series, steps)


def _commonest(x: Array) -> float:
    values, counts = np.unique(x, return_counts=True, equal_nan=False)
    return float(values[counts.argmax()])


def _lag_of(sample: _Sample, longest: int) -> Lag | None:
    """The lag or moving average of the target that equals the feature, if any, in steps or rows."""
    rows, steps = sample.rows, sample.steps
    back = np.arange(1, min(max(2 * longest, _LONGEST_MEAN), len(sample.y)) + 1)
    past = sample.targets(-back)
    distances = steps[rows, None] - steps[np.maximum(rows[:, None] - back, 0)]

    def by_step(same: Array) -> Array:
        """For each number of steps back, how many rows have a match there."""
        matched = np.zeros((len(rows), len(back) + 2), dtype=bool)
        matched[same.nonzero()[0], np.minimum(distances[same], len(back) + 1)] = True
        return np.asarray(matched.sum(axis=0)[1:-1])

    same = sample.matches(past)
    stepped = by_step(same)
    # Where many rows share a time, small counts match by chance. A permutation measures how often.
    chance = by_step(np.random.default_rng(0).permutation(sample.x)[:, None] == past)
    stepped[2 * (len(rows) - stepped) >= len(rows) - chance] = 0
    hits = np.maximum(same.sum(axis=0), stepped)
    # A copy of the target also matches lag 1 wherever the target is unchanged, so require more.
    least = max(_MATCHING * len(rows), sample.matches(sample.y[rows, None]).sum() + 1)
    if hits.max() >= least:
        return Lag(int(hits.argmax()) + 1) if hits.argmax() < longest else None
    hits = sample.hits(past.cumsum(axis=1) / back)
    return Lag(1, int(hits.argmax()) + 1) if hits.max() >= least else None


def _made_of_future(sample: _Sample) -> str | None:
    """A phrase for how a feature derives from the current or a future target, or None."""
    reach = np.arange(min(_LONGEST_MEAN, len(sample.y)))
    # Both begin with the row's own target.
    back, ahead = sample.targets(-reach), sample.targets(reach)
    sums_back, sums_ahead = back.cumsum(axis=1), ahead.cumsum(axis=1)
    centred = sums_back[:, (reach + 1) // 2] + sums_ahead[:, reach // 2] - back[:, :1]
    means = [sample.hits(sums / (reach + 1)) for sums in (sums_back, sums_ahead, centred)]
    # A valid lag also matches these if the target is periodic or seldom changes, so require more.
    least = max(_MATCHING * len(sample.rows), sample.hits(back).max() + 1)
    if (leads := sample.hits(ahead)).max() >= least:
        return f"the target {count(int(leads.argmax()), 'row')} later"
    if (windows := np.max(means, axis=0)).max() >= least:
        return f"a mean of {windows.argmax() + 1:,} targets, with the row's own"
    if sample.hits(back[:, :1] - back).max() >= least:
        return "the change in the target, up to the row's own"
    return None
