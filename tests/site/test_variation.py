import pytest

from evalreport.report.blocks import Paragraph
from evalreport.report.figures import Cell, Table
from tests.report import factory
from tests.report.filled import blocks

FIT = "It takes 2.0\u00a0s to fit"


def with_splits(splits, **fields):
    dataset = factory.dataset()
    model = dataset["models"]["m0"]
    model["metrics"]["f1"]["splits"] = splits
    model["timing"]["fit"] = 2
    model.update({"search": None} | fields)
    return dataset


def said(dataset):
    return " ".join(block.content for block in blocks(dataset, "variation", kind=Paragraph))


def tables(dataset):
    return {table.key: table for table in blocks(dataset, "variation", kind=Table)}


@pytest.mark.parametrize(
    ("splits", "spread"),
    [
        ([0.9, 0.8, 0.95, 0.9, 0.9], "ranges from 0.800 to 0.950 over 5 folds"),
        ([0.9, 0.9006, 0.9, 0.9, 0.9], "ranges from 0.900 to 0.901 over 5 folds"),
        ([0.9, 0.9004, 0.9, 0.9, 0.9], "is 0.900 on each of 5 folds"),
        ([0.9, None, None, None, 0.8], "ranges from 0.800 to 0.900 over 2 folds with a score"),
    ],
)
def test_the_answer_is_the_chosen_models_range_and_time(splits, spread):
    assert said(with_splits(splits)) == f"For Forest, F1 {spread}. {FIT}."


def test_one_split_has_no_range_and_a_model_from_elsewhere_no_time():
    assert said(with_splits([0.9])) == "Forest takes 2.0\u00a0s to fit."
    assert said(with_splits([0.9] * 5, timing=None)).endswith("5 folds.")


@pytest.mark.parametrize(
    ("fields", "is_tuned"),
    [
        ({"search": factory.search(0.9, "")}, True),
        ({"threshold": {"scale": "probability", "value": 0.2, "metric": "f1"}}, True),
        ({"threshold": {"scale": "probability", "value": 0.2}}, False),
    ],
)
def test_a_tuned_models_time_says_what_it_leaves_out(fields, is_tuned):
    assert said(with_splits([0.9] * 5, **fields)).endswith(", without tuning.") == is_tuned


def test_every_models_score_on_every_split_is_in_a_table():
    dataset = with_splits([0.9, None, 0.95, 0.8, 0.9])
    table = tables(dataset)["scores-by-fold"]
    assert table.columns == ["Split", "Forest", "Tree", "Baseline"]
    assert [row[1] for row in table.rows[:5]] == ["0.900", "n/a", "0.950", "0.800", "0.900"]
    assert [(row[0].text, row[1]) for row in table.rows[5:]] == [
        ("Lowest", "0.800"),
        ("Highest", "0.950"),
    ]


def test_a_pooled_score_is_listed_by_repeat():
    dataset = with_splits([0.8, 0.9])
    dataset["models"]["m0"]["metrics"]["f1"]["aggregation"] = "pooled"
    assert "over 2 repeats." in said(dataset)
    assert tables(dataset)["scores-by-repeat"].rows[1] == [Cell("Repeat 2"), "0.900"]
    assert tables(dataset)["scores-by-fold"].columns == ["Split", "Tree", "Baseline"]


def test_times_are_listed_unless_only_the_baseline_was_fitted():
    dataset = with_splits([0.9] * 5, timing=None)
    assert [row[0].text for row in tables(dataset)["score-against-fit-time"].rows] == [
        "Tree",
        "Baseline",
    ]
    dataset["models"]["m1"]["timing"] = None
    assert "score-against-fit-time" not in tables(dataset)
