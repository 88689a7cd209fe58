"""The times of a forecast, from the cells of a table to steps on a clock."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from evalreport.core.errors import Refused
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.clock import clock_of
from evalreport.data.parsing.times import read_times
from evalreport.data.text import TEXT
from evalreport.study.schema.datasets import ReadSpec, TimeSpec


def times_of(columns, read=None, **keys):
    columns = columns if isinstance(columns, dict) else {"t": columns}
    frame = pd.DataFrame({name: [*map(str, cells)] for name, cells in columns.items()}, dtype=TEXT)
    spec = TimeSpec(**{"column": [*columns], **keys})
    return read_times(Cells(RawTable(frame), ReadSpec(**read or {})), [*columns], spec)


def clock(columns, period=1, series=None, **keys):
    times = times_of(columns, **keys)
    series = np.zeros(len(times.ranks), int) if series is None else np.asarray(series)
    return clock_of(times, series, period)


def steps(columns, period=1, **keys):
    return clock(columns, period, **keys).steps.tolist()


def answered(columns, period, **keys):
    """The steps under each frequency that a question offers."""
    with pytest.raises(Refused) as asked:
        clock(columns, period, **keys)
    stated = [tomllib.loads(answer.line)["time"] for answer in asked.value.answers]
    return {time["frequency"]: steps(columns, period, **time) for time in stated}


def dates(frequency, periods=60, start="2024-01-03", **keys):
    return pd.date_range(start, periods=periods, freq=frequency, **keys)


KEPT = np.delete(np.arange(60), [9, 30, 31])


@pytest.mark.parametrize("period", [1, 4])
@pytest.mark.parametrize(
    ("frequency", "unit"),
    [
        ("100ms", "100 milliseconds"),
        ("15min", "15 minutes"),
        ("h", "1 hour"),
        ("D", "1 day"),
        ("B", "1 day, and a week has 5"),
        ("W", "1 week"),
        ("2W", "2 weeks"),
        ("4W", "4 weeks"),
        ("SMS", "half a month"),
        ("MS", "1 month"),
        ("ME", "1 month"),
        ("BME", "1 month"),
        ("QS", "1 quarter"),
        ("YS", "1 year"),
    ],
)
def test_a_time_that_no_row_has_keeps_its_step(frequency, unit, period):
    for keys in ({}, {"frequency": frequency}):
        read = clock(dates(frequency)[KEPT], period, **keys)
        assert (read.steps.tolist(), read.unit, read.off.any()) == (KEPT.tolist(), unit, False)


@pytest.mark.parametrize(
    ("made", "names"),
    [
        ("15min", "15T"),
        ("h", "H 60min"),
        ("bh", "BH bh cbh"),
        ("B", "C b"),
        ("W-MON", "W W-FRI 7D"),
        ("ME", "M MS BM BMS"),
        ("QE", "Q QS QE-DEC Q-NOV 3M"),
        ("YS", "A Y YE AS A-DEC"),
    ],
)
def test_pandas_old_and_new_names_give_the_same_clock(made, names):
    kept = np.delete(np.arange(200), [9, 30, 31])
    for name in names.split():
        assert steps(dates(made, 200)[kept], frequency=name) == kept.tolist()


@pytest.mark.parametrize("name", ["daily", "0D", "2B", "1.5M", "", "-1"])
def test_what_is_no_frequency_is_refused(name):
    with pytest.raises(Refused, match="is no frequency"):
        times_of(dates("D"), frequency=name)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ([0.1, 0.2, 0.3, 0.5], [0, 1, 2, 4]),
        ({"a": [2020, 2020, 2021, 2021, 2021], "b": [3, 4, 1, 2, 4]}, [0, 1, 2, 3, 5]),
        ({"a": [1, 1, 2, 2, 2], "b": [2, 3, 1, 2, 3]}, [0, 1, 2, 3, 4]),
        ([20240130, 20240131, 20240201, 20240203], [0, 1, 2, 4]),
        ([2020.019, 2020.038, 2020.058, 2020.077, 2020.115], [0, 1, 2, 3, 5]),
        ([0.3, 1.0, 1.1, 4.9], [0, 1, 2, 3]),
        ([7], [0]),
    ],
)
def test_numbers_keep_a_clock_only_if_they_fill_one(columns, expected):
    assert steps(columns) == expected


def test_times_that_are_a_little_early_or_late_keep_their_steps():
    random = np.random.default_rng(0)
    for frequency, seconds in [("h", (-90, 90)), ("D", (0, 86_399)), ("MS", (0, 27 * 86_400))]:
        late = pd.to_timedelta(random.integers(*seconds, len(KEPT)), "s")
        assert steps(dates(frequency)[KEPT] + late, 4) == KEPT.tolist()
    holidays = pd.to_timedelta((KEPT % 9 == 0) * 1, "D")
    assert steps(dates("W-MON")[KEPT] - holidays, 4) == KEPT.tolist()


def test_series_that_report_on_different_weekdays_are_all_weekly():
    read = clock([*dates("W-MON")[KEPT], *dates("W-FRI")], 4, [0] * len(KEPT) + [1] * 60)
    assert read.unit == "1 week"
    assert np.diff(read.steps[: len(KEPT)]).tolist() == np.diff(KEPT).tolist()
    assert set(np.diff(read.steps[len(KEPT) :])) == {1}


def test_a_long_outage_does_not_stop_the_clock():
    kept = np.r_[0:30, 400:430]
    assert steps(dates("D", 430)[kept], 7) == kept.tolist()


@pytest.mark.parametrize(("frequency", "period", "step"), [("B", 7, "1D"), ("bh", 24, "1h")])
def test_a_season_of_a_calendar_week_or_day_counts_the_closed_times(frequency, period, step):
    times = dates(frequency, 200)
    assert steps(times, period) == ((times - times[0]) // pd.Timedelta(step)).tolist()


@pytest.mark.parametrize("periods", [32, 400])
def test_opening_hours_keep_to_the_local_clock_across_summer_time(periods):
    times = dates("bh", periods, "2024-03-28").tz_localize("Europe/Berlin").delete(11)
    read = np.array(steps(times, 8))
    assert ((read - (times.hour - 9)) % 8 == 0).all()


def test_hours_with_offsets_neither_repeat_nor_skip():
    for start in ("2024-03-29", "2024-10-25"):
        assert steps(dates("h", 100, start, tz="Europe/Berlin"), 24) == [*range(100)]


def test_midnights_in_different_zones_are_the_same_day():
    zones = [dates("D", 20, tz=zone) for zone in ("Europe/Berlin", "America/Chicago")]
    assert times_of([*zones[0], *zones[1]]).ranks.tolist() == [*range(20)] * 2


def test_a_stray_row_is_off_the_clock_and_counted():
    days = dates("B", 100, "2024-01-01").insert(10, pd.Timestamp("2024-01-13"))
    hours = dates("h", 100).insert(10, pd.Timestamp("2024-01-03 09:20"))
    for read in (clock(days, 5), clock(days), clock(days, 3, frequency="B"), clock(hours, 24)):
        assert read.steps[~read.off].tolist() == [*range(100)]
        assert np.flatnonzero(read.off).tolist() == [10]
        assert "leave out 1 row off that clock" in read.reading


def test_saturdays_that_are_often_open_ask_which_days_a_season_counts():
    days = dates("D", 140, "2024-01-01")
    days = days[(days.day_of_week < 5) | ((days.day_of_week == 5) & (days.day % 3 > 0))]

    offered = answered(days, 5)

    assert [*offered] == ["B", "C", "D", "observed"]
    # The last row is the 20th Friday.
    assert [offered[name][-1] for name in offered] == [99, 118, 137, len(days) - 1]


@pytest.mark.parametrize(
    ("times", "period", "names"),
    [
        (dates("D", 21, "2024-01-01").delete([6, 13, 20]), 6, ["B", "D", "observed"]),
        (dates("MS", 60)[dates("MS", 60).month.isin(range(4, 11))], 7, ["MS", "observed"]),
        ([day for day in range(70) if day % 7 < 5], 5, ["1", "observed"]),
        (dates("D", 90).strftime("%y%m%d"), 7, ["1", "observed"]),
        ([y * 100 + w for y in (2020, 2021) for w in range(1, 53)], 52, ["W", "observed"]),
        ([y * 100 + w for y in (2014, 2015) for w in range(1, 54)], 52, ["1", "observed"]),
    ],
)
def test_gaps_that_may_be_no_steps_ask_only_if_there_is_a_season(times, period, names):
    offered = answered(times, period)
    assert [*offered] == names
    assert [*range(len(times))] in offered.values()
    assert len(steps(times)) == len(times)


def test_irregular_events_are_one_step_apart_and_a_season_of_them_asks():
    seconds = np.random.default_rng(0).exponential(5_000, 200).cumsum().round()
    events = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")
    assert steps(events) == answered(events, 24)["observed"] == [*range(200)]


def test_a_number_after_the_year_asks_where_it_could_be_a_month_or_a_week():
    numbers = [year * 100 + part for year in (2021, 2022, 2023) for part in range(1, 11)]
    offered = answered(numbers, 12)
    assert {name: own[10] for name, own in offered.items()} == {"MS": 12, "W": 52, "observed": 10}


@pytest.mark.parametrize(
    ("times", "frequency", "works"),
    [(dates("h"), "D", "h"), (dates("D"), "B", "D"), (range(60), "D", "1"), (dates("D"), "1", "D")],
)
def test_a_frequency_that_the_rows_do_not_keep_asks(times, frequency, works):
    assert answered(times, 1, frequency=frequency) == {works: [*range(60)]}


DAYS, HOURS = dates("D", 60, "2023-12-20"), dates("h", 60, "2023-12-30")


@pytest.mark.parametrize(
    ("columns", "meant"),
    [
        ({"y": DAYS.year, "m": DAYS.month, "d": DAYS.day * 1.0}, DAYS),
        ({"y": DAYS.year, "m": DAYS.month_name(), "d": DAYS.day}, DAYS),
        ({"y": DAYS.year, "day": DAYS.day_of_year}, DAYS),
        ({"y": HOURS.year, "m": HOURS.month, "d": HOURS.day, "at": HOURS.hour}, HOURS),
        ({"date": HOURS.date, "at": HOURS.strftime("%H:%M")}, HOURS),
        ({"date": HOURS.date, "at": HOURS.strftime("%I:%M %p")}, HOURS),
        ({"date": HOURS.date, "hour": HOURS.hour + 1}, HOURS + pd.Timedelta(hours=1)),
        ({"date": HOURS.date, "h": HOURS.hour, "m": [30] * 60}, HOURS + pd.Timedelta(minutes=30)),
        ({"y": [2023, 2024], "m": ["Dec", "Jan"]}, ["2023-12-01", "2024-01-01"]),
        ({"y": [2023, 2024], "q": ["Q4", "Q1"]}, ["2023-10-01", "2024-01-01"]),
        ({"y": [2023, 2024], "quarter": [4, 1]}, ["2023-10-01", "2024-01-01"]),
        ({"y": [2024, 2024], "week": [1, 2]}, ["2024-01-01", "2024-01-08"]),
    ],
)
def test_parts_make_one_date(columns, meant):
    (values,) = times_of(columns).values
    assert [*map(pd.Timestamp, values)] == [*map(pd.Timestamp, meant)]


def test_a_date_with_a_numbered_slot_counts_slots():
    kept = np.delete(np.arange(48 * 10), [50, *range(96, 144)])
    columns = {"date": DAYS[kept // 48].date, "slot": kept % 48 + 1}
    assert steps(columns, 48) == kept.tolist()


def test_parts_with_the_year_last_are_refused():
    with pytest.raises(Refused, match='largest unit first, and "y" holds years'):
        times_of({"d": DAYS.day, "m": DAYS.month, "y": DAYS.year})


def test_each_answer_on_day_and_month_reads_the_date_that_it_names():
    written = ["01-02-03", "04-05-06"]
    with pytest.raises(Refused) as asked:
        times_of(written)

    read = {}
    for answer in asked.value.answers:
        stated = tomllib.loads(answer.line)
        read[answer.when] = times_of(written, stated.get("read"), **stated.get("time", {})).label(0)

    assert read == {
        "it is 1 February 2003": "2003-02-01",
        "it is 2 January 2003": "2003-01-02",
        "it is 3 February 2001": "2001-02-03",
    }


def test_the_cell_that_is_spelt_unlike_the_rest_is_named():
    with pytest.raises(Refused, match=r'"soon" in \w+ 2 of column "t" is no time'):
        times_of(["13/01/2024", "14/01/2024", "soon", "16/01/2024"])


@pytest.mark.parametrize(("written", "reading"), [(202352, "an ISO week"), (202312, "a month")])
def test_a_bare_number_has_a_format_and_its_reading_is_stated(written, reading):
    times = times_of([written, 202401])
    assert times.format.read(pd.Series(["202401"])) == np.datetime64("2024-01-01")
    assert f'"t" is read as a year and {reading}' in times.readings[0].text


def test_iso_months_from_january_to_april_are_no_quarters():
    months = [f"{year}-0{month}" for year in (2023, 2024) for month in range(1, 5)]
    assert times_of(months).label(3) == "2023-04-01"
