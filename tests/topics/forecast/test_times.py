"""However a forecast's times are written, its scores are the same."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks.sound_forecasts import sound_forecast
from evalreport import InputError


@pytest.mark.parametrize(
    ("folder", "file", "mae"),
    [
        ("one-saturday", "study.toml", 4.05),
        ("year-week-number", "study.toml", 2.8125),
        ("missing-day-shifts-week", "study.toml", 4.393),
        ("missing-day-shifts-week", "compact.toml", 4.393),
        ("missing-day-shifts-week", "parts.toml", 3.214),
        ("quarter-text", "study.toml", 4.4167),
    ],
)
def test_the_season_is_counted_on_the_calendar(project, case, folder, file, mae):
    dataset = project.dataset(case(folder, file=file))
    assert dataset.models["baseline"].metrics["mae"].value == pytest.approx(mae, abs=5e-4)
    assert f"A step is {dataset.forecast.step}." in dataset.readings[-1].text


def test_a_repeated_hour_is_named_and_its_advice_works(project, case):
    study = case("repeated-hour")
    problem = project.problems(study)[0]
    assert "line 173 is a second one at 2024-10-27 02:00:00, after line 172" in problem
    assert "with their offsets" in problem

    table = pd.read_csv(project.folder / "data.csv", parse_dates=["hour"])
    hours = table.hour.dt.tz_localize("Europe/Berlin", ambiguous="infer")
    expected = table.y.diff(24).abs()[-72:].mean()
    for written in (hours, hours.dt.tz_convert("UTC")):
        project.write("data.csv", table.assign(hour=written))
        scores = project.dataset(study).models["baseline"].metrics
        assert scores["mae"].value == pytest.approx(expected)


def study(time, strategy, period, more=""):
    return f"""
[datasets.d]
path = "d.csv"
target = "y"
features = ["x"]
{time}
{more}
[evaluation]
metrics = ["mae", "mase"]
split = {{ folds = 2, horizon = 9 }}
baseline = {{ strategy = "{strategy}", period = {period} }}
learning_curve = false
[models.m]
estimator = "DummyRegressor"
"""


def spelt(*forms):
    """The cells take these formats in turn."""
    return lambda times: {
        "t": [
            time.strftime(forms[row % len(forms)]).format(q=time.quarter)
            for row, time in enumerate(times)
        ]
    }


def in_parts(*forms):
    return lambda times: {f"t{n}": spelt(form)(times)["t"] for n, form in enumerate(forms)}


def serial(times):
    return {"t": (times - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)}


def unix(times):
    return {"t": (times - pd.Timestamp("1970-01-01")) // pd.Timedelta(seconds=1)}


def local(times):
    return {"t": times.tz_localize("America/New_York")}


def from_utc(times):
    return {"t": times.tz_localize("UTC").tz_convert("Europe/Berlin")}


def unix_of_local(times):
    return unix(times.tz_localize("Europe/London").tz_convert(None))


def decimal(times):
    return {"t": np.round(times.year + (times.month - 1) / 12, 3)}


ANY = [
    *map(spelt, ["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%B %d, %Y", "%d%b%Y"]),
    *(spelt("%Y-%m-%d", "%d %b %Y"), in_parts("%Y", "%m", "%d"), in_parts("%Y", "%b", "%d")),
    *(serial, unix, local, from_utc, unix_of_local),
]
HOURLY = [
    *map(spelt, ["%Y-%m-%dT%H:%MZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%Y%m%d%H"]),
    *(in_parts("%Y", "%m", "%d", "%H"), in_parts("%d %b %Y", "%H"), in_parts("%Y%m%d", "%H:%M")),
    *(serial, unix),
]
# By pandas' frequency: the steps in a season, and the ways to write such times.
CLOCKS = {
    "h": (24, [*HOURLY, from_utc]),
    "bh": (8, [*HOURLY, local]),
    "D": (7, ANY),
    "B": (5, ANY),
    "W-MON": (52, [*map(spelt, ["%G%V", "%G-W%V", "%G-%V"]), in_parts("%G", "%V"), *ANY]),
    "MS": (12, [*map(spelt, ["%Y%m", "%YM%m", "%Y %b"]), in_parts("%Y", "%B"), decimal, *ANY]),
    "QS": (
        4,
        [*map(spelt, ["%Y Q{q}", "%YQ{q}", "Q{q} %Y"]), in_parts("%Y", "{q}"), decimal, *ANY],
    ),
}


def by_pandas(y, lag, period):
    """Each fold's MAE and MASE. `y` has a row for every step, and NaN where the table has none."""
    tested = y.dropna().index[-18:]
    for test in (tested[:9], tested[9:]):
        past = y.where(y.index < test[0])
        forecast = past.groupby(past.index % lag).ffill().fillna(past.ffill())
        mae = (y - forecast)[test].abs().mean()
        yield mae, mae / past.diff(period).abs().mean()


