"""What a diagnostic is made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction, Truth


@dataclass(frozen=True, eq=False)
class Tested:
    """One model's prediction for some test rows, each of which counts once, and the baseline's.

    `metrics` are all that the study names. `threshold` is the model's own, if it has one.
    """

    truth: Truth
    prediction: Prediction
    baseline: Prediction | None
    confidence: float
    metrics: Sequence[Metric] = ()
    threshold: float | None = None
