"""Counts, baselines and advice are worded for the rule that the primary metric scores."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from evalreport.analysis.checks.check import Evaluated
from evalreport.analysis.checks.performance import no_better_than_baseline
from evalreport.metrics.table import BINARY
from evalreport.results.meaning import in_units, meaning
from tests.report import factory

STUDY = """
datasets.d = {{ path = "d.csv", target = "y", positive = "ill" }}
evaluation = {{ metrics = ["{metric}"], learning_curve = false, importance = false, {split} }}
metrics.low = {{ builtin = "net_benefit", params.threshold = 0.2 }}
metrics.high = {{ builtin = "net_benefit", params.threshold = 0.5 }}
metrics.loss = {{ builtin = "cost", params = {{ false_positive = 1, false_negative = 9 }} }}
[models.m]
estimator = "LogisticRegression"
{model}
"""
APART = " Its score is for a threshold of 0.2, which it is not set to use."


def built(project, metric, model=""):
    """A study in which 30% are ill, which "x" tells and "noise" does not."""
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 600))
    y = np.where(x + random.logistic(size=600) > 1, "ill", "well")
    project.write("d.csv", pd.DataFrame({"x": x, "noise": noise, "y": y}))
    lines = STUDY.format(metric=metric, model=model, split="split.repeats = 1").splitlines()
    used = [line for line in lines if not line.startswith("metrics.") or f".{metric} " in line]
    return project.dataset("\n".join(used))


@pytest.mark.parametrize(
    ("metric", "model", "rule", "ending"),
    [
        ("f1", "", "", ""),
        ("roc_auc", "", "at a threshold of 0.5, ", ""),
        ("roc_auc", 'threshold.tune = "f1"', "at its tuned threshold, ", ""),
        ("low", "", "at a threshold of 0.5, ", APART),
        ("low", "threshold = 0.2", "at a threshold of 0.2, ", ""),
        ("high", "", "at a threshold of 0.5, ", ""),
        (
            "ks",
            "",
            "at a threshold of 0.5, ",
            " Its score is for a threshold that the metric picks.",
        ),
    ],
)
def test_counts_name_their_threshold_unless_they_are_what_is_scored(
    project, metric, model, rule, ending
):
    text = meaning(built(project, metric, model), "m", "It")
    assert f"“ill”: {rule}it finds" in text
    assert text.endswith(f"false alarms.{ending}")


@pytest.mark.parametrize("column", ["x", "noise"])
def test_the_threshold_is_advised_only_for_a_model_that_ranks_rows(project, column):
    dataset = built(project, "loss", f'features = ["{column}"]\nthreshold = 0.99')
    (warning,) = [f.message for f in dataset.warnings() if f.code == "no-better-than-baseline"]
    text = meaning(dataset, "m", "It")
    assert text.startswith("It never answers “ill”")
    assert ("at a threshold of 0.99, so move the threshold" in text) == (column == "x")
    assert ("try another threshold" in warning) == (column == "x")
    assert ("Try other features" in warning) == (column == "noise")


@pytest.mark.parametrize(
    ("metric", "ending", "score"),
    [
        ("loss", "always predicts “ill”.", None),
        ("roc_auc", "ranks all rows alike.", 0.5),
        ("log_loss", "the classes' shares as its probabilities.", None),
        ("low", "and so treats everyone.", None),
        ("high", "and so treats no one.", 0),
    ],
)
def test_the_baseline_is_described_as_the_primary_metric_scores_it(project, metric, ending, score):
    dataset = built(project, metric)
    assert dataset.models["baseline"].notes[0].endswith(ending)
    assert score is None or dataset.primary("baseline").value == score


@pytest.mark.parametrize(
    ("builtin", "text"),
    [("pass_rate", "81 (74 to 87) of every 100"), ("f1", "0.812 (0.740 to 0.870)")],
)
def test_a_value_is_worded_in_the_units_of_the_meaning(builtin, text):
    dataset = factory.dataset()
    dataset["metrics"]["f1"]["builtin"] = builtin
    assert in_units(factory.study(d=dataset).datasets["d"], "m0", 0.812, 0.74, 0.87) == text


@pytest.mark.parametrize("has_interval", [True, False])
def test_more_rows_are_advised_only_for_a_score_with_an_interval(has_interval):
    dataset = factory.dataset()
    dataset["comparisons"] = [factory.comparison("m0", "baseline", 0.02, "baseline")]
    dataset["models"]["m0"]["metrics"]["f1"] |= {} if has_interval else {"low": None, "high": None}
    result = factory.study(d=dataset).datasets["d"]
    task = SimpleNamespace(is_binary=False)
    experiment = SimpleNamespace(metrics=[BINARY["roc_auc"]], dataset=SimpleNamespace(task=task))
    (remark,) = no_better_than_baseline(Evaluated("m0", experiment, result, None))
    assert ("More test rows could settle it." in remark.message) == has_interval
    assert "Try other" not in remark.message
