"""Finds the columns of predicted quantiles, by the names that forecasting libraries give them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

_SIDE = re.compile(r"(?i)(.+?)[-_. ](lo|hi)[-_. ]?(\d\d?(?:\.\d+)?)")
_QUANTILE = re.compile(r"(?i)(.+?)[-_. ](?:ql?|quantile)[-_. ]?(0\.\d+|\d\d?(?:\.\d+)?)")
# A name that is only a level, as AutoGluon's 0.1 and others' p10 are.
_BARE = re.compile(r"(?i)(?:q|quantile)?[-_ ]?(0\.\d+)|[pq](\d\d?(?:\.\d+)?)")
# The ends of an interval whose level the name does not say, as Prophet's yhat_lower.
BOUND = re.compile(r"(?i)(?:(.*)[-_. ])?(lower|upper|lo|hi|low|high)([-_ ]?bound)?")
UNNAMED = ""
_MEDIAN = re.compile(r"(?i)(.+?)[-_. ]median")

# By model, the column of each level.
Quantiles = dict[str, dict[float, str]]


def quantile_columns(names: Iterable[str]) -> Quantiles:
    """The columns that are named like ETS-lo-80, ETS-q-10, ETS-ql0.1, ETS-median or p10."""
    by_model: Quantiles = {}
    medians = {}
    for name in names:
        if side := _SIDE.fullmatch(name):
            model, half = side[1], float(side[3]) / 200
            level = 0.5 - half if side[2].lower() == "lo" else 0.5 + half
        elif bare := _BARE.fullmatch(name):
            model, level = UNNAMED, float(bare[1] or 0) or float(bare[2] or 0) / 100
        elif quantile := _QUANTILE.fullmatch(name):
            model, level = quantile[1], float(quantile[2])
            level = level if level < 1 else level / 100
        else:
            if median := _MEDIAN.fullmatch(name):
                medians[median[1]] = name
            continue
        if 0 < level < 1:
            by_model.setdefault(model, {})[round(level, 9)] = name
    for model in by_model.keys() & medians:
        by_model[model][0.5] = medians[model]
    return {model: dict(sorted(columns.items())) for model, columns in by_model.items()}


def shared_levels(quantiles: Quantiles) -> list[float]:
    """The levels that all these models have or, if those make no interval, the commonest set."""
    if not quantiles:
        return []
    shared = set.intersection(*map(set, quantiles.values()))
    commonest = Counter(tuple(columns) for columns in quantiles.values()).most_common(1)[0][0]
    return sorted(shared if len(shared) > 1 else commonest)


def as_keys(columns: Mapping[float, str], levels: Iterable[float]) -> dict[str, dict[str, str]]:
    """A model's `quantiles` as a study writes them, or nothing if it lacks one of the levels."""
    if not columns or not columns.keys() >= set(levels):
        return {}
    return {"quantiles": {f"{level:g}": columns[level] for level in levels}}
