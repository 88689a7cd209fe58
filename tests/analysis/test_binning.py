import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.analysis.binning import density, histogram, scale_of

NORMAL = np.random.default_rng(0).normal(size=400)
SKEWED = np.random.default_rng(0).lognormal(8, 1.5, size=400)
VALUES = st.lists(
    st.floats(-1e100, 1e100) | st.floats(-5, 5) | st.sampled_from([0.0, 1.0]), min_size=10
).map(np.array)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(VALUES, st.booleans())
def test_a_histogram_counts_each_row_once_between_rising_edges(values, from_zero):
    bins = histogram(values, from_zero=from_zero)
    assert np.all(np.diff(bins.edges) > 0)
    assert bins.below + sum(bins.counts) + bins.above == len(values)
    # The four at either end may be off the scale, which they do not move.
    assert bins.below + bins.above <= 8 + 0.03 * len(values)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(VALUES)
def test_no_bin_of_residuals_holds_both_signs(values):
    bins = histogram(values, from_zero=True)
    assert bins.below + sum(bins.counts[: bins.edges.index(0)]) == np.sum(values < 0)
    scale = scale_of(values)
    grid = density(values, values, scale, scale, around_zero=True)
    assert np.all(np.diff(grid.y_edges) > 0)
    assert np.isfinite([*grid.x_edges, *grid.y_edges]).all()
    # A chart may merge the bins in twos.
    assert 0 in grid.y_edges[::2]


def test_ordinary_values_get_even_bins_that_hold_them_all():
    bins = histogram(NORMAL)
    counts, edges = np.histogram(NORMAL, 20, (bins.edges[0], bins.edges[-1]))
    assert bins.edges[-1] - bins.edges[0] < 1.25 * np.ptp(NORMAL)
    assert (bins.counts, bins.below, bins.above, bins.knee) == (counts.tolist(), 0, 0, None)
    assert bins.edges == pytest.approx(edges)


def test_one_outlier_is_counted_and_leaves_the_scale_alone():
    values = np.append(NORMAL, 1e6)
    bins = histogram(values)
    assert (bins.edges, bins.below, bins.above) == (histogram(NORMAL).edges, 0, 1)
    scale = scale_of(values)
    grid = density(values, values, scale, scale)
    assert (sum(rows for _, _, rows in grid.cells), grid.outside) == (400, 1)


def test_a_distant_cluster_of_many_rows_is_not_left_off():
    values = np.concatenate([1000 + NORMAL[:320], 5000 + NORMAL[320:]])
    assert sum(histogram(values).counts) == 400


def test_a_skewed_column_is_spread_over_a_bent_scale():
    bins = histogram(SKEWED)
    assert np.histogram(SKEWED, 20)[0].max() > 280
    assert max(bins.counts) < 100
    assert sum(bins.counts) + bins.above == 400
    assert bins.above <= 4
    steps = np.diff(np.log1p(np.array(bins.edges) / bins.knee))
    assert steps == pytest.approx(steps[0])
