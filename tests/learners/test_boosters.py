"""XGBoost, LightGBM and CatBoost, against the same fits written by hand."""

import joblib
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

import evalreport
from evalreport.learners.training import Training
from evalreport.usercode.builder import parameters

XGB = 'estimator = "xgboost.XGBClassifier"\nparams.n_estimators = 8\n'
LGBM = 'estimator = "lightgbm.LGBMClassifier"\nparams.n_estimators = 8\nparams.verbose = -1\n'
CAT = 'estimator = "catboost.CatBoostClassifier"\nparams.iterations = 8\nparams.depth = 3\n'
HIST = 'estimator = "HistGradientBoostingClassifier"\nparams.max_iter = 8\n'
TEAM = """
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import impute
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.experimental import enable_iterative_imputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def light(**params):
    return LGBMClassifier(**{"n_estimators": 8, "verbose": -1} | params)

def deep():
    return CalibratedClassifierCV(light(scale_pos_weight=5, monotone_constraints=[0, 1, 0]), cv=2)

def searched():
    return GridSearchCV(light(), {"scale_pos_weight": [3, 9]}, scoring="recall", cv=2)

def scorer(label):
    scoring = make_scorer(f1_score, pos_label=label)
    return TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, cv=2, thresholds=10)

def cat():
    inner = CatBoostClassifier(iterations=8, depth=3, class_weights=[1, 2], cat_features=["region"])
    return CalibratedClassifierCV(inner, cv=2)

def imputed(imputer, flags, **params):
    hist = HistGradientBoostingClassifier(max_iter=8, **params)
    step = getattr(impute, imputer)(add_indicator=flags)
    return make_pipeline(step, StandardScaler(), hist).set_output(transform="pandas")

def scaled():
    return make_pipeline(StandardScaler(), light(n_estimators=500))
"""


@pytest.fixture
def table(project):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "region": random.choice(["east", "north", "west"], 400),
            "size": random.normal(size=400),
            "age": random.normal(size=400),
        }
    )
    risk = table["size"] - table.age + (table.region == "west") + random.normal(size=400)
    table["y"] = np.where(risk > 1.5, "fraud", "legit")
    project.write("d.csv", table)
    project.write("team.py", TEAM)
    return table


def study(model, dataset=""):
    return f"""
seed = 3
[datasets.d]
path = "d.csv"
target = "y"
{dataset}
[evaluation]
metrics = ["log_loss", "recall"]
learning_curve = false
split.method = "{"time" if "time" in dataset else "holdout"}"
[models.m]
{model}
"""


def scores(project, model, dataset=""):
    result = project.dataset(study(model, dataset)).models["m"]
    assert result.error is None
    return [score.value for score in result.metrics.values()]


def fitted(project, model, dataset=""):
    """The experiment, and its model as fitted on the first split."""
    experiment = project.experiment(study(model, dataset))
    learner = experiment.models["m"].learner
    with learner.code.on_path():
        return experiment, learner.fit(Training(experiment.dataset, experiment.outer[0]))


def by_hand(project, estimator, x, y):
    split = project.experiment(study(LGBM)).outer[0]
    estimator.fit(x.iloc[split.train], y[split.train])
    return log_loss(y[split.test], estimator.predict_proba(x.iloc[split.test]))


@pytest.mark.parametrize(
    "model",
    [
        CAT + "params.scale_pos_weight = 5",
        XGB + "params.monotone_constraints = { size = 1, age = -1 }",
        HIST + "params.monotonic_cst = [0, 1, -1]",
        LGBM + "search.grid.scale_pos_weight = [4, 9]",
        'estimator = "FixedThresholdClassifier"\n'
        'params = { estimator.estimator = "LogisticRegression", threshold = 0.1 }',
        'estimator = "FixedThresholdClassifier"\n'
        'params = { estimator.estimator = "GaussianNB", threshold = 0.1, pos_label = LABEL }',
        'factory = "team.deep"\nencode = true',
        'factory = "team.searched"',
        'factory = "team.scorer"\nencode = true\nparams.label = LABEL',
    ],
)
def test_what_speaks_of_the_positive_class_scores_as_with_labels_0_and_1(project, table, model):
    table["fold"] = np.arange(len(table)) % 2

    def scored(y, label):
        project.write("d.csv", table.assign(y=y))
        text = study(model.replace("LABEL", label), f"positive = {label}")
        text = text.replace('split.method = "holdout"', 'split = { column = "fold", test = 1 }')
        result = project.dataset(text).models["m"]
        assert result.error is None
        return [score.value for score in result.metrics.values()]

    assert scored(table.y, '"fraud"') == pytest.approx(scored((table.y == "fraud") * 1, "1"))


