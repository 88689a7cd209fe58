import pytest

from evalreport.metrics.arguments import MAKERS
from evalreport.metrics.table import BINARY, MULTICLASS, REGRESSION
from evalreport.tasks.classification import Binary

STUDY = """
[datasets.d]
builtin = "breast_cancer"
features = ["mean radius"]
[evaluation]
metrics = ["mine"]
split = { method = "holdout" }
[models.m]
estimator = "GaussianNB"
[metrics.mine]
"""


@pytest.mark.parametrize("table", [BINARY, MULTICLASS, REGRESSION])
def test_no_built_in_metric_lacks_a_meaning(table):
    assert [name for name, metric in table.items() if not metric.meaning] == []


@pytest.mark.parametrize("name", MAKERS)
def test_no_metric_with_arguments_lacks_one(name):
    argument = 3 if name == "top_k_accuracy" else 0.5
    assert MAKERS[name](*[argument] * MAKERS[name].__code__.co_argcount).meaning


def test_a_meaning_names_the_positive_class_unless_it_is_an_average():
    one, all_ = (
        Binary(("well", "ill"), 1).metric(name).info for name in ("recall", "recall_macro")
    )
    assert one.meaning == "the share of “ill” rows that are found"
    assert all_.meaning == "the share of a class's rows that are found, averaged over the classes"


def test_a_meaning_does_not_depend_on_the_title(project):
    (metric,) = project.experiment(STUDY + 'builtin = "recall_macro"\ntitle = "Found"').metrics
    assert metric.info.meaning.endswith("averaged over the classes")


def test_a_studys_own_metric_gets_none_from_a_built_in_with_its_title(project):
    own = 'function = "sklearn.metrics.accuracy_score"\nhigher_is_better = true\ntitle = "Recall"'
    (metric,) = project.experiment(STUDY + own).metrics
    assert metric.info.meaning == ""
