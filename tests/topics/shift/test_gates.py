"""A gate on the PSI of a model's predictions, against a plain computation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from evalreport.site.pages import render_study
from tests.report.drawers import undrawn

GATE = 'model = "m"\nmetric = "psi"\nat_most = 0.25\n'
POINTS = 'predictions = { score = "points", higher_is_positive = false }'


def loans(seed, shift=0.0, rows=1200):
    """Rows inside one range, and with its ends, so that ten bins hold them all."""
    random = np.random.default_rng(seed)
    x = random.beta(2 + shift, 2, rows) * (0.9 if seed else 1) + (0.05 if seed else 0)
    return pd.DataFrame(
        {
            "x": x,
            "points": (800 - 400 * x).round(),
            "w": random.uniform(0.5, 2, rows),
            "day": np.arange(rows) // 10,
            "y": 1 * (x + random.normal(0, 0.3, rows) > 0.6),
        }
    )


def study(model=POINTS, gate=GATE + 'external = "e"', keys="", split="", task="classification"):
    return f"""
        evaluation = {{ learning_curve = false, split = {{ {split} }} }}
        [datasets.d]
        path = "t.csv"
        target = "y"
        task = "{task}"
        features = ["x"]
        external.e = "e.csv"
        {keys}
        [models.m]
        {model}
        [[gates]]
        {gate}
    """


def psi(before, after, weights=(None, None)):
    """The textbook index, on the tenths of `before`."""
    edges = np.quantile(before, np.arange(1, 10) / 10, method="lower")
    a, b = (
        np.bincount(np.searchsorted(edges, values), weight, 10)
        for values, weight in zip((before, after), weights, strict=True)
    )
    a, b = a / a.sum(), b / b.sum()
    return np.sum((a - b) * np.log(a / b))


@pytest.fixture
def tables(project):
    project.write("t.csv", table := loans(0))
    project.write("e.csv", external := loans(1, shift=2))
    return table, external


@pytest.mark.parametrize("weighted", [False, True])
def test_points_that_moved_fail_by_the_number_that_the_shift_table_has(project, tables, weighted):
    table, external = tables

    results = project.results(study(keys='weight = "w"' * weighted))

    (gate,), (shift,) = results.gates, results.datasets["d"].shifts
    weights = (table.w, external.w) if weighted else (None, None)
    assert gate.observed == pytest.approx(psi(table.points, external.points, weights))
    assert (gate.observed, gate.passed) == (shift.predictions["m"].psi, False)
    assert shift.predictions["m"].test == pytest.approx(np.average(external.points, 0, weights[1]))
    assert "psi" not in results.datasets["d"].metrics


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_trained_models_index_is_the_lesser_against_test_and_training_rows(project, tables, task):
    (table, external), is_regression = tables, task == "regression"
    kind = LinearRegression if is_regression else LogisticRegression
    text = study(f'estimator = "{kind.__name__}"', split='method = "holdout"', task=task)

    def predicted(train, test):
        model = kind().fit(train[["x"]], train.y)
        x = test[["x"]]
        return model.predict(x) if is_regression else model.predict_proba(x)[:, 1]

    (split,) = project.experiment(text).splits.splits
    before = predicted(table.iloc[split.train], table.iloc[split.test])
    external = external[external.x.between(0.15, 0.85)]
    project.write("e.csv", external)

    (gate,) = project.results(text).gates

    after = predicted(table, external)
    lesser = min(psi(before, after), psi(predicted(table, table), after))
    assert gate.observed == pytest.approx(lesser)


def test_stable_points_pass_on_the_final_set_and_the_page_shows_the_number(project, tables):
    text = study(gate=GATE + "final_test = true", keys='time = "day"', split="final_from = 90")
    text = text.replace('external.e = "e.csv"', "")

    (results, _), (again, fits) = project.cached(text), project.cached(text)

    (gate,), shift = results.gates, results.datasets["d"].shifts[-1]
    assert (gate.passed, gate.observed) == (True, shift.predictions["m"].psi)
    assert (again.gates, fits) == ([gate], 0)
    assert "Against the development rows" in gate.message
    assert "its predictions" in render_study(results, undrawn)["study/report.html"]


@pytest.mark.parametrize(
    "model",
    [
        'estimator = "DecisionTreeClassifier"\nparams.max_depth = 2',
        'estimator = "RandomForestClassifier"\nparams.n_estimators = 20',
    ],
)
def test_neither_refitting_nor_overfitting_is_a_shift(project, tables, model):
    split = "repeats = 1, test_size = 0.3"
    results = project.results(study(model, GATE + "final_test = true", split=split))
    assert results.gates[0].observed < 0.1
    assert not results.datasets["d"].shifts[0].predictions["m"].shifted


def test_a_refitted_tree_still_shows_a_real_shift(project, tables):
    tree = 'estimator = "DecisionTreeClassifier"\nparams.max_depth = 2'
    (gate,) = project.results(study(tree)).gates
    assert gate.observed > 0.25


def test_a_void_model_and_one_with_no_predictions_there_fail(project, tables):
    lenient = GATE.replace("0.25", "99") + 'external = "e"'
    (void,) = project.results(study(POINTS.replace("false", "true"), lenient)).gates
    project.write("e.csv", tables[1].drop(columns="points"))
    (lacking,) = project.results(study(gate=lenient)).gates

    assert (void.passed, lacking.passed) == (False, False)
    assert "is void" in void.message
    assert "has no column" in lacking.message


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('external = "e"', "", "Add final_test = true"),
        ('external = "e"', "final_test = true", "has no final test set"),
        ('external = "e"', 'external = "f"', "there is no external set"),
        ("at_most", "at_least", "Use at_most"),
        ("at_most = 0.25", 'beats = "baseline"', "Use at_most"),
        ("0.25", "-1", "can never be met"),
        ("0.25", '0.25\non = "interval"', "has no interval"),
        ("0.25", '0.25\nslice = "day"', "all of a set's rows"),
        ('model = "m"', 'model = "baseline"', "ignores the features"),
        ("e.csv", "few.csv", "one side has 49"),
        ("learning_curve", 'metrics = ["psi"], learning_curve', "it is for a gate"),
    ],
)
def test_a_gate_on_psi_that_makes_no_sense_is_refused(project, tables, old, new, said):
    project.write("few.csv", tables[1][:49])
    (problem,) = project.problems(study().replace(old, new))
    assert said in problem


def test_a_metric_that_the_study_calls_psi_keeps_its_meaning(project, tables):
    results = project.results('metrics.psi.builtin = "roc_auc"' + study())
    assert results.gates[0].observed == results.datasets["d"].on("e", "m").value


@pytest.mark.parametrize(
    ("rows", "shift", "large", "shifted"),
    [(1200, 0.3, False, False), (1200, 2, True, True), (50, 1.6, True, False)],
)
def test_predictions_shift_by_a_large_move_that_is_not_chance(project, rows, shift, large, shifted):
    project.write("t.csv", loans(0))
    project.write("e.csv", loans(4, shift, rows))
    moved = project.dataset(study()).shifts[0].predictions["m"]
    assert (moved.psi >= 0.25, moved.shifted) == (large, shifted)
    assert (moved.p_adjusted <= 0.01) == (rows > 50)
