"""The net benefit of treating everyone, against which a model's is read."""

from evalreport.results.datasets import DatasetResult
from evalreport.results.models import ModelResult, Validation


def of_treating_everyone(share: float, threshold: float) -> float:
    """The net benefit at a threshold probability, where `share` of the rows are positive."""
    return share - (1 - share) * threshold / (1 - threshold)


def thresholds(dataset: DatasetResult) -> dict[str, float]:
    """The threshold probability of each of the study's metrics that is a net benefit."""
    return {
        metric: float(str(info.params["threshold"]))
        for metric, info in dataset.metrics.items()
        if info.builtin == "net_benefit"
    }


def positive_share(dataset: DatasetResult, evidence: ModelResult | Validation) -> float | None:
    """The weighted share of positive rows in a test set, or None if a model has no record of it."""
    if evidence.curves and evidence.curves.classes:
        return evidence.curves.classes[0].share
    if not evidence.class_report:
        return None
    # A set of one class has no curves, and then weights do not change its share.
    supports = {row.label: row.support for row in evidence.class_report.classes}
    return supports[dataset.positive or ""] / sum(supports.values())
