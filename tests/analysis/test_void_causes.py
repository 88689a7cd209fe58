"""Each cause of a void score, beside the nearest sound study, which is not voided."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE

from evalreport.compiler.findings import data_findings
from evalreport.results.findings import voids_of
from tests.analysis.test_void import codes, noise

# Its second blank takes the model's keys.
STUDY = """
[datasets.d]
path = "data.csv"
target = "y"
{}
[evaluation]
learning_curve = false
[models.m]
estimator = "DecisionTreeClassifier"
{}
"""
REGRESSION = STUDY.replace("Classifier", "Regressor")
ONE_STEP = REGRESSION.replace("false", "false\nsplit.horizon = 1")


def causes(project, table, keys="", model="", study=STUDY):
    project.write("data.csv", table)
    findings, _ = data_findings(project.experiment(study.format(keys, model)))
    return [void.code for void in voids_of("m", findings)]


def shuffled(column):
    return column.sample(frac=1, random_state=0).to_numpy()


def test_a_date_that_gives_the_class(project):
    table = noise(200)
    days = pd.to_timedelta(table.index + 700 * (table.y == "yes"), "D")
    closed = (pd.Timestamp("2022-01-01") + days).dt.strftime("%Y-%m-%d")
    assert causes(project, table.assign(closed=closed)) == ["leaky-feature"]
    assert causes(project, table.assign(closed=shuffled(closed))) == []


@pytest.mark.parametrize(
    "words", [{"yes": "approved", "no": "Rejected"}, {"yes": "paid", "no": ""}]
)
def test_a_word_that_gives_the_class(project, words):
    table, model = noise(200), 'encode.note = "TfidfVectorizer"'
    note = "case " + table.index.astype(str) + " was " + table.y.map(words)
    assert causes(project, table.assign(note=note), model=model) == ["leaky-feature"]
    telling = note.where(table.index % 5 > 0, shuffled(note))
    assert causes(project, table.assign(note=telling), model=model) == []


def test_classes_that_are_combinations_of_columns(project):
    table = noise(200).assign(sex=noise(200, 1).y, treated=noise(200, 2).y)
    assert causes(project, table.assign(y=table.sex + table.treated)) == ["leaky-feature"]
    assert causes(project, table.assign(y=table.sex + table.y)) == []


@pytest.mark.parametrize(
    ("feature", "void"),
    [
        (lambda y: y.shift(-1), True),
        (lambda y: y.shift(-9), True),
        (lambda y: y.rolling(7).mean(), True),
        (lambda y: y.rolling(6, center=True).mean(), True),
        (lambda y: y.rolling(7, center=True).mean(), True),
        (lambda y: y.diff(), True),
        (lambda y: y.shift(1), False),
        (lambda y: y.shift(1).rolling(7).mean(), False),
        (lambda y: y.shift(1).diff(), False),
    ],
)
def test_a_feature_made_of_targets_that_are_yet_to_come(project, feature, void):
    table = noise(200).drop(columns="y").rename(columns={"a": "y"}).assign(day=range(200))
    found = causes(project, table.assign(x=feature(table.y)), 'time = "day"', study=ONE_STEP)
    assert found == ["leaky-feature"] * void


def test_the_lag_of_a_target_that_seldom_changes_is_not_its_future(project):
    y = noise(10).a.repeat(30).reset_index(drop=True)
    table = pd.DataFrame({"day": y.index, "x": y.shift(1), "y": y})
    assert causes(project, table, 'time = "day"', study=ONE_STEP) == []


@pytest.mark.parametrize(
    "target",
    [
        lambda y, flag: y,
        lambda y, flag: y * flag.shift(1, fill_value=1),
        lambda y, flag: y.where(flag.shift(1) == 0, 1),
    ],
    ids=["unrelated", "shut the day after", "mostly 1"],
)
@pytest.mark.parametrize("rare", [0, 1])
def test_a_flag_is_not_made_of_the_target(project, target, rare):
    flag = pd.Series(np.where(noise(300, 1).a > 1, rare, 1 - rare))
    table = pd.DataFrame({"day": flag.index, "x": flag, "y": target(noise(300).a, flag)})
    assert causes(project, table, 'time = "day"', study=ONE_STEP) == []


@pytest.mark.parametrize("levels", [2, 5])
def test_a_small_count_is_no_lag_of_the_many_targets_of_the_day_before(project, levels):
    rng = np.random.default_rng(0)
    days = np.arange(30).repeat(40)
    table = pd.DataFrame({"day": days, "x": rng.integers(levels, size=len(days))})
    table["y"] = rng.poisson(3, len(days))
    assert causes(project, table, 'time = "day"', study=REGRESSION) == []
    # Rows come in any order within a day, so the lag is no fixed number of rows back.
    table["y"] = rng.normal(size=len(days)).round(4)
    table["x"] = table.y.shift(40)
    lagged = table.sample(frac=1, random_state=0)
    assert causes(project, lagged, 'time = "day"', study=REGRESSION) == ["lagged-target"]


@pytest.mark.parametrize("places", [4, 12])
def test_rows_that_smote_made_before_the_split(project, places):
    table = noise(400).assign(d=noise(400, 1).a)
    table["y"] = np.where(table.index % 5, "no", "yes")
    x, y = SMOTE(random_state=0).fit_resample(table.drop(columns="y"), table.y)
    resampled = x.round(places).assign(y=y)
    assert causes(project, resampled) == ["synthetic-rows"]
    assert causes(project, table) == []
    project.write("test.csv", noise(200, 2).assign(d=noise(200, 3).a))
    assert causes(project, resampled, 'test_path = "test.csv"') == []


def test_derived_columns_and_a_grid_are_not_taken_for_smotes(project):
    table = noise(2000)
    assert causes(project, table.assign(c=table.a + table.b)) == []
    rate = np.where(table.b > 0, 0.07, 0.19)
    assert causes(project, table.assign(b=table.a * rate, c=table.a * (1 + rate))) == []
    assert causes(project, (table[["a", "b", "c"]] * 3).round().assign(y=table.y)) == []


def test_copies_in_the_features_that_one_model_reads(project):
    table = pd.concat([noise(150)] * 2).assign(batch=noise(300, 1).a.to_numpy())
    project.write("data.csv", table)
    other = 'drop = ["batch"]\n[models.all]\nestimator = "LogisticRegression"'
    dataset = project.dataset(STUDY.format("", other))
    assert (codes(dataset, "m"), codes(dataset, "all")) == (["duplicate-rows"], [])
    assert 'Without "batch", which "m" does not read' in dataset.voiding()[0].message


def subjects(seed=0):
    """60 patients with two visits of two rows each, and one target for each patient."""
    table = noise(240, seed).assign(patient_id=np.arange(240) // 4, visit_id=np.arange(240) // 2)
    return table.assign(y=table.y.to_numpy()[table.patient_id])


def test_patients_that_the_stated_groups_do_not_keep_together(project):
    assert causes(project, subjects(), 'group = "visit_id"') == ["shared-groups"]
    assert causes(project, subjects(), 'group = "patient_id"') == []
    wards = subjects().rename(columns={"patient_id": "ward_id"})
    assert causes(project, wards, 'group = "visit_id"') == []


def test_an_external_set_of_the_training_patients(project):
    keys = 'group = "patient_id"\nexternal.new = "new.csv"'
    project.write("new.csv", subjects(1).assign(y=subjects().y))
    assert causes(project, subjects(), keys) == ["shared-groups"]
    # Other patients, whom another hospital has given the same numbers.
    project.write("new.csv", subjects(1))
    assert causes(project, subjects(), keys) == []


FACTORY = """
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def make():
    first = make_column_transformer({})
    return CalibratedClassifierCV(make_pipeline(first, LogisticRegression()))