@pytest.mark.parametrize("frequency", CLOCKS)
@settings(max_examples=10, phases=[Phase.generate])
@given(data=st.data())
def test_writing_the_same_times_another_way_changes_no_score(project, frequency, data):
    season, spellings = CLOCKS[frequency]
    random = np.random.default_rng(data.draw(st.integers(0, 10**6)))
    rows = 200 if frequency in ("bh", "h", "W-MON") else 90
    start = data.draw(st.sampled_from(["2020-10-20", "2015-03-02", "2003-09-13"]))
    times = pd.date_range(start, periods=rows, freq=frequency)
    y = pd.Series(random.normal(size=season)[np.arange(rows) % season] * 9 + random.random(rows))
    y[[*data.draw(st.sets(st.integers(1, rows - 2), max_size=8))]] = np.nan
    columns = data.draw(st.sampled_from(spellings))(times)
    table = pd.DataFrame({**columns, "x": 1, "y": y})
    project.write("d.csv", table.dropna().sample(frac=1, random_state=0))
    strategy, period = data.draw(
        st.sampled_from([("seasonal_naive", season), ("naive", season), ("naive", 1)])
    )

    time = f"time = {[*columns]}"
    try:
        dataset = project.dataset(study(time, strategy, period))
    except InputError:
        ((likeliest, *_),) = project.questions(study(time, strategy, period))
        time = likeliest if likeliest.startswith("time") else f"{time}\n{likeliest}"
        dataset = project.dataset(study(time, strategy, period))

    scores = dataset.models["baseline"].metrics
    expected = np.array([*by_pandas(y, period if strategy != "naive" else 1, period)])
    assert pytest.approx(expected) == np.array([scores["mae"].splits, scores["mase"].splits]).T


@pytest.mark.system
def test_the_hour_beside_a_date_is_asked_for_and_both_answers_work(project, shared):
    table = pd.read_csv(shared / "data" / "SeoulBikeData.csv", encoding="cp1252")[:1000]
    project.write("d.csv", table := table.assign(x=1, y=table["Rented Bike Count"]))
    time = 'time = { column = "Date", format = "%d/%m/%Y" }'

    as_hour, as_series = project.questions(study(time, "seasonal_naive", 24))[0]

    hourly = project.dataset(study(as_hour, "seasonal_naive", 24))
    assert hourly.primary("baseline").value == pytest.approx(table.y.diff(24).abs()[-18:].mean())
    assert project.dataset(study(time, "naive", 1, as_series)).forecast.series == 24


def test_a_question_is_about_the_time_and_keeps_its_other_keys(project):
    days = pd.bdate_range("2024-01-01", periods=70).insert(5, pd.Timestamp("2024-01-06"))
    project.write("d.csv", pd.DataFrame({"t": days.strftime("%d|%m|%Y"), "x": 1, "y": range(71)}))
    asking = study('time = { column = "t", format = "%d|%m|%Y" }', "seasonal_naive", 3)

    (lines,) = project.questions(asking)

    assert project.problems(asking)[0].startswith("datasets.d.time: some weekdays")
    assert lines[0] == 'time = { column = "t", format = "%d|%m|%Y", frequency = "B" }'
    maes = [project.dataset(study(line, "seasonal_naive", 3)).primary("baseline") for line in lines]
    assert [mae.value for mae in (maes[0], maes[-1])] == [6, 6]
    assert maes[1].value != 6


def test_sound_forecasts_are_asked_nothing(project):
    random = np.random.default_rng(1)
    for _ in range(12):
        assert project.experiment(sound_forecast(random, project.folder)).splitter.history.unit
