from tests.report import factory
from tests.report.filled import figures


def test_a_learning_curve_is_captioned_with_its_reading():
    assert figures(factory.dataset(), "learning", "m0")[0].caption.startswith("More rows would")
