import pytest

from evalreport.metrics.arguments import MAKERS
from evalreport.metrics.table import BINARY, MULTICLASS, REGRESSION
from evalreport.report.meanings import meaning
from evalreport.results.scores import MetricInfo
from evalreport.tasks.classification import Binary


@pytest.mark.parametrize("table", [BINARY, MULTICLASS, REGRESSION, MAKERS])
def test_no_built_in_metric_lacks_a_meaning(table):
    infos = [MetricInfo(title="", higher_is_better=True, builtin=name) for name in table]
    assert [info.builtin for info in infos if not meaning(info, "")] == []


def test_a_meaning_names_the_positive_class_unless_it_is_an_average():
    one, all_ = (Binary((0, 1), 1).metric(name).info for name in ("recall", "recall_macro"))
    assert meaning(one, "ill") == "the share of “ill” rows that are found"
    assert meaning(all_, "ill") == (
        "the share of a class's rows that are found, averaged over the classes"
    )


def test_a_studys_own_metric_gets_none_from_a_built_in_with_its_title():
    assert meaning(MetricInfo(title="Recall", higher_is_better=True), "") == ""