@pytest.mark.parametrize(
    ("model", "key", "expected"),
    [
        (XGB + 'params.monotone_constraints = "(0,1)"', "monotone_constraints", (0, 0, 0, 1, 0)),
        (
            XGB + 'params.interaction_constraints = [["region", "age"]]',
            "interaction_constraints",
            "[[0, 1, 2, 4]]",
        ),
        (
            LGBM + "params.monotone_constraints = [0, 1, -1]",
            "monotone_constraints",
            [0, 0, 0, 1, -1],
        ),
        (LGBM + "params.mc = [0, 0, 1, 1, -1]", "mc", [0, 0, 1, 1, -1]),
        (CAT + 'params.monotone_constraints = "age:-1"', "monotone_constraints", "(0,0,0,0,-1)"),
        (CAT + "params.feature_weights.age = 2", "feature_weights", "(1.0,1.0,1.0,1.0,2)"),
        (CAT + 'params.ignored_features = ["region"]', "ignored_features", (0, 1, 2)),
        (HIST + "params.interaction_cst = [[1], [0, 2]]", "interaction_cst", [[3], [0, 1, 2, 4]]),
        (
            HIST + "params.monotonic_cst.age = -1\n"
            'steps = ["StandardScaler", { estimator = "SelectKBest", params.k = 2 }]',
            "monotonic_cst",
            [0, -1],
        ),
        (
            HIST + "params.monotonic_cst = [1, 0]\n"
            'steps = [{ estimator = "PCA", params.n_components = 2 }]',
            "monotonic_cst",
            [1, 0],
        ),
    ],
)
def test_columns_by_name_or_position_follow_the_encoding(project, table, model, key, expected):
    assert fitted(project, model)[1].estimator.get_params()[key] == expected


@pytest.mark.parametrize("imputer", ["SimpleImputer", "KNNImputer", "IterativeImputer"])
@pytest.mark.parametrize("flags", ["false", "true"])
def test_columns_follow_an_imputer_that_drops_an_empty_one(project, table, imputer, flags):
    test = project.experiment(study(LGBM)).outer[0].test
    project.write("d.csv", table.assign(region=table.age.iloc[test] ** 2))
    model = (
        f'factory = "team.imputed"\nparams.imputer = "{imputer}"\nparams.flags = {flags}\n'
        "params.interaction_cst = [[1]]\nparams.monotonic_cst.age = -1"
    )

    *_, hist = fitted(project, model)[1].estimator

    names = hist.feature_names_in_
    assert "region" not in names
    assert names[hist.interaction_cst[0]].tolist() == ["size"]
    assert names[np.flatnonzero(hist.monotonic_cst)].tolist() == ["age"]


def test_a_column_that_a_step_has_mixed_cannot_be_constrained(project, table):
    model = HIST + 'params.monotonic_cst.age = -1\nsteps = ["PCA"]'
    assert (
        '"age", which an earlier step has mixed' in project.dataset(study(model)).models["m"].error
    )


@pytest.mark.parametrize(
    ("model", "estimator"),
    [
        (XGB, XGBClassifier(n_estimators=8, enable_categorical=True, random_state=3, n_jobs=1)),
        (LGBM, LGBMClassifier(n_estimators=8, verbose=-1, random_state=3, n_jobs=1)),
        (
            CAT,
            CatBoostClassifier(
                iterations=8,
                depth=3,
                random_seed=3,
                cat_features=[0, 3],
                verbose=False,
                allow_writing_files=False,
                thread_count=1,
            ),
        ),
    ],
)
def test_categories_are_native_with_missing_ones_under_any_name(project, table, model, estimator):
    table.loc[::7, "region"] = None
    table.insert(3, "dose", np.resize([0.5, 1.5, 2.5], len(table)))
    project.write("d.csv", table.set_axis(["a [b]", "a<b", 'a, "b": c', "dose", "y"], axis=1))
    x = table.drop(columns="y").astype({"dose": str})
    x = (x.fillna({"region": ""}) if "catboost" in model else x).astype(
        dict.fromkeys(["region", "dose"], "category")
    )

    loss, _ = scores(project, model + "encode = false", 'categorical = ["dose"]')

    assert loss == pytest.approx(by_hand(project, estimator, x, (table.y == "legit") * 1), rel=1e-5)


