"""What each built-in metric measures, in words for a reader who does not know it."""

import re

from evalreport.results.scores import MetricInfo

_AGREEMENT = "agreement with the truth, from 0 for guessing to 1 for no mistake"
_REMOVED = "the share of a constant guess's {} that a model removes"
_RATIO = "error on a log scale, which weighs ratios, not units"

# By title, without its brackets: the metric's names, and the words that follow "is".
# "{rows}" stands for the rows of the positive class, or of each class in turn.
_MEANINGS = {
    "Accuracy": ("accuracy", "the share of rows that are answered rightly"),
    "Balanced accuracy": (
        "balanced_accuracy",
        "the share of a class's rows that are answered rightly, with every class counted alike",
    ),
    "Top-2 accuracy": ("top_k_accuracy", "how often the true class is among the two likeliest"),
    "Precision": ("precision", "the share of the rows flagged as {rows} that really are"),
    "Recall": ("recall", "the share of {rows} that are found"),
    "Specificity": ("specificity", "the share of other rows that are not taken for {rows}"),
    "F1": ("f1", "a score from 0 to 1 for finding {rows} without false alarms"),
    "Jaccard index": ("jaccard", "the share of hits among hits, misses and false alarms on {rows}"),
    "MCC": ("matthews_corrcoef mcc", _AGREEMENT),
    "Cohen's kappa": ("kappa", _AGREEMENT),
    "Linear kappa": ("kappa_linear", f"{_AGREEMENT}, where a mistake counts by its distance"),
    "Quadratic kappa": (
        "kappa_quadratic",
        f"{_AGREEMENT}, where a mistake counts by its distance squared",
    ),
    "ROC AUC": (
        "roc_auc",
        "how often {rows} are ranked above other rows, from 0.5 for guessing to 1",
    ),
    "Average precision": (
        "average_precision",
        "the share of alarms that are right, on average, as ever more of {rows} are found",
    ),
    "Positive likelihood ratio": (
        "positive_likelihood_ratio",
        "how many times as often {rows} are flagged as other rows are",
    ),
    "Negative likelihood ratio": (
        "negative_likelihood_ratio",
        "how many times as often {rows} go unflagged as other rows do",
    ),
    "Log loss": ("log_loss", "the error of the probabilities, where confident mistakes cost most"),
    "Brier score": ("brier_score brier", "the mean squared error of the probabilities"),
    "D²": ("d2_log_loss_score d2_brier_score d2_absolute_error_score", _REMOVED.format("error")),
    "R²": ("r2", _REMOVED.format("squared error")),
    "Explained variance": (
        "explained_variance",
        "the share of the target's variance that a model accounts for, ignoring a constant bias",
    ),
    "MAE": ("mean_absolute_error mae", "the size of the average error, in the target's units"),
    "MSE": ("mean_squared_error mse", "the mean squared error, where large errors count most"),
    "RMSE": (
        "root_mean_squared_error rmse",
        "the size of a typical error, in the target's units, where large errors count most",
    ),
    "MAPE": (
        "mean_absolute_percentage_error mape",
        "the average error as a share of the true value, where 0.1 is 10%",
    ),
    "MSLE": ("mean_squared_log_error", f"the mean squared {_RATIO}"),
    "RMSLE": ("root_mean_squared_log_error", f"the size of a typical {_RATIO}"),
    "Median absolute error": ("median_absolute_error", "the error that half the rows stay under"),
    "Largest error": ("max_error", "the worst error on any test row"),
    "Poisson deviance": ("mean_poisson_deviance", "an error for counts, which is 0 if perfect"),
    "Gamma deviance": ("mean_gamma_deviance", "an error relative to the size of each amount"),
}
_AVERAGES = {
    "macro": ", averaged over the classes",
    "weighted": ", averaged over the classes by their size",
    "micro": ", with all classes' counts added up",
}


def meaning(name: str, info: MetricInfo, positive: str) -> str:
    """The words that follow "TITLE is", or "" for a study's own metric.

    A study's own may take a built-in's name or its title, so both must match.
    """
    title, _, kind = info.title.removesuffix(")").partition(" (")
    names, words = _MEANINGS.get(title, ("", ""))
    if re.sub("(_(macro|micro|weighted|ovr|ovo))+$", "", name) not in names.split():
        return ""
    rows = f"“{positive}” rows" if positive and kind not in _AVERAGES else "a class's rows"
    return words.format(rows=rows) + _AVERAGES.get(kind, "")
