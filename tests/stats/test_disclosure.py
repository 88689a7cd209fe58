import re

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evalreport.analysis.binning import histogram
from evalreport.data.columns import Column
from evalreport.data.slicing import Slicing, bins_of
from evalreport.stats import disclosure

NUMBERS = st.floats(-1e9, 1e9) | st.integers(-3, 3).map(float)
COLUMNS = st.lists(NUMBERS, min_size=10, max_size=80).map(np.array)


@given(COLUMNS)
def test_the_four_values_at_either_end_do_not_move_an_axis(values):
    ordered = np.sort(values)
    low, high = disclosure.outer_range(ordered, ordered)
    assert low <= ordered[4] <= ordered[-5] <= high
    further = ordered.copy()
    further[ordered > ordered[-5]] += 1e10
    further[ordered < ordered[4]] -= 1e10
    assert disclosure.outer_range(further, further) == (low, high)


def test_an_axis_ends_on_a_round_number_or_on_a_common_value():
    values = np.concatenate([np.zeros(9), np.linspace(11, 987, 50)])
    assert disclosure.outer_range(values, values) == (0, 1250)


@given(COLUMNS)
def test_a_histogram_counts_every_row(values):
    bins = histogram(values)
    assert bins.below + sum(bins.counts) + bins.above == len(values)


@given(COLUMNS, st.integers(2, 8))
def test_bins_have_five_rows_and_ends_that_hold_them(values, count):
    bins = bins_of(values, count)
    assert sorted(np.concatenate(bins)) == list(range(len(values)))
    for rows, (low, high) in zip(bins, disclosure.bin_ends(values, bins), strict=True):
        assert len(rows) >= 5
        assert low is None or low <= values[rows].min()
        assert high is None or high >= values[rows].max()
    (least, _), *_ = disclosure.bin_ends(values, bins)
    assert least is None or (values == least).sum() >= 5


@pytest.mark.parametrize(
    ("low", "high", "roundest"),
    [(37, 38, 37.5), (0.123, 0.301, 0.2), (-2, 90, 0), (18_430, 18_551, 18_500), (0, 0.04, 0.02)],
)
def test_the_roundest_number_between_two(low, high, roundest):
    assert disclosure.roundest(low, high) == roundest


@given(COLUMNS)
def test_a_mean_is_given_unless_few_rows_make_it(values):
    _, rows = np.unique(values, return_counts=True)
    mean, std = disclosure.moments(values)
    if 0 < len(values) - rows.max() < 5:
        assert (mean, std) == (None, None)
    else:
        assert (mean, std) == (values.mean(), values.std(ddof=1))


def test_quantiles_are_near_numpys_and_no_rows_own():
    values, shares = np.random.default_rng(0).lognormal(size=2000), np.arange(1, 20) / 20
    points = disclosure.quantiles(values, shares)
    assert not np.isin(points, values).any()
    assert (values[:, None] <= points).mean(axis=0) == pytest.approx(shares, abs=0.011)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3)), min_size=1, max_size=90))
def test_every_slice_has_five_rows(pairs):
    a, b = np.array(pairs).T
    columns = {"a": Column(a.copy(), tuple("ABCDEFG")), "b": Column(b.astype(float))}
    for names in (("a",), ("b",), ("a", "b")):
        slices = Slicing(names).cut(columns, np.arange(len(a)))
        assert sorted(np.concatenate([rows for _, rows in slices])) == list(range(len(a)))
        assert all(len(rows) >= min(5, len(a)) for _, rows in slices)
        assert len({label for label, _ in slices}) == len(slices)


@given(
    st.lists(st.sampled_from([*(np.arange(30) / 7), *(5099.1 + np.arange(9)), 19.99]), min_size=60)
)
@example(np.random.default_rng(0).lognormal(-9, 0.2, 240).tolist())
@example([*np.repeat(np.arange(12) * 5 + 19.99, 10)])
def test_a_slices_range_holds_just_its_rows(values):
    values = np.array(values)
    for label, rows in Slicing(("a",)).cut({"a": Column(values)}, np.arange(len(values))):
        if ends := re.fullmatch(r"(?:up|(\S+)) to (\S+)|from (\S+)", label):
            low, high = float(ends[1] or ends[3] or "-inf"), float(ends[2] or "inf")
            assert np.flatnonzero((low <= values) & (values <= high)).tolist() == rows.tolist()
