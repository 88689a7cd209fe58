"""Measures what each model relies on: importance, coefficients and partial dependence."""

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet
from evalreport.results.models import ModelResult
from evalreport.topics.explain.measure.coefficients import coefficients
from evalreport.topics.explain.measure.dependence import dependence
from evalreport.topics.explain.measure.importance import permutation_importance


def measure(test_set: TestSet, model: str, result: ModelResult) -> Fields:
    experiment, fits = test_set.experiment, test_set.fits(model)
    ranked = permutation_importance(test_set.design, experiment.metrics[0], result.features, fits)
    return {
        "importance": ranked,
        "coefficients": coefficients(experiment, experiment.models[model], test_set.runs[model]),
        "dependence": dependence(experiment.dataset, fits, ranked),
    }


PARTS = [hooks.ON_MODEL.answered_by(measure)]
