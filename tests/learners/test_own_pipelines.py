"""Factories, encoders and thresholds give the numbers of the same pipeline built by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hmean
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.model_selection import (
    FixedThresholdClassifier,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

STUDY = """
[datasets.d]
path = "d.csv"
target = "y"
[evaluation]
metrics = ["roc_auc", "f1"]
split = { folds = 3, repeats = 1 }
learning_curve = false
[models.m]
"""


@pytest.fixture
def table(project):
    random = np.random.default_rng(1)
    size, kind = random.normal(size=240).round(4), random.choice(list("abcd"), 240)
    y = (size + (kind == "a") + random.normal(size=240) > 1.2).astype(int)
    words = [
        " ".join(random.choice(["good", "fine", "poor", "awful", "the"][each:], 6)) for each in y
    ]
    frame = pd.DataFrame({"size": size, "kind": kind, "words": words, "y": y})
    project.write("d.csv", frame)
    return frame


def splits(frame):
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return list(folds.split(frame, frame["y"]))


def by_hand(estimator, frame, columns, scoring="roc_auc"):
    return cross_val_score(estimator, frame[columns], frame["y"], cv=splits(frame), scoring=scoring)


def model(project, keys):
    result = project.dataset(STUDY + keys).models["m"]
    assert result.error is None
    return result


def test_a_column_has_its_own_encoder_and_the_rest_the_automatic_one(project, table):
    result = model(
        project, 'estimator = "LogisticRegression"\nencode = { WORDS = "TfidfVectorizer" }'
    )

    encoder = make_column_transformer(
        ("passthrough", ["size"]), (OneHotEncoder(), ["kind"]), (TfidfVectorizer(), "words")
    )
    expected = by_hand(
        make_pipeline(encoder, LogisticRegression()), table, ["size", "kind", "words"]
    )
    assert result.metrics["roc_auc"].splits == pytest.approx(expected)
    assert [step.column for step in result.pipeline] == [None, "words", None]


def test_other_libraries_get_the_table_as_they_expect_it(project, table):
    import lightgbm
    import skrub
    import xgboost

    project.write(
        "team.py",
        """
        import skrub
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        def make(C):
            return make_pipeline(skrub.TableVectorizer(), LogisticRegression(C=C))
        """,
    )
    models = project.dataset(
        STUDY.replace('target = "y"', 'target = "y"\ndrop = ["words"]')
        + """
        factory = "team.make"
        params = { C = 0.5 }
        [models.light]
        estimator = "lightgbm.LGBMClassifier"
        params = { n_estimators = 10, verbose = -1 }
        encode = false
        [models.extreme]
        estimator = "xgboost.XGBClassifier"
        params = { n_estimators = 10, enable_categorical = true }
        encode = false
        [models.ordinal]
        estimator = "xgboost.XGBClassifier"
        params = { n_estimators = 10 }
        encode = { kind = "OrdinalEncoder" }
        """
    ).models

    ordinal = make_column_transformer(("passthrough", ["size"]), (OrdinalEncoder(), ["kind"]))
    expected = {
        "m": make_pipeline(skrub.TableVectorizer(), LogisticRegression(C=0.5)),
        "light": lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, random_state=0, n_jobs=1),
        "extreme": xgboost.XGBClassifier(n_estimators=10, enable_categorical=True, n_jobs=1),
        "ordinal": make_pipeline(ordinal, xgboost.XGBClassifier(n_estimators=10, n_jobs=1)),
    }
    for name, estimator in expected.items():
        scores = by_hand(estimator, table.astype({"kind": "category"}), ["size", "kind"])
        assert models[name].error is None
        assert models[name].metrics["roc_auc"].splits == pytest.approx(scores), name
    assert "TableVectorizer" in models["m"].pipeline[-1].printed


def test_a_search_sets_a_factorys_arguments_and_reaches_into_what_it_returns(project, table):
    project.write(
        "team.py",
        """
        from sklearn.tree import DecisionTreeClassifier

        def make(depth):
            return DecisionTreeClassifier(max_depth=depth)
        """,
    )
    grid = 'features = ["size"]\nsearch.grid = {{ {} = [1, 9], min_samples_leaf = [1, 20] }}'

    made = model(project, 'factory = "team.make"\n' + grid.format("depth"))
    named = model(project, 'estimator = "DecisionTreeClassifier"\n' + grid.format("max_depth"))

    assert made.metrics == named.metrics


def test_a_fixed_threshold_is_scikit_learns_and_changing_it_fits_nothing(project, table):
    keys = 'estimator = "LogisticRegression"\nfeatures = ["size"]\nthreshold = '
    project.cached(STUDY + keys + "0.6")

    results, ran = project.cached(STUDY + keys + "0.2")

    result = results.datasets["d"].models["m"]
    expected = by_hand(
        FixedThresholdClassifier(LogisticRegression(), threshold=0.2), table, ["size"], "f1"
    )
    assert result.metrics["f1"].splits == pytest.approx(expected)
    assert (ran, result.threshold.value) == (0, 0.2)


def test_a_tuned_threshold_is_the_best_on_inner_folds_and_meets_test_rows_once(project, table):
    result = model(
        project, 'estimator = "LogisticRegression"\nfeatures = ["size"]\nthreshold.tune = "f1"'
    )

    x, y = table[["size"]].to_numpy(), table["y"].to_numpy()
    own = zip(splits(table), result.threshold.chosen, result.metrics["f1"].splits, strict=True)
    for (train, test), chosen, score in own:
        inner = StratifiedKFold(3, shuffle=True, random_state=0)
        held = cross_val_predict(
            LogisticRegression(), x[train], y[train], cv=inner, method="predict_proba"
        )[:, 1]
        precision, recall, _ = precision_recall_curve(y[train], held)
        best = hmean([precision, recall]).max()
        assert f1_score(y[train], held >= chosen) == pytest.approx(best)
        chances = LogisticRegression().fit(x[train], y[train]).predict_proba(x[test])[:, 1]
        assert score == pytest.approx(f1_score(y[test], chances >= chosen))
    assert result.search is None
    assert "Tuned for F1 on" in result.notes[0]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('estimator = "SVC"\nencode = { word = "TfidfVectorizer" }', 'Did you mean "words"'),
        ('estimator = "SVC"\nencode = { words = "SMOTE" }', "cannot encode a column"),
        ('estimator = "LogisticRegression"\nthreshold = 30', "from 0 to 1"),
        ('estimator = "SVC"\nthreshold.tune = "roc_auc"', "same at every threshold"),
        ('factory = "builtins.dict"', "not an estimator"),
        ('factory = "builtins.dict"\nestimator = "SVC"', "cannot be used together"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(project, table, keys, expected):
    assert expected in "".join(project.problems(STUDY + keys))
