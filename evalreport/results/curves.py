"""How a classifier's scores behave at every threshold, from the first repeat's test rows."""

from evalreport.results.base import Record
from evalreport.results.calibration import Calibration
from evalreport.results.geometry import Band, Curve
from evalreport.results.operating import Thresholds


class ClassCurves(Record):
    """The curves of one class against the rest."""

    label: str
    share: float
    roc: Curve
    """False-positive rate (x) and recall (y)."""
    roc_auc: float
    precision_recall: Curve
    """Recall (x) and precision (y)."""
    average_precision: float
    # Only with two classes.
    roc_band: Band | None = None
    precision_recall_band: Band | None = None


class Curves(Record):
    """A classifier's curves. With two classes, only the positive one has any."""

    classes: list[ClassCurves]
    calibration: Calibration | None = None
    thresholds: Thresholds | None = None
    gains: Curve | None = None
    """The share of rows that score highest (x), and of all positives among them (y)."""
    net_benefit: Curve | None = None
    """The threshold probability (x) and the net benefit (y)."""
