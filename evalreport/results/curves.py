"""How a classifier's scores behave at every threshold, from the first repeat's test rows."""

from evalreport.results.base import Record
from evalreport.results.calibration import Calibration
from evalreport.results.geometry import Band, Curve
from evalreport.results.operating import Thresholds


class ClassCurves(Record):
    """One class against the rest. `share` of the rows are in it; the areas use every point."""

    label: str
    share: float
    # False-positive rate (x) and recall (y).
    roc: Curve
    roc_auc: float
    # Recall (x) and precision (y).
    precision_recall: Curve
    average_precision: float
    # Only with two classes.
    roc_band: Band | None = None
    precision_recall_band: Band | None = None


class Curves(Record):
    """With two classes, `classes` holds the positive one alone."""

    classes: list[ClassCurves]
    calibration: Calibration | None = None
    thresholds: Thresholds | None = None
    # The share of rows that score highest (x), and the share of the positives among them (y).
    gains: Curve | None = None
    # The threshold probability (x) and the net benefit (y).
    net_benefit: Curve | None = None
