"""One fit for a path of candidates predicts exactly what their own fits do."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from evalreport.core import internals
from evalreport.execution.backlog import Backlog
from evalreport.execution.plan import tuning_fits
from evalreport.execution.worker import Worker
from evalreport.learners.libraries.library import Rows
from evalreport.learners.libraries.sklearn_paths import Neighbours

SIZES = "n_estimators = [7, 2, 4]"
SUBSAMPLED = "subsample = 0.7, colsample_bytree = 0.7"
SHARED = [
    ("RandomForest", SIZES, ""),
    ("ExtraTrees", f"{SIZES}, max_depth = [2, 3]", "bootstrap = true"),
    ("Bagging", SIZES, "max_features = 0.7"),
    ("AdaBoost", SIZES, ""),
    ("GradientBoosting", SIZES, "subsample = 0.6"),
    ("GradientBoosting", "n_estimators = [2, 40]", "n_iter_no_change = 1, learning_rate = 0.9"),
    ("HistGradientBoosting", "max_iter = [6, 2, 3]", "max_features = 0.5"),
    ("HistGradientBoosting", "max_iter = [2, 40]", "early_stopping = true, n_iter_no_change = 1"),
    ("DecisionTree", "ccp_alpha = [0.02, 0, 0.005]", "max_features = 2"),
    ("KNeighbors", 'n_neighbors = [1, 2, 9], weights = ["uniform", "distance"]', ""),
    ("xgboost.XGB", SIZES, SUBSAMPLED),
    ("lightgbm.LGBM", SIZES, f"{SUBSAMPLED}, subsample_freq = 2, verbose = -1"),
    ("catboost.CatBoost", "iterations = [5, 2, 200, 201]", "learning_rate = 0.2, depth = 1"),
]
ALONE = [
    ("RandomForest", SIZES, "oob_score = true"),
    ("RandomForest", SIZES, 'random_state = "None"'),
    ("xgboost.XGB", SIZES, 'booster = "dart"'),
    ("xgboost.XGBRF", SIZES, ""),
    ("lightgbm.LGBM", SIZES, 'boosting_type = "dart", verbose = -1'),
    ("lightgbm.LGBM", SIZES, "num_iterations = 3, verbose = -1"),
    ("catboost.CatBoost", "iterations = [5, 2]", ""),
]


def one_split(project, name, grid, params, classes=2, more=""):
    """The experiment's worker, and its candidates' fits on one inner split, as a core gets them."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(240, 3)), columns=list("abc"))
    y = table["a"] + table["b"] ** 2 + random.normal(size=240)
    table["kind"], table["w"] = random.choice(list("xyz"), 240), random.integers(1, 4, 240)
    project.write("d.csv", table.assign(y=pd.qcut(y, classes, labels=False) if classes else y))
    experiment = project.experiment(f"""
        datasets.d = {{ path = "d.csv", target = "y", weight = "w" }}
        evaluation.split.method = "holdout"
        evaluation.metrics = ["{"roc_auc_ovr" if classes > 2 else "roc_auc" if classes else "mae"}"]
        [models.m]
        estimator = "{name}{"Classifier" if classes else "Regressor"}"
        params = {{ {params} }}
        search.grid = {{ {grid} }}
        {more}
    """)
    model = experiment.models["m"]
    fits = [tuning_fits(model, proposal)[0] for proposal in model.tuning.tuners()[0].ask()]
    backlog, ordered = Backlog([fits]), []
    while batch := backlog.take(None, 1e-9):
        ordered.append(batch)
    return Worker(experiment.workload), ordered


def separately(worker, fits):
    """The outcomes of the same fits, with none on a path."""
    return worker.run([replace(fit, tunes=False) for fit in fits])


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(("name", "grid", "params"), SHARED)
def test_a_path_predicts_what_separate_fits_do(project, name, grid, params, classes):
    worker, batches = one_split(project, name, grid, params, classes)
    fits = [fit for batch in batches for fit in batch]
    on_paths = [outcome for batch in batches for outcome in worker.run(batch)]
    for fit, shared, alone in zip(fits, on_paths, separately(worker, fits), strict=True):
        assert (shared.shared, alone.shared) == (True, False)
        assert shared.test.arrays.keys() == alone.test.arrays.keys()
        for kind, array in alone.test.arrays.items():
            assert np.array_equal(shared.test.arrays[kind], array), (fit.learner.parts, kind)


