"""Time series as one array with a value for every step, which lags and forecasters read."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalreport.core import limits
from evalreport.data.history import History
from evalreport.metrics.prediction import Array


@dataclass(frozen=True, eq=False)
class Panel:
    """Each series' `values` from its `first` known step to its `last`, and then room for forecasts.

    A series starts at its place in `starts`. One with no known row has a `last` of -1.
    """

    values: Array
    starts: Array
    first: Array
    last: Array

    @staticmethod
    def of(history: History, known: Array, wanted: Array) -> "Panel":
        """The panel of the `known` rows, with NaN for the steps from there to the `wanted` rows.

        A step with no row takes the value of one period before, or else the last. So nothing is
        filled from later values.
        """
        known = known[~history.off[known]]
        series, steps, last = history.series[known], history.steps[known], history.last_steps(known)
        first, ends = np.where(last < 0, 0, last), last.copy()
        np.minimum.at(first, series, steps)
        np.maximum.at(ends, history.series[wanted], history.steps[wanted])
        sizes = np.where(last < 0, 0, ends - first + 1)
        farthest = int((ends - last)[last >= 0].max(initial=0))
        limits.check(farthest, limits.STEPS_AHEAD, "would forecast {} steps ahead")
        limits.check(int(sizes.sum()), limits.ENCODED_CELLS, "the series span {} steps")
        starts = sizes.cumsum() - sizes
        panel = Panel(np.full(sizes.sum(), np.nan), starts, first, last)
        panel.values[panel.places(series, steps)] = history.y[known]

        owner, step = panel.owners()
        is_past = step <= last[owner]
        if np.isnan(panel.values[is_past]).any():
            seasons = owner * history.period + step % history.period
            filled = pd.Series(panel.values).groupby(seasons).ffill().ffill().to_numpy()
            panel.values[is_past] = filled[is_past]
        return panel

    @property
    def lengths(self) -> Array:
        """By series, how many steps are known."""
        return np.where(self.last < 0, 0, self.last - self.first + 1)

    def owners(self) -> tuple[Array, Array]:
        """The series and the step of each of the `values`."""
        series = np.repeat(np.arange(len(self.starts)), np.diff([*self.starts, len(self.values)]))
        return series, np.arange(len(series)) - self.starts[series] + self.first[series]

    def places(self, series: Array, steps: Array) -> Array:
        return np.asarray(self.starts[series] + steps - self.first[series])

    def known(self, series: int) -> Array:
        start = self.starts[series]
        return self.values[start : start + self.last[series] - self.first[series] + 1]
