import pytest

from evalreport.report.blocks import Details, Paragraph
from evalreport.report.figures import Table
from tests.report import factory
from tests.report.filled import blocks


def with_counts(*counts):
    dataset = factory.dataset(classes=("no", "yes", "maybe")[: len(counts)], text="churn")
    dataset["data"]["class_counts"] = list(counts) or None
    return dataset


def said(dataset):
    (paragraph,) = blocks(dataset, "data", kind=Paragraph)
    return paragraph.content


@pytest.mark.parametrize(
    ("counts", "ending"),
    [
        ((400, 100), ": 100 (20.0%) are “yes”."),
        ((499, 1), ": 1 (0.2%) is “yes”."),
        ((100, 300, 100), ": 3 classes of 100 to 300 rows."),
        ((100, 100, 100), ": 3 classes of 100 rows each."),
        ((), "."),
    ],
)
def test_a_sentence_gives_the_rows_and_their_classes(counts, ending):
    assert said(with_counts(*counts)).startswith(f"500 rows, with the target “churn”{ending} ")


def test_weighted_rows_get_no_share_and_a_nameless_target_no_name():
    dataset = with_counts(400, 100)
    dataset |= {"target": "target", "weights": {"column": "w", "effective_rows": 300}}
    assert said(dataset).startswith("500 rows: 100 are “yes”.")


def test_missing_values_and_rows_without_a_target_are_stated():
    dataset = with_counts(400, 100)
    assert said(dataset).endswith("“yes”. 2 features, with values missing in 1.")
    dataset["data"]["columns"][0]["missing"] = 0
    dataset["data"]["rows_without_target"] = 1
    ending = "That leaves out 1 row with no target. 2 features, with no value missing."
    assert said(dataset).endswith(ending)


@pytest.mark.parametrize(("readings", "opened"), [(6, ["How the data was read"]), (7, [])])
def test_only_a_short_list_of_readings_is_open(readings, opened):
    dataset = with_counts(400, 100) | {"readings": [{"text": "A reading."}] * readings}
    folds = blocks(dataset, "data", kind=Details)
    assert [fold.summary for fold in folds if fold.open] == opened
    assert [fold.summary for fold in folds[:2]] == ["How the data was read", "Source and citation"]


@pytest.mark.parametrize("is_cut", [True, False])
def test_the_correlations_say_what_they_leave_out(is_cut):
    dataset = with_counts(100, 300, 100)
    if is_cut:
        dataset["data"]["correlations"] |= {"total": 9, "targets": ["no", "yes"]}
        dataset["split"]["final_test_size"] = 50
    (note,) = blocks(dataset, "data", kind=Table)[-1].notes
    for words in ("but the final test set", "the 2 commonest classes", "strongest 2 of 9"):
        assert (words in note) == is_cut
