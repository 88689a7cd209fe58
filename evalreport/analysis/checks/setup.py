"""Checks on how a model is set up: its columns, their scales, and its fits' warnings."""

import re
from collections import Counter

import numpy as np

from evalreport.analysis.checks.check import (
    Evaluated,
    Remarks,
    data_check,
    model_check,
    note,
    voiding,
    warning,
)
from evalreport.core.errors import foreign
from evalreport.data.dataset import Dataset
from evalreport.execution.experiment import Experiment
from evalreport.learners.learner import Learner
from evalreport.learners.pipeline import Pipeline
from evalreport.results.rounding import number
from evalreport.results.wording import count, joined, quoted

_BY_DISTANCE = re.compile(
    r"(K|Radius)Neighbors.*|NearestCentroid|(Nu|Linear)?SV[CR]|MLP.*|SGD.*|Perceptron"
    r"|(Kernel|Incremental)?PCA|KMeans|KernelRidge|Nystroem|RBFSampler"
)
_PENALISED = re.compile(r"(LogisticRegression|Ridge(Classifier)?|Lasso|ElasticNet)(CV)?")
_KEEPS_SCALES = re.compile(r"Select.*|VarianceThreshold|.*Imputer|PolynomialFeatures")
_SPREAD_RATIO = 20
_MOST_WARNINGS = 5
_HARMLESS = ("FutureWarning", "DeprecationWarning", "PendingDeprecationWarning")


@data_check("ignored-columns")
def ignored_columns(experiment: Experiment) -> Remarks:
    remarks = []
    for name, model in experiment.models.items():
        if lost := model.learner.lost:
            listed = joined([*map(quoted, lost)], "columns")
            text = (
                f"A selector of {quoted(name)} finds no column, and its first step drops {listed}. "
                'Select text with dtype_exclude="number" or, if that is meant, list them in the '
                "model's drop."
            )
            voids = {name: f"ignores {listed} by accident"}
            remarks.append(voiding(text, voids, lost, [name]))
    return remarks or None


@model_check("unscaled-features")
def unscaled_features(evaluated: Evaluated) -> Remarks:
    # An unknown step may scale the features, so the check stops at the first one.
    learner = evaluated.model.learner
    if not isinstance(learner, Pipeline):
        return None
    for kind in (kind for part in learner.after_encoding for kind in part.classes(learner.code)):
        name = getattr(kind, "__name__", "")
        if hasattr(kind, "fit_resample") or _KEEPS_SCALES.fullmatch(name):
            continue
        if not str(getattr(kind, "__module__", "")).startswith("sklearn."):
            return None
        if name.endswith("Scaler"):
            return []
        if _BY_DISTANCE.fullmatch(name) or _PENALISED.fullmatch(name):
            return _compare_spreads(name, learner, evaluated.experiment.dataset)
        return None
    return None


def _compare_spreads(estimator: str, learner: Learner, dataset: Dataset) -> Remarks:
    """A remark if the features that reach this estimator differ widely in scale."""
    spreads = {}
    for name in learner.plain_features:
        column = dataset.columns[name]
        known = column.values[~column.missing]
        if len(known) and np.ptp(known):
            spreads[name] = 0.5 if column.categories else float(known.std())
    order = sorted(spreads, key=spreads.__getitem__)
    if len(order) < 2:
        return []
    # The lower quartile, not the minimum, which may be a nearly constant feature such as an edge
    # pixel.
    widest, narrow = order[-1], order[len(order) // 4]
    if (ratio := spreads[widest] / spreads[narrow]) < _SPREAD_RATIO:
        return []
    text = (
        f"{estimator} depends on the features' scales, and {quoted(widest)} spreads "
        f"{number(ratio, 0)} times as widely as {quoted(narrow)}. "
        'Put "StandardScaler" first in steps.'
    )
    return [(warning if _BY_DISTANCE.fullmatch(estimator) else note)(text)]


@model_check("fit-warning")
def fit_warning(evaluated: Evaluated) -> Remarks:
    if evaluated.model.members or evaluated.model.learner.given(evaluated.experiment.outer[0]):
        return None
    scored, others = evaluated.run.outer.results, evaluated.run.curve_results
    trials = [text for trial in evaluated.run.trials for text in trial.warnings]
    # Warnings that differ only in their numbers or strings are one warning.
    first: dict[str, str] = {}

    def kinds(*texts: str) -> list[str]:
        return [
            first.setdefault(re.sub(r"\d[\d.e+-]*|\B'.*?'\B", "0", text), text) for text in texts
        ]

    in_scored = Counter(kind for fit in scored for kind in dict.fromkeys(kinds(*fit.warnings)))
    elsewhere = kinds(*trials, *(text for fit in others for text in fit.warnings))
    remarks = []
    for text in [*dict.fromkeys([*in_scored, *elsewhere])][:_MOST_WARNINGS]:
        quotation = foreign(" ".join(text.split("\n\n")[0].split()).rstrip("."))
        if fits := in_scored[text]:
            remark = note if text.startswith(_HARMLESS) else warning
            remarks.append(
                remark(f"{fits:,} of {count(len(scored), 'scored fit')} gave {quotation}.")
            )
        else:
            remarks.append(note(f"Only fits of the search or the learning curve gave {quotation}."))
    return remarks
