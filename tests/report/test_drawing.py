import json
import os
import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace
from functools import cache
from xml.etree import ElementTree

import altair
import jsonschema
import pytest
import vl_convert
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.report.charts.axes import Axis
from evalreport.report.charts.drawing import VEGA_LITE, draw_chart, specification
from evalreport.report.charts.kinds import Chart, HeatmapChart, Tile
from evalreport.report.charts.layouts import scatter_chart
from evalreport.report.charts.own import themed
from evalreport.report.charts.svg import compact
from evalreport.report.charts.xy import CurveBands, CurveLines, Layer, Line, Point, XYChart
from evalreport.report.figures import Table
from evalreport.report.text import distinct, printable
from evalreport.report.view import dataset_views
from evalreport.results.geometry import Curve
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn
from tests.report.filled import blocks, figures
from tests.report.svg import drawn, place, tips


@cache
def every_chart():
    charts = {}

    def draw(wanted):
        charts.update(undrawn(wanted))
        return charts

    render_study(factory.study(d=factory.explained(factory.dataset(classes=()))), draw)
    render_study(factory.ranked(("Forest", "Tree"), 2), draw)
    costly = factory.dataset()
    costly["items"] = {"leader": "m0", "models": {}, "frontiers": {"log_loss": ["m0"]}}
    costly["items"]["models"] = {name: {"samples": 1, "runs": 1} for name in costly["models"]}
    render_study(factory.study(d=costly, e=factory.dataset()), draw)
    return list(charts)


def one_of_each_shape():
    """A chart of each kind, and one of y against x for each arrangement of its layers."""
    shapes = {(type(c), *map(type, getattr(c, "layers", ()))): c for c in every_chart()}
    return list(shapes.values())


def test_every_kind_of_chart_gives_valid_vega_lite():
    own = {"data": {"values": [{}]}, "layer": [{"mark": {"type": "point"}, "encoding": {}}]}
    charts = [*one_of_each_shape(), themed(own, {}, ["black"])]
    assert set(map(type, charts)) == set(Chart.__subclasses__())
    layers = {type(layer) for chart in charts for layer in getattr(chart, "layers", ())}
    assert layers == set(Layer.__subclasses__())
    for chart in charts:
        spec = json.loads(json.dumps(specification(chart)))
        assert spec["layer"]
        # Vega takes None for no background, though the schema has only colours.
        del spec["config"]["background"]
        altair.LayerChart.validate(spec)
    spec["layer"][0]["mark"]["colour"] = "red"
    with pytest.raises(jsonschema.ValidationError):
        altair.LayerChart.validate(spec)


def test_a_drawing_is_what_vega_makes_of_the_published_spec():
    names = ["<b>&amp;", "שלום", "模型", "0"]
    tiles = [Tile(at, at, "red", 1, name, name) for at, name in enumerate(names)]
    for chart in [*one_of_each_shape(), HeatmapChart(tiles, names, names, False)]:
        drawing = draw_chart(chart)
        assert drawing.svg == compact(
            vl_convert.vegalite_to_svg(json.loads(drawing.spec), VEGA_LITE)
        )


@pytest.mark.system
def test_a_charts_key_is_the_same_in_another_process_which_needs_no_renderer():
    charts = every_chart()
    code = (
        "import dataclasses, pickle, sys; charts = pickle.load(sys.stdin.buffer);"
        "print(*(dataclasses.replace(chart).key for chart in charts), 'vl_convert' in sys.modules)"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], input=pickle.dumps(charts), env=environment
    )
    assert printed.decode().split() == [*(chart.key for chart in charts), "False"]


def test_a_chart_is_frozen_and_equal_only_to_one_of_the_same_content():
    point = Point(1, 0.5, "red", "A tip")
    chart = scatter_chart([point], "x", "y")
    others = [
        scatter_chart([point], "x", "y", joined=True),
        scatter_chart([replace(point, tip="Another")], "x", "y"),
    ]
    assert len({chart, scatter_chart((point,), "x", "y"), *others}) == 3
    with pytest.raises(FrozenInstanceError):
        chart.height = 1


