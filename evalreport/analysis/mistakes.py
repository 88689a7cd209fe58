"""How a model does on each class."""

import numpy as np

from evalreport.metrics import counts
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.results.models import ClassReport, ClassScores, Tally


def class_report(truth: Truth, prediction: Prediction) -> ClassReport:
    """Scores by class. An answer that is no class is wrong, and has no cell in the matrix."""
    totals = counts.Counts.of(truth, prediction)
    precision, recall, f1 = (
        rate(totals)[0] for rate in (counts.precision, counts.recall, counts.f1)
    )
    seen = counts.class_weights(truth, totals, "macro")

    def average(kind: counts.Average) -> ClassScores:
        weights = counts.class_weights(truth, totals, kind)
        return ClassScores(
            label=f"{kind.capitalize()} average",
            precision=float(counts.mean_over_classes(precision, weights)),
            recall=float(counts.mean_over_classes(recall, weights)),
            f1=float(counts.mean_over_classes(f1, weights)),
            support=len(truth),
        )

    size, matched = len(truth.classes), prediction.values >= 0
    cells = (truth.values * size + prediction.values)[matched]
    confusion = np.bincount(cells, minlength=size**2).reshape(size, size)
    rows, shares = truth.class_rows, None
    if truth.weighted:
        weights = np.bincount(cells, truth.relative_weights[matched], size**2).reshape(size, size)
        shares = (weights / np.maximum(totals.actual, 1e-300)[:, None]).tolist()
    return ClassReport(
        classes=[
            ClassScores(
                label=label,
                precision=precision[code] if seen[code] else None,
                recall=recall[code] if totals.actual[code] else None,
                f1=f1[code] if seen[code] else None,
                support=int(rows[code]),
            )
            for code, label in enumerate(map(str, truth.classes))
        ],
        macro=average("macro"),
        weighted=average("weighted"),
        confusion=confusion.tolist(),
        weighted_shares=shares,
    )


def tally(truth: Truth, prediction: Prediction) -> Tally:
    totals = counts.Counts.of(truth, prediction)
    with np.errstate(invalid="ignore"):
        return Tally(
            accuracy=totals.right.sum() / totals.actual.sum(),
            recall=(totals.right / totals.actual).tolist(),
            precision=(totals.right / totals.predicted).tolist(),
        )
