"""Each verdict on a learning curve, on both sides of its threshold."""

import pytest

from evalreport.topics.learning.reading import Change, read


def reading(gain, low, high, *, fewer=500, error=100, trained=1000):
    return read(Change(fewer, 1000, error, gain, low, high), "MAE", trained, overfits=False)


@pytest.mark.parametrize(
    ("change", "trend", "verdict"),
    [
        ((2.1, 0.1, 4), "rising", "More rows would probably help"),
        ((2.1, -0.1, 4), "unclear", "More rows may or may not help"),
        ((1.9, 0.1, 4), "level", "More rows are unlikely to help much"),
        ((1.9, -6, 9.9), "level", "More rows are unlikely to help much"),
        ((1.9, -6, 10.1), "level", "More rows are not shown to help"),
        ((-2.1, -4, -0.1), "falling", "It did worse with more rows"),
        ((-2.1, -4, 0.1), "level", "More rows are unlikely to help much"),
        ((-1.9, -4, -0.1), "level", "More rows are unlikely to help much"),
        ((-4.9, -11, 1), "level", "More rows are unlikely to help much"),
        ((-5.1, -11, 1), "unclear", "More rows are not shown to help"),
        ((30, None, None), "unclear", "It is not known whether more rows help"),
    ],
)
def test_the_verdict_follows_the_gain_and_its_interval(change, trend, verdict):
    read = reading(*change)
    assert read.trend == trend
    assert read.text.startswith(f"{verdict}: MAE ")
    assert read.brief.startswith(f"{verdict}: MAE ")


def test_close_sizes_cannot_show_that_a_curve_is_level():
    assert reading(0, -1, 1, fewer=666).trend == "level"
    assert reading(0, -1, 1, fewer=667).text.startswith("The sizes are too close to tell")


def test_a_curve_that_stops_short_promises_nothing():
    assert reading(9, 8, 10, trained=1111).text.startswith("More rows would probably help")
    assert reading(9, 8, 10, trained=1112).text.startswith(
        "The curve stops short of a split's 1,112"
    )


def test_a_perfect_score_has_nothing_to_gain():
    assert reading(0, -0.1, 0.1, error=0).text.startswith("More rows are unlikely to help much")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ((3, 1, 5), "improved by 3.0 (1.0 to 5.0)"),
        ((-3, -5, 1), "worsened by 3.0 (−1.0 to 5.0)"),
        ((0.04, -2, 2), "changed by 0.0 (−2.0 to 2.0)"),
        ((0.06, -2, 2), "improved by 0.1 (−2.0 to 2.0)"),
        ((3, 0.02, 6), "improved by 3.00 (0.02 to 6.00)"),
    ],
)
def test_the_change_is_worded_by_its_direction(change, said):
    assert reading(*change).text.endswith(f"MAE {said} from 500 to 1,000 training rows.")


def test_a_change_with_no_interval_may_be_chance_and_none_is_no_number():
    assert "MAE improved by 30.0 from" in reading(30, None, None).text
    assert reading(30, None, None).text.endswith("training rows, which may be chance.")
    assert reading(30, 1, 59).text.endswith("training rows.")
    same = reading(0, None, None)
    assert "MAE did not change from" in same.brief
    assert "MAE did not change from" in same.text
    assert same.text.endswith("training rows.")
