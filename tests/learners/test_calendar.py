"""The calendar encoder, in a study and in the file that `fit` writes."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import evalreport
from evalreport.learners.calendar import Calendar

DAYS = pd.date_range("2024-01-01", periods=100)
Y = np.arange(100) / 10 + 5 * (DAYS.day_of_week > 4) + DAYS.month**2
STUDY = """
[datasets.d]
path = "d.csv"
target = "y"
time = TIME
[evaluation]
learning_curve = false
split = { folds = 2, horizon = 5 }
[models.dated]
estimator = "Ridge"
encode = { day = "calendar" }
[models.plain]
estimator = "Ridge"
"""


def written(project, form="%Y-%m-%d", time='"day"'):
    project.write("d.csv", pd.DataFrame({"day": DAYS.strftime(form), "x": 1, "y": Y}))
    return project.write("study.toml", STUDY.replace("TIME", time))


def by_hand():
    parts = [pd.get_dummies(DAYS.month), pd.get_dummies(DAYS.day_of_week)]
    return np.column_stack([np.arange(100) / 99, *parts]).astype(float)


@pytest.mark.parametrize(
    ("frequency", "periods", "width"),
    [("h", 24, 1 + 24), ("h", 48, 1 + 2 + 24), ("D", 60, 1 + 2 + 7), ("W", 9, 4), ("MS", 24, 13)],
)
def test_it_makes_only_what_varies(frequency, periods, width):
    dates = pd.Series(pd.date_range("2024-01-01", periods=periods, freq=frequency).astype(str))
    assert Calendar().fit(dates).transform(dates).shape == (periods, width)


def test_the_trend_goes_on_a_missing_date_is_imputed():
    calendar = Calendar().fit(pd.Series(["2024-01-01 00:00", "2024-01-01 01:00"]))
    made = calendar.transform(pd.Series(["2024-01-01 01:00", "2024-01-01 03:00", ""]))
    assert made == pytest.approx(np.array([[1, 0, 1], [3, 0, 0], [0.5, 0, 0]]))
    with pytest.raises(ValueError, match="soon"):
        calendar.transform(pd.Series(["soon"]))


def test_only_the_model_that_encodes_the_time_gets_it(project):
    models = project.dataset(written(project)).models
    assert (models["dated"].features, models["plain"].features) == (["x", "day"], ["x"])


@pytest.mark.parametrize(
    ("form", "time"),
    [
        ("%Y-%m-%d", '"day"'),
        ("%d/%m/%Y", '"day"'),
        ("%Y%m%d", '"day"'),
        ("%b %d, %Y", '"day"'),
        ("%d|%m|%y", '{ column = "day", format = "%d|%m|%y" }'),
    ],
)
def test_a_fitted_model_reads_real_dates_and_the_tables_own_spelling(project, form, time):
    model = evalreport.fit(written(project, form, time), "dated", jobs=1, cache=None)

    expected = Ridge().fit(by_hand(), Y).predict(by_hand())
    # Alone, these could be read day first or month first.
    few = slice(31, 36)
    for days in (DAYS[few], pd.read_csv(project.folder / "d.csv").day[few]):
        assert model.predict(pd.DataFrame({"day": days, "x": 1})) == pytest.approx(expected[few])


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y"])
def test_a_fitted_model_refuses_the_cells_that_pandas_alone_takes_for_dates(project, form):
    model = evalreport.fit(written(project, form), "dated", jobs=1, cache=None)
    for cell in ("now", "today", "2024", "2024.0"):
        with pytest.raises(ValueError, match=cell[:4]):
            model.predict(pd.DataFrame({"day": ["2024-01-05", cell], "x": 1}))


@pytest.mark.parametrize("file", ["m.joblib", "m.skops"])
def test_the_file_predicts_and_serves_as_a_fitted_model(project, file):
    pytest.importorskip(file[2:])
    study = written(project, "%d/%m/%Y")
    evalreport.fit(study, "dated", output=project.folder / file, jobs=1, cache=None)
    expected = Ridge().fit(by_hand(), Y).predict(by_hand())

    done = project.invoke("predict", file, "d.csv", "-o", "said.csv")
    project.write("d.csv", pd.read_csv(project.folder / "d.csv").assign(x=lambda t: t.x + 1e-3))
    scored = project.dataset(study.read_text() + f'[models.kept]\nfitted = "{file}"')

    assert done.returncode == 0, done.stderr
    assert pd.read_csv(project.folder / "said.csv").prediction.tolist() == pytest.approx(expected)
    assert scored.models["kept"].metrics["mae"].value == pytest.approx(
        np.abs(expected - Y.to_numpy())[-10:].mean(), abs=0.01
    )
    outline = scored.models["kept"].pipeline[0].printed.splitlines()
    assert outline[-2:] == ["    pipeline: Pipeline(…)", "  ridge: Ridge(random_state=0)"]


@pytest.mark.system
def test_the_file_needs_no_evalreport(project):
    study, file = written(project, "%d/%m/%Y"), project.folder / "m.joblib"
    evalreport.fit(study, "dated", output=file, jobs=1, cache=None)
    script = (
        "import sys; sys.modules['evalreport'] = None; import joblib, pandas;"
        "print(joblib.load('m.joblib').predict(pandas.read_csv('d.csv'))[40])"
    )

    done = subprocess.run([sys.executable, "-c", script], cwd=project.folder, capture_output=True)

    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == pytest.approx(Ridge().fit(by_hand(), Y).predict(by_hand())[40])


def test_the_hour_is_the_local_one(project):
    times = ["2024-01-01T01:00:00+05:00", "2024-01-01T03:00:00Z"] * 10
    project.write("d.csv", pd.DataFrame({"at": times, "y": range(20)}))
    study = 'datasets.d = { path = "d.csv", target = "y" }\nmodels.m.estimator = "Ridge"'
    column = project.experiment(study).dataset.columns["at"]
    assert column.categories == ("2024-01-01 01:00:00", "2024-01-01 03:00:00")
