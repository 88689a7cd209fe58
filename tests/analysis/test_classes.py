import numpy as np
import pytest
from sklearn.metrics import classification_report, confusion_matrix

from evalreport.analysis.mistakes import class_report
from evalreport.metrics.prediction import Prediction
from evalreport.tasks.classification import Multiclass

TARGET = Multiclass(("a", "b", "c"))


def test_the_report_equals_scikit_learns_with_unmatched_answers_as_wrong():
    rng = np.random.default_rng(0)
    truth, values = rng.integers(3, size=70), rng.integers(-1, 3, size=70)
    report = class_report(TARGET.truth(truth), Prediction(values))
    expected = classification_report(truth, values, labels=[0, 1, 2], output_dict=True)
    rows = [*report.classes, report.macro, report.weighted]
    for row, key in zip(rows, ["0", "1", "2", "macro avg", "weighted avg"], strict=True):
        found = [row.precision, row.recall, row.f1, row.support]
        assert found == pytest.approx(list(expected[key].values()))
    assert report.confusion == confusion_matrix(truth, values, labels=[0, 1, 2]).tolist()


def test_a_class_that_was_never_tested_has_no_scores():
    report = class_report(TARGET.truth(np.array([0, 0, 1])), Prediction(np.array([0, 1, 1])))
    absent = report.classes[2]
    assert (absent.precision, absent.recall, absent.f1, absent.support) == (None, None, None, 0)
    assert report.macro.recall == 0.75
    assert report.confusion == [[1, 1, 0], [0, 1, 0], [0, 0, 0]]
