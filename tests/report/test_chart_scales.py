"""Axes and number formats that an extreme value cannot spoil."""

import re

import pytest

from evalreport.report.charts.kinds import IntervalChart, IntervalRow
from evalreport.report.figures import Cell, Table
from evalreport.report.formats import duration, p_text, span
from evalreport.results.places import shared_places
from evalreport.results.rounding import number, with_interval
from evalreport.results.scores import Score
from evalreport.results.wording import percent
from tests.report import factory
from tests.report.filled import figures, view_of
from tests.report.svg import drawn, place, tips


def scored(**scores):
    dataset = factory.dataset()
    for model, score in scores.items():
        dataset["models"][model]["metrics"]["f1"] = score
    return dataset


def residual_figures(**changes):
    dataset = factory.dataset(classes=())
    found = dataset["models"]["m0"]["residuals"]
    for part, fields in changes.items():
        found[part] = found[part] | fields
    return {figure.title: figure for figure in figures(dataset, "mistakes", "m0")}


def dashed(svg):
    return [mark for mark in svg.iter() if mark.get("stroke-dasharray")]


@pytest.mark.parametrize("layout", ["chart", "wide"])
def test_a_distant_baseline_is_an_arrow_and_the_contenders_fill_the_axis(layout):
    dataset = scored(m0=factory.score(0.99, 0.003), m1=factory.score(0.98, 0.003))
    figure = figures(dataset, "leaderboard")[0]
    svg = drawn(getattr(figure, layout))
    first, second, arrow = (place(p)[0] for p in svg.iter("path") if p.find("title") is not None)
    assert arrow < second < first - 150
    assert tips(svg)[-1].startswith("Baseline: 0.400")
    assert "An arrow points to a score that is off this scale." in figure.caption
    assert "dashed" not in figure.caption
    assert dashed(svg) == []


def test_a_near_baseline_stays_on_the_leaderboards_axis():
    figure = figures(scored(baseline=factory.score(0.8)), "leaderboard")[0]
    assert [row.beyond for row in figure.chart.rows] == ["", "", ""]
    assert figure.chart.reference == 0.8
    assert "arrow" not in figure.caption


@pytest.mark.parametrize(
    ("extreme", "text"),
    [((5.8e-11, 1e-11), "5.8e−11 (4.8e−11 to 6.8e−11)"), ((4e7, 1e7), "40,000,000 (30,000,000")],
)
def test_one_extreme_score_has_its_own_format_and_sets_no_other(extreme, text):
    view = view_of(scored(m0=factory.score(*extreme)))
    assert view.primary_text("m0").startswith(text)
    assert view.primary_text("m1") == "0.880 (0.849 to 0.911)"


def test_a_column_takes_its_places_from_its_ordinary_scores():
    scores = [factory.score(5.8e-11, 1e-11), factory.score(20111, 2000), factory.score(31034, 3000)]
    assert shared_places(Score(**score) for score in scores) == 0


@pytest.mark.parametrize(
    ("low", "high", "form"),
    [
        (20_000, 160_000, r"\d+k"),
        (200_000, 2_400_000, r"[\d.]+M"),
        (2_000, 60_000, r"\d+,000"),
        (2e-6, 6e-5, r"[\d.]+e-\d"),
        (0.00001, 0.00052, r"0\.000\d"),
    ],
)
def test_one_axis_has_one_format(low, high, form):
    rows = [IntervalRow("", value, "", "", "red") for value in (low, high)]
    ticks = {text.text for text in drawn(IntervalChart(rows, "Error")).iter("text")}
    ticks -= {"Error", "0"}
    assert len(ticks) > 1
    assert [tick for tick in ticks if not re.fullmatch(form, tick)] == []


def test_rows_off_a_residual_chart_are_counted():
    found = residual_figures(histogram={"below": 2, "above": 1}, predicted_by_actual={"outside": 3})
    spread = found["Residuals"]
    assert spread.caption.endswith("Off this scale: 2 rows below −2.0 and 1 row above 2.0.")
    assert sum(int(rows) for _, rows in spread.table.rows) == 2 + 45 + 1
    assert found["Predicted against actual"].caption.endswith("Off this scale: 3 rows.")
    assert "Off this scale" not in found["Residuals against predicted"].caption


@pytest.mark.parametrize(("size", "tick"), [(1e5, "500k"), (1e6, "5M"), (1e9, "5B"), (1e12, "5T")])
def test_large_ticks_are_in_thousands_millions_billions_and_trillions(size, tick):
    rows = [IntervalRow("a", 5 * size, "five", "tip", "red", low=3 * size, high=7 * size)]
    assert tick in {text.text for text in drawn(IntervalChart(rows, "Price")).iter("text")}


@pytest.mark.parametrize(
    ("knee", "ticks"),
    [(1, {"0", "10"}), (1e4, {"0", "100k"}), (1e9, {"0", "10B"}), (1e-11, {"0", "1e-10"})],
)
def test_a_bent_axis_says_so_and_draws_its_bins_evenly(knee, ticks):
    edges = [knee * (3**step - 1) for step in range(5)]
    figure = residual_figures(histogram={"edges": edges, "knee": knee})["Residuals"]
    svg = drawn(figure.chart)
    bars = [path.get("d") for path in svg.iter("path") if path.find("title") is not None]
    widths = [float(re.search(r"h([\d.]+)", bar)[1]) for bar in bars]
    assert widths == pytest.approx([widths[0]] * 3, abs=0.2)
    assert ticks <= {text.text for text in svg.iter("text")}
    assert "logarithmic" in figure.caption


@pytest.mark.parametrize(("edges", "lines"), [([-3, -1, 1, 3, 5], 1), ([50, 51, 52, 53, 54], 0)])
def test_stored_bins_with_no_edge_at_zero_draw_and_mark_zero_if_they_reach_it(edges, lines):
    svg = drawn(residual_figures(histogram={"edges": edges})["Residuals"].chart)
    assert (len(tips(svg)), len(dashed(svg))) == (3, lines)


@pytest.mark.parametrize(
    "written",
    [
        lambda x: number(x, 2),
        lambda x: Cell(with_interval(x, x - 0.1, x + 0.1)),
        lambda x: span(x, 1, 2),
        percent,
        p_text,
        duration,
    ],
)
def test_cells_that_read_alike_carry_their_values_and_others_do_not(written):
    table = Table(["Name", "Value"], [["", written(x)] for x in (0.84102, 0.5, 0.84101)])
    values = table.sort_values()
    assert set(values) == {(0, 1), (2, 1)}
    assert float(values[0, 1]) > float(values[2, 1])
