"""Whatever the range of an axis, its ticks are short, differ, and are enough to read it by."""

from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from evalreport.report.charts.axes import Axis
from evalreport.report.charts.kinds import HistogramChart
from evalreport.report.charts.layouts import Series, scatter_chart, series_chart
from evalreport.report.charts.xy import Point
from evalreport.results.mistakes import Histogram
from tests.report.svg import dots, drawn, place

QUICK = settings(derandomize=True, max_examples=25, deadline=None, database=None)
SUFFIXES = {"k": "e3", "M": "e6", "B": "e9", "T": "e12", " ms": "e-3", " s": ""}


def sizes(least, most):
    """Positive numbers, spread evenly over these powers of ten."""
    return st.builds(lambda x, power: x * 10.0**power, st.floats(1, 10), st.integers(least, most))


def value_of(label):
    for written, meant in {",": "", "−": "-", **SUFFIXES}.items():
        label = label.replace(written, meant)
    return float(label)


def ticks_of(svg, along):
    """The labels under the plot, or beside it, from the lowest value to the highest."""
    texts = [text for text in svg.iter("text") if text.text not in ("X", "Y", "Rows")]
    labels = [text.text for text in texts if (place(text)[0] == -6) == (along == "y")]
    return sorted(labels, key=value_of)


def scattered(xs, ys, scale="count"):
    points = [Point(x, y, "red", "A tip") for x, y in zip(xs, ys, strict=True)]
    return drawn(scatter_chart(points, Axis("X", scale), "Y"))


@QUICK
@given(sizes(-12, 16), st.sampled_from([1, -1]), st.just(0) | sizes(-17, 1))
@example(0.33333333333333326, 1, 2e-16)
@example(0.3333331, 1, 1e-7)
@example(1.7e9, 1, 1e-8)
@example(1.2e-5, 1, 1e-4)
@example(123456789.123, 1, 0)
@example(0, 1, 0)
def test_a_linear_axis_has_short_ticks_that_differ_and_lie_near_its_values(size, sign, spread):
    low, high = sorted([sign * size, sign * size * (1 + spread)])
    labels = ticks_of(scattered([1, 2], [low, high]), "y")
    values = [*map(value_of, labels)]
    assert len(set(values)) == len(values) >= 1
    assert max(len(label.lstrip("−")) for label in labels) <= 9
    slack = high - low + 0.01 * size
    assert low - slack <= values[0] <= values[-1] <= high + slack


@pytest.mark.parametrize(("step", "level"), [(6e-17, True), (1e-6, False)])
def test_rounding_noise_is_drawn_level_and_a_small_real_difference_is_not(step, level):
    svg = scattered([1, 2], [1 / 3, 1 / 3 + step])
    (_, first), (_, second) = dots(svg)
    assert (first == second) == level
    assert (ticks_of(svg, "y") == ["0.3333"]) == level


def test_an_interval_keeps_the_axis_of_a_constant_score():
    points = [Point(x, 0.5, "red", "A tip", 0.3, 0.7) for x in (1, 2)]
    assert {"0.3", "0.7"} <= set(ticks_of(drawn(scatter_chart(points, "X", "Y")), "y"))


@QUICK
@given(sizes(-6, 4), sizes(0, 6) | st.floats(1, 2))
@example(0.0021, 2.3)
@example(1, 1)
@example(1e-12, 1e24)
def test_a_logarithmic_axis_has_three_labels_or_more(low, ratio):
    svg = scattered([low, low * ratio], [0, 1], "log")
    values = [*map(value_of, ticks_of(svg, "x"))]
    assert len(set(values)) == len(values) >= 3
    assert all(0 <= x <= 360 for x, _ in dots(svg))


@QUICK
@given(st.integers(-6, 6), sizes(0, 7), st.sampled_from([-1, -0.01, 0, 0.001, 0.3]))
@example(2, 9, 0.25)
@example(0, 8, 0)
@example(-4, 2.5, 0.3)
def test_a_bent_axis_has_three_labels_or_more(power, reach, start):
    knee = 10.0**power
    edges = [start * reach * knee, reach * knee]
    bins = Histogram(edges=edges, counts=[9], knee=knee)
    labels = ticks_of(drawn(HistogramChart(bins, ["A tip"], "X", "red")), "x")
    assert len(labels) >= 3
    assert all(one < other for one, other in pairwise(map(value_of, labels)))


@pytest.mark.parametrize(
    ("steps", "labels"),
    [
        (["2024-01-01", "2024-01-02", "2024-01-03"], 3),
        (["2024-01-01", "2024-01-01", "2024-01-02"], 2),
        (["2024-01-01", "2024-01-02", "2024-01-02"], 2),
        (["2024-01-01"] * 4, 1),
        ([f"2024-01-01 {hour}:00:00+01:00" for hour in (10, 11)], 2),
    ],
)
def test_no_date_is_printed_twice_along_an_axis(steps, labels):
    svg = drawn(series_chart([Series("A", "red", range(len(steps)))], steps, "Y"))
    dates = [text.text for text in svg.iter("text") if text.text.startswith("2024")]
    assert len(set(dates)) == len(dates) == labels
