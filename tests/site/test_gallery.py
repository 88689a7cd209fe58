"""The pages' charts as Altair charts."""

import re
from xml.etree import ElementTree

import altair as alt
import pytest
import vl_convert

from evalreport.compiler.report import Report
from evalreport.core.errors import InputError
from evalreport.report.charts.drawing import VEGA_LITE
from evalreport.report.charts.lettering import width
from evalreport.report.view import dataset_views
from evalreport.site.paper.exhibits import exhibits
from tests.report import factory

ONE = Report(factory.study(d=factory.dataset()))
SEVERAL = Report(factory.ranked(["Forest", "Tree", "Linear"], 8))
FIRST, SECOND, *_ = SEVERAL.results.datasets
MODEL = ONE.results.datasets["d"].leaderboard()[0]


def svg(chart):
    return vl_convert.vegalite_to_svg(chart.to_dict(), vl_version=VEGA_LITE, allowed_base_urls=[])


def boxes(chart):
    """The drawing's width, and each level text with its left, right and baseline."""
    root, texts = ElementTree.fromstring(svg(chart)), []

    def visit(element, x, y):
        transform = element.get("transform", "")
        for across, down in re.findall(r"translate\(([^,]+),([^)]+)\)", transform):
            x, y = x + float(across), y + float(down)
        if element.text and "rotate" not in transform and element.get("opacity") != "0":
            length = 0.95 * width(element.text, float(element.get("font-size")[:-2]))
            left = x - length * {"start": 0, "middle": 0.5, "end": 1}[element.get("text-anchor")]
            texts.append((element.text, left, left + length, y))
        for child in element:
            visit(child, x, y)

    visit(root, 0, 0)
    return float(root.get("width")), texts


def test_every_figure_of_the_pages_is_a_valid_chart_with_real_colours():
    for report in (ONE, SEVERAL):
        views = dataset_views(report.results)
        first, kinds = views[0], set()
        for exhibit in exhibits(report.results, views, None):
            kind = exhibit.figure and (exhibit.section, type(exhibit.figure.chart))
            if kind and kind not in kinds and exhibit.dataset in ("", first.name):
                kinds.add(kind)
                name = exhibit.name.rpartition("_")[2]
                page = {"dataset": exhibit.dataset or None, "model": exhibit.model or None}
                assert "var(--" not in report.chart(name, **page).to_json(validate=True)
        assert len(kinds) > 5
        if report is SEVERAL:
            assert "ranking" in {section for section, _ in kinds}


def test_the_names_are_short_and_the_listed_name_gives_the_chart():
    assert {"leaderboard", "comparisons", "roc", "confusion-matrix"} <= set(ONE.charts())
    assert SEVERAL.charts()[0] == "ranking"
    by_title = ONE.chart("confusion-matrix", model=ONE.results.datasets["d"].models[MODEL].title)
    assert by_title.to_dict() == ONE.chart("confusion-matrix", model=MODEL).to_dict()


def test_a_leaderboard_holds_the_scores():
    drawn = [
        row["value"]
        for layer in ONE.chart("leaderboard").layer
        if layer.mark.type == "point"
        for row in layer.data["values"]
    ]
    dataset = ONE.results.datasets["d"]
    assert drawn == [dataset.primary(model).value for model in dataset.ranked()]


@pytest.mark.parametrize("size", [{}, {"width": 220, "height": 300}])
def test_combined_and_resized_charts_cut_and_cover_no_label(size):
    names = ("leaderboard", None), ("roc", None), ("confusion-matrix", MODEL), ("slices", MODEL)
    a, b, c, d = (ONE.chart(name, model=model).properties(**size) for name, model in names)
    rule = alt.Chart().mark_rule().encode(x=alt.datum(0.8))

    whole, texts = boxes(((a + rule) | b) & (d | c))

    assert {"Forest", "Chance"} <= {text for text, *_ in texts}
    assert [text for text, left, right, _ in texts if left < 0 or right > whole] == []
    assert [
        (one[0], other[0])
        for place, one in enumerate(texts)
        for other in texts[:place]
        if abs(one[3] - other[3]) < 8 and one[1] < other[2] and other[1] < one[2]
    ] == []


def test_charts_side_by_side_keep_their_own_legends():
    drawn = svg(ONE.chart("roc") | ONE.chart("confusion-matrix", model=MODEL))
    assert (drawn.count(">Chance<"), drawn.count(">Correct<")) == (1, 1)


def test_a_chart_can_be_made_interactive_and_saved(tmp_path):
    chart = ONE.chart("roc").interactive()
    for name, start in (("a.svg", b"<svg"), ("a.png", b"\x89PNG"), ("a.html", b"<!DOCTYPE html>")):
        chart.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)


def test_a_configuration_restyles_the_chart():
    chart = ONE.chart("leaderboard").configure_axis(labelColor="#123456")
    drawn = svg(chart.configure_text(color="#654321"))
    assert 'fill="#123456"' in drawn
    assert re.search('fill="#654321"[^>]*>Forest<', drawn)


@pytest.mark.parametrize(
    ("report", "name", "page", "message"),
    [
        (ONE, "nothing", {}, 'There is no chart "nothing". Choose from: leaderboard, '),
        (ONE, "roc", {"dataset": "e"}, 'There is no dataset "e". Choose from: d.'),
        (ONE, "roc", {"model": "e"}, f'There is no model "e". Choose from: {MODEL}, '),
        (ONE, "confusion-matrix", {}, f"so give model=. Choose from: {MODEL}, "),
        (ONE, "leaderboard", {"model": MODEL}, "leave out model=. Choose from: "),
        (SEVERAL, "leaderboard", {}, f"so give dataset=. Choose from: {FIRST}, {SECOND}, "),
        (SEVERAL, "ranking", {"dataset": FIRST}, "leave out dataset=. Choose from: leaderboard"),
    ],
)
def test_a_wrong_name_dataset_or_model_lists_what_there_is(report, name, page, message):
    with pytest.raises(InputError, match=re.escape(message)):
        report.chart(name, **page)