def test_catboost_takes_its_own_seed_and_weights_by_label_and_leaves_no_files(
    project, table, monkeypatch
):
    monkeypatch.chdir(project.folder)
    model = (
        CAT
        + 'params.random_seed = 5\nparams.class_weights.fraud = 4\nparams.cat_features = ["region"]'
    )
    params = fitted(project, model)[1].estimator.get_params()
    assert (params["random_seed"], params["class_weights"]) == (5, (4, 1))
    inner = fitted(project, 'factory = "team.cat"')[1].estimator.estimator.get_params()
    assert (inner["random_seed"], inner["thread_count"]) == (3, 1)
    assert not list(project.folder.rglob("catboost_info"))


@pytest.mark.parametrize("stopping", ["", "early_stopping = true"])
@pytest.mark.parametrize("model", [XGB, CAT, LGBM.replace("params.verbose = -1", "")])
def test_a_booster_prints_nothing(project, table, capfd, model, stopping):
    fitted(project, model + stopping)
    assert capfd.readouterr() == ("", "")


def test_lightgbm_prints_its_log_when_asked(project, table, capfd):
    fitted(project, LGBM.replace("verbose = -1", "verbose = 1"))
    assert "[LightGBM]" in "".join(capfd.readouterr())


@pytest.mark.parametrize("model", [XGB, LGBM, LGBM + "params.num_threads = 12\n"])
def test_a_booster_gets_one_thread_whatever_it_asks_for(project, table, model):
    params = fitted(project, model + "params.n_jobs = 12")[1].estimator.get_params()
    assert (params["n_jobs"], params.get("num_threads", 1)) == (1, 1)


def test_a_fitted_lightgbm_file_may_have_spaces_in_its_columns(project, table):
    x = table[["size", "age"]].set_axis(["floor size", "house age"], axis=1)
    model = LGBMClassifier(n_estimators=8, verbose=-1, n_jobs=1).fit(x, table.y)
    joblib.dump(model, project.folder / "m.joblib")
    project.write("d.csv", x.assign(y=table.y))
    dataset = project.dataset(study('fitted = "m.joblib"').replace('"holdout"', '"all"'))
    assert dataset.primary("m").value == pytest.approx(log_loss(table.y, model.predict_proba(x)))


def stopped(name, x, y, held):
    """A model that was stopped by hand, and its rounds."""
    if name == "xgb":
        model = XGBClassifier(n_estimators=500, early_stopping_rounds=4, random_state=3, n_jobs=1)
        return model.fit(x, y, eval_set=[held], verbose=False), model.best_iteration + 1
    if name == "lgbm":
        model = LGBMClassifier(n_estimators=500, early_stopping_round=4, verbose=-1, n_jobs=1)
        return model.fit(x, y, eval_set=[held]), model.best_iteration_
    if name == "cat":
        model = CatBoostClassifier(
            iterations=500, depth=3, random_seed=3, allow_writing_files=False, thread_count=1
        )
        return model.fit(
            x, y, eval_set=held, early_stopping_rounds=4, verbose=False
        ), model.tree_count_
    if "X_val" not in parameters(HistGradientBoostingClassifier.fit):
        pytest.skip("histogram boosting takes validation rows from scikit-learn 1.7")
    model = HistGradientBoostingClassifier(max_iter=500, early_stopping=True, n_iter_no_change=4)
    return model.fit(x, y, X_val=held[0], y_val=held[1]), model.n_iter_


@pytest.mark.filterwarnings("ignore:.*eval_set")
@pytest.mark.parametrize(
    ("name", "model"), {"xgb": XGB, "lgbm": LGBM, "cat": CAT, "hist": HIST}.items()
)
def test_early_stopping_equals_the_same_by_hand(project, table, name, model):
    x, y = table[["size", "age"]].to_numpy(), (table.y == "legit").to_numpy() * 1
    split = project.experiment(study(LGBM)).outer[0]
    train, held = train_test_split(
        split.train, test_size=0.25, random_state=3, stratify=y[split.train]
    )
    expected, rounds = stopped(name, x[train], y[train], (x[held], y[held]))
    model = (
        model.replace("= 8", "= 500") + "early_stopping = { rounds = 4, validation_size = 0.25 }"
    )

    result = project.dataset(study(model, 'drop = ["region"]')).models["m"]

    assert result.rounds == [rounds]
    assert rounds < 500
    assert f"Early stopping kept {rounds} rounds" in " ".join(result.notes)
    loss = log_loss(y[split.test], expected.predict_proba(x[split.test]))
    assert result.metrics["log_loss"].value == pytest.approx(loss, rel=1e-5)


