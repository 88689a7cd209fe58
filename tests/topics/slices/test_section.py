import pytest

from tests.report import factory
from tests.report.filled import figures, pages_of
from tests.report.svg import dots, drawn, tips


def test_slices_keep_their_order_and_a_small_one_is_marked():
    dataset = factory.dataset()
    dataset["models"]["m0"]["slices"][0]["slices"][2].update(value=0.99, low=0.6, high=1)
    svg = drawn(figures(dataset, "slices", "m0")[0].chart)
    basic, plus, small = dots(svg)
    assert basic[1] < plus[1] < small[1]
    assert plus[0] < basic[0] < small[0]
    assert tips(svg)[2] == "Plain words.: 0.99 (0.60 to 1.00); 9 rows, small; baseline 0.40"


@pytest.mark.parametrize(("aggregation", "parts"), [("mean", "splits"), ("pooled", "repeats")])
def test_a_score_of_all_slices_that_is_not_the_headline_says_why(aggregation, parts):
    dataset = factory.dataset()
    model = dataset["models"]["m0"]
    model["slices"][0]["overall"] = 0.123
    model["metrics"][dataset["primary_metric"]]["aggregation"] = aggregation
    assert f"is a mean over {parts}." in figures(dataset, "slices", "m0")[0].caption


def test_a_gap_says_whether_its_interval_excludes_zero():
    text = pages_of(factory.dataset())["d/m0.html"]
    gap = "higher for “plus” than for “basic”. The interval"
    assert f"Selection rate is 0.050 (0.010 to 0.120) {gap} excludes 0" in text
    assert f"Recall is 0.050 (−0.020 to 0.120) {gap} includes 0" in text
    assert "plus 199 rows 0.25 22 of 90; 0.21 to 0.29" in text


def test_slices_without_scores_give_their_reason():
    dataset = factory.dataset()
    for part in dataset["models"]["m0"]["slices"][0]["slices"]:
        part.update(value=None, low=None, high=None, reason="It has one class.")
    pages = pages_of(dataset)
    assert "[1] It has one class." in pages["d/m0.html"]
    assert "basic 200 rows 0.400 not available [1] 0.880 0.830 to 0.930" in pages["index.html"]
