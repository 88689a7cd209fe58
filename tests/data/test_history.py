"""What is read of a series' past."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.data.history import History

CELLS = st.dictionaries(
    st.tuples(st.integers(0, 2), st.integers(0, 14)), st.integers(-9, 9), min_size=1
)


@settings(max_examples=80)
@given(past=CELLS, period=st.integers(1, 5))
def test_forecasts_and_scales_agree_with_a_loop_and_never_read_a_test_row(past, period):
    future = [(series, step) for series in range(3) for step in range(15, 21)]
    series, steps = np.array([*past, *future]).T
    y = np.array([*past.values(), *[np.nan] * len(future)])
    history = History(
        y, series, steps, steps, np.zeros(len(y), bool), ("a", "b", "c"), period=period
    )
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


def test_a_row_off_the_clock_is_a_last_value_but_part_of_no_season_or_scale():
    steps, off = np.array([0, 1, 1, 2, 3, 3]), np.array([0, 0, 1, 0, 0, 1], bool)
    y, rows = np.array([10.0, 20, 500, 13, 26, 700]), np.arange(6)
    history = History(y, rows * 0, rows, steps, off, period=2)

    assert history.naive(rows[:3], rows[3:]).tolist() == [500, 500, 500]
    assert history.naive(rows[:3], rows[3:], 2).tolist() == [10, 20, 500]
    assert history.naive(rows[:5], rows[5:]).tolist() == [26]
    assert history.ahead(rows[:5], rows[5:]).tolist() == [1]
    assert history.scales(rows).tolist() == [4.5]
