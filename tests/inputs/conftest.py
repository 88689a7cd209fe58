import pytest

from tests.execution import test_dependencies


@pytest.fixture
def metric_here(project, monkeypatch):
    """A study whose metric runs in this process alone, since no baseline is chosen by it."""
    study = test_dependencies.STUDY.replace("learning_curve", 'baseline = "mean", learning_curve')
    monkeypatch.setattr(test_dependencies, "STUDY", study)
    return test_dependencies.Team(project, "metric")