def test_the_confusion_matrix_has_truth_down_the_side_labelled_actual():
    dataset = factory.dataset(classes=("cat", "dog"))
    dataset["models"]["m0"]["class_report"] = factory.report_of(
        dataset["classes"], [[11, 7], [0, 23]]
    )
    svg = drawn(figures(dataset, "mistakes", "m0")[0].chart)
    texts = [(text.text, *place(text)) for text in svg.iter("text")]
    at = {text: (x, y) for text, x, y in texts}
    side = {text: y for text, x, y in texts if x < 0 and text in ("cat", "dog")}
    head = {text: x for text, x, y in texts if y < 0 and text in ("cat", "dog")}
    assert at["Actual"][0] < 0 < at["Actual"][1]
    assert at["Predicted"][1] < 0 < at["Predicted"][0]
    assert at["7"][0] == at["39%"][0] == head["dog"]
    assert at["7"][1] < side["cat"] < at["39%"][1] < side["dog"]
    assert len(tips(svg)) == 3
    assert "Actual cat, predicted dog: 7 (38.9% of the class)" in tips(svg)


@pytest.mark.parametrize("layout", ["chart", "wide"])
def test_the_leaderboard_has_a_dot_for_each_model_placed_by_its_score(layout):
    dataset = factory.dataset()
    dataset["models"]["baseline"]["metrics"]["f1"] = factory.score(0.8)
    svg = drawn(getattr(figures(dataset, "leaderboard")[0], layout))
    dots = [path for path in svg.iter("path") if path.find("title") is not None]
    assert [tip.split(":")[0] for tip in tips(svg)] == ["Forest", "Tree", "Baseline"]
    inherited = {dot: group.get("fill") for group in svg.iter("g") for dot in group}
    assert [dot.get("fill", inherited.get(dot)) for dot in dots] == [
        "var(--m0)",
        "var(--m1)",
        "var(--baseline)",
    ]
    forest, tree, baseline = (place(dot)[0] for dot in dots)
    assert (tree - baseline) / (forest - baseline) == pytest.approx(0.08 / 0.1, abs=0.002)


def test_each_size_of_a_learning_curve_is_a_mark_on_training_and_on_test_rows():
    (figure,) = figures(factory.dataset(), "learning", "m0")
    assert len(tips(drawn(figure.chart))) == 6


def test_a_distant_baseline_is_stated_and_a_near_one_is_drawn():
    dataset = factory.dataset()
    # The chart's values span 0.67 to 0.99, and it reaches 1.5 spans further, to 0.19.
    dataset["models"]["baseline"]["metrics"]["f1"] = factory.score(0.18)
    (far,) = figures(dataset, "learning", "m0")
    assert "The baseline, 0.180, is off this scale." in far.whole_caption
    dataset["models"]["baseline"]["metrics"]["f1"] = factory.score(0.2)
    (near,) = figures(dataset, "learning", "m0")
    assert "off this scale" not in near.whole_caption


def test_of_many_pairs_the_leaders_are_drawn_and_all_are_listed():
    dataset = factory.dataset(
        [f"Gradient boosting with calibrated outputs and tuned depth {i:02}" for i in range(15)]
    )
    figure = figures(dataset, "comparisons")[0]
    assert len(tips(drawn(figure.wide))) == 14
    folded, _ = blocks(dataset, "comparisons", kind=Table)
    assert (len(figure.table.rows), len(folded.rows)) == (14, 105 - 14)


