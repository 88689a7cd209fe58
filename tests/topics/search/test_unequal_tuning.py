"""The note on an untuned model that is compared with a tuned one."""

import numpy as np
import pandas as pd
import pytest

TUNED = 'models.tuned = { estimator = "Ridge", search = { grid.alpha = [1, 10], folds = 2 } }\n'
KNN = 'models.m.estimator = "KNeighborsRegressor"\n'


def notes(project, models, *, classes=False):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 2)), columns=["a", "b"])
    y = table.a + random.normal(size=200)
    project.write("d.csv", table.assign(y=(y > 0) * 1 if classes else y, said=table.a))
    text = f"""
        datasets.d = {{ path = "d.csv", target = "y", features = ["a", "b"] }}
        evaluation.learning_curve = false
        evaluation.split = {{ folds = 3, repeats = 1 }}
        {models}
    """
    findings = [f for f in project.dataset(text).findings if f.code == "untuned-rival"]
    assert all(finding.severity == "note" for finding in findings)
    return {finding.model: finding.message for finding in findings}


@pytest.mark.parametrize("tuned", [TUNED, 'models.tuned.estimator = "RidgeCV"\n'])
def test_an_untuned_model_gets_a_note_that_names_its_rival(project, tuned):
    ((model, message),) = notes(project, tuned + KNN).items()
    assert model == "m"
    assert 'unlike those of "tuned"' in message


@pytest.mark.parametrize(
    "models",
    [
        TUNED + 'models.m.estimator = "LinearRegression"',
        TUNED + 'models.m.estimator = "LassoCV"',
        TUNED + 'models.m.estimator = "Ridge"',
        TUNED + 'models.m.predictions = { column = "said" }',
        TUNED + KNN + 'evaluation.baseline = { model = "m" }',
        TUNED.replace("[1, 10]", "[1]") + KNN,
        TUNED.replace("[1, 10]", "[1e8, 1e9]") + 'models.m.estimator = "HuberRegressor"',
    ],
    ids=["plain", "self-tuned", "twin", "outside", "baseline", "one candidate", "wins anyway"],
)
def test_there_is_no_note_where_tuning_does_not_bear_on_the_comparison(project, models):
    assert notes(project, models) == {}


@pytest.mark.parametrize(("metric", "noted"), [("f1", {"m"}), ("roc_auc", set())])
def test_a_tuned_threshold_matters_only_to_metrics_of_decisions(project, metric, noted):
    models = f"""
        evaluation.metrics = ["{metric}"]
        models.tuned = {{ estimator = "LogisticRegression", threshold.tune = "f1" }}
        models.m.estimator = "GaussianNB"
    """
    assert notes(project, models, classes=True).keys() == noted
