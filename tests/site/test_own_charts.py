"""How the pages show a study's own charts."""

import json
import re

import altair as alt
import pandas as pd
import pytest

from evalreport.compiler.report import Report
from evalreport.publishing.charts import published_chart
from evalreport.report.charts.drawing import VEGA_LITE, draw_chart, specification
from evalreport.report.figures import Cell
from evalreport.report.view import dataset_views
from evalreport.results.charts import OwnChart
from evalreport.results.findings import Void
from evalreport.site.pages import render_study
from evalreport.site.paper import selection
from evalreport.site.paper.exhibits import exhibits
from evalreport.site.sections import charts
from tests.publishing.published import published_files
from tests.report import factory
from tests.report.drawers import undrawn
from tests.report.filled import words

STUDY = factory.study(d=factory.dataset())
FIRST, SECOND = (name for name in STUDY.datasets["d"].models if name != "baseline")
ROWS = pd.DataFrame({"model": [SECOND, "baseline"], "kind": ["a", "b"], "gain": [0.25, 1234.5]})
BARS = alt.Chart(ROWS).mark_bar().encode(x="gain", y="kind")


def with_chart(chart, study=STUDY):
    with alt.theme.enable("none"):
        spec = published_chart(chart.to_dict(), VEGA_LITE)
    return study.with_fields(
        {"charts": {"gain": OwnChart(title="Gain", caption="See.", spec=spec)}}
    )


def figure(chart, study=STUDY):
    study = with_chart(chart, study)
    (shown,) = charts.of_study(study, dataset_views(study))
    return shown


def table(chart):
    numbers = figure(chart).table
    return [[Cell.of(cell).text for cell in row] for row in (numbers.columns, *numbers.rows)]


def test_a_field_of_models_gets_their_colours_unless_it_has_a_scale():
    def scale(chart):
        return specification(figure(chart).chart)["encoding"]["color"].get("scale")

    colours = scale(BARS.encode(color="model"))
    expected = {SECOND: "var(--m1)", "baseline": "var(--baseline)"}
    assert dict(zip(colours["domain"], colours["range"], strict=True)) == expected
    assert scale(BARS.encode(color=alt.Color("model").scale(scheme="set1"))) == {"scheme": "set1"}
    assert scale(BARS.encode(color="kind")) is None


def test_other_categories_take_no_models_colour():
    drawn = draw_chart(figure(BARS.encode(color="kind")).chart).svg
    assert [f"var(--m{number})" in drawn for number in range(4)] == [False, False, True, True]


def test_a_chart_made_from_one_of_ours_follows_the_pages_theme():
    rule = alt.Chart().mark_rule().encode(x=alt.datum(0.8))
    drawn = draw_chart(figure(Report(STUDY).chart("leaderboard") + rule).chart).svg
    assert "var(--m0)" in drawn
    assert '="#' not in drawn


def test_the_table_has_the_drawn_numbers_once():
    assert table(BARS + BARS.mark_text().encode(text="gain")) == [
        ["kind", "gain"],
        ["a", "0.250"],
        ["b", "1,234.5"],
    ]
    binned = BARS.encode(x=alt.X("gain").bin(step=1000), y="count()")
    assert table(binned)[1:] == [["0 to 1000", "1"], ["1000 to 2000", "1"]]
    ranges = alt.Chart(ROWS.assign(low=[0, 1])).mark_rule().encode(x="low", y="kind")
    assert table(BARS + ranges)[::2] == [["kind", "gain", "low"], ["b", "1,234.5", "1"]]
    rule = alt.Chart(ROWS).mark_rule().encode(x="max(gain)")
    assert table(BARS + rule)[-1] == ["Rule", "", "", "1,234.5"]


@pytest.mark.parametrize(
    ("values", "x", "expected"),
    [
        ([0.05157, 0.5], alt.X("v").axis(format=".0%"), ["5.157%", "50.000%"]),
        ([0.5, 2], alt.X("v").axis(format="%").stack("normalize"), ["0.5000", "2.0000"]),
        ([-3, 12000], alt.X("v").axis(format="$,d"), ["−$3", "$12,000"]),
        ([1234567.5, 1234890.3], alt.X("v"), ["1,234,567.5", "1,234,890.3"]),
        ([0.999991, 0.999992], alt.X("v"), ["0.999991", "0.999992"]),
        ([0.1 + 0.2, 0.3], alt.X("v"), ["0.3000", "0.3000"]),
        ([1.2e-9, 0.5], alt.X("v"), ["1.2e−09", "0.5000"]),
        ([2021, 2022], alt.X("v"), ["2021", "2022"]),
        ([0.15], alt.X("v").bin(step=0.1, extent=[0, 1]).axis(format="%"), ["10% to 20%"]),
    ],
)
def test_the_table_has_the_charts_unit_and_tells_values_apart(values, x, expected):
    chart = alt.Chart(pd.DataFrame({"v": values})).mark_bar().encode(x=x)
    assert [text for (text,) in table(chart)[1:]] == expected


def test_a_labels_format_and_a_ranges_axis_apply_to_their_columns():
    rows = alt.Chart(pd.DataFrame({"low": [0.25], "high": [0.5], "n": [10234.44]})).mark_rule()
    tip = alt.Tooltip("n", format=",.2f")
    chart = rows.encode(x=alt.X("low").axis(format="%"), x2="high", tooltip=tip)
    assert dict(zip(*table(chart), strict=True)) == {
        "low": "25%",
        "high": "50%",
        "n": "10,234.44",
    }


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ("day(t):O", ["Mon", "Tue"]),
        ("month(t):T", ["Feb", "Apr"]),
        ("hours(t):O", ["22:00", "07:00"]),
        ("utcyearquarter(t):O", ["Q1 2024", "Q2 2024"]),
        ("monthdatehoursminutes(t):O", ["5 Feb 22:30", "9 Apr 07:00"]),
        (alt.X("t:T").axis(format="%d/%m"), ["05/02", "09/04"]),
        (alt.X("t:T").axis(format="%Y"), ["2024-02-05 22:30:00", "2024-04-09 07:00:00"]),
    ],
)
def test_the_table_writes_times_in_the_charts_unit_or_format(x, expected):
    rows = pd.DataFrame({"t": pd.to_datetime(["2024-02-05 22:30", "2024-04-09 07:00"])})
    assert [text for (text,) in table(alt.Chart(rows).mark_tick().encode(x=x))[1:]] == expected


