"""The sentence that stands beside every table of net benefit."""

from collections.abc import Iterable

from evalreport.report.prose import listed
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results import benefit
from evalreport.results.rounding import number


def reference(view: DatasetView, test_sets: Iterable[TestSetView]) -> str:
    """What treating everyone gives on these rows, or "" if no net benefit was scored on them."""
    clauses = [*filter(None, (_of_everyone(view, test_set) for test_set in test_sets))]
    if not clauses:
        return ""
    return (
        f"Treating everyone has a net benefit of {'; '.join(clauses)}, and treating no one 0. "
        "A model is of use only above both."
    )


def _of_everyone(view: DatasetView, test_set: TestSetView) -> str:
    values = []
    for metric, threshold in benefit.thresholds(view.dataset).items():
        for model in view.leaderboard:
            score = test_set.scores(model).get(metric)
            share = benefit.positive_share(view.dataset, test_set.evidence(model))
            if score and score.value is not None and share is not None:
                everyone = benefit.of_treating_everyone(share, threshold)
                values.append(
                    f"{number(everyone, test_set.places(metric))} at {threshold * 100:g}%"
                )
                break
    place = "" if test_set.is_internal else f" {view.dataset.where(test_set.name)}"
    return listed(values) + place if values else ""
