"""The sections on how the test rows differ from the training rows, and on scores over time."""

from collections.abc import Iterator

from evalreport.report import hooks
from evalreport.report.prose import listed
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.topics.shift.section import columns, periods


def methods(view: DatasetView) -> Iterator[str]:
    shifts = view.dataset.shifts
    if shifts:
        rows = {test_set.name: test_set.rows for test_set in view.cohorts}
        sets = listed(
            "each split's test rows" if shift.kind == "split" else rows[shift.name]
            for shift in shifts
        )
        yield (
            f"Shift in the target and the features, from the training rows to {sets}, was measured "
            "by the population stability index (Yurdakul and Naranjo, 2020) and tested by "
            "Pearson's chi-squared test, corrected for any groups or weights (Rao and Scott, 1984) "
            "and adjusted for the number of columns (Holm, 1979)."
        )


_STEADY = "Do the scores change over time?"

PARTS = [
    DatasetSection(
        "shift",
        "Shift",
        columns.of_dataset,
        after="external",
        question="Are test rows like training rows?",
        glance=columns.glance,
    ),
    DatasetSection("time", "Over time", periods.of_dataset, after="external", question=_STEADY),
    CardSection("time", "Over time", periods.of_model, after="external", question=_STEADY),
    hooks.METHODS_OF_EVIDENCE.answered_by(methods),
]
