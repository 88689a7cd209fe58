"""What each built-in metric measures, in words for a reader who does not know it."""

import re

from evalreport.results.scores import MetricInfo

# The words that follow "is". "{rows}" stands for the positive class's rows, or each class's in
# turn.
_MEANINGS = {
    "accuracy": "the share of rows that are answered rightly",
    "balanced_accuracy": (
        "the share of a class's rows that are answered rightly, with every class counted alike"
    ),
    "top_k_accuracy": "how often the true class is among the two likeliest",
    "precision": "the share of the rows flagged as {rows} that really are",
    "recall": "the share of {rows} that are found",
    "specificity": "the share of other rows that are not taken for {rows}",
    "f1": "a score from 0 to 1 for finding {rows} without false alarms",
    "jaccard": "the share of hits among hits, misses and false alarms on {rows}",
    "matthews_corrcoef": "agreement with the truth, from 0 for guessing to 1 for no mistake",
    "kappa": "agreement with the truth, from 0 for guessing to 1 for no mistake",
    "kappa_linear": (
        "agreement with the truth, from 0 for guessing to 1 for no mistake, where a mistake counts "
        "by its distance"
    ),
    "kappa_quadratic": (
        "agreement with the truth, from 0 for guessing to 1 for no mistake, where a mistake counts "
        "by its distance squared"
    ),
    "roc_auc": "how often {rows} are ranked above other rows, from 0.5 for guessing to 1",
    "average_precision": (
        "the share of alarms that are right, on average, as ever more of {rows} are found"
    ),
    "positive_likelihood_ratio": "how many times as often {rows} are flagged as other rows are",
    "negative_likelihood_ratio": "how many times as often {rows} go unflagged as other rows do",
    "log_loss": "the error of the probabilities, where confident mistakes cost most",
    "brier_score": "the mean squared error of the probabilities",
    "d2_log_loss_score": "the share of a constant guess's error that a model removes",
    "r2": "the share of a constant guess's squared error that a model removes",
    "explained_variance": (
        "the share of the target's variance that a model accounts for, ignoring a constant bias"
    ),
    "mean_absolute_error": "the size of the average error, in the target's units",
    "mean_squared_error": "the mean squared error, where large errors count most",
    "root_mean_squared_error": (
        "the size of a typical error, in the target's units, where large errors count most"
    ),
    "mean_absolute_percentage_error": (
        "the average error as a share of the true value, where 0.1 is 10%"
    ),
    "mean_squared_log_error": (
        "the mean squared error on a log scale, which weighs ratios, not units"
    ),
    "root_mean_squared_log_error": (
        "the size of a typical error on a log scale, which weighs ratios, not units"
    ),
    "median_absolute_error": "the error that half the rows stay under",
    "max_error": "the worst error on any test row",
    "mean_poisson_deviance": "an error for counts, which is 0 if perfect",
    "mean_gamma_deviance": "an error relative to the size of each amount",
    "d2_brier_score": "the share of a constant guess's error that a model removes",
    "d2_absolute_error_score": "the share of a constant guess's error that a model removes",
    "npv": "the share of the rows that are not flagged that really are no {rows}",
    "ks": "the most by which the share of {rows} found exceeds the share of others flagged",
    "gini": "how well {rows} are ranked above other rows, from 0 for guessing to 1",
    "calibration_slope": "below 1 where probabilities are too extreme, and above where too timid",
    "calibration_intercept": "below 0 where probabilities are too high, and above where too low",
    "observed_expected": "the number of {rows} over the number that the probabilities expect",
    "net_benefit": "the {rows} found for each row, less false alarms at the threshold's odds",
    "cost": "what false alarms and misses cost, on average for each row",
    "lift": "how many times as common {rows} are among the highest scores as among all",
    "recall_at_precision": "the share of {rows} that can be found at that precision",
    "recall_at_specificity": "the share of {rows} that can be found at that specificity",
    "fbeta": "a score from 0 to 1 that weighs finding {rows} against false alarms",
    "mase": (
        "the average error, as a multiple of how much the series changed over one period in its "
        "training rows"
    ),
    "wape": "the sum of the errors as a share of the sum of the true values, where 0.1 is 10%",
    "bias": "the mean of predicted minus actual, so above 0 where predictions run high",
    "pinball": "the error of a quantile, where one side costs more than the other",
    "pass_rate": "the share of items that pass",
    "pass_at": "the chance that at least one of {pass_at} tries at an item passes",
    "mean_mark": "a mean over the items",
}
_AVERAGES = {
    "macro": ", averaged over the classes",
    "weighted": ", averaged over the classes by their size",
    "micro": ", with all classes' counts added up",
}


def meaning(info: MetricInfo, positive: str) -> str:
    """The words that follow "TITLE is", or "" for a study's own function."""
    name = re.sub("(_(macro|micro|weighted|ovr|ovo))+$", "", info.builtin or "")
    words = _MEANINGS.get("pass_at" if "pass_at" in info.params else name, "")
    average = next((kind for kind in _AVERAGES if info.title.endswith(f"({kind})")), "")
    rows = f"“{positive}” rows" if positive and not average else "a class's rows"
    return words and words.format(rows=rows, **info.params) + _AVERAGES.get(average, "")
