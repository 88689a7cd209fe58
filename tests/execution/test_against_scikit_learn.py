"""Whole studies give the numbers that plain scikit-learn gives."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from scipy import stats
from sklearn import datasets
from sklearn import model_selection as selection
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import classification_report, confusion_matrix
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

WINE = datasets.load_wine(return_X_y=True)
DIABETES = datasets.load_diabetes(return_X_y=True)
# As a study codes it: classes sorted by name, so that malignant is 1.
_CANCER = datasets.load_breast_cancer()
CANCER = (_CANCER.data, 1 - _CANCER.target)
DEFAULT = selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
FOLDS = selection.StratifiedKFold(3, shuffle=True, random_state=0)
THREE_FOLDS = "split = { folds = 3, repeats = 1 }"


def study(builtin, model, evaluation=THREE_FOLDS, metrics=("accuracy",), curve="false"):
    return f"""
        [datasets.d]
        builtin = "{builtin}"
        [evaluation]
        learning_curve = {curve}
        metrics = {list(metrics)}
        {evaluation}
        [models.m]
        {model}
    """


@pytest.mark.parametrize(
    ("builtin", "data", "split", "cv", "scorers"),
    [
        (
            "breast_cancer",
            CANCER,
            THREE_FOLDS,
            FOLDS,
            "balanced_accuracy precision recall f1 roc_auc neg_log_loss",
        ),
        (
            "wine",
            WINE,
            "",
            DEFAULT,
            "accuracy precision_macro f1_weighted roc_auc_ovr neg_log_loss",
        ),
    ],
    ids=["two classes", "three classes, on the default splits"],
)
def test_classification_scores_on_train_and_test_rows(project, builtin, data, split, cv, scorers):
    model = 'steps = ["StandardScaler"]\nestimator = "LogisticRegression"\nparams = { C = 0.01 }'
    ours = project.dataset(study(builtin, model, split, scorers.split())).models["m"].metrics
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(C=0.01))
    theirs = selection.cross_validate(
        pipeline, *data, cv=cv, scoring=scorers.split(), return_train_score=True
    )
    for name in scorers.split():
        score = ours[name.removeprefix("neg_")]
        assert score.splits == pytest.approx(abs(theirs[f"test_{name}"]))
        assert score.train == pytest.approx(abs(theirs[f"train_{name}"].mean()))
        assert score.low < score.value < score.high


@pytest.mark.parametrize(
    ("split", "cv"),
    [
        ("{}", selection.RepeatedKFold(n_splits=5, n_repeats=3, random_state=0)),
        ("{ folds = 4, shuffle = false }", selection.KFold(4)),
        ('{ method = "holdout" }', selection.ShuffleSplit(1, test_size=0.25, random_state=0)),
    ],
)
def test_regression_scores_for_each_split(project, split, cv):
    text = study("diabetes", 'estimator = "Ridge"', f"split = {split}", ["rmse", "r2"])
    models = project.dataset(text).models
    for name, estimator in (("m", Ridge()), ("baseline", DummyRegressor())):
        rmse = selection.cross_val_score(
            estimator, *DIABETES, cv=cv, scoring="neg_root_mean_squared_error"
        )
        assert models[name].metrics["rmse"].splits == pytest.approx(-rmse)


@pytest.mark.parametrize(
    ("model", "pipeline"),
    [
        *(
            (
                f'steps = ["{sampler.__name__}", "StandardScaler"]\nestimator = "GaussianNB"',
                make_pipeline(sampler(random_state=0), StandardScaler(), GaussianNB()),
            )
            for sampler in (SMOTE, RandomOverSampler, RandomUnderSampler)
        ),
        (
            'estimator = "DecisionTreeClassifier"\n'
            'params = { max_depth = 2, max_features = "None", class_weight = { class_2 = 9 } }',
            DecisionTreeClassifier(max_depth=2, class_weight={2: 9}, random_state=0),
        ),
        (
            'steps = [{ estimator = "MinMaxScaler", params = { feature_range = [-3, 3] } }]\n'
            'estimator = "sklearn.svm.SVC"\nparams = { gamma = 0.5 }',
            make_pipeline(MinMaxScaler((-3, 3)), SVC(gamma=0.5)),
        ),
        (
            'estimator = "BaggingClassifier"\nparams = { estimator__max_depth = 1, '
            'estimator = { estimator = "DecisionTreeClassifier" } }',
            BaggingClassifier(DecisionTreeClassifier(max_depth=1), random_state=0),
        ),
        (
            'estimator = "VotingClassifier"\nparams = { voting = "soft", estimators = ['
            '["a", { estimator = "GaussianNB" }], ["b", { estimator = "DecisionTreeClassifier", '
            "params = { max_features = 1 } }]] }",
            VotingClassifier(
                [
                    ("a", GaussianNB()),
                    ("b", DecisionTreeClassifier(max_features=1, random_state=0)),
                ],
                voting="soft",
            ),
        ),
        (
            'estimator = "GaussianNB"\nsteps = [{ estimator = "SelectKBest", params = { k = 2, '
            'score_func = { function = "mutual_info_classif" } } }]',
            make_pipeline(
                SelectKBest(lambda x, y: mutual_info_classif(x, y, random_state=0), k=2),
                GaussianNB(),
            ),
        ),
    ],
)
def test_pipelines_and_values(project, model, pipeline):
    ours = project.dataset(study("wine", model)).models["m"].metrics["accuracy"].splits
    assert ours == pytest.approx(selection.cross_val_score(pipeline, *WINE, cv=FOLDS))


def test_a_nested_grid_search_over_steps(project):
    model = """
        steps = ["StandardScaler", "PCA"]
        estimator = "KNeighborsClassifier"
        search = { grid = { n_neighbors = [1, 5, 25], pca.n_components = [1, 2, "None"] } }
    """
    ours = project.dataset(study("wine", model)).models["m"]
    search = selection.GridSearchCV(
        make_pipeline(StandardScaler(), PCA(), KNeighborsClassifier()),
        {"kneighborsclassifier__n_neighbors": [1, 5, 25], "pca__n_components": [1, 2, None]},
        cv=FOLDS,
    )
    theirs = selection.cross_validate(search, *WINE, cv=FOLDS, return_estimator=True)
    searches = theirs["estimator"]
    assert ours.metrics["accuracy"].splits == pytest.approx(theirs["test_score"])
    assert [list(chosen.values()) for chosen in ours.search.chosen] == [
        list(each.best_params_.values()) for each in searches
    ]
    means = np.mean([each.cv_results_["mean_test_score"] for each in searches], axis=0)
    assert [candidate.score for candidate in ours.search.candidates] == pytest.approx(means)
    assert ours.search.recommended == ours.search.candidates[means.argmax()].params
    assert ours.search.best_inner == pytest.approx(np.mean([s.best_score_ for s in searches]))


def test_a_nested_random_search_on_a_loss(project):
    model = """
        estimator = "Ridge"
        [models.m.search]
        random = { alpha = { low = 0.001, high = 10, log = true }, fit_intercept = [true, false] }
        candidates = 6
        metric = "mae"
    """
    ours = project.dataset(study("diabetes", model, metrics=["r2"])).models["m"]
    folds = selection.KFold(3, shuffle=True, random_state=0)
    search = selection.RandomizedSearchCV(
        Ridge(),
        {"alpha": stats.loguniform(0.001, 10), "fit_intercept": [True, False]},
        n_iter=6,
        cv=folds,
        scoring="neg_mean_absolute_error",
        random_state=0,
    )
    theirs = selection.cross_val_score(search, *DIABETES, cv=folds, scoring="r2")
    assert ours.metrics["r2"].splits == pytest.approx(theirs)


TUNED_TREE = 'estimator = "DecisionTreeClassifier"\nsearch = { grid = { max_depth = [1, 2, 5] } }'


def tuned_tree(cv):
    tree = DecisionTreeClassifier(random_state=0)
    return selection.GridSearchCV(tree, {"max_depth": [1, 2, 5]}, cv=cv)


def test_a_final_test_is_set_aside_first_and_scored_once(project):
    split = "split = { folds = 3, repeats = 1, test_size = 0.2 }"
    ours = project.dataset(study("breast_cancer", TUNED_TREE, split)).models["m"]
    x, x_final, y, y_final = selection.train_test_split(
        *CANCER, test_size=0.2, random_state=0, stratify=CANCER[1]
    )
    search = tuned_tree(FOLDS)
    assert ours.metrics["accuracy"].splits == pytest.approx(
        selection.cross_val_score(search, x, y, cv=FOLDS)
    )
    assert ours.final_test["accuracy"].value == search.fit(x, y).score(x_final, y_final)
    assert len(ours.search.chosen) == 3


def test_a_search_tunes_on_the_validation_set_and_is_refitted_on_both(project):
    split = 'split = { method = "holdout", test_size = 0.2, validation_size = 0.2 }'
    ours = project.dataset(study("breast_cancer", TUNED_TREE, split)).models["m"]
    x, x_test, y, y_test = selection.train_test_split(
        *CANCER, test_size=0.2, random_state=0, stratify=CANCER[1]
    )
    search = tuned_tree(selection.StratifiedShuffleSplit(1, test_size=0.25, random_state=0))
    assert ours.metrics["accuracy"].value == search.fit(x, y).score(x_test, y_test)
    assert ours.search.best_inner == search.best_score_


def test_the_class_report_counts_each_row_once(project):
    ours = project.dataset(study("wine", 'estimator = "KNeighborsClassifier"', "")).models["m"]
    first = selection.cross_val_predict(
        KNeighborsClassifier(), *WINE, cv=list(DEFAULT.split(*WINE))[:5]
    )
    theirs = classification_report(WINE[1], first, output_dict=True)
    assert ours.class_report.confusion == confusion_matrix(WINE[1], first).tolist()
    assert ours.class_report.weighted.f1 == pytest.approx(theirs["weighted avg"]["f1-score"])


def test_a_learning_curve_scores_subsets_of_the_first_repeat(project):
    text = study("wine", 'estimator = "GaussianNB"', "", curve="{ sizes = [1.0, 0.25] }")
    curve = project.dataset(text).models["m"].learning_curve
    assert curve.sizes == [35, 142]
    for splits, test, train in zip(
        project.experiment(text).curve, curve.test, curve.train, strict=True
    ):
        cv = [(split.train, split.test) for split in splits]
        theirs = selection.cross_validate(GaussianNB(), *WINE, cv=cv, return_train_score=True)
        assert test == pytest.approx(theirs["test_score"].mean())
        assert train == pytest.approx(theirs["train_score"].mean())
    assert min(curve.fit_time + curve.predict_time) > 0


@pytest.mark.parametrize(
    ("baseline", "metric", "dummy"),
    [
        ('"best"', "accuracy", DummyClassifier()),
        ('"best"', "f1", DummyClassifier(strategy="constant", constant=1)),
        ('"best"', "neg_log_loss", DummyClassifier(strategy="prior")),
        ('"stratified"', "f1", DummyClassifier(strategy="stratified", random_state=0)),
        (
            '{ strategy = "constant", constant = "malignant" }',
            "accuracy",
            DummyClassifier(strategy="constant", constant=1),
        ),
        ('"best"', "neg_mean_absolute_error", DummyRegressor(strategy="median")),
    ],
)
def test_the_baseline(project, baseline, metric, dummy):
    regression = isinstance(dummy, DummyRegressor)
    builtin, data = ("diabetes", DIABETES) if regression else ("breast_cancer", CANCER)
    model = f'estimator = "{"Ridge" if regression else "GaussianNB"}"'
    dataset = project.dataset(
        study(builtin, model, f"{THREE_FOLDS}\nbaseline = {baseline}", [metric])
    )
    cv = selection.KFold(3, shuffle=True, random_state=0) if regression else FOLDS
    theirs = selection.cross_val_score(dummy, *data, cv=cv, scoring=metric)
    assert dataset.primary("baseline").splits == pytest.approx(abs(theirs))
