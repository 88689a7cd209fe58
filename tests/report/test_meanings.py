import pytest

from evalreport.metrics.table import ALIASES, BINARY, MULTICLASS, REGRESSION
from evalreport.report.meanings import meaning
from evalreport.results.scores import MetricInfo


@pytest.mark.parametrize("table", [BINARY, MULTICLASS, REGRESSION])
def test_no_built_in_metric_lacks_a_meaning(table):
    named = table | {alias: table[name] for alias, name in ALIASES.items() if name in table}
    assert [name for name, metric in named.items() if not meaning(name, metric.info, "")] == []


def test_a_meaning_names_the_positive_class_unless_it_is_an_average():
    assert meaning("recall", BINARY["recall"].info, "ill") == (
        "the share of “ill” rows that are found"
    )
    assert meaning("recall_macro", BINARY["recall_macro"].info, "ill") == (
        "the share of a class's rows that are found, averaged over the classes"
    )


@pytest.mark.parametrize(("name", "title"), [("ours", "Recall"), ("kappa_linear", "kappa_linear")])
def test_a_studys_own_metric_gets_none_from_a_built_in_with_its_name_or_title(name, title):
    assert meaning(name, MetricInfo(title=title, higher_is_better=True), "") == ""