"""


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ('("passthrough", ["a", "b"])', []),
        ('("drop", ["leak"]), remainder="passthrough"', []),
        ('("passthrough", ["a", "leak"])', ["leaky-feature"]),
        ('("passthrough", ["a"]), remainder="passthrough"', ["leaky-feature"]),
        (
            '("passthrough", ["a"]), ("passthrough", make_column_selector(dtype_include="bool"))',
            ["ignored-columns"],
        ),
    ],
)
def test_a_factory_is_judged_by_the_columns_that_its_first_step_passes(project, parts, expected):
    project.write("team.py", FACTORY.format(parts))
    table = noise(200).assign(leak=lambda t: t.c + 20 * (t.y == "yes"))
    study = STUDY.replace('estimator = "DecisionTreeClassifier"', 'factory = "team.make"')
    assert causes(project, table, study=study) == expected


def test_a_leak_follows_the_model_into_its_export_and_its_file(project):
    table = noise(220).assign(leak=lambda t: t.c + 20 * (t.y == "yes"))
    project.write("data.csv", table[:200])
    project.write("fit.toml", STUDY.format("", ""))
    done = project.invoke("export", "fit.toml", "--predictions", "-j", "1")
    assert 'warning: The scores of d/m are void, since it reads "leak"' in done.stderr

    project.invoke("fit", "fit.toml", "--model", "m", "-o", "m.joblib")
    study = STUDY.replace('estimator = "DecisionTreeClassifier"', 'fitted = "m.joblib"')
    assert causes(project, table[200:], study=study) == ["leaky-feature"]
