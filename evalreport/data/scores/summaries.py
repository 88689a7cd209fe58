"""Recognises the rows and columns of a table that sum up or describe the others: "Mean", "N"."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from evalreport.metrics.prediction import Array

_STATISTIC = (
    r"means?|avg|ave|averaged?|averages|median|geomean|gmean|std|stdev|stddev|stderr|sd|sem"
    r"|deviation|variance|total|sum|overall|wins?|ranks?|ranking|w t l|w d l|w l"
)
# Words that may stand beside a statistic. Any other makes a name, as in "Mean Teacher".
_QUALIFIER = (
    r"all|of|over|across|the|and|per|no|num|number|grand|macro|micro|weighted|geo|geometric"
    r"|arithmetic|standard|st|dev|err|errors?|rates?|scores?|acc|accuracy|auc|f1|rmse|mae|mse|loss"
    r"|results?|values?|test|cv|folds?|runs?|seeds?|data|sets|datasets?|tasks?|benchmarks?|models"
    r"|methods|ties?|draws?|losses|count|n|[0-9]+ (folds?|runs|seeds|datasets|tasks)|n [0-9]+"
)
_SUMMARY = re.compile(
    rf"(({_QUALIFIER}) )*({_STATISTIC})( ({_STATISTIC}|{_QUALIFIER}))*"
    r"|min|max|minimum|maximum|standard error|p value"
)
# Models are named so too: one that predicts the mean, or pools by the maximum.
_MAY_BE_MODEL = re.compile(r"(?i)mean|median|average|avg|min|max|sum|sd|sem")
# Columns that describe a dataset, a model or an item: by a count, or by any number.
_COUNT = re.compile(
    r"(?i)((n|no|nr|num|number)[\W_]*(of[\W_]*)?)?(class(es)?|features?|feats?|attr\w*|instances"
    r"|inst|samples|examples|rows|cols|columns|dims?|dimensions?|length|year)\.?|#.*"
)
_SIZE = re.compile(
    r"(?i)(#|n|num)?[\W_]*(size|param(eter)?s|[gm]?flops|imbalance([\W_]ratio)?)\.?(\s*\(\w+\))?"
)
_FEWEST_OTHERS, _MOST_DECIMALS = 3, 8
# The largest chance of a coincidence at which a row is still taken for the mean of the others.
_COINCIDENCE = 1e-3


def is_summary(name: str) -> bool:
    """Whether a row or column is named like a summary of the others."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(_SUMMARY.fullmatch(re.sub(r"[\W_]+", " ", spaced).strip().lower()))


def summary_models(scores: Mapping[str, Array]) -> list[str]:
    """The names that sum up the other models, given each one's scores in the same order."""
    others = [values for name, values in scores.items() if not is_summary(name)]

    def is_statistic(own: Array) -> bool:
        if len(others) < 2 or any(len(values) != len(own) for values in others):
            return False
        matrix = np.array([own, *others])
        own, *rest = matrix[:, np.isfinite(matrix).all(axis=0)]
        statistics = [f(rest, axis=0) for f in (np.mean, np.median, np.min, np.max, np.sum, np.std)]
        errors = (np.abs(values - own).sum() for values in (*statistics, np.std(rest, 0, ddof=1)))
        return bool(min(errors) <= np.ptp(rest, axis=0).sum() / 10)

    named = filter(is_summary, scores)
    names = [n for n in named if not _MAY_BE_MODEL.fullmatch(n) or is_statistic(scores[n])]
    if len({*map(len, others)}) == 1 and ends_in_mean(np.array(others)):
        names.append([name for name in scores if not is_summary(name)][-1])
    return names


def descriptions(columns: Mapping[str, Array]) -> list[str]:
    """The columns beside scores that hold a count or a size, such as "N" and "Classes"."""
    values = {name: cells[np.isfinite(cells)] for name, cells in columns.items()}
    whole = [name for name, of in values.items() if not (of % 1).any() and (of > 1).any()]
    has_fractions = any((of % 1).any() for of in values.values())
    highest = max((of.max(initial=0) for n, of in values.items() if n not in whole), default=0)

    def is_count(name: str) -> bool:
        # Beside shares, whole numbers up to 100 may be a model's percentages.
        is_beyond = highest <= 1 and not 30 <= np.median(values[name]) <= 100
        is_short = re.fullmatch(r"(?i)[ndpkcm]|(n|num)_.*", name)
        return bool(_COUNT.fullmatch(name) or (has_fractions and (is_short or is_beyond)))

    return [name for name in values if _SIZE.fullmatch(name) or (name in whole and is_count(name))]


def not_folds(labels: Sequence[str]) -> list[str]:
    """The labels in a column of folds or runs that are summaries, or words among numbers."""
    others = [label for label in labels if label and not is_summary(label)]
    numbered = [label for label in others if re.search("[0-9]", label)]
    folds = numbered if len(numbered) > max(1, len(others) / 2) else others
    return [label for label in labels if label and label not in folds] if folds else []


def ends_in_mean(scores: Array) -> bool:
    """Whether the last row of a matrix is the mean of the others, too closely for a coincidence."""
    scores = scores[:, np.isfinite(scores).all(axis=0)]
    if len(scores) <= _FEWEST_OTHERS or scores.shape[1] < 2:
        return False
    last, others = scores[-1], scores[:-1]
    exact = (n for n in range(_MOST_DECIMALS) if np.allclose(last.round(n), last, 0, 1e-12))
    tolerance = 0.75 * 10.0 ** -next(exact, _MOST_DECIMALS)
    if (np.abs(others.mean(axis=0) - last) > tolerance).any():
        return False
    # Columns rise and fall together, so each counts only by how it differs from the one before.
    spreads = np.diff(others, axis=1, prepend=0).std(axis=0)
    return bool(np.prod(tolerance / np.maximum(spreads, tolerance)) < _COINCIDENCE)
