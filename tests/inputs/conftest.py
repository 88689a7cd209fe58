import pytest

from tests.inputs import test_traces


@pytest.fixture
def metric_here(project, monkeypatch):
    """A study whose metric runs in this process alone, since no baseline is chosen by it."""
    study = test_traces.STUDY.replace("learning_curve", 'baseline = "mean", learning_curve')
    monkeypatch.setattr(test_traces, "STUDY", study)
    return test_traces.Team(project, "metric")
