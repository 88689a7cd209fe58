"""What a card says of more data."""

from evalreport.report.blocks import Paragraph
from evalreport.topics.learning.section import glance
from tests.report import factory
from tests.report.filled import blocks, figures, view_of


def said(dataset):
    return blocks(dataset, "learning", "m0", Paragraph)[0].content, glance(view_of(dataset), "m0")


def with_brief():
    dataset = factory.dataset() | {"findings": []}
    dataset["models"]["m0"]["learning_curve"]["reading"]["brief"] = "In brief."
    return dataset


def test_the_section_opens_with_the_curves_reading_and_has_one_chart():
    assert said(with_brief()) == ("More rows would help.", "In brief.")
    assert len(figures(with_brief(), "learning", "m0")) == 1


def test_a_void_model_is_promised_nothing():
    dataset = with_brief()
    dataset["models"]["m0"]["void"] = [{"code": "leaky-feature", "reason": "reads a leak"}]
    assert said(dataset) == (
        "Its scores are void, so they cannot show whether more rows would help.",
        "",
    )


def test_a_curve_without_a_reading_has_no_glance_and_nor_has_a_model_without_a_curve():
    dataset = with_brief()
    dataset["models"]["m0"]["learning_curve"]["reading"] = None
    assert said(dataset) == ("Too few sizes have a score to tell whether more rows would help.", "")
    assert glance(view_of(dataset), "baseline") == ""
