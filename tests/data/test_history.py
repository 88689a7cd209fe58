"""The clock that counts steps, and what is read of a series' past."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.data.history import History
from evalreport.data.parsing.clock import clock_of
from evalreport.data.parsing.times import Times


def clock(*columns):
    return clock_of(Times(np.arange(len(columns[0])), [*map(np.asarray, columns)]))


@pytest.mark.parametrize(
    ("frequency", "unit"),
    [
        ("15min", "15 minutes"),
        ("h", "1 hour"),
        ("D", "1 day"),
        ("B", "1 day, and a week has 5"),
        ("W", "1 week"),
        ("MS", "1 month"),
        ("ME", "1 month"),
        ("QS", "1 quarter"),
        ("YS", "1 year"),
    ],
)
def test_a_time_that_no_row_has_keeps_its_step(frequency, unit):
    kept = np.delete(np.arange(60), [9, 30, 31])
    found = clock(pd.date_range("2024-01-03", periods=60, freq=frequency)[kept])
    assert (found.steps.tolist(), found.unit) == (kept.tolist(), unit)


@pytest.mark.parametrize(
    ("columns", "steps"),
    [
        ([[0.1, 0.2, 0.3, 0.5]], [0, 1, 2, 4]),
        ([[2020, 2020, 2021, 2021, 2021], [3, 4, 1, 2, 4]], [0, 1, 2, 3, 5]),
        ([[20240130, 20240131, 20240201, 20240202]], [0, 1, 2, 3]),
        ([[0.3, 1.0, 1.1, 4.9]], [0, 1, 2, 3]),
        ([[7]], [0]),
    ],
)
def test_numbers_keep_a_clock_only_if_they_fill_one(columns, steps):
    assert clock(*columns).steps.tolist() == steps


CELLS = st.dictionaries(
    st.tuples(st.integers(0, 2), st.integers(0, 14)), st.integers(-9, 9), min_size=1
)


@settings(max_examples=80)
@given(past=CELLS, period=st.integers(1, 5))
def test_forecasts_and_scales_agree_with_a_loop_and_never_read_a_test_row(past, period):
    future = [(series, step) for series in range(3) for step in range(15, 21)]
    series, steps = np.array([*past, *future]).T
    y = np.array([*past.values(), *[np.nan] * len(future)])
    history = History(y, series, steps, ("a", "b", "c"), period=period)
    train, test = np.split(np.arange(len(y)), [len(past)])

    for (own, step), said in zip(future, history.naive(train, test, period), strict=True):
        known = sorted(at for each, at in past if each == own)
        alike = [at for at in known if (step - at) % period == 0] or known
        assert said == pytest.approx(past[own, alike[-1]] if alike else np.mean([*past.values()]))
    for own, scale in enumerate(history.scales(train)):
        changes = [
            abs(value - past[each, at - period])
            for (each, at), value in past.items()
            if each == own and (each, at - period) in past
        ]
        assert scale == pytest.approx(np.mean(changes) if any(changes) else np.nan, nan_ok=True)
