"""The ways to spell dates, and the cells that only look like them."""

import pandas as pd
import pytest

from evalreport.data.parsing.dates import date_formats, stated_format
from evalreport.data.text import TEXT


def cells(text):
    return pd.Series(text.split("|"), dtype=TEXT)


def moments(text):
    return [*map(pd.Timestamp, text.split("|"))]


def by_pandas_alone(form, text):
    """As a saved pipeline reads them."""
    text = text.astype(object)
    for pattern, replacement in form.substitutions:
        text = text.str.replace(pattern, replacement, regex=True)
    return pd.to_datetime(text, format=form.strptime.removesuffix("%z")).tolist()


DAYS, QUARTERS = "2024-02-05|2024-05-13", "2012-01-01|2013-10-01"
MONTHS, WEEKS = "2020-01-01|2021-10-01", "2020-12-28|2021-01-04"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *(
            (written, DAYS)
            for written in [
                *("20240205|20240513", "20240205.0|20240513.0", "5022024|13052024"),
                *("2024036|2024134", "2024/2/5|2024/5/13", "2024.02.05|2024.05.13"),
                *("5/2/2024|13/5/2024", "2/5/24|5/13/24", "05.02.24|13.05.24"),
                *("05FEB2024|13MAY2024", "5-Feb-24|13-May-24", "2024年2月5日|2024年5月13日"),
                *("February 5th, 2024|May 13th, 2024", "Mon, 05 Feb 2024|Mon, 13 May 2024"),
                *("Feb 5, 2024|2024-05-13", "5 February 2024|13.5.24"),
                "2024-02-05 00:00:00+01|2024-05-13T00:00:00+02:00",
            ]
        ),
        ("2024-02-15|13/05/2024|04/06/2024", "2024-02-15|2024-05-13|2024-06-04"),
        ("13 May 2024|5 June 2024", "2024-05-13|2024-06-05"),
        ("5 Sept 2024|5 Oct 2024", "2024-09-05|2024-10-05"),
        ("1/13/2024 12:00:00 AM|1/13/2024 1:00:00 PM", "2024-01-13 00:00|2024-01-13 13:00"),
        ("13/01/2024|13/01/2024 01:00", "2024-01-13 00:00|2024-01-13 01:00"),
        ("2024011300|2024011323", "2024-01-13 00:00|2024-01-13 23:00"),
        *(
            (written, QUARTERS)
            for written in [
                *("2012 Q1|2013 Q4", "2012Q1|2013q4", "2012-Q1|Q4 2013", "1Q2012|4Q2013"),
                *("20121|20134", "2012.1|2013.4", "2012.0|2013.75"),
            ]
        ),
        ("201201|201202|201203|201204|201301", "2012-01|2012-04|2012-07|2012-10|2013-01"),
        ("2012H1|2012 H2", "2012-01-01|2012-07-01"),
        *(
            (written, MONTHS)
            for written in [
                *("2020M01|2021M10", "2020m1|2021m10", "202001|202110", "2020-01|2021-10"),
                *("2020 Jan|2021 Oct", "January 2020|Oct 2021", "Jan-20|Oct-21", "1/2020|10/2021"),
                *("2020.01|2021.1", "12020|102021"),
            ]
        ),
        ("2020|2020.083|2020.17|2020.9167", "2020-01|2020-02|2020-03|2020-12"),
        *(
            (written, WEEKS)
            for written in [
                *("202053|202101", "2020-W53|2021-W01", "2020W53|2021W1", "2020 W53|W01 2021"),
                "2020-W53-1|2021-W01-1",
            ]
        ),
    ],
)
def test_a_spelling_has_one_format_that_pandas_alone_can_apply(written, meant):
    (form,) = date_formats(cells(written))
    assert [*map(pd.Timestamp, form.read(cells(written)))] == moments(meant)
    assert by_pandas_alone(form, cells(written)) == moments(meant)


@pytest.mark.parametrize(
    "written",
    [
        *("red|green", "A12|B13", "Flat 12, 2024|Flat 13, 2024", "1234-5|2345-6", "Q1_10|Q2_11"),
        *("1.2.10|1.3.11", "3.10.12|3.11.14", "2023.1.2|2024.3.1", "1-2-10|2-1-11"),
        *("10-14|15-19", "1-5|6-10", "2010-14|2015-19", "2008-09|2009-10", "2000-2004|2005-2009"),
        *("1/2|3/4", "11/12|10/12", "1/1000|1/2000", "Jan|Feb", "May 12|June 13", "Jan-01|Jan-31"),
        *("10:30|11:45", "1:00 PM|2:00 PM", "2024-01-05|now", "2024-01-05|2024", "50%|{12}"),
        *("2021-W53|2022-W01", "202153|202201", "20240230|20240301", "42001|42002"),
        "13/02/2024|02/14/2024",
        # A spreadsheet took 11 and 12 January for months, and left the 13th as text.
        "2024-11-01|2024-12-01|13/01/2024",
    ],
)
def test_what_is_no_date_has_no_format(written):
    assert date_formats(cells(written)) == []


@pytest.mark.parametrize("written", ["01/02/2024|03/04/2024", "2024-01-20|01/02/2024", "1022024"])
def test_day_and_month_that_could_be_swapped_give_both_formats(written):
    assert [form.day_first for form in date_formats(cells(written))] == [True, False]


@pytest.mark.parametrize("frequency", ["D", "MS"])
def test_a_short_year_that_may_come_first_is_not_taken_for_the_day(frequency):
    written = pd.Series(
        pd.date_range("2020-01-01", periods=48, freq=frequency).strftime("%y/%m/%d")
    )
    assert "%y/%m/%d" in [form.strptime for form in date_formats(written)]


@pytest.mark.parametrize(
    ("strptime", "written", "meant"),
    [
        ("%Y%V", "202053|202101", WEEKS),
        ("%Y-%W", "2020-52|2021-01", WEEKS),
        ("%Y-%U", "2021-01", "2021-01-03"),
        ("%d%m%Y", "1022024", "2024-02-01"),
        ("%Y-%m-%dT%H:%M:%SZ", "2024-02-05T10:00:00Z", "2024-02-05 10:00"),
        ("%d/%m/%Y %H:%M %z", "05/02/2024 10:00 +0100", "2024-02-05 10:00"),
    ],
)
def test_a_stated_format_reads_weeks_offsets_and_a_lost_zero(strptime, written, meant):
    assert [*map(pd.Timestamp, stated_format(strptime).read(cells(written)))] == moments(meant)