def test_the_table_lists_a_conditions_field_only_where_it_is_drawn():
    colour = alt.condition(alt.datum.gain < 1, "model", alt.value("grey"))
    assert [row[0] for row in table(BARS.encode(color=colour, y=alt.value(0)))] == [
        "model",
        SECOND,
        "n/a",
    ]


def test_the_table_of_our_charts_has_their_titles_and_no_pixels():
    report = Report(STUDY)
    heads, *rows = table(report.chart("roc") | report.chart("confusion-matrix", model=SECOND))
    assert heads == ["Part", "Shows", "False-positive rate", "Recall"]
    assert {row[0] for row in rows} == {"ROC", "Confusion matrix, Plain words., Tree"}


def test_crowded_months_are_thinned_and_names_are_not(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    rows = pd.DataFrame({"t": pd.date_range("2024-01-15", periods=10, freq="30D"), "n": range(10)})
    chart = alt.Chart(rows).mark_rect().encode(x="yearmonth(t):O", y="n:N").properties(height=40)
    labels = re.findall(
        r'<text(?![^>]*opacity="0")[^>]*>(.*?)<', draw_chart(figure(chart).chart).svg
    )
    assert 2 <= sum(label.endswith("2024") for label in labels) <= 4
    assert sum(map(str.isdigit, labels)) == 10


def test_a_label_in_the_themes_ink_is_edged_with_its_paper():
    def edged(**style):
        chart = BARS + BARS.mark_text(**style).encode(text="model")
        return re.findall(
            r'<text stroke="var\(--paper\)"[^>]*>(.*?)<', draw_chart(figure(chart).chart).svg
        )

    assert (edged(), edged(color="red")) == ([SECOND, "baseline"], [])


def test_a_box_plots_table_names_each_summary():
    heads, *_ = table(alt.Chart(ROWS).mark_boxplot().encode(x="gain", y="kind"))
    assert {"Q1 of gain", "Median of gain", "Q3 of gain"} <= set(heads)


def test_text_stays_text_and_a_colour_names_no_address():
    rows = pd.DataFrame({"name": ["<script>x()</script>\x01"], "paint": ["url(picture.svg#a)"]})
    chart = alt.Chart(rows, title="<b>bold</b>").mark_bar()
    chart = chart.encode(y="name", tooltip="name", color=alt.Color("paint", scale=None))

    drawn = draw_chart(figure(chart).chart).svg

    assert "&lt;script&gt;" in drawn
    assert [text for text in ("<script", "<b>", '"url(', "\x01") if text in drawn] == []
    assert "<script>x" not in render_study(with_chart(chart), undrawn)["demo/index.html"]


def test_a_gradient_is_kept_under_the_same_id_in_every_drawing():
    chart = figure(BARS.encode(color="gain")).chart
    drawn = draw_chart(chart).svg
    assert f'<linearGradient id="c{chart.key[:8]}-0"' in drawn
    assert f'fill="url(#c{chart.key[:8]}-0)"' in drawn
    assert draw_chart(chart).svg == drawn


@pytest.mark.parametrize(
    "study", [STUDY, factory.ranked(["Forest", "Tree"], 2)], ids=["one", "two"]
)
def test_a_chart_is_on_the_studys_page_in_the_one_file_and_among_a_papers_figures(study):
    study = with_chart(BARS, study)

    files = published_files(study)
    views = dataset_views(study)
    usual = selection.usual(exhibits(study, views, None), views, None)

    pages = {path: text.count('<figure class="full own">') for path, text in files.items()}
    assert {path: n for path, n in pages.items() if n} == {
        "demo/index.html": 1,
        "demo/report.html": 1,
    }
    assert len([name for name in usual.figures if name.endswith("_charts-gain")]) == 1


def test_a_failed_chart_leaves_its_reason_in_its_place():
    failed = OwnChart(title="Gain", error="its function raised KeyError")
    page = render_study(STUDY.with_fields({"charts": {"gain": failed}}), undrawn)["demo/index.html"]
    assert "“Gain” is missing, since its function raised KeyError" in words(page)


def test_a_caption_says_which_of_its_models_are_void():
    dataset = STUDY.datasets["d"]
    void = {"void": [Void(code="leaky-feature", reason="reads a leak")]}
    models = dataset.models | {SECOND: dataset.models[SECOND].with_fields(void)}
    study = factory.study(d=dataset.with_fields({"models": models}))

    assert figure(BARS.encode(color="model"), study).caption == "See. The scores of Tree are void."
    assert figure(BARS, study).caption == "See."


@pytest.mark.parametrize("chart", [BARS, BARS.facet(row="model"), BARS | BARS.mark_point()])
def test_a_stored_chart_comes_back_as_a_valid_altair_chart(chart):
    stored = with_chart(chart.encode(color="model") if chart is BARS else chart)
    report = Report(type(stored).model_validate_json(stored.to_json()))

    assert report.charts()[-1] == "gain"
    text = json.dumps((report.chart("gain") | report.chart("roc")).to_dict())
    assert ("1234.5" in text, "var(--" in text) == (True, False)
