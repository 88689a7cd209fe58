"""A later file's dates keep the meaning that the table gives them, by every route."""

import pandas as pd
import pytest

DAYS = pd.date_range("2022-01-01", periods=60)
MONTHS = pd.date_range("2017-01-01", periods=60, freq="MS")
STRAY = ["01/02/2023", "03/04/2023", "01/25/2023", "05/06/2023", "07/08/2023", "09/10/2023"]
MEANT = ["2023-02-01", "2023-04-03", "2023-01-25", "2023-06-05", "2023-08-07", "2023-10-09"]


def write(project, name, days):
    rows = pd.DataFrame({"day": days, "x": [n * 7 % 11 for n in range(len(days))]})
    project.write(name, rows.assign(y=rows.x + rows.index % 3))


def study(keys):
    return f"""
        evaluation.learning_curve = false
        models.m.estimator = "Ridge"
        [datasets.d]
        path = "t.csv"
        target = "y"
        {keys}
    """


@pytest.mark.parametrize(
    ("table", "keys"),
    [
        (DAYS.strftime("%d/%m/%Y"), 'test_path = "later.csv"'),
        (DAYS.strftime("%d/%m/%Y"), 'external.e = "later.csv"'),
        (DAYS.strftime("%d/%m/%Y"), 'external.e = "later.csv"\ntime = "day"'),
        (DAYS.strftime("%Y-%m-%d"), 'external.e = "later.csv"\nread.day_first = true'),
        (DAYS.strftime("%m/%d/%Y"), 'external.e = { path = "later.csv", read.day_first = true }'),
        (MONTHS.strftime("%d/%m/%Y"), 'test_path = "later.csv"\nread.day_first = true'),
        (
            MONTHS.strftime("%d/%m/%Y"),
            'test_path = "later.csv"\nread.day_first = true\ntime = "day"',
        ),
    ],
)
def test_one_cell_does_not_turn_a_day_first_column_month_first(project, table, keys):
    write(project, "t.csv", table)
    write(project, "later.csv", STRAY)

    (problem,) = project.problems(study(keys))

    assert '"01/25/2023" in line 4' in problem
    assert "Mend the cell" in problem


@pytest.mark.parametrize(
    ("later", "read"),
    [
        (MEANT, "{}"),
        ([*STRAY[:2], MEANT[2], *STRAY[3:]], "{}"),
        (pd.to_datetime(MEANT).strftime("%d %b %Y"), "{}"),
        (pd.to_datetime(MEANT).strftime("%d.%m.%Y"), "{}"),
        (pd.to_datetime(MEANT).strftime("%m/%d/%Y"), "{ day_first = false }"),
    ],
)
def test_another_spelling_that_changes_no_date_is_read(project, later, read):
    write(project, "t.csv", DAYS.strftime("%d/%m/%Y"))
    write(project, "later.csv", later)
    keys = f'external.e = {{ path = "later.csv", read = {read} }}'

    as_feature = project.experiment(study(keys)).dataset.externals["e"]
    as_time = project.experiment(study(keys + '\ntime = "day"')).dataset.externals["e"].timeline

    assert as_feature.columns["day"].spelt.tolist() == MEANT
    assert [as_time.label(rank) for rank in as_time.ranks] == MEANT


def test_a_column_that_shows_its_own_order_keeps_it_in_a_later_file(project):
    write(project, "t.csv", DAYS.strftime("%m/%d/%Y"))
    write(project, "later.csv", ["01/02/2023"] * 6)

    experiment = project.experiment(study('external.e = "later.csv"\nread.day_first = true'))

    assert set(experiment.dataset.externals["e"].columns["day"].spelt) == {"2023-01-02"}


def test_predict_stops_at_the_stray_cell_and_reads_iso(project):
    write(project, "t.csv", DAYS.strftime("%d/%m/%Y"))
    write(project, "stray.csv", STRAY)
    write(project, "iso.csv", MEANT)
    write(project, "own.csv", pd.to_datetime(MEANT).strftime("%d/%m/%Y"))
    project.write("study.toml", study(""))
    assert project.invoke("fit", "study.toml", "--model", "m", "-o", "m.joblib").returncode == 0

    stray, iso, own = (
        project.invoke("predict", "m.joblib", f"{name}.csv") for name in ("stray", "iso", "own")
    )

    assert (stray.returncode, stray.stdout) == (2, "")
    assert "2 January 2023 and not 1 February 2023" in " ".join(stray.stderr.split())
    assert (iso.returncode, iso.stdout) == (0, own.stdout)
