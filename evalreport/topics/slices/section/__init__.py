"""The sections on slices and on fairness, and the slices of the final and external test sets."""

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Details
from evalreport.report.figures import for_export
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView, TestSetView
from evalreport.topics.slices.section import fairness, methods, scores, weakest


def on_cohort(view: DatasetView, test_set: TestSetView) -> Blocks:
    tables = scores.of_cohort(view, test_set)
    yield Details("The slices of these rows", for_export(tables, group="slices"))


def of_model_on_cohort(view: DatasetView, model: str, test_set: TestSetView) -> Blocks:
    name = "slices" if test_set.is_final else f"slices in {test_set.title}"
    tables = scores.tables_of_model(view, model, test_set)
    yield Details(f"Its {name}", for_export(tables, group=name))


_WEAK, _ALIKE = "Where is it weaker?", "Does it treat people alike?"

PARTS = [
    DatasetSection(
        "slices",
        "Slices",
        scores.of_dataset,
        after="external",
        question="Where are the models weaker?",
        glance=weakest.of_dataset,
    ),
    DatasetSection(
        "fairness",
        "Fairness",
        fairness.of_dataset,
        after="external",
        question="Are people treated alike?",
        glance=fairness.glance,
    ),
    CardSection(
        "slices", "Slices", scores.of_model, after="mistakes", question=_WEAK, glance=weakest.glance
    ),
    CardSection("fairness", "Fairness", fairness.of_model, after="mistakes", question=_ALIKE),
    hooks.COHORT_OF_DATASET.answered_by(on_cohort),
    hooks.COHORT_OF_MODEL.answered_by(of_model_on_cohort),
    hooks.METHODS_OF_EVIDENCE.answered_by(methods.sentences),
]
