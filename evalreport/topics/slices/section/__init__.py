"""The sections on slices and on fairness, and the slices of the final and external test sets."""

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Details
from evalreport.report.figures import for_export
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView, TestSetView
from evalreport.topics.slices.section import fairness, methods, scores


def of_dataset(view: DatasetView) -> Blocks:
    return scores.of_test_set(view, view.internal)


def on_cohort(view: DatasetView, test_set: TestSetView) -> Blocks:
    yield Details("Its slices", for_export(scores.of_test_set(view, test_set), group="slices"))


def of_model_on_cohort(view: DatasetView, model: str, test_set: TestSetView) -> Blocks:
    name = "slices" if test_set.is_final else f"slices in {test_set.title}"
    tables = scores.tables_of_model(view, model, test_set)
    yield Details(f"Its {name}", for_export(tables, group=name))


PARTS = [
    DatasetSection("slices", "Slices", of_dataset, after="curves"),
    DatasetSection("fairness", "Fairness", fairness.of_dataset, after="curves"),
    CardSection("slices", "Slices", scores.of_model, after="curves"),
    CardSection("fairness", "Fairness", fairness.of_model, after="curves"),
    hooks.COHORT_OF_DATASET.answered_by(on_cohort),
    hooks.COHORT_OF_MODEL.answered_by(of_model_on_cohort),
    hooks.METHODS_OF_EVIDENCE.answered_by(methods.sentences),
]
