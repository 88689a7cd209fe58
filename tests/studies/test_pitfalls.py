"""Small inputs on which evaluations commonly go wrong without an error, from study to results."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

pytestmark = pytest.mark.system
DATA = 'datasets.d = { path = "d.csv", target = "y" }\n'
ONCE = "evaluation.split = { folds = 3, repeats = 1 }\n"
BAYES = 'models.m.estimator = "GaussianNB"\n'


def table(project, y, **columns):
    codes = np.unique(y, return_inverse=True)[1]
    x = (codes + np.random.default_rng(0).normal(size=len(y))).round(3)
    project.write("d.csv", pd.DataFrame({"x": x, **columns, "y": y}))
    return x[:, None], np.array(y)


def scoring(*names):
    return f"evaluation.metrics = {list(names)}\nevaluation.learning_curve = false\n"


@pytest.mark.parametrize("labels", ["aaaabbbbc", "bbbbcccca", "aaaaccccb"])
def test_a_class_of_one_row_keeps_its_row_and_its_probability_column(project, labels):
    x, y = table(project, list(labels))
    study = DATA + ONCE + scoring("log_loss") + 'models.m.estimator = "LogisticRegression"'
    splits = project.experiment(study).splits.splits
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(9))
    expected = []
    for split in splits:
        model = LogisticRegression().fit(x[split.train], y[split.train])
        chances = pd.DataFrame(model.predict_proba(x[split.test]), columns=model.classes_)
        aligned = chances.reindex(columns=list("abc"), fill_value=0.0)
        expected.append(metrics.log_loss(y[split.test], aligned, labels=list("abc")))
    assert project.dataset(study).primary("m").value == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("labels", ["aabbc", "aaaaaac"])
def test_where_no_split_is_possible_the_refusal_names_the_class(project, labels):
    table(project, list(labels))
    (problem,) = project.problems(DATA + ONCE + BAYES)
    assert 'class, "c", has 1' in problem


def test_a_learning_curve_on_sorted_labels_trains_on_both_classes(project):
    _, y = table(project, [0] * 10 + [1] * 10)
    study = DATA + BAYES + "evaluation.learning_curve.sizes = [0.4]"
    (point,), (again,) = project.experiment(study).curve, project.experiment(study).curve
    assert [np.bincount(y[split.train]).tolist() for split in point] == [[3, 3]] * 5
    assert [split.hash for split in point] == [split.hash for split in again]


def test_four_groups_stay_apart_in_outer_and_inner_folds(project):
    groups = np.arange(8) // 2
    table(project, [0, 1] * 4, g=groups)
    study = """
        datasets.d = { path = "d.csv", target = "y", group = "g" }
        evaluation.split = { folds = 4, repeats = 1 }
        models.m = { estimator = "DecisionTreeClassifier", search.grid.max_depth = [1, 2] }
    """
    experiment = project.experiment(study)
    for outer, inners in zip(experiment.outer, experiment.models["m"].tuning.inner, strict=True):
        for inner in inners:
            sides = [set(groups[rows]) for rows in (inner.train, inner.test, outer.test)]
            assert sorted(group for side in sides for group in side) == [0, 1, 2, 3]
    assert project.dataset(study).models["m"].status == "ok"


def test_a_category_that_occurs_once_is_ignored_in_silence(project):
    table(project, [0, 1] * 15, kind=["once", *"uv" * 14, "u"])
    with warnings.catch_warnings(action="error"):
        found = project.dataset(DATA + ONCE + scoring("accuracy") + BAYES)
    assert found.models["m"].status == "ok"
    assert "fit-warning" not in [finding.code for finding in found.findings]


@pytest.mark.parametrize(("given", "positive"), [("", "yes"), (', positive = "no"', "no")])
def test_metrics_curves_and_searches_share_one_positive_label(project, given, positive):
    x, y = table(project, ["no", "yes", "yes"] * 15)
    study = DATA.replace(" }", f"{given} }}") + ONCE + scoring("f1") + BAYES
    study += "models.m.search.grid.var_smoothing = [1e-9]"

    def f1(split):
        answers = GaussianNB().fit(x[split.train], y[split.train]).predict(x[split.test])
        return metrics.f1_score(y[split.test], answers, pos_label=positive)

    experiment, found = project.experiment(study), project.dataset(study)
    inner = [split for splits in experiment.models["m"].tuning.inner for split in splits]
    assert found.positive == found.models["m"].curves.classes[0].label == positive
    assert found.primary("m").splits == pytest.approx([f1(split) for split in experiment.outer])
    assert found.models["m"].search.best_inner == pytest.approx(np.mean(list(map(f1, inner))))


@pytest.mark.parametrize("lone", [[], ["ant"], ["cow"]], ids=["all", "first", "middle"])
def test_xgboost_takes_text_labels_even_where_a_fold_lacks_one(project, lone):
    from xgboost import XGBClassifier

    x, y = table(project, ["cat", "dog", "emu"] * 15 + lone)
    model = '{ estimator = "xgboost.XGBClassifier", params.n_estimators = 5 }'
    study = DATA + ONCE + scoring("accuracy", "log_loss") + f"models.m = {model}"
    expected = []
    for split in project.experiment(study).outer:
        labels, codes = np.unique(y[split.train], return_inverse=True)
        fitted = XGBClassifier(n_estimators=5, n_jobs=1).fit(x[split.train], codes)
        expected.append(np.mean(labels[fitted.predict(x[split.test])] == y[split.test]))
    found = project.dataset(study)
    assert found.primary("m").splits == pytest.approx(expected)
    assert found.models["m"].metrics["log_loss"].value is not None


@pytest.mark.parametrize(("light", "heavy"), [(0, 1), (1, 0), (2, 10), ("no", "yes")])
def test_the_keys_of_class_weight_are_labels(project, light, heavy):
    x, y = table(project, [light, heavy] * 20)
    study = DATA + ONCE + scoring("accuracy") + 'models.m.estimator = "LogisticRegression"\n'
    study += f"models.m.params.class_weight = {{ {light} = 1, {heavy} = 5 }}"
    model = LogisticRegression(class_weight={light: 1, heavy: 5})
    expected = [
        model.fit(x[split.train], y[split.train]).score(x[split.test], y[split.test])
        for split in project.experiment(study).outer
    ]
    assert project.dataset(study).primary("m").splits == pytest.approx(expected)


def test_a_model_without_probabilities_is_unranked_on_log_loss(project):
    table(project, [0, 1] * 15)
    svm = 'models.svm.estimator = "LinearSVC"'
    found = project.dataset(DATA + ONCE + scoring("log_loss", "accuracy") + BAYES + svm)
    assert found.primary("svm").value is None
    assert "probabilities" in found.primary("svm").reason
    assert "svm" not in found.ranked()
    assert found.models["svm"].metrics["accuracy"].value > 0.5


def test_mape_with_a_true_zero_is_undefined(project):
    table(project, [0, 10, 20] * 3)
    found = project.dataset(DATA + ONCE + scoring("mape") + 'models.m.estimator = "Ridge"')
    assert found.primary("m").value is None
    assert "zero" in found.primary("m").reason


@pytest.mark.parametrize("word", ["None", "null"])
def test_a_bare_none_in_an_array_points_to_the_quoted_one(project, word):
    (problem,) = project.problems(f"models.m.search.grid.max_depth = [3, {word}]")
    assert 'write "None"' in problem


def test_auc_on_one_class_is_null_in_strict_json(project):
    table(project, [0, 1] * 10 + [0] * 4, part=["train"] * 20 + ["test"] * 4)
    split = 'evaluation.split = { column = "part", test = "test" }\n'
    results = project.results(DATA + split + scoring("roc_auc") + BAYES)
    stored = json.loads(results.to_json(), parse_constant=pytest.fail)
    score = stored["datasets"]["d"]["models"]["m"]["metrics"]["roc_auc"]
    assert score["value"] is None
    assert score["reason"]
