"""Each rule's intervals for the studies of one design, judged against both targets."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from benchmarks.judging import LEVELS, Judged, Limits, of_pair, of_score
from benchmarks.outside import published
from benchmarks.outside.designs import ENSEMBLES, MODELS, SIMPLE, TIES
from benchmarks.outside.studies import FOLDS, REPEATS, Study
from evalreport.inference.estimate import Design, Estimate
from evalreport.metrics.prediction import Array, Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.classification import Binary
from evalreport.tasks.regression import Regression

OURS, CORRECTED_T, WALD = "evalreport", "Corrected t", "Wald, one repeat"
# One model, or a pair whose difference is estimated.
Subject = tuple[str, ...]
SUBJECTS: list[Subject] = [
    *combinations(SIMPLE + ENSEMBLES, 1),
    *combinations(SIMPLE + ENSEMBLES, 2),
    *TIES,
]


class Figures(NamedTuple):
    """A rule's intervals, judged against the mean error of a fold's fit and the shipped model's."""

    own: Judged
    shipped: Judged


# By rule and subject.
Outcome = dict[tuple[str, Subject], Figures]


def outcome(studies: Sequence[Study]) -> Outcome:
    by_study = [_limits(study) for study in studies]
    folds = np.array([study.fold_errors for study in studies])
    shipped = np.array([study.shipped_errors for study in studies])
    figures = {}
    for rule, subject in by_study[0]:
        limits = np.array([of_study[rule, subject] for of_study in by_study])[:, None]
        own = 0 if subject in TIES else _of(subject, folds.T).mean()
        truths = np.full(len(studies), own), _of(subject, shipped.T)
        figures[rule, subject] = Figures(*(Judged.of(limits, truth[:, None]) for truth in truths))
    return figures


def _of(subject: Subject, by_model: Array) -> Array:
    """One model's values, or the difference of a pair's."""
    first, *second = (by_model[MODELS.index(model)] for model in subject)
    return first - second[0] if second else first


def _limits(study: Study) -> dict[tuple[str, Subject], Limits]:
    """Every rule's limits for every subject, on the scale of the loss."""
    y, classifies = study.y, study.y.dtype.kind == "i"
    task = Binary((0, 1), 1) if classifies else Regression()
    made = tuple(Split(np.setdiff1d(np.arange(len(y)), test), test) for test in study.tests)
    design = Design(task.truth(y), Splits("kfold", made, REPEATS, shuffled=True), LEVELS[0], 0)
    metric = task.metric("accuracy" if classifies else "mse")
    estimates = {
        model: Estimate.of(design, metric, [*map(Prediction, by_split)])
        for model, by_split in zip(MODELS, study.predictions, strict=True)
    }
    # By model, split and row. For two classes, the squared error is the 0–1 loss.
    losses = (np.array(study.predictions) - y[np.array(study.tests)]) ** 2
    limits = {}
    for subject in SUBJECTS:
        ours = (of_pair if subject[1:] else of_score)(*map(estimates.get, subject))
        if classifies:
            whole, (value, low, high, lower, higher) = 2 - len(subject), ours
            ours = tuple(whole - accuracy for accuracy in (value, high, low, higher, lower))
        by_split = _of(subject, losses)
        theirs = {
            CORRECTED_T: published.corrected_t(by_split.mean(axis=1), 1 / (FOLDS - 1)),
            WALD: published.wald(by_split[:FOLDS].ravel()),
            **(study.refitted if subject == ("linear",) else {}),
        }
        limits[OURS, subject] = ours
        for rule, estimate in theirs.items():
            ends = (end for level in LEVELS for end in estimate.interval(level))
            limits[rule, subject] = (estimate.value, *ends)
    return limits
