"""What a saved model keeps of its time series, so that it can forecast their next steps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.panel import Panel
from evalreport.data.parsing.clock import Clock, clock_of
from evalreport.data.parsing.times import Times
from evalreport.learners.training import Training
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import TimeSpec


def saved_series(
    training: Training, features: Sequence[str] = (), most: int | None = None
) -> dict[str, Any]:
    """Each series' values and their clock, as plain values.

    It has the last `most` steps of each or, by default, all of them with their `features`.
    """
    dataset, rows = training.dataset, training.split.train
    history, times = dataset.history, dataset.timeline
    assert history is not None
    assert times is not None
    if len(times.values) > 1:
        raise Refused(
            "its time is in columns that make no date, so the next steps cannot be counted. Give "
            "the time as dates, or as numbers in one column."
        )
    panel, on_clock = Panel.of(history, rows, rows[:0]), rows[~history.off[rows]]
    ranks, first = np.unique(times.ranks[on_clock], return_index=True)
    values, present = times.values[0][ranks], np.flatnonzero(panel.last >= 0)
    is_local = times.zoned is None or (times.zoned.local == times.values[0][times.ranks]).all()
    owners, steps = panel.owners()
    kept = steps > panel.last[owners] - (most or np.inf)
    sources = history.rows_at(rows, owners, steps)
    # A gap is saved as it was filled only where the values that filled it are left out.
    is_row = np.isin(
        np.arange(len(steps)), panel.places(history.series[on_clock], history.steps[on_clock])
    )
    kept &= is_row | (panel.lengths[owners] > (most or np.inf))
    columns = {name: dataset.columns[name].values for name in features}
    counts = {
        name: pd.Series(column[rows]).groupby(history.series[rows]).nunique(dropna=False).max()
        for name, column in columns.items()
    }
    saved = {
        "time": times.spec.model_dump(),
        "day_first": times.format.day_first if times.format else None,
        "numbered": times.period,
        "in_utc": not is_local,
        "dated": values.dtype.kind == "M",
        "times": (values.astype(str) if values.dtype.kind == "M" else values).tolist(),
        "time_steps": history.steps[on_clock[first]].tolist(),
        "period": history.period,
        "repeated": history.repeated,
        "keys": {name: labels[present].tolist() for name, labels in history.keys.items()},
        "series": present.searchsorted(owners[kept]),
        "steps": steps[kept],
        "values": panel.values[kept],
        "features": {}
        if most
        else {name: values[sources[kept]] for name, values in columns.items()},
        "static": [name for name in features if counts[name] == 1],
    }
    if later_clock(saved, values[:0]) is None:
        raise Refused(
            "its series do not share one clock, so the next steps cannot be counted. Give all the "
            "same times, or set time.frequency."
        )
    return saved


def saved_times(saved: Mapping[str, Any]) -> Array:
    return np.array(saved["times"], "datetime64[us]" if saved["dated"] else None)


def later_clock(saved: Mapping[str, Any], times: Array) -> Clock | None:
    """Other times on the saved clock, or None if they would change the saved times' steps."""
    known = saved_times(saved)
    distinct, ranks = np.unique(np.concatenate([known, times]), return_inverse=True)
    every = Times(ranks, [distinct], TimeSpec(**saved["time"]), period=saved["numbered"])
    try:
        clock = clock_of(every, np.zeros(len(ranks), np.int64), saved["period"])
    except Refused:
        return None
    shifts = np.array(saved["time_steps"]) - clock.steps[: len(known)]
    if np.ptp(shifts):
        return None
    return Clock(clock.steps[len(known) :] + shifts[0], clock.off[len(known) :], clock.unit, "")
