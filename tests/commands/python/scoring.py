import numpy as np
from sklearn.model_selection import cross_val_score

QUICK = {"split": {"folds": 3, "repeats": 1}, "learning_curve": False, "jobs": 1}


def expected_scores(report, estimator, x, y, scoring="roc_auc"):
    """scikit-learn's score on each of the report's splits, which its predictions show."""
    rows = report.predictions()
    tests = [part["id"].unique() for _, part in rows.groupby("split")]
    folds = [(np.setdiff1d(np.arange(len(x)), test), test) for test in tests]
    return cross_val_score(estimator, x, y, cv=folds, scoring=scoring, error_score="raise")


def split_scores(report, model, metric="roc_auc"):
    result = report.results.datasets["data"].models[model]
    assert result.error is None
    return result.metrics[metric].splits
