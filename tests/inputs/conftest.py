import pytest

from tests.inputs.test_traces import Team


@pytest.fixture
def metric_here(project):
    """A study whose metric runs in this process alone."""
    return Team(project, "metric").here()
