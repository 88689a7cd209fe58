"""Scores by fold, and one score for each model, in the shapes in which people save them."""

import re
import shutil
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

from tests.data.scores.graded import answered_by

LONG = pd.DataFrame(
    [
        (model, repeat, fold, round(level + 0.01 * repeat + 0.02 * fold * (model == "a"), 2))
        for (model, level), repeat, fold in product((("a", 0.8), ("b", 0.7)), (0, 1), (0, 1, 2))
    ],
    columns=["method", "repeat", "fold", "accuracy"],
)
MEANS = {"a": 0.825, "b": 0.705}


def study(keys, a='where = { method = "a" }', b='where = { method = "b" }', more=""):
    return f"""
        metrics.accuracy = {{ column = "accuracy", higher_is_better = true }}
        models.a.scores = {{ path = "s.csv", {a} }}
        models.b.scores = {{ path = "s.csv", {b} }}
        {more}
        [datasets.d]
        task = "scores"
        {keys}
        """


def means(dataset):
    return {name: round(dataset.primary(name).value, 6) for name in dataset.models}


def test_long_and_wide_tables_give_the_same_results(project):
    keys = 'fold = ["repeat", "fold"]\ntest_share = 0.3'
    project.write("s.csv", LONG)
    long = project.dataset(study(keys))
    by_method = LONG.pivot(index=["repeat", "fold"], columns="method", values="accuracy")
    project.write("s.csv", by_method.reset_index())
    by_method = project.dataset(study(keys, 'column = "a"', 'column = "b"'))
    by_fold = LONG.pivot(index="method", columns=["repeat", "fold"], values="accuracy")
    by_fold = by_fold.set_axis([f"R{repeat} F{fold}" for repeat, fold in by_fold], axis=1)
    saved = by_fold.assign(accuracy=0.5, std=0.1).to_csv(sep=";", decimal=",")
    project.write("s.csv", f"Table 2\n\n{saved}")
    by_fold = project.dataset(study('fold = "r* f*"\ntest_share = 0.3'))

    assert (means(long), long.rows, long.folds.test_share) == (MEANS, 6, 0.3)
    for other in (by_method, by_fold):
        assert (means(other), other.comparisons) == (MEANS, long.comparisons)


def test_folds_that_are_named_as_items_are_asked_about(project, case):
    folds, items = answered_by(project, case("folds-as-items"))
    assert project.dataset(items).comparisons[0].verdict == "better"
    assert project.dataset(folds).comparisons[0].p is None
    stated = case("folds-as-items", 'id = "fold"', 'fold = "fold"\ntest_share = 0.1')
    (pair,) = project.dataset(stated).comparisons
    assert (round(pair.p, 2), pair.verdict) == (0.12, "inconclusive")


def test_folds_with_no_key_are_asked_about(project):
    project.write("s.csv", LONG)
    for problem in project.questions(study("")):
        assert problem == ['fold = ["repeat", "fold"]']


def test_a_column_id_still_names_items(project):
    project.write("s.csv", LONG[LONG.repeat == 0].rename(columns={"fold": "ID"}))
    dataset = project.dataset(study(""))
    assert (dataset.folds, dataset.unit, dataset.rows) == (None, "item", 3)


def test_several_columns_may_name_an_item(project):
    table = LONG.rename(columns={"repeat": "exam", "fold": "number"})
    project.write("s.csv", table)
    project.write("items.csv", table[table.method == "a"].assign(w=[1, 0, 0, 0, 0, 1])[::-1])
    dataset = project.dataset(study('id = ["exam", "number"]\npath = "items.csv"\nweight = "w"'))
    assert (dataset.unit, dataset.rows, means(dataset)) == ("item", 6, MEANS)
    project.write("s.csv", table.assign(exam=[None, *table.exam[1:]]))
    assert "line 2 has none" in project.problems(study('id = ["exam", "number"]'))[0]


@pytest.mark.parametrize(
    "cells",
    [
        ("0.912", "0.88"),
        ("91.2%", "88 %"),
        ("0.912 ± 0.02", "0.88+/-0.1"),
        ("0.912 (0.02)", "0.88"),
        ("91.2 ± 2%", "88% ± 1%"),
    ],
)
def test_one_score_is_read_without_its_spread(project, cells):
    project.write("s.csv", pd.DataFrame({"method": ["a", "b"], "wine": cells}))
    dataset = project.dataset(study('column = "wine"'))
    assert means(dataset) == {"a": 0.912, "b": 0.88}
    assert dataset.has_one_score
    assert dataset.primary("a").low is None
    assert (dataset.conclusion.winner, dataset.conclusion.recommended) == (None, [])


@pytest.mark.parametrize(
    ("table", "a", "b"),
    [
        ("a,b\n91.2%,88.0\n", 'column = "a"', 'column = "b"'),
        ("m,accuracy\na,91.2%\nb,88.0\n", 'where = { m = "a" }', 'where = { m = "b" }'),
    ],
)
def test_percentages_with_and_without_a_sign_are_not_compared(project, table, a, b):
    project.write("s.csv", table)
    assert re.search("no % sign|another unit", project.problems(study("", a, b))[0])


def test_a_fold_that_one_model_lacks_is_asked_about_and_then_a_warning(project):
    project.write("s.csv", LONG[1:])
    (common,) = answered_by(project, study('fold = ["repeat", "fold"]'))
    dataset = project.dataset(common)
    assert (dataset.rows, dataset.folds.left_out) == (5, 1)
    assert [warning.code for warning in dataset.warnings()] == ["missing-folds"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('fold = "fold"\nid = "repeat"', "id and fold cannot be used together"),
        ("test_share = 0.1", 'test_share needs fold = "COLUMN"'),
        ('fold = "fold"\ntest_share = 10', "must be below 1"),
        ('fold = "fold"\nrun = "repeat"', "list it in fold"),
        ('fold = "split*"', 'no column like "split*"'),
        ('fold = "fold"\nsample = "repeat"\ngroup = "fold"', "group: needs a score for each item"),
        ('fold = "fold"\nsample = "repeat"\nslices = ["fold"]', "slices: needs a score for each"),
        ('fold = "fold"\nsample = "repeat"\nevaluation.examples = true', "examples: needs a score"),
    ],
)
def test_what_folds_cannot_have_is_refused(project, keys, said):
    project.write("s.csv", LONG)
    assert said in project.problems(study(keys))[0]


def test_a_dataset_with_a_target_takes_one_column_as_its_id(project):
    text = 'datasets.d = { builtin = "iris", id = ["a", "b"] }\nmodels.m.estimator = "GaussianNB"'
    assert "id takes one column where there is a target" in project.problems(text)[0]


def test_the_stored_study_of_folds_builds(project):
    shutil.copy(Path(__file__).parents[2] / "released/additions/added-folds.toml", project.folder)
    names = LONG.method.map({"a": "new", "b": "old"})
    project.write("folds.csv", LONG.assign(method=names).rename(columns={"accuracy": "wine"}))
    dataset = project.dataset(project.folder / "added-folds.toml")
    assert means(dataset) == {"new": MEANS["a"], "old": MEANS["b"]}
