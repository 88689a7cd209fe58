"""`classes` orders and titles the classes, and changes no score."""

import re

import numpy as np
import pandas as pd
import pytest

from evalreport.report.summary import summary
from evalreport.site.pages import render_study
from tests.report.drawers import undrawn

STUDY = """
[evaluation]
learning_curve = false
split = {{ folds = 3, repeats = 1, test_size = 0.3 }}
metrics = ["balanced_accuracy", "f1", "roc_auc", "own"]
[metrics.own]
function = "team.own"
higher_is_better = true
needs = "probabilities"
[models.m]
estimator = "LogisticRegression"
params.class_weight = {{ {weighed} = 3 }}
[datasets.d]
path = "{file}"
target = "{target}"
features = ["x"]
slices = ["side"]
"""
GRADES = STUDY.format(file="d.csv", target="grade", weighed="high")
FLAGS = STUDY.format(file="d.csv", target="flag", weighed=1)


@pytest.fixture
def table(project):
    x = np.random.default_rng(0).normal(size=(2, 200))
    grade = pd.cut(x.sum(axis=0), [-9, -0.5, 1, 9], labels=["low", "medium", "high"])
    frame = pd.DataFrame(
        {"x": x[0], "grade": grade, "flag": (grade == "high") * 1, "side": x[1] > 0}
    )
    project.write("d.csv", frame)
    project.write(
        "team.py", "def own(y_true, y_pred): return y_pred.reshape(len(y_true), -1)[:, 0].mean()"
    )
    return frame


@pytest.mark.parametrize(
    ("study", "classes", "order"),
    [
        (GRADES, '["low", "medium", "high"]', ["low", "medium", "high"]),
        (FLAGS, '{ 1 = "fraud", 0 = "honest" }', ["1", "0"]),
    ],
)
def test_an_order_moves_the_classes_and_no_score_split_or_hash(
    project, table, study, classes, order
):
    plain, arranged = project.results(study), project.results(f"{study}classes = {classes}")
    was, now = plain.datasets["d"], arranged.datasets["d"]

    assert (now.classes, now.positive) == (order, was.positive)
    assert (now.data_hash, now.splits_hash) == (was.data_hash, was.splits_hash)
    for metric, score in was.models["m"].metrics.items():
        assert now.models["m"].metrics[metric].splits == pytest.approx(score.splits, rel=1e-6)
    at = [*map(was.classes.index, order)]
    matrix = np.array(was.models["m"].class_report.confusion)[np.ix_(at, at)]
    assert now.models["m"].class_report.confusion == matrix.tolist()


def test_the_cache_tells_one_order_from_another(project, table, numbers):
    project.cached(GRADES)
    study = f'{GRADES}classes = ["low", "medium", "high"]'
    assert numbers(project.cached(study)[0]) == numbers(project.results(study))


def test_an_ordered_parquet_column_brings_its_order(project, table):
    table.to_parquet(project.folder / "d.parquet")
    dataset = project.experiment(GRADES.replace("d.csv", "d.parquet")).dataset
    assert dataset.task.labels == ["low", "medium", "high"]
    assert dataset.task.spelt(dataset.y).tolist() == table.grade.tolist()


def test_every_page_and_line_gives_the_title_and_an_export_the_label(project, table):
    project.write("d.csv", table.assign(flag=table.flag.map({0: 7701, 1: 7702})))
    study = STUDY.format(file="d.csv", target="flag", weighed=7702).replace(
        "[models.m]", "[models.m]\nthreshold = 0.4"
    )
    path = project.write(
        "study.toml", study + 'classes = { 7701 = "honest", 7702 = "fraud" }\npositive = "fraud"'
    )
    results = project.results(path)

    hidden = results.provenance.model_copy(update={"source": ""})
    pages = render_study(results.model_copy(update={"provenance": hidden}), undrawn)
    for name, text in {**pages, "terminal": "\n".join(summary(results))}.items():
        assert ("honest" if "/baseline." in name else "fraud") in text, name
        # The pipeline shows its parameters as the study spells them.
        assert not re.search(r"(?<![\w.+/])770[12]\b(?!(&#34;|\"): 3)", text), name
    exported = project.invoke("export", path, "--predictions", "-j", "1").stdout
    assert "probability_7702" in exported
    assert "fraud" not in exported


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        ('["low", "medium"]', 'lacks "high"'),
        ('["low", "medum", "high"]', 'Did you mean "medium"'),
        ('["low", "LOW", "medium", "high"]', '"low" twice'),
        ("{ low = 1 }", "title in quotes"),
        ("[]", "array of labels"),
    ],
)
def test_a_list_that_is_not_the_targets_classes_is_refused(project, table, classes, cause):
    (problem,) = project.problems(f"{GRADES}classes = {classes}")
    assert problem.startswith("datasets.d.classes")
    assert cause in problem


def test_labels_with_one_title_are_one_class(project, table):
    titles = 'classes = { low = "well", medium = "ill", high = "ill" }\npositive = "ill"'
    study = f'models.m.estimator = "GaussianNB"\n[datasets.d]\npath = "d.csv"\n{titles}'
    dataset = project.experiment(f'{study}\ntarget = "grade"').dataset
    assert (dataset.y == dataset.task.positive).tolist() == (table.grade != "low").tolist()