def test_a_full_grid_is_merged_without_losing_a_row():
    dataset = factory.scattered(1)
    cells = dataset["models"]["m0"]["residuals"]["predicted_by_actual"]["cells"]
    marks = tips(drawn(figures(dataset, "mistakes", "m0")[0].chart))
    assert len(marks) == 15 * 15
    assert sum(int(tip.split()[0].replace(",", "")) for tip in marks) == sum(c[2] for c in cells)


def test_tiles_of_one_shade_share_a_path_unless_they_have_tooltips():
    shades = [(1, ""), (0, ""), (1, ""), (1, "One"), (1, "Two")]
    tiles = [Tile(0, at, "red", strength, "", tip) for at, (strength, tip) in enumerate(shades)]
    svg = drawn(HeatmapChart(tiles, ["row"], list("abcde"), False))
    _, *paths = svg.iter("path")
    found = [(path.get("opacity"), path.get("d").count("M")) for path in paths]
    assert found == [("0.1", 1), (None, 2), (None, 1), (None, 1)]
    assert tips(svg) == ["One", "Two"]


def test_pairs_are_turned_so_that_the_higher_ranked_model_comes_first():
    dataset = factory.dataset(["A", "B", "C"])
    dataset["comparisons"][0] = factory.comparison("m1", "m0", -0.1, "all pairs")
    dataset["comparisons"][0]["verdict"] = "worse"
    first, *_ = tips(drawn(figures(dataset, "comparisons")[0].wide))
    assert first.startswith("A minus B: +0.100 (+0.060 to +0.140), Better")


@pytest.mark.parametrize(
    ("times", "labels"),
    [
        ([0.021, 0.022, 0.016, 0.013], {"1, 2, 3, 4"}),
        ([0.080, 0.085, 0.016, 0.013], {"1, 2", "3, 4"}),
    ],
)
def test_a_label_takes_in_the_dots_that_it_would_cover(times, labels):
    dots = [Point(x, 0.9, "red", "", label=str(rank)) for rank, x in enumerate(times, 1)]
    dots.append(Point(0.0006, 0.5, "red", "", label="5"))
    svg = drawn(scatter_chart(dots, Axis("Cost", "log"), "Score"))
    assert labels | {"5"} <= {text.text for text in svg.iter("text")}


@pytest.mark.parametrize("models", [1, 20])
@pytest.mark.parametrize(("value", "tick"), [(0.5, "0.5"), (1 / 3, "0.3333"), (4e-15, "4e-15")])
def test_an_axis_of_equal_scores_is_labelled_with_that_score(value, tick, models):
    dataset = factory.dataset([f"M{i}" for i in range(models)]) | {"comparisons": []}
    for noise, model in enumerate(dataset["models"].values()):
        model["metrics"]["f1"] = {"value": value * (1 + noise % 2 * 3e-16)}
    svg = drawn(figures(dataset, "leaderboard")[0].wide)
    assert tick in [text.text for text in svg.iter("text")]


def test_a_model_keeps_its_colour_on_every_dataset():
    second = factory.dataset()
    del second["models"]["m0"]
    first, other = dataset_views(factory.study(d=factory.dataset(), e=second))
    assert first.colours["m1"] == other.colours["m1"] != first.colours["m0"]


@settings(derandomize=True, max_examples=100)
@given(st.text(st.characters(exclude_characters="<&]")))
def test_any_text_becomes_valid_xml_of_the_same_length(text):
    cleaned = printable(text)
    assert ElementTree.fromstring(f"<a>{cleaned}</a>").tag == "a"
    assert len(cleaned) == len(text)


def test_shortened_labels_stay_distinct():
    labels = [f"{'a' * 30}{i}{'z' * 30}" for i in range(26)]
    assert len(set(distinct(labels, 16))) == 26


def test_layers_with_the_same_fields_give_charts_that_differ():
    lines = [Line(Curve(x=[0, 1], y=[0, 1]), "red", "", "")]
    one, other = (XYChart(Axis("x"), Axis("y"), [kind(lines)]) for kind in (CurveLines, CurveBands))
    assert one != other
