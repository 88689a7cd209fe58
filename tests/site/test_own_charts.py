"""How the pages show a study's own charts."""

import json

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
    assert table(BARS + rule)[-1] == ["2: rule", "", "", "1,234.5"]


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
