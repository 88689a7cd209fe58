"""External sets and shift, against plain scikit-learn and on two public tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evalreport
from evalreport.report.summary import summary
from evalreport.site.pages import render_study
from evalreport.topics.shift.measure.stability import measured_shifts
from tests.report.drawers import undrawn

INTERNAL = """
    evaluation = { metrics = ["roc_auc"], learning_curve = false, split.repeats = 1 }
    models.m.estimator = "LogisticRegression"
    [datasets.d]
    path = "here.csv"
    target = "ill"
"""
STUDY = INTERNAL + 'external = { same = "same.csv", older = "older.csv" }\n'


def patients(seed, age=0, rows=300):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"age": random.normal(age, size=rows), "pulse": random.normal(size=rows)})
    return table.assign(ill=1 * (table.age + random.normal(size=rows) > 0.5))


@pytest.fixture
def tables(project):
    made = {"here": patients(0), "same": patients(1), "older": patients(2, age=1.5)}
    for name, table in made.items():
        project.write(f"{name}.csv", table)
    return made


def codes(dataset):
    return [each.code for each in dataset.warnings()]


def test_a_model_is_fitted_once_on_the_development_rows_alone(project, tables):
    dataset, features = project.dataset(STUDY), ["age", "pulse"]

    plain = LogisticRegression().fit(tables["here"][features], tables["here"].ill)
    for name in ("same", "older"):
        expected = roc_auc_score(tables[name].ill, plain.decision_function(tables[name][features]))
        assert dataset.on(name, "m").value == pytest.approx(expected)
        assert dataset.cohorts[name].columns[0].mean == pytest.approx(tables[name].age.mean())
    assert dataset.primary("m") == project.dataset(INTERNAL).primary("m")
    shipped = evalreport.fit(project.write("study.toml", STUDY), "m")
    rows = tables["older"][features]
    assert shipped.predict_proba(rows) == pytest.approx(plain.predict_proba(rows))


def test_an_edited_external_file_is_scored_anew_and_an_unchanged_one_is_not(project, tables):
    first, _ = project.cached(STUDY)
    assert project.cached(STUDY)[1] == 0
    project.write("same.csv", tables["same"].assign(age=-tables["same"].age))
    again, _ = project.cached(STUDY)
    assert again.datasets["d"].on("same", "m").value < 0.5 < first.datasets["d"].on("same", "m").low
    assert "weak-cohort" in codes(again.datasets["d"])


def test_a_file_with_its_columns_in_another_order_and_case_gives_the_same_score(project, tables):
    other = tables["same"][["ill", "pulse", "age"]].rename(columns=str.upper)
    project.write("older.csv", other.to_csv(sep=";", decimal=",", index=False))
    dataset = project.dataset(STUDY)
    assert dataset.on("older", "m").value == pytest.approx(dataset.on("same", "m").value)


def test_a_file_that_lacks_a_feature_is_refused(project, tables):
    project.write("older.csv", tables["older"].drop(columns="pulse"))
    (problem,) = project.problems(STUDY)
    assert problem.startswith("datasets.d.external.older")
    assert "pulse" in problem


def test_exported_predictions_give_the_same_external_scores(project, tables):
    project.write("study.toml", STUDY)
    assert project.invoke("export", "study.toml", "--predictions", "-o", "p.csv").returncode == 0
    dataset = project.dataset(
        STUDY + '[models.read]\npredictions = { path = "p.csv", model = "m" }'
    )
    assert dataset.on("older", "read").value == pytest.approx(dataset.on("older", "m").value)


def test_a_gate_judges_the_set_that_it_names(project, tables):
    results = project.results(STUDY + '[[gates]]\nmodel = "m"\nexternal = "older"\nat_least = 0.99')
    (gate,) = results.gates
    assert (gate.passed, gate.observed) == (False, results.datasets["d"].on("older", "m").value)


def test_only_the_set_and_the_column_that_moved_are_named(project, tables):
    results = project.results(STUDY)
    dataset = results.datasets["d"]

    (finding,) = dataset.warnings()
    assert (finding.code, finding.columns) == ("shift", ["age"])
    assert "older" in finding.message
    assert [each.found for each in dataset.shifts] == [False, True]
    assert dataset.shifts[1].predictions["m"].psi > 1
    assert [each.predictions["m"].shifted for each in dataset.shifts] == [False, True]
    assert "older" in dataset.conclusion.text
    assert "older" in "".join(map(str, summary(results)))


def test_the_index_is_that_of_the_textbook(project):
    before, after = np.array([150, 100, 50]), np.array([60, 90, 150])
    for name, counts in (("here", before), ("same", before), ("older", after)):
        project.write(f"{name}.csv", patients(0).assign(ward=np.repeat(["a", "b", "c"], counts)))
    ward = measured_shifts(project.experiment(STUDY))[1].features[0]
    expected = (after - before) / 300 @ np.log(after / before)
    assert (ward.column, ward.psi) == ("ward", pytest.approx(expected, rel=0.02))


def test_small_random_test_sets_with_many_columns_show_no_shift(project):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 30))).add_prefix("x")
    project.write("here.csv", table.assign(ill=np.arange(120) % 2))
    study = INTERNAL.replace("split.repeats = 1", 'split = { method = "kfold", test_size = 0.25 }')
    shifts = [measured_shifts(project.experiment(f"seed = {n}{study}"))[0] for n in range(15)]
    assert max(each.features[0].psi for each in shifts) > 0.25
    assert not any(each.found for each in shifts)


@pytest.mark.system
def test_the_bank_in_a_time_of_low_rates_is_a_shift_and_not_overfitting(project, shared):
    table = pd.read_csv(shared / "data/bank-additional.csv", sep=";").drop(columns="duration")
    project.write("bank.csv", table.assign(low=np.where(table.euribor3m < 1.3, "yes", "no")))
    dataset = project.dataset("""
        datasets.d = { path = "bank.csv", target = "y" }
        evaluation = { metrics = ["roc_auc"], split = { column = "low", test = "yes" } }
        models.m = { estimator = "RandomForestClassifier", params = { n_estimators = 15 } }
    """)
    (finding,) = [each for each in dataset.findings if each.code == "shift"]
    assert "from 5.9% to 29.7%" in finding.message
    assert "euribor3m" in finding.columns
    assert "overfitting" not in [each.code for each in dataset.findings]


@pytest.mark.system
def test_four_hospitals_are_scored_apart(project, shared):
    names = ["age", "sex", "cp", "bp", "chol", "fbs", "ecg", "rate", "exang", "peak"]
    names += ["slope", "ca", "thal", "num"]
    heart = shared / "data/heart"
    results = project.results(f"""
        evaluation.metrics = ["roc_auc", "calibration_intercept"]
        evaluation.learning_curve = false
        evaluation.split.repeats = 1
        models.m = {{ steps = ["StandardScaler"], estimator = "LogisticRegression" }}
        [datasets.d]
        path = '{heart}/processed.cleveland.data'
        read = {{ columns = {names}, missing = ["?"] }}
        target = "num"
        classes = {{ 0 = "well", 1 = "ill", 2 = "ill", 3 = "ill", 4 = "ill" }}
        positive = "ill"
        drop = ["slope", "ca", "thal"]
        external.budapest = {{ path = '{heart}/hungarian.data', read.missing = [-9] }}
        external.zurich = '{heart}/processed.switzerland.data'
        external.beach = '{heart}/processed.va.data'
    """)
    dataset = results.datasets["d"]
    assert [each.rows for each in dataset.cohorts.values()] == [294, 123, 200]
    areas = [dataset.on(name, "m").value for name in dataset.cohorts]
    train, *tests = (
        pd.read_csv(heart / file, sep="[, ]+", names=names, na_values=["?", -9], engine="python")
        for file in (
            "processed.cleveland.data",
            "hungarian.data",
            "processed.switzerland.data",
            "processed.va.data",
        )
    )
    plain = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression())
    plain.fit(train[names[:10]], train.num > 0)
    assert areas == pytest.approx(
        [roc_auc_score(each.num > 0, plain.decision_function(each[names[:10]])) for each in tests]
    )
    assert dataset.models["m"].external["zurich"].metrics["calibration_intercept"].low > 1
    assert "weak-cohort" in codes(dataset)
    assert "zurich" in render_study(results, undrawn)["study/d/m.html"]


def test_several_shifted_sets_are_one_finding_that_is_true_of_each(project, tables):
    project.write("same.csv", tables["same"].assign(pulse=tables["same"].pulse + 2))
    (finding,) = [each for each in project.dataset(STUDY).findings if each.code == "shift"]
    assert finding.message.startswith("The rows of same and older are unlike the training rows.")
    assert "The target moves in older:" in finding.message
    assert "move in one or more of them." in finding.message
    assert set(finding.columns) == {"age", "pulse"}


@pytest.mark.parametrize(("rows", "cell"), [(0, None), (4, None), (5, 5)])
def test_a_value_is_counted_only_in_a_set_that_has_five_rows_of_it(project, tables, rows, cell):
    for name, held in (("here", 50), ("same", rows), ("older", 50)):
        ward = np.where(np.arange(300) < held, "burns", "general")
        project.write(f"{name}.csv", tables[name].assign(ward=ward))
    results = project.results(STUDY)
    assert results.datasets["d"].cohorts["same"].columns[-1].counts.get("burns") == cell
    page = render_study(results, undrawn)["study/index.html"]
    assert ("none or few" in page) == (rows == 4)
