"""Scores each run of a model."""

from contextlib import suppress

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.runs import TrainingRuns


def measure(test_set: TestSet, model: str) -> Fields:
    if not (names := test_set.experiment.models[model].learner.runs):
        return {}
    scores = {}
    for metric in test_set.experiment.named_metrics:
        with suppress(NotAvailable):
            estimate = test_set.scorer.estimate(metric, test_set.fits(model).test)
            scores[metric.name] = [run.value for run in estimate.runs]
    return {"runs": TrainingRuns(names=list(names), scores=scores)}


PARTS = [hooks.ON_TEST_SET.answered_by(measure)]
