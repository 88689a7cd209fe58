"""`final_from` sets aside the rows from a time on, however the time is written."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error

from evalreport.site.pages import render_study
from tests.report.drawers import undrawn

DAYS = pd.date_range("2022-11-01", periods=40)
HOURS = pd.date_range("2022-11-29 18:00", periods=40, freq="h")
MONTHS = pd.date_range("2020-06-01", periods=40, freq="MS")
QUARTERS = pd.period_range("2005Q1", periods=40, freq="Q")
WEEKS = pd.date_range("2022-05-09", periods=40, freq="7D")
STEPS = np.arange(40)


def write(project, times, copies=2):
    """A table of 40 times in shuffled rows. Every example puts `final_from` at step 30."""
    table = pd.DataFrame(times if isinstance(times, dict) else {"t": times}).assign(step=STEPS)
    table = pd.concat([table.assign(shop=f"s{n}") for n in range(copies)])
    table = table.sample(frac=1, random_state=0).reset_index(drop=True)
    random = np.random.default_rng(0)
    table["x"] = random.normal(size=len(table))
    table["y"] = table.x + random.normal(size=len(table))
    project.write("t.csv", table)
    return table


def study(split, keys='time = "t"', evaluation='metrics = ["mae"]', features='["x"]'):
    return f"""
        models.m.estimator = "Ridge"
        [evaluation]
        learning_curve = false
        split = {{ {split} }}
        {evaluation}
        [datasets.d]
        path = "t.csv"
        target = "y"
        features = {features}
        {keys}
    """


SPELLINGS = {
    "iso": (DAYS, ["2022-12-01", '"2022-12-01"', 20221201, 202212, '"1 Dec 2022"', '"2022-12"']),
    "day first": (DAYS.strftime("%d/%m/%Y"), ["2022-12-01", '"01/12/2022"', '"1.12.2022"']),
    "month first": (DAYS.strftime("%m/%d/%Y"), ["2022-12-01", '"12/01/2022"']),
    "compact": (DAYS.strftime("%Y%m%d"), ["2022-12-01", 20221201, 202212]),
    "hours": (HOURS, ["2022-12-01", "2022-12-01T00:00:00", "2022-11-30T23:30:00"]),
    "offsets": (
        HOURS.strftime("%Y-%m-%dT%H:%M+02:00"),
        ["2022-12-01", "2022-11-30T22:00:00Z", '"2022-11-30T17:00-05:00"'],
    ),
    "utc": (HOURS.strftime("%Y-%m-%dT%H:%MZ"), ["2022-12-01", "2022-12-01T01:00:00+01:00"]),
    "months": (MONTHS.strftime("%Y%m"), [202212, '"202212"', "2022-12-01", '"Dec 2022"']),
    "month ends": (MONTHS + pd.offsets.MonthEnd(), [202212, "2022-12-31"]),
    "quarters": (QUARTERS.strftime("%Y Q%q"), ['"2012 Q3"', '"2012Q3"', "2012-07-01", 20123]),
    "numbered quarters": (QUARTERS.strftime("%Y0%q"), [201203, '"2012 Q3"']),
    "weeks": (WEEKS.strftime("%G-W%V"), ['"2022-W49"', "2022-12-05", 202249]),
    "years": (1990 + STEPS, [2020, '"2020"', "2020-01-01"]),
    "counter": (STEPS - 5, [25, 24.5, '"25"']),
    "unix": (1669744800 + 3600 * STEPS, [1669852800, "2022-12-01", "2022-12-01T01:00:00+01:00"]),
    "serial": (44866 + STEPS, [44896, "2022-12-01"]),
    "date in parts": (
        {"year": DAYS.year, "month": DAYS.month, "day": DAYS.day},
        ["2022-12-01", '"2022 12 1"', 202212],
    ),
    "quarter in parts": (
        {"year": QUARTERS.year, "quarter": QUARTERS.quarter},
        ['"2012 3"', '"2012 Q3"', "2012-07-01"],
    ),
    "date and hour": ({"date": HOURS.date, "hour": HOURS.hour}, ["2022-12-01T00:00:00"]),
    "no date": ({"season": STEPS // 4, "round": STEPS % 4}, ['"7 2"']),
    "first part": ({"season": STEPS // 5, "round": STEPS % 5}, [6]),
    "date and shift": (
        {"date": DAYS[STEPS // 4], "shift": 8 + STEPS % 4},
        ['"2022-11-08 10"'],
    ),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_kind_of_time_is_cut_at_the_same_rows(project, name):
    times, bounds = SPELLINGS[name]
    table = write(project, times)
    keys = f"time = {list(times) if isinstance(times, dict) else ['t']}"

    for bound in bounds:
        final = project.experiment(study(f"final_from = {bound}", keys)).final
        assert final.test.tolist() == table.index[table.step >= 30].tolist(), bound
        assert final.train.tolist() == table.index[table.step < 30].tolist(), bound


@settings(max_examples=15)
@given(start=st.integers(15, 37), gap=st.integers(0, 2), folds=st.integers(2, 3))
def test_no_fold_reaches_the_final_set_or_the_gap_before_it(project, start, gap, folds):
    step = write(project, DAYS).step.to_numpy()
    split = f'method = "time", final_from = {DAYS[start].date()}, gap = {gap}, folds = {folds}'

    experiment = project.experiment(study(split))

    assert set(step[experiment.final.test]) == set(range(start, 40))
    assert set(step[experiment.final.train]) == set(range(start - gap))
    assert step[experiment.splits.tested].max() == start - gap - 1


def test_a_forecast_of_series_is_scored_as_by_hand_and_says_so(project):
    table = write(project, DAYS, copies=3)
    evaluation = 'metrics = ["mae", "mase"]\nbaseline = "naive"'
    text = study("final_from = 2022-12-01, gap = 2", 'time = "t"\nseries = "shop"', evaluation)

    results = project.results(text)

    dataset, train, test = results.datasets["d"], table[table.step < 28], table[table.step >= 30]
    predicted = Ridge().fit(train[["x"]], train.y).predict(test[["x"]])
    naive = test.shop.map(train[train.step == 27].set_index("shop").y)
    assert dataset.on("final", "m").value == pytest.approx(mean_absolute_error(test.y, predicted))
    assert dataset.on("final", "baseline").value == pytest.approx(
        mean_absolute_error(test.y, naive)
    )
    assert dataset.split.final_from == "2022-12-01"
    page = render_study(results, undrawn)["study/report.html"]
    assert "The 30 rows from 2022-12-01 on were set aside" in page
    assert "A final test set of 30 rows, all those from 2022-12-01 on, was first" in page
    said = "The final test set is the 30 rows from 2022-12-01 on. The gap before it leaves out 6"
    assert said in " ".join(project.invoke("check", "study.toml").stdout.split())


def test_another_time_is_not_answered_from_the_cache(project):
    write(project, DAYS)
    sizes = [
        project.cached(study(f"final_from = 2022-12-0{day}"))[0].datasets["d"].split.final_test_size
        for day in (1, 2)
    ]
    assert sizes == [20, 18]


def test_a_final_set_of_one_time_has_no_intervals_and_check_says_so(project):
    write(project, DAYS, copies=12)

    dataset = project.dataset(study("final_from = 2022-12-10"))

    assert dataset.on("final", "m").low is None
    assert any("no intervals" in reading.text for reading in dataset.readings)


def test_lags_that_suit_the_folds_and_not_the_final_set_are_a_warning(project):
    table = write(project, DAYS, copies=1).sort_values("step")
    project.write("t.csv", table.assign(x=table.y.shift(3).fillna(0)))

    def lagged(start):
        dataset = project.dataset(study(f"final_from = {start}, horizon = 3"))
        return [finding for finding in dataset.findings if finding.code == "lagged-target"]

    (finding,) = lagged("2022-12-01")
    assert "The final test rows lie up to 10 steps" in finding.message
    assert not finding.voids


def test_groups_stay_on_one_side(project):
    table = write(project, DAYS)
    keys, split = 'time = "t"\ngroup = "step"', "final_from = 2022-12-01"
    assert len(project.experiment(study(split, keys)).final.test) == 20

    project.write("t.csv", table.assign(step=table.step.replace(39, 0)))
    (problem,) = project.problems(study(split, keys))
    assert 'the group "0" would be on both sides' in problem


MIXED = [f"{t:%Y-%m-%dT%H:%M}{'+09:00' if n % 2 else '-05:00'}" for n, t in enumerate(HOURS)]


@pytest.mark.parametrize(
    ("times", "split", "keys", "said"),
    [
        (DAYS, "2023-01-01", None, "leaves 0 rows with a target from 2023-01-01 on"),
        (DAYS, "2022-12-09", None, "needs 5 or more. The times run from 2022-11-01 to 2022-12-10"),
        (DAYS, "2022-11-01", None, "leaves no row before 2022-11-01"),
        (DAYS, "2022-11-04", None, "before final_from, 3 distinct times are too few for 5 folds"),
        (DAYS, "2022-11-04, gap = 5", None, "before final_from, 0 distinct times are too few"),
        (DAYS, "2022-12-01", "", "final_from: needs the dataset to name its time"),
        (DAYS, "2022-12-01", 'time = "t"\ntest_path = "t.csv"', "cannot be used with test_path"),
        (DAYS, '2022-12-01, method = "kfold"', None, 'is no key of method = "kfold"'),
        (DAYS, "2022-12-01, test_size = 0.2", None, 'test_size: is no key of method = "time"'),
        (DAYS, '"01/12/2022"', None, "could be day first or month first"),
        (DAYS, '"soon"', None, '"soon" is no time'),
        (DAYS, '""', None, "is no time"),
        (DAYS, "2022.10", None, "is no time"),
        (DAYS, "true", None, "must be a date such as"),
        (DAYS, "nan", None, "must be a date such as"),
        (HOURS, "2022-12-01T00:00:00Z", None, "the dataset's times have none"),
        (MIXED, "2022-12-01", None, "the rows have different UTC offsets"),
        (STEPS, "2022-12-01", None, "must be a number, as the times are"),
    ],
)
def test_a_final_set_that_cannot_be_is_refused(project, times, split, keys, said):
    write(project, times)
    text = study(f"final_from = {split}", 'time = "t"' if keys is None else keys)

    (problem,) = project.problems(text)

    assert said in problem
