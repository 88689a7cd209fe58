import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalreport.stats.extrapolation import further_fall


@given(st.floats(-5, 5), st.floats(0.1, 10), st.sampled_from([0.5, 0.8, 1, 1.5, 2]))
def test_an_exact_power_law_is_continued(floor, slope, exponent):
    def loss(size):
        return floor + slope * (size / 100) ** -exponent

    sizes = [200, 300, 400]
    assert further_fall(sizes, [*map(loss, sizes)], 500) == pytest.approx(loss(400) - loss(500))


def test_two_sizes_fall_in_inverse_proportion_and_a_flat_curve_not_at_all():
    assert further_fall([100, 200], [3, 2], 400) == pytest.approx(0.5)
    assert further_fall([100, 150, 200], [2, 2, 2], 400) == pytest.approx(0)
