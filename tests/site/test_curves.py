import numpy as np
import pytest
from sklearn.metrics import roc_curve

from evalreport.report.blocks import Paragraph
from tests.report import factory
from tests.report.filled import blocks, curve_lines, figures, pages_of
from tests.report.svg import corners, drawn, guide, in_units, place, tipped, tips


def with_roc(x, y):
    dataset = factory.dataset()
    dataset["models"]["m0"]["curves"]["classes"][0].update(roc={"x": x, "y": y}, roc_auc=0.5)
    dataset["models"]["m0"]["class_report"] = factory.report_of(
        dataset["classes"], [[90, 10], [30, 70]]
    )
    return drawn(figures(dataset, "curves", "m0")[0].chart)


def test_a_constant_scorers_roc_is_the_diagonal():
    x, y, _ = roc_curve([0, 1, 1, 0, 0], [0.3] * 5)
    svg = with_roc(x.tolist(), y.tolist())
    assert corners(tipped(svg)["ROC AUC 0.500"]) == guide(svg)


def test_roc_has_false_positives_across_and_recall_up():
    x, y = [0, 0, 0.2, 0.2, 1], [0, 0.4, 0.6, 0.9, 1]
    svg = with_roc(x, y)
    line, dot = tipped(svg).values()
    assert in_units(corners(line), guide(svg)) == pytest.approx(np.c_[x, y], abs=0.002)
    assert in_units(place(dot), guide(svg)) == pytest.approx([0.1, 0.7], abs=0.002)
    turned = {text.text: "rotate" in text.get("transform", "") for text in svg.iter("text")}
    assert (turned["Recall"], turned["False-positive rate"]) == (True, False)


def test_precision_steps_keep_their_order_and_chance_is_the_class_share():
    dataset = factory.dataset()
    steps = {"x": [0, 0.5, 0.5, 1], "y": [1, 1, 0.25, 0.25]}
    dataset["models"]["m0"]["curves"]["classes"][0].update(precision_recall=steps, share=0.25)
    dataset["models"]["m0"]["class_report"] = factory.report_of(
        dataset["classes"], [[90, 10], [30, 70]]
    )
    svg = drawn(figures(dataset, "curves", "m0")[1].chart)
    start, edge, foot, end = corners(next(iter(tipped(svg).values())))
    assert start[1] == edge[1] < foot[1] == end[1] == guide(svg)[0][1]
    assert tips(svg)[1] == "Its predictions: precision 0.875, recall 0.700"


def test_of_26_classes_all_are_drawn_and_the_weakest_are_named():
    roc = figures(factory.dataset(["A"], list("abcdefghijklmnopqrstuvwxyz")), "curves", "m0")[0]
    assert len(tips(drawn(roc.chart))) == len(roc.table.rows) == 26
    assert [key.label.split()[0] for key in roc.legend] == ["z", "y", "x", "Other", "Chance"]


def test_the_study_overlays_each_model_that_has_curves_under_its_legend_label():
    dataset = factory.dataset(["A", "B", "C"])
    dataset["models"]["m1"]["curves"] = None
    overlays, pages = figures(dataset, "curves"), pages_of(dataset)
    overlays += figures(dataset, "calibration")
    assert [len(tips(drawn(figure.chart))) for figure in overlays] == [2, 2, 22]
    for figure in overlays:
        series = {mark.series for mark in [*curve_lines(figure), *figure.chart.points]}
        assert series == {key.label for key in figure.legend[:-1]}
    assert "so these have none: B." in pages["index.html"]
    lacking = [path for path, text in pages.items() if "There are no ROC" in text]
    assert sorted(lacking) == ["d/m1.html", "report.html"]
    assert not figures(dataset, "curves", "baseline")


def answers(dataset, model):
    return [block.content for block in blocks(dataset, "curves", model, Paragraph)]


@pytest.mark.parametrize(
    ("areas", "said"),
    [
        ([0.949], "one “b” row and one other, it tells which is which 95% of the time."),
        ([0.996], "99.6% of the time"),
        ([0.9999], "over 99.9% of the time"),
        ([1 - 1e-16], "100% of the time"),
        ([0.801, 0.8, 0.804], "which is which 80% of the time."),
        ([0.9, 0.8, 0.804], "between 80% (for “b” and “c”) and 90% of the time."),
    ],
)
def test_the_answer_says_how_often_two_rows_are_put_in_order(areas, said):
    dataset = factory.dataset(["A"], list("abc"[: max(len(areas), 2)]))
    for curves, area in zip(dataset["models"]["m0"]["curves"]["classes"], areas, strict=True):
        curves["roc_auc"] = area
    assert said in answers(dataset, "m0")[0]


@pytest.mark.parametrize(("builtin", "often"), [("roc_auc", "90%"), ("gini", "95%"), ("f1", "60%")])
def test_the_answer_agrees_with_the_studys_own_score(builtin, often):
    dataset = factory.dataset(["A"])
    dataset["metrics"]["f1"]["builtin"] = builtin
    dataset["models"]["m0"]["curves"]["classes"][0]["roc_auc"] = 0.6
    assert f" {often} of the time" in answers(dataset, "m0")[0]


def test_the_answer_is_never_about_a_void_model():
    dataset = factory.dataset(["A", "B"])
    dataset["models"]["m0"]["void"] = [{"code": "duplicate-rows", "reason": "saw copies"}]
    assert answers(dataset, "m0") == []
    assert ", B tells" in answers(dataset, None)[0]
