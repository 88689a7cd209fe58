"""ROC, precision–recall, calibration and threshold curves: computed on all rows, then thinned."""

from collections.abc import Sequence

import numpy as np

from evalreport.analysis.bands import bands
from evalreport.analysis.sweep import Sweep
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth, unrepeated
from evalreport.metrics.ranking import present_classes
from evalreport.results.curves import ClassCurves, Curve, Curves
from evalreport.results.geometry import thinned
from evalreport.topics.calibration.measure import calibration
from evalreport.topics.operating import measure

_POINTS = 120
_FEWEST_POINTS = 24
_ALL_POINTS = 600


def positive_curves(
    truth: Truth,
    prediction: Prediction,
    confidence: float,
    metrics: Sequence[Metric] = (),
    threshold: float | None = None,
) -> Curves | None:
    """The curves of the positive class, for a model that ranks rows and on rows of both classes."""
    if prediction.ranking is None or truth.lacks_class:
        return None
    positive = truth.positive or 0
    wanted, calibrated = truth.values == positive, None
    if prediction.probabilities is not None:
        chance = prediction.probabilities[:, positive]
        calibrated = calibration("positive", chance, wanted, truth, confidence)
    scores = prediction.ranking[:, positive]
    sweep = Sweep.of(scores, positive, truth)
    curves = _class_curves(str(truth.classes[positive]), sweep, _POINTS)
    roc, precision = bands(truth, scores, sweep, confidence)
    return Curves(
        classes=[curves.model_copy(update={"roc_band": roc, "precision_recall_band": precision})],
        calibration=calibrated,
        thresholds=measure.thresholds(truth, prediction, metrics, threshold),
        gains=measure.gains(sweep, metrics),
        net_benefit=measure.net_benefit(truth, prediction, metrics),
    )


def class_curves(truth: Truth, prediction: Prediction, confidence: float) -> Curves | None:
    """The same for each class against the rest."""
    if prediction.ranking is None or len(present := present_classes(truth)) < 2:
        return None
    calibrated = None
    if (chances := prediction.probabilities) is not None:
        # argmax would copy a constant's one row for every row.
        right = unrepeated(chances).argmax(axis=1) == truth.values
        calibrated = calibration("likeliest", chances.max(axis=1), right, truth, confidence)
    return Curves(classes=_by_class(truth, prediction.ranking, present), calibration=calibrated)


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
