"""Measures every model on each slice of a test set, and judges the gates that ask about slices."""

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet
from evalreport.topics.slices.measure.gates import judge_on_slices
from evalreport.topics.slices.measure.slicer import slicer_of


def measure(test_set: TestSet, model: str) -> Fields:
    return {"slices": slicer_of(test_set)(test_set.predicted(model))}


PARTS = [hooks.ON_TEST_SET.answered_by(measure), hooks.JUDGE_GATE.answered_by(judge_on_slices)]
