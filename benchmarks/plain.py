"""The other side of the speed benchmarks: plain scikit-learn, as a careful user would write it.

Run as a module, with a case's name, it is the script that only computes that case's scores.
"""

import json
import sys

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

METRICS = ["balanced_accuracy", "accuracy", "f1", "roc_auc"]
TREE_GRID = {
    "criterion": ["gini", "entropy"],
    "max_depth": [2, 3, 4, 5, 6],
    "min_samples_leaf": list(range(2, 19, 2)),
}
SVC_GRID = {"kernel": ["linear", "rbf"], "C": [0.5, 0.75, 1, 2, 5, 7, 10]}
LOGISTIC_GRID = {"C": [0.001, 0.01, 0.1, 1, 10], "class_weight": [None, "balanced"]}
DEPTH_GRID = {"max_depth": [3, 5, 7]}
K_GRID = {"n_neighbors": list(range(1, 31)), "weights": ["uniform", "distance"]}
SIZES = [25, 50, 75, 100, 125, 150]
Models = dict[str, BaseEstimator]


def encoder() -> BaseEstimator:
    one_hot = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector("number_")),
        (one_hot, make_column_selector("category_")),
    )


def encoded(model: BaseEstimator) -> Pipeline:
    return Pipeline([("encoder", encoder()), ("model", model)])


def tuned(model: BaseEstimator, grid: dict, metric: str, step: str = "") -> GridSearchCV:
    inner = StratifiedKFold(3, shuffle=True, random_state=0)
    return GridSearchCV(model, {step + key: v for key, v in grid.items()}, cv=inner, scoring=metric)


def iris_grids() -> Models:
    return {
        "tree": tuned(DecisionTreeClassifier(random_state=0), TREE_GRID, "accuracy"),
        "svc": tuned(SVC(), SVC_GRID, "accuracy"),
    }


def cheap_models() -> Models:
    return {
        "logistic": make_pipeline(encoder(), StandardScaler(), LogisticRegression()),
        "ridge": make_pipeline(encoder(), StandardScaler(), RidgeClassifier()),
        "lda": make_pipeline(encoder(), LinearDiscriminantAnalysis()),
        "bayes": make_pipeline(encoder(), GaussianNB()),
        "tree": make_pipeline(encoder(), DecisionTreeClassifier(max_depth=5, random_state=0)),
    }


def ensembles() -> Models:
    return {
        "forest": RandomForestClassifier(50, random_state=0),
        "boosting": HistGradientBoostingClassifier(random_state=0),
    }


def searches() -> Models:
    cheap = cheap_models()
    return {
        "logistic": tuned(cheap["logistic"], LOGISTIC_GRID, METRICS[0], "logisticregression__"),
        "tree": tuned(cheap["tree"], DEPTH_GRID, METRICS[0], "decisiontreeclassifier__"),
    }


def neighbours() -> Models:
    knn = make_pipeline(encoder(), StandardScaler(), KNeighborsClassifier())
    return {"knn": tuned(knn, K_GRID, METRICS[0], "kneighborsclassifier__")}


def sizes() -> Models:
    forest = RandomForestClassifier(random_state=0)
    boosting = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
    return neighbours() | {
        "forest": tuned(encoded(forest), {"n_estimators": SIZES}, METRICS[0], "model__"),
        "boosting": tuned(encoded(boosting), {"max_iter": SIZES}, METRICS[0], "model__"),
    }


def scores(
    models: Models, x: object, y: object, metrics: list[str], repeats: int = 3
) -> dict[str, float]:
    """Each model's mean test score on the first metric."""
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
    runs = {
        name: cross_validate(model, x, y, cv=folds, scoring=metrics, n_jobs=2)
        for name, model in models.items()
    }
    return {name: run[f"test_{metrics[0]}"].mean() for name, run in runs.items()}


# Each case's models, and how often its folds are repeated.
SCRIPTS = {"nested": (searches, 3), "neighbours": (neighbours, 1), "sizes": (sizes, 1)}

if __name__ == "__main__":
    table, (models, repeats) = pd.read_csv("table.csv"), SCRIPTS[sys.argv[1]]
    print(json.dumps(scores(models(), table.drop(columns="y"), table.y, METRICS, repeats)))
