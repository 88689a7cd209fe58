"""ROC and precision–recall curves: computed on all rows, then thinned."""

from collections.abc import Sequence

import numpy as np

from evalreport.analysis.sweep import Sweep, bands
from evalreport.analysis.testset import TestSet
from evalreport.metrics.prediction import Array, Truth
from evalreport.metrics.ranking import present_classes
from evalreport.results.curves import ClassCurves, Curves
from evalreport.results.geometry import Curve, thinned

_POINTS = 120
_FEWEST_POINTS = 24
_ALL_POINTS = 600


def curves(test_set: TestSet, model: str) -> Curves | None:
    """A model's curves, if it gives each row a score for each class."""
    task, truth, ranking = test_set.dataset.task, test_set.truth, test_set.predicted(model).ranking
    if ranking is None:
        return None
    if task.is_binary:
        return positive_curves(truth, ranking, test_set.design.confidence)
    return class_curves(truth, ranking)


def positive_curves(truth: Truth, ranking: Array, confidence: float) -> Curves | None:
    """The curves of the positive class with their bands, on rows of both classes."""
    if truth.lacks_class:
        return None
    positive = truth.positive or 0
    scores = ranking[:, positive]
    sweep = Sweep.of(scores, positive, truth)
    plain = _class_curves(str(truth.classes[positive]), sweep, _POINTS)
    roc, precision = bands(truth, scores, sweep, confidence)
    return Curves(
        classes=[plain.model_copy(update={"roc_band": roc, "precision_recall_band": precision})]
    )


def class_curves(truth: Truth, ranking: Array) -> Curves | None:
    """The curves of each class against the rest, on rows of two classes or more."""
    present = present_classes(truth)
    return Curves(classes=_by_class(truth, ranking, present)) if len(present) > 1 else None


def _by_class(truth: Truth, ranking: Array, codes: Sequence[int]) -> list[ClassCurves]:
    points = int(np.clip(_ALL_POINTS // len(codes), _FEWEST_POINTS, _POINTS))
    sweeps = ((code, Sweep.of(ranking[:, code], code, truth)) for code in codes)
    return [_class_curves(str(truth.classes[code]), sweep, points) for code, sweep in sweeps]


def _class_curves(label: str, sweep: Sweep, points: int) -> ClassCurves:
    rows, positives = sweep.flagged[-1], sweep.found[-1]
    recall = np.append(0, sweep.found / positives)
    alarms = np.append(0, (sweep.flagged - sweep.found) / (rows - positives))
    precision = sweep.found / sweep.flagged
    return ClassCurves(
        label=label,
        share=positives / rows,
        roc=_thinned(alarms, recall, points),
        roc_auc=float(np.trapezoid(recall, alarms)),
        precision_recall=_thinned(*_steps(recall, precision), points),
        average_precision=float(np.diff(recall) @ precision),
    )


def _steps(recall: Array, precision: Array) -> tuple[Array, Array]:
    """Each precision holds back to the recall before it: a slope between them is not attainable."""
    rises = np.flatnonzero(np.diff(recall))
    ends = np.column_stack([recall[rises], recall[rises + 1]])
    return ends.ravel(), precision[rises].repeat(2)


def _thinned(x: Array, y: Array, points: int) -> Curve:
    # The tolerance drops only points that lie on a straight stretch.
    return thinned(x, y, points, tolerance=1e-9, places=5)
