"""The finding on overfitting, and when the check may be said to pass."""

from types import SimpleNamespace

import pytest

from evalreport.topics.learning import checks
from tests.report import factory

STUDY = """
    datasets.d.builtin = "breast_cancer"
    evaluation.metrics = ["f1"]
    models.m0.estimator = "GaussianNB"
"""


@pytest.fixture
def check(project):
    experiment = project.experiment(STUDY)

    def remarks(value, high, baseline="baseline"):
        """The remarks on a model that scores 1 on training rows, where guessing scores 0.4."""
        made = factory.dataset() | {"baseline": baseline}
        made["models"]["m0"]["metrics"]["f1"].update(train=1, value=value, low=0.3, high=high)
        dataset, metric = factory.study(d=made).datasets["d"], experiment.metrics[0]
        return checks.overfitting(
            SimpleNamespace(name="m0", dataset=dataset, experiment=experiment, metric=metric)
        )

    return remarks


@pytest.mark.parametrize(
    ("value", "high", "severities"),
    [
        (0.86, 0.9, []),
        (0.84, 0.9, ["note"]),
        (0.84, 1.0, []),
        (0.56, 0.9, ["note"]),
        (0.54, 0.9, ["warning"]),
    ],
)
def test_the_share_of_the_lead_that_is_lost_sets_the_severity(check, value, high, severities):
    assert [remark.severity for remark in check(value, high)] == severities


def test_guessing_is_called_the_baseline_only_where_it_is(check):
    assert "the baseline has 0.40." in check(0.6, 0.7)[0].message
    assert "guessing has 0.40." in check(0.6, 0.7, baseline="m1")[0].message


def test_a_gap_that_cannot_be_judged_is_no_pass(check, monkeypatch):
    assert check(0.5, None) is None
    monkeypatch.setattr(checks.topics, "ask", lambda *_: [True])
    assert check(0.9, 0.95) is None
    assert check(0.5, 0.6) is None
