import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

STUDY = """
[datasets.d]
path = "d.csv"
target = "y"
positive = 1
features = ["x"]
external.Clinic = "clinic.csv"
{weight}
[evaluation]
metrics = ["roc_auc", "benefit"]
learning_curve = false
split.repeats = 1
[metrics.benefit]
builtin = "net_benefit"
params.threshold = 0.3
title = "Net Gain"
[models.risk]
estimator = "LogisticRegression"
"""


def patients(seed, intercept=0, slope=2):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=500)
    ill = rng.random(500) < expit(intercept + slope * x)
    return pd.DataFrame({"x": x, "y": ill.astype(int), "w": rng.uniform(1, 2, 500) + ill})


def decided(project, clinic, weight=""):
    project.write("d.csv", patients(0))
    project.write("clinic.csv", clinic)
    return project.dataset(STUDY.format(weight=weight))


@pytest.mark.parametrize("weight", ["", 'weight = "w"'])
def test_a_model_that_ranks_well_but_misses_too_many_is_worse_than_treating_all(project, weight):
    clinic = patients(1, intercept=3)
    dataset = decided(project, clinic, weight)
    everyone = np.average(np.where(clinic.y, 1, -3 / 7), weights=clinic.w if weight else None)
    own = dataset.models["risk"].external["Clinic"].metrics["benefit"].value
    assert dataset.conclusion.decision == (
        "Use risk. risk does worse than treating everyone in Clinic (net benefit at 30%: "
        f"{own:.2f} against {everyone:.2f})."
    )
    assert [info.spoken for info in dataset.metrics.values()] == ["ROC AUC", "Net Gain"]


@pytest.mark.parametrize(
    ("clinic", "said"),
    [
        (patients(1, intercept=-4), "worse than treating no one in Clinic"),
        (patients(1).assign(y=1), "worse than treating everyone in Clinic"),
        (patients(1, slope=-2), "worse than guessing in Clinic"),
    ],
)
def test_each_harm_is_named(project, clinic, said):
    assert said in decided(project, clinic).conclusion.decision


def test_a_model_that_carries_over_has_no_harm(project):
    assert decided(project, patients(1)).conclusion.decision == "Use risk."
