"""The parts of a model's results that go beyond its scores."""

from collections.abc import Callable

from evalreport.analysis import curves, mistakes
from evalreport.analysis.diagnostics import residuals
from evalreport.analysis.diagnostics.tested import Tested

# Those that a Task may name, each with the field of a model's results that it fills.
DIAGNOSTICS: dict[str, tuple[str, Callable[[Tested], object]]] = {
    "class_report": ("class_report", lambda t: mistakes.class_report(t.truth, t.prediction)),
    "positive_curves": (
        "curves",
        lambda t: curves.positive_curves(
            t.truth, t.prediction, t.confidence, t.metrics, t.threshold
        ),
    ),
    "class_curves": ("curves", lambda t: curves.class_curves(t.truth, t.prediction, t.confidence)),
    "residuals": ("residuals", lambda t: residuals.residuals(t.truth, t.prediction, t.baseline)),
}