@pytest.mark.parametrize("role", ["group", "time"])
def test_the_rows_to_stop_on_keep_groups_and_time_and_reach_no_step(project, table, role):
    project.write("d.csv", table.assign(unit=np.arange(len(table)) // 8))
    model = XGB + 'params.early_stopping_rounds = 3\nsteps = ["StandardScaler"]'
    experiment, predictor = fitted(project, model, f'{role} = "unit"')
    used = predictor.features.rows
    held = np.setdiff1d(experiment.outer[0].train, used)
    assert predictor.features.step.n_samples_seen_ == len(used)
    assert 0.1 < len(held) / len(experiment.outer[0].train) < 0.3
    assert not set(used // 8) & set(held // 8)
    assert role == "group" or used.max() < held.min()


def test_early_stopping_reaches_into_a_factorys_pipeline_and_is_kept_in_the_cache(project, table):
    text = study('factory = "team.scaled"\nearly_stopping = true', 'drop = ["region"]')
    (rounds,) = project.cached(text)[0].datasets["d"].models["m"].rounds
    again, ran = project.cached(text.replace('"recall"', '"f1"'))
    assert (again.datasets["d"].models["m"].rounds, ran) == ([rounds], 0)
    assert rounds < 500


def test_early_stopping_is_refused_for_a_model_that_cannot(project, table):
    (problem,) = project.problems(study('estimator = "GaussianNB"\nearly_stopping = true'))
    assert problem.startswith("models.m.early_stopping: GaussianNB cannot stop early")


@pytest.mark.parametrize("model", [XGB, LGBM, CAT])
def test_a_booster_that_is_fitted_for_use_keeps_all_of_this(project, table, model):
    table = table.rename(columns={"region": "region [x]"})
    project.write("d.csv", table)
    flagged = []
    for weight in (1, 3):
        more = f"encode = false\nearly_stopping = true\nparams.scale_pos_weight = {weight}"
        path = project.write("study.toml", study(model + more))
        pipeline = evalreport.fit(path, "m", jobs=1, cache=None)
        flagged.append((pipeline.predict(table.drop(columns="y")) == "fraud").mean())
    assert 0 < flagged[0] < flagged[1] < 0.7


@pytest.mark.parametrize("role", ["group", "time"])
@pytest.mark.parametrize("cv", ["3", '{ estimator = "GroupKFold" }'])
def test_a_wrappers_own_folds_keep_groups_and_time(project, table, role, cv):
    project.write("d.csv", table.assign(unit=np.arange(len(table)) // 8))
    model = f'estimator = "LogisticRegressionCV"\nparams = {{ Cs = 2, cv = {cv} }}'
    roles = 'group = "unit"' if role == "group" else 'group = "unit"\ntime = "unit"'
    experiment, predictor = fitted(project, model, roles)
    units = experiment.outer[0].train // 8
    assert len(predictor.estimator.cv) == (3 if cv == "3" else 5)
    for train, test in predictor.estimator.cv:
        assert not set(units[train]) & set(units[test])
        assert role == "group" or cv != "3" or units[train].max() < units[test].min()


@pytest.mark.parametrize(
    ("model", "obstacle"),
    [
        (LGBM + 'params.boosting = "dart"', 'boosting = "dart"'),
        (LGBM + 'params.boost = "DART"', 'boost = "DART"'),
        (LGBM + 'search.grid.boosting_type = ["gbdt", "dart"]', 'boosting_type = "dart"'),
        ('factory = "team.light"\nparams.boosting_type = "dart"', 'boosting_type = "dart"'),
        (XGB + 'params.booster = "dart"', 'booster = "dart"'),
        (XGB + 'params.booster = "gblinear"', 'booster = "gblinear"'),
    ],
)
@pytest.mark.parametrize("asked", ["early_stopping = true", "params.early_stopping_rounds = 3"])
def test_early_stopping_is_refused_where_the_best_round_cannot_be_kept(
    project, table, model, obstacle, asked
):
    (problem,) = project.problems(study(f"{model}\n{asked}"))
    assert "cannot stop early" in problem
    assert obstacle in problem


def test_early_stopping_is_refused_for_xgboosts_forest(project, table):
    model = 'estimator = "xgboost.XGBRFClassifier"\nearly_stopping = true'
    (problem,) = project.problems(study(model))
    assert "cannot stop early as a forest" in problem


def test_dart_runs_only_without_early_stopping(project, case):
    (problem,) = project.problems(case("dart-early-stopping"))
    assert problem.startswith("models.dart.early_stopping: LGBMClassifier cannot stop early")
    dart = project.dataset(case("dart-early-stopping", "early_stopping = { rounds = 3 }")).models
    assert (dart["dart"].status, dart["dart"].rounds or None) == ("ok", None)