@pytest.mark.parametrize("name", ["xgboost.XGB", "lightgbm.LGBM", "catboost.CatBoost"])
def test_a_booster_that_gets_the_table_itself_shares_its_fit_too(project, name):
    worker, (batch,) = one_split(project, name, SIZES, "learning_rate = 0.3", more="encode = false")
    for shared, alone in zip(worker.run(batch), separately(worker, batch), strict=True):
        assert (shared.shared, alone.shared) == (True, False)
        assert np.array_equal(shared.test.ranking, alone.test.ranking)


@pytest.mark.parametrize(("name", "grid", "params"), ALONE)
def test_candidates_whose_members_depend_on_their_number_are_fitted_alone(
    project, name, grid, params
):
    _, batches = one_split(project, name, grid, params)
    assert {len(batch) for batch in batches} == {1}


def test_where_a_path_fails_each_candidate_meets_its_own_error_or_none(project, monkeypatch):
    worker, (batch,) = one_split(project, "KNeighbors", "n_neighbors = [3, 5, 80, 900]", "")
    found = {
        f.learner.parts[-1].params["n_neighbors"]: o
        for f, o in zip(batch, worker.run(batch), strict=True)
    }
    assert [found[k].shared for k in (3, 5, 80)] == [True, True, False]
    assert "n_neighbors = 900" in found[900].message

    monkeypatch.setattr(internals, "pruned", None)
    worker, (batch,) = one_split(project, "DecisionTree", "ccp_alpha = [0, 0.1]", "")
    assert [outcome.shared for outcome in worker.run(batch)] == [False, False]


@given(
    seed=st.integers(0, 10_000),
    levels=st.sampled_from([2, 4, 30, 10_000]),
    algorithm=st.sampled_from(["brute", "kd_tree", "ball_tree"]),
    kind=st.sampled_from([KNeighborsClassifier, KNeighborsRegressor]),
    p=st.sampled_from([1, 2]),
)
@settings(derandomize=True, max_examples=60, deadline=None)
def test_ties_among_neighbours_fall_as_in_scikit_learn(seed, levels, algorithm, kind, p):
    random = np.random.default_rng(seed)
    x, y = random.integers(0, levels, (90, 2)) / 10, random.choice(3, 60, p=[0.8, 0.1, 0.1])
    estimators = [
        kind(k, weights=w, algorithm=algorithm, p=p)
        for k in (1, 2, 3, 6)
        for w in ("uniform", "distance")
    ]
    submodels = Neighbours().fit(clone(estimators), Rows(x[:60], y), x[60:])
    for estimator, submodel in zip(estimators, submodels, strict=True):
        estimator.fit(x[:60], y)
        for method in {"predict", "predict_proba"} & {*dir(estimator)}:
            found, expected = (
                getattr(each, method)(x[60:]) for each in (submodel.estimator, estimator)
            )
            assert found == pytest.approx(expected, abs=1e-12)


def test_each_candidate_is_cached_and_its_time_is_its_share_of_the_fit(project):
    def study(sizes):
        return f"""
            datasets.d.builtin = "iris"
            evaluation = {{ learning_curve = false, split.method = "holdout" }}
            models.m.estimator = "ExtraTreesClassifier"
            models.m.search.grid.n_estimators = {json.dumps(sizes)}
        """

    results, ran = project.cached(study([2, 20]))
    search = results.datasets["d"].models["m"].search
    small, large = search.candidates
    assert (ran, search.times_estimated) == (2 * 3 + 2, True)
    assert small.fit_time < large.fit_time
    # The new candidate's three inner fits, and one more if it wins.
    assert project.cached(study([2, 20, 5]))[1] in (3, 4)
