"""Files as people save them give the clean file's dataset, or a message that names the cause."""

import csv
import datetime
import functools
import hashlib
import http.server
import io
import threading

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.users import become

HEADER = ["price", "share", "zip", "region", "day", "y"]
ROWS = [
    [
        "" if i == 3 else 1234.5 + 311 * i,
        round(0.013 * i, 3),
        f"{1000 + i % 3 * 9000:05}",
        ["None", "NA", "EU"][i % 3],
        datetime.date(2024, 1, 30) + datetime.timedelta(7 * i % 30),
        ["no", "yes"][i % 2],
    ]
    for i in range(30)
]
MODEL = 'models.m.estimator = "GaussianNB"\n'


def study(more="", path="d.csv"):
    return f'{MODEL}[datasets.d]\npath = "{path}"\ntarget = "y"\n{more}'


def text_of(rows, separator=",", ending="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=ending).writerows(rows)
    return out.getvalue()


def save(project, rows, kind):
    if kind != "xlsx":
        return project.write("d.csv", text_of(rows, kind).encode()).name
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(project.folder / "d.xlsx")
    return "d.xlsx"


def seen(project, text):
    dataset = project.experiment(text).dataset
    return [column.hash for column in dataset.columns.values()], dataset.target_hash


def column(project, cells, separator=",", more=""):
    rows = [["x", "y"], *([cell, "ab"[i % 2]] for i, cell in enumerate(cells * 10))]
    save(project, rows, separator)
    return study(more)


def values(project, *arguments, **options):
    found = project.experiment(column(project, *arguments, **options)).dataset.columns["x"]
    return found.categories or found.values[: len(arguments[0])].tolist()


def german(text):
    return text.translate(str.maketrans(",.", ".,"))


def seen_with_times(project, path):
    return seen(project, study(path=path)), [
        *project.experiment(study('time = "day"', path)).dataset.times
    ]


@pytest.fixture
def clean(project):
    return seen_with_times(project, save(project, [HEADER, *ROWS], ","))


@settings(max_examples=60)
@given(
    kind=st.sampled_from([",", ";", "\t", "|", "xlsx"]),
    notation=st.sampled_from([str, german, lambda text: german(text).replace(".", "\u202f")]),
    price=st.sampled_from(["{}", "{:,}", "${:,.2f}", "{:,.2f} €", "EUR {}"]),
    share=st.sampled_from(["{}", "{:.1%}"]),
    missing=st.sampled_from(["", "NA", "?", "#N/A", "-", "null"]),
    day=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%y"]),
    title=st.sampled_from([[], [["Sales, 2024"], []], [["y"], ["Exported by the shop", "x"]]]),
    case=st.sampled_from([str, str.upper, " {} ".format]),
    gaps=st.booleans(),
)
def test_any_mix_of_habits_gives_the_clean_dataset(
    project, clean, kind, notation, price, share, missing, day, title, case, gaps
):
    rows = [*title, [*map(case, HEADER)]]
    for row in ROWS:
        cost = notation(price.format(row[0])) if row[0] else missing
        cells = [cost, notation(share.format(row[1])), *row[2:4], row[4].strftime(day), row[5]]
        rows += [[f" {cell}" * bool(cell) for cell in cells], [], [""] * 6] if gaps else [cells]
    assert seen_with_times(project, save(project, rows, kind)) == clean


def test_a_bom_and_crlf_in_the_data_and_in_the_study(project):
    save(project, [HEADER, *ROWS], ",")
    clean = seen(project, study())
    project.write("d.csv", text_of([HEADER, *ROWS], ending="\r\n").encode("utf-8-sig"))
    assert (
        seen(project, project.write("s.toml", study().replace("\n", "\r\n").encode("utf-8-sig")))
        == clean
    )


def test_a_workbooks_real_numbers_and_dates_mix_with_typed_ones(project):
    save(project, [HEADER, *ROWS], ",")
    clean, rows = seen(project, study()), [list(row) for row in ROWS]
    rows[0][0], rows[1][1] = "1.234,5", "0,013"
    assert seen(project, study(path=save(project, [HEADER, *rows], "xlsx"))) == clean


@pytest.mark.parametrize(
    ("cells", "separator", "more", "expected"),
    [
        (["1.234", "987"], ",", "", [1.234, 987]),
        (["1.234", "987"], ";", 'read.decimal = ","', [1234, 987]),
        (["1.234", "987"], ";", 'read.thousands = "."', [1234, 987]),
        (["1,234", "987"], ",", 'read.thousands = ","', [1234, 987]),
        (["1,234", "0,5"], ";", "", [1.234, 0.5]),
        (["1,234", "1,23,456"], ",", "", [1234, 123456]),
        (["(5)", "−6", "-$7", "1'000"], ",", "", [-5, -6, -7, 1000]),
        (["12.3%", "0"], ",", "", [0.123, 0]),
        (["-200,0", "1,5"], ";", "read.missing = [-200]", [np.nan, 1.5]),
        (["007", "120"], ",", "", ("007", "120")),
        (["05", "3.5"], ",", "", [5, 3.5]),
        (["None", "NA"], ",", "", ("NA", "None")),
        (["1", "2", "3+"], ",", "", ("1", "2", "3+")),
        (["1,234", "cat", "dog"], ",", "", ("1,234", "cat", "dog")),
    ],
)
def test_a_column_is_read_as(project, cells, separator, more, expected):
    np.testing.assert_equal(values(project, cells, separator, more), expected)


@pytest.mark.parametrize(
    ("cells", "separator", "parts"),
    [
        (["987", "1,234"], ",", ['"1,234" in line 3', "decimal"]),
        (["987", "1.234"], ";", ['"1.234" in line 3', "decimal"]),
        (["1,5", "2,5", "3,5", "4,5", "5.5"], ";", ['"5.5" in line 6']),
        (["5%", "0.3"], ",", ['"0.3" in line 3', "unit"]),
        (["$5", "€6"], ",", ['"€6" in line 3', "unit"]),
        ([*"12345", "five"], ",", ['"five" in line 7', "missing", "categorical"]),
        ([*map(str, range(20)), *["unknown"] * 20], ",", ['"unknown" in line 22']),
        (["1", "inf"], ",", ['"inf" in line 3']),
        (["1", "1e999"], ",", ['"1e999" in line 3']),
        ([*"123456", "07"], ",", ['"07" in line 8', "categorical"]),
    ],
)
def test_a_column_is_refused(project, cells, separator, parts):
    (problem,) = project.problems(column(project, cells, separator))
    assert all(part in problem for part in ['"x"', *parts]), problem


def test_another_column_settles_a_mark(project):
    rows = [["x", "z", "y"], *([f"1.{2 * i:03}", f"{i},5", "ab"[i % 2]] for i in range(20))]
    save(project, rows, ";")
    assert project.experiment(study()).dataset.columns["x"].values[7] == 1014


@pytest.mark.parametrize("kind", [",", "xlsx"])
@pytest.mark.parametrize(
    ("rows", "more", "part"),
    [
        ([["x", "x", "y"], [1, 2, "a"]], "", 'both named "x"'),
        ([HEADER, *ROWS, ["Total", 1, "", "", "", "no"]], "", "32 holds totals"),
        ([["t", "y"], ["01/02/2024", "a"], ["03/04/2024", "b"]], 'time = "t"', "month first"),
        ([["t", "y"], ["1022024", "a"], ["3042024", "b"]], 'time = "t"', "month first"),
        ([["t", "y"], ["13/02/2024", "a"], ["02/14/2024", "b"]], 'time = "t"', "like the rest"),
    ],
)
def test_a_table_is_refused(project, kind, rows, more, part):
    assert part in " ".join(project.problems(study(more, save(project, rows, kind))))


@pytest.mark.parametrize("row", [[1, 2], [*ROWS[0], "extra"]])
def test_a_ragged_row_is_named(project, row):
    save(project, [HEADER, *ROWS[:4], row, *ROWS[4:]], ",")
    assert f"line 6 has {len(row)} cells" in project.problems(study())[0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_by_name(project, encoding):
    project.write("d.csv", text_of([["é", *HEADER[1:]], *ROWS]).encode(encoding))
    assert "encoding" in project.problems(study())[0]
    assert "é" in project.experiment(study(f'read.encoding = "{encoding}"')).dataset.features


@pytest.mark.system
def test_a_url_is_fetched_once_and_held_to_its_hash(project, monkeypatch):
    become(monkeypatch, project.folder / "downloads")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sha = hashlib.sha256((project.folder / save(project, [HEADER, *ROWS], "xlsx")).read_bytes())
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=project.folder)

    def remote(name, sha256):
        address = f"http://127.0.0.1:{server.server_port}/{name}"
        return f'{MODEL}datasets.d = {{ url = "{address}", sha256 = "{sha256}", target = "y" }}'

    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            (problem,) = project.problems(remote("d.xlsx", "0" * 64))
            assert problem.startswith("datasets.d.sha256: ")
            assert sha.hexdigest() in problem
            assert "404" in project.problems(remote("absent.csv", "0" * 64))[0]
            fetched = seen(project, remote("d.xlsx?raw=1", sha.hexdigest()))
        finally:
            server.shutdown()
    assert seen(project, remote("d.xlsx", sha.hexdigest())) == fetched
    assert fetched == seen(project, study(path="d.xlsx"))


def test_a_name_that_a_spreadsheet_wrapped_stays_one_header(project):
    project.write("d.csv", 'Title\n"weight\n(kg)";y\n' + "1,5;a\n2,5;b\n" * 10)

    dataset = project.experiment(
        'datasets.d = { path = "d.csv", target = "y" }\nmodels.m.estimator = "SVC"'
    ).dataset

    assert dataset.columns["weight\n(kg)"].values[:2].tolist() == [1.5, 2.5]


def test_a_row_of_units_under_the_header_is_named_as_a_likely_cause(project):
    save(project, [HEADER, ["$", "", "", "", "", "no"], *ROWS], ",")
    assert "holds units" in project.problems(study())[0]
