"""Each use of a private part gives what the public route gives, and can do without the part."""

import numpy as np
import pytest
from sklearn import ensemble, neighbors, svm, tree
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine
from skrub import StringEncoder
from xgboost import XGBClassifier

from evalreport.core import internals
from evalreport.learners.learner import Traits
from evalreport.learners.libraries import library_of
from evalreport.learners.libraries.library import Rows
from evalreport.usercode.builder import parameters

ESTIMATORS = [
    ensemble.RandomForestClassifier(5, random_state=1),
    ensemble.ExtraTreesClassifier(5, random_state=1),
    ensemble.BaggingClassifier(n_estimators=3, random_state=1),
    ensemble.GradientBoostingClassifier(n_estimators=5, subsample=0.7, random_state=1),
    ensemble.HistGradientBoostingClassifier(max_iter=5),
    neighbors.KNeighborsClassifier(4),
    neighbors.KNeighborsClassifier(4, weights="distance"),
    tree.DecisionTreeClassifier(max_features=2, random_state=1),
    tree.ExtraTreeClassifier(random_state=1),
    svm.LinearSVC(dual=True, max_iter=20, random_state=1),
]
STUDY = """
datasets.d = { path = "d.csv", target = "y" }
evaluation = { learning_curve = false, split.method = "holdout" }
[models.m]
estimator = "DecisionTreeClassifier"
params.max_depth = %d
"""


@pytest.fixture
def without_private_parts(monkeypatch):
    real = internals._private
    monkeypatch.setattr(internals, "_private", lambda name: real(name.replace(":", "_renamed:")))
    monkeypatch.setattr(internals, "_validator", internals._validator.__wrapped__)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_the_adapter_gives_every_output_of_a_plain_fit(estimator, load):
    x, y = load(return_X_y=True)
    x.flags.writeable = False
    plain, adapted = clone(estimator).fit(x[::2], y[::2]), clone(estimator)
    methods = [m for m in ("predict", "predict_proba", "decision_function") if hasattr(plain, m)]

    library_of(adapted).fit(adapted, Rows(x[::2], y[::2]))

    before = set(vars(adapted))
    with library_of(adapted).predicting(adapted):
        sharing = ("KNeighbors", "RandomForest", "ExtraTrees", "HistGradientBoosting")
        assert (set(vars(adapted)) > before) == type(adapted).__name__.startswith(sharing)
        for rows in (x, x[::-1], x):
            for method in methods:
                assert np.array_equal(getattr(adapted, method)(rows), getattr(plain, method)(rows))
    assert set(vars(adapted)) == before


@pytest.mark.parametrize(("key", "value"), [("max_depth", 0), ("criterion", "gino")])
def test_a_value_is_refused_as_a_fit_refuses_it(key, value):
    with pytest.raises(ValueError, match=key) as ours:
        internals.validate_parameter(tree.DecisionTreeClassifier, key, value)
    with pytest.raises(ValueError, match=key) as theirs:
        tree.DecisionTreeClassifier(**{key: value}).fit([[0], [1]], [0, 1])
    assert str(ours.value) == str(theirs.value)


def test_the_words_and_limits_of_a_parameter_are_those_that_a_fit_takes():
    kind = tree.DecisionTreeClassifier
    words = internals.allowed_words(kind, "criterion")
    assert len(words) > 1
    for word in words:
        kind(criterion=word, min_samples_split=2).fit([[0], [1]], [0, 1])
    assert internals.is_limit(kind, "min_samples_split", 2, upper=False)
    assert not internals.is_limit(kind, "min_samples_split", 3, upper=False)
    assert internals.constraints(dict) == {}


def test_what_classes_declare_agrees_with_what_they_do():
    assert parameters(XGBClassifier).keys() >= XGBClassifier().get_params().keys()
    assert internals.takes_one_column(StringEncoder())
    assert not internals.takes_one_column(tree.DecisionTreeClassifier())
    assert Traits.of(type("Old", (), {"_estimator_type": "regressor"})()).task == "regression"


def test_with_the_private_parts_renamed_a_study_gives_the_same_numbers(project, numbers, request):
    project.write("d.csv", load_wine(as_frame=True).frame.rename(columns={"target": "y"}))
    expected = numbers(project.results(STUDY % 3))
    assert "max_depth" in project.problems(STUDY % 0)[0]

    request.getfixturevalue("without_private_parts")

    internals.start_resource_trackers()
    assert numbers(project.results(STUDY % 3)) == expected
    assert "max_depth" in project.dataset(STUDY % 0).models["m"].error
