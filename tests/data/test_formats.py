"""Each format gives the dataset that a CSV does, and any other file a message with its cause."""

import gzip
import io
import json
import pickle
import re
import sqlite3
import tarfile
import warnings
import zipfile
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from scipy.io import arff

from evalreport.commands.init.starter import init
from evalreport.core.errors import Refused
from evalreport.data.io.sources import read_file
from evalreport.data.io.workbook import without_gaps
from evalreport.study.schema.datasets import ReadSpec

TABLE = pd.DataFrame(
    {
        "size": [1.5, np.nan, 3.0, -4.25] * 5,
        "count": range(20),
        "city": ["New York", "NA", "Köln", None] * 5,
        "y": ["no", "yes"] * 10,
    }
)
CSV = TABLE.to_csv(index=False).encode()
LINES = TABLE.to_json(orient="records", lines=True).encode()
ARFF = """% Comments come first.
@RELATION 'a table'
@attribute size REAL
@attribute 'count' integer
@attribute city string
@attribute y {no, 'yes'}
@data
""" + TABLE.to_csv(index=False, header=False, na_rep="?").replace("New York", "'New York'")
QUICK = "[evaluation]\nlearning_curve = false\nsplit = { folds = 2, repeats = 1 }"


def study(path, more="", target="y"):
    dataset = f'[datasets.d]\npath = "{path}"\ntarget = "{target}"\n{more}'
    return f'models.m.estimator = "GaussianNB"\n{dataset}'


def load(project, *arguments, **options):
    return project.experiment(study(*arguments, **options)).dataset


def refusal(project, name, content, more="", target="y"):
    project.write(name, content)
    (problem,) = project.problems(study(name, more, target))
    return problem


def cells(project, name, content, target="y", **read):
    content = content.encode() if isinstance(content, str) else content
    frame = read_file(project.write(name, content), target, ReadSpec(**read)).frame
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name in ("._t.csv", "t.csv"):
            entry = tarfile.TarInfo(name)
            entry.size = len(CSV)
            archive.addfile(entry, io.BytesIO(CSV))


WORKBOOK = written(lambda file: TABLE.to_excel(file, index=False))
PARQUET = written(TABLE.to_parquet)
MAC = {"data/": b"", "__MACOSX/data/._t.csv": b"\0\5\x16\7", "data/.DS_Store": b"\0"}
FILES = {
    "t.arff": ARFF.encode(),
    "t.arff.gz": gzip.compress(ARFF.encode()),
    "t.dta": written(lambda file: TABLE.to_stata(file, write_index=False, version=118)),
    "t.feather": written(TABLE.to_feather),
    "records.json": TABLE.to_json(orient="records", indent=2).encode(),
    "columns.json": TABLE.to_json().encode(),
    "wrapped.json": TABLE.to_json(orient="table", index=False).encode(),
    "lines.json": LINES,
    "T.JSONL.GZ": gzip.compress(LINES),
    "t.jsonl.zst": pa.compress(LINES, "zstd", asbytes=True),
    "t.json.gz": gzip.compress(TABLE.to_json(orient="records").encode()),
    "mac.zip": zipped(**MAC, **{"data/t.csv": CSV}),
    "lines.zip": zipped(**MAC, **{"data/t.jsonl": LINES}),
    "book.zip": zipped(**{"t.xlsx": WORKBOOK}),
    "t.tar.gz": written(tarred),
    "t.parquet.gz": PARQUET,
    "gzipped.parquet.gz": gzip.compress(PARQUET),
    "parquet.zip": zipped(**{"t.parquet.gz": PARQUET}),
    "t.parquet.gzip": PARQUET,
    "newer.xls": WORKBOOK,
    "t.json.csv": CSV,
    "t[1].csv": CSV,
    "quoted.dat": TABLE.to_csv(index=False, sep=" ", na_rep='""', quoting=3, escapechar="~")
    .replace("New~ York", '"New York"')
    .replace('~"', '"')
    .encode(),
    "aligned.txt": TABLE.fillna({"city": ""}).to_string(index=False, na_rep="").encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_format_gives_the_dataset_that_a_csv_does(project, name):
    project.write("clean.csv", CSV)
    project.write(name, FILES[name])
    assert load(project, name).hash == load(project, "clean.csv").hash


@pytest.mark.parametrize("name", FILES)
def test_half_a_file_is_read_or_refused_but_never_raises_anything_else(project, name):
    half = project.write(name, FILES[name][: len(FILES[name]) // 2])
    try:
        rows = len(read_file(half, "y", ReadSpec()).frame)
    except Refused:
        rows = 0
    assert rows < len(TABLE)


def test_arff_is_read_as_scipy_reads_it(project):
    text = (
        "@relation r\n@attribute 'a b' numeric\n@attribute n {1,2,10}\n@attribute y {p,q}\n@data\n"
    )
    text += "".join(
        f"{i / 8 if i % 5 else '?'},{(1, 2, 10)[i % 3]},{'pq'[i % 2]}\n" for i in range(30)
    )
    project.write("t.arff", text)
    theirs, ours = arff.loadarff(io.StringIO(text))[0], load(project, "t.arff").columns
    np.testing.assert_array_equal(ours["a b"].values, theirs["a b"])
    assert ours["n"].spelt.tolist() == theirs["n"].astype(str).tolist()


def test_arff_rows_may_be_sparse_quoted_or_separated_by_tabs(project):
    text = r"""@relation r
@attribute x numeric
@attribute "it's" string
@attribute day date "yyyy-MM-dd"
@attribute y{'a, b',c}
@data
1, 'O\'Hara, "Jo"' , 2024-01-02, c
% a comment
{1 'p, q', 3 c}
{0 2.5}
?	'?'	?	c
"""
    assert cells(project, "t.arff", text) == {
        "x": [1, 0, 2.5, None],
        "it's": ['O\'Hara, "Jo"', "p, q", None, "?"],
        "day": ["2024-01-02", None, None, None],
        "y": ["c", "c", "a, b", "c"],
    }


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("1.5,0,", "1.5,0,0,", "line 8 has 5 cells, and the header has 4"),
        ("1.5,0,", "1.5,zero,", '"zero" in line 8'),
        ("1.5,0,'New York',no", "{9 1}", 'line 8 has "9 1"'),
        ("city string", "city relational", "line 5 is no numeric, nominal, string or date"),
    ],
)
def test_a_bad_arff_line_is_named(project, old, new, part):
    assert part in refusal(project, "t.arff", ARFF.replace(old, new, 1))


def test_a_real_arff_file_is_read_with_its_stray_tabs_and_commas_as_weka_does(project, shared):
    text = (shared / "data/chronic_kidney_disease.arff").read_text()
    project.write("k.arff", text)
    project.write("mended.arff", text.replace(", ,", ","))
    dataset = load(project, "k.arff", target="class")
    assert dataset.hash == load(project, "mended.arff", target="class").hash
    # As its authors describe it.
    assert np.bincount(dataset.y).tolist() == [250, 150]
    assert sum(column.categories is None for column in dataset.columns.values()) == 11
    assert dataset.columns["dm"].categories == ("no", "yes")


def test_statas_value_labels_are_categories_unless_only_some_values_have_one(project):
    frame = pd.DataFrame({"age": [*range(30, 49), 99], "y": [0, 1] * 10})
    labels = {"y": {0: "well", 1: "ill"}, "age": {99: "refused"}}
    frame.to_stata(project.folder / "t.dta", write_index=False, value_labels=labels)
    assert '"refused" in row 20 is not one' in project.problems(study("t.dta"))[0]
    dataset = load(project, "t.dta", 'read.missing = ["refused"]')
    assert list(dataset.task.labels) == ["ill", "well"]
    np.testing.assert_array_equal(dataset.columns["age"].values, [*range(30, 49), np.nan])


RECORDS = [
    {
        "usage": {"cost": i / 4, "tokens": {"in": i % 7}} if i else None,
        "tags": ["a", "b"][: i % 3],
        "result": {"y": "ab"[i % 2]},
    }
    for i in range(20)
]
NESTED = {
    "n.jsonl": "".join(f"{json.dumps(record)}\n" for record in RECORDS).encode(),
    "n.json": json.dumps({"version": 2, "samples": RECORDS}).encode(),
    "n.parquet": written(pd.DataFrame(RECORDS).to_parquet),
    "n.feather": written(pd.DataFrame(RECORDS).to_feather),
}


@pytest.mark.parametrize("name", NESTED)
def test_a_dotted_path_reaches_into_objects_and_lists_break_nothing(project, name):
    path = project.write(name, NESTED[name])
    result = project.dataset(study(name, f'slices = ["tags"]\n{QUICK}', "result.y"))
    assert result.models["m"].status == "ok"
    columns = load(project, name, target="result.y").columns
    assert list(columns) == ["usage.cost", "usage.tokens.in", "tags"]
    np.testing.assert_array_equal(columns["usage.cost"].values, [np.nan, *np.arange(1, 20) / 4])
    assert len(columns["tags"].categories) == 3
    started = init(path, "result.y", project.folder / "new.toml", None, {})
    assert any(remark.startswith('Dropped "tags". Lists') for remark in started.remarks)


def test_an_objects_name_stands_for_its_fields_where_several_columns_may(project):
    project.write("n.jsonl", NESTED["n.jsonl"])
    assert load(project, "n.jsonl", 'drop = ["usage"]', "result.y").features == ("tags",)
    chosen = load(project, "n.jsonl", 'features = ["usage.tokens"]', "result.y")
    assert chosen.features == ("usage.tokens.in",)
    assert 'such as "result.y"' in project.problems(study("n.jsonl", target="result"))[0]
    assert 'mean "result.y"' in project.problems(study("n.jsonl", target="reslt.y"))[0]


_LEAVES = st.none() | st.integers(0, 9) | st.lists(st.integers(), max_size=2)
_OBJECTS = st.recursive(_LEAVES, lambda inner: st.dictionaries(st.sampled_from("abc"), inner))


@settings(max_examples=40)
@given(st.lists(_OBJECTS, min_size=1, max_size=5))
def test_every_value_is_found_at_the_path_that_pandas_gives_it(project, objects):
    records = [{"y": 1, "o": each} for each in objects]
    ours = cells(project, "t.json", json.dumps(records))
    for row, record in enumerate(records):
        (theirs,) = pd.json_normalize([record]).to_dict("records")
        found = {path: column[row] for path, column in ours.items() if column[row] != {}}
        assert {p: v for p, v in found.items() if v is not None} == {
            p: v for p, v in theirs.items() if v is not None
        }


def test_an_object_whose_keys_are_data_stays_one_column(project):
    records = [{"y": 1, "counts": {f"word{i}": 1}} for i in range(500)]
    assert list(cells(project, "t.json", json.dumps(records))) == ["y", "counts"]


def test_half_of_an_emoji_in_json_stays_text(project):
    project.write("t.jsonl", '{"x": "cut \\ud83d", "y": "a"}\n{"x": "é", "y": "b"}\n' * 10)
    assert load(project, "t.jsonl").columns["x"].categories == ("cut \\ud83d", "é")


def test_real_evaluation_logs_are_read_by_path(shared):
    (log,) = (shared / "data/scores").glob("samples_*.jsonl")
    records = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    frame = read_file(log, "doc_id", ReadSpec()).frame
    assert frame["doc.answer"].tolist() == [record["doc"]["answer"] for record in records]
    assert frame["resps"].tolist() == [record["resps"] for record in records]


@pytest.mark.parametrize(
    ("name", "content", "part"),
    [
        ("t.json", '[{"y": 1},\n{"y": 2,}]', "line 2 is not valid JSON"),
        ("t.json", '[{"y": 1}, 2]', "record 2 is not a JSON object"),
        ("t.json", '{"train": [{"y": 1}], "test": [{"y": 2}]}', "loader"),
        ("t.jsonl", '[\n{"y": 1}\n]', "end its name in .json"),
        ("t.jsonl", '{"y": 1, "a.b": 1, "a": {"b": 2}}', '"a.b" is both a key and the path'),
    ],
)
def test_json_of_another_shape_is_refused(project, name, content, part):
    assert part in refusal(project, name, content)


@pytest.mark.parametrize(
    "text",
    [
        "  x    z  y\n1,5   10  a\n  2  200  b\n",
        "Measures of y\tby hand, 2024\n\nx z y\n1,5 \t10 a \n2 200 b\n",
        "x    z    y\n---  ---  -\n1,5  10   a\n2    200  b\n",
    ],
)
def test_runs_of_spaces_separate_cells(project, text):
    assert cells(project, "t.txt", text) == {"x": ["1,5", "2"], "z": ["10", "200"], "y": ["a", "b"]}


def test_a_printed_tables_index_is_a_column_of_its_own(project):
    found = cells(project, "t.txt", TABLE.to_string())
    assert list(found) == ["column 1", *TABLE]
    assert found["city"][:3] == ["New York", "NA", "Köln"]


@pytest.mark.parametrize(
    "text", ["a b y\n1 2 p\n10 20\n3 4 q\n", "a b y\n1 2 p\nNew York 2 q\n3 4 q\n"]
)
def test_a_ragged_row_that_is_not_aligned_is_named(project, text):
    assert "line 3 has" in refusal(project, "t.txt", text)


@pytest.mark.parametrize(
    ("text", "target", "names"),
    [
        ("Predicting y here\nx,y\na b c,1\n", "y", ["x", "y"]),
        ("full name\nAnn Lee\nBo Day\n", "full name", ["full name"]),
        ("x,sale price\n1,very high\n2,very low\n", "price", ["x", "sale price"]),
    ],
)
def test_spaces_in_titles_names_and_cells_are_no_separators(project, text, target, names):
    assert list(cells(project, "t.csv", text, target)) == names


def test_a_real_file_with_spaces_and_no_header_is_read_as_numpy_reads_it(project, shared):
    path, names = shared / "data/heart/hungarian.data", [*"abcdefghijklm", "y"]
    dataset = load(project, path, f"read = {{ columns = {names}, missing = [-9] }}")
    ours = np.column_stack([column.values for column in dataset.columns.values()])
    np.testing.assert_array_equal(np.nan_to_num(ours, nan=-9), np.loadtxt(path)[:, :-1])


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.txt"])
def test_a_mistyped_target_is_suggested_though_the_first_column_has_no_name(project, name):
    table, path = TABLE.rename(columns={"y": "churned"}).dropna(), project.folder / name
    {"t.csv": table.to_csv, "t.xlsx": table.to_excel, "t.txt": table.to_string}[name](path)
    (problem,) = project.problems(study(name, target="chruned"))
    assert 'Did you mean "churned"?' in problem


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        TABLE.to_sql("t", connection)
        return connection.serialize()


BINARY = "but binary"
OTHERS = [
    ("t.db", database(), BINARY),
    ("t.xls", TABLE.to_html().encode(), "a web page"),
    ("t.csv", b"\xef\xbb\xbf\n<!DOCTYPE html><title>Sign in</title>", "a web page"),
    ("t.xls", b'<?xml version="1.0"?><Workbook/>', "XML"),
    ("t.csv", b"%PDF-1.4\n%\xe2\xe3\n1 0 obj\n", "a PDF document"),
    ("t.xls", CSV, "plain text. End its name in .csv"),
    ("t.dta", CSV, "plain text. End its name in .csv"),
    ("t.pkl", pickle.dumps(TABLE), BINARY),
    ("t.npy", written(lambda file: np.save(file, np.eye(2))), BINARY),
    ("t.csv", WORKBOOK, "end its name in that format's suffix"),
    ("t.csv", PARQUET, "end its name in that format's suffix"),
    ("t.csv", gzip.decompress(written(tarred)), BINARY),
    ("t.xlsx", PARQUET, "not be what its suffix says"),
    ("t.txt", LINES, "JSON. End its name in .json"),
    ("t.txt", ARFF.encode(), "End its name in .arff"),
    ("t.rds", gzip.compress(b"X\n\0\0\0\3"), BINARY),
    ("t.bin", np.random.default_rng(0).bytes(2000), BINARY),
    ("t.zip", zipped(**{"a.csv": CSV, "b.csv": CSV}), '"a.csv" and "b.csv"'),
    ("t.zip", zipped(**{"t.sqlite": database()}), "t.sqlite is not"),
    ("t.zip", zipped(**{"t.csv.gz": gzip.compress(CSV)}), "t.csv.gz is packed inside another"),
]


@pytest.mark.parametrize("read", ["", 'read.encoding = "latin-1"'])
@pytest.mark.parametrize(("name", "content", "cause"), OTHERS, ids=[other[0] for other in OTHERS])
def test_another_kind_of_file_gets_its_likely_cause_and_loader(project, name, content, cause, read):
    problem = refusal(project, name, content, read)
    assert cause in problem
    assert "loader" in problem
    # Any bytes would decode as Latin-1, and nearly any as cp1252.
    assert re.findall('encoding = "(.+?)"', problem) in ([], ["utf-16"])


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("x\1y\n1\1a\n", {"separator": "\1"}),
        ("x\1y\né\1a\n", {"separator": "\1", "encoding": "latin-1"}),
        ("x,y\n\x1b[1mok\x1b[0m,a\n", {}),
        ("x,y\n1\0,a\n", {}),
        ("x,y\n中文,a\n", {"encoding": "utf-16-be"}),
    ],
)
def test_text_with_some_control_characters_is_not_taken_for_binary(project, text, read):
    assert cells(project, "t.txt", text.encode(read.get("encoding", "utf-8")), **read)["y"] == ["a"]


def test_a_file_that_git_lfs_has_not_fetched_says_so(project):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
    assert "git lfs pull" in refusal(project, "t.parquet", pointer)


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
@pytest.mark.parametrize("real", ["cp1252", "cp437", "utf-8", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("tried", ["utf8", "windows-1252", "ascii"])
def test_a_wrong_encoding_is_refused_with_advice_that_works(project, name, real, tried):
    # These letters have bytes that cp1252 lacks.
    word = {"utf-8": "Á", "cp437": "ü"}.get(real, "é")
    text = f"word,y\n{word},1\n" if name == "t.csv" else f'{{"word": "{word}", "y": 1}}\n'
    path = project.write(name, text.encode(real))
    if (real, tried) not in (("utf-8", "utf8"), ("cp1252", "windows-1252")):
        with pytest.raises(Refused, match=f"is not {tried} text.*encoding") as refused:
            read_file(path, "y", ReadSpec(encoding=tried))
        advised = re.findall(r'encoding = "(.+?)"', str(refused.value))
        assert {"utf8": "utf-8", "windows-1252": "cp1252"}.get(tried, tried) not in advised
        if tried == "utf8" and real in ("cp1252", "utf-16"):
            assert advised == [real]
    assert read_file(path, "y", ReadSpec(encoding=real)).frame["word"].tolist() == [word]


@pytest.mark.filterwarnings("error:.*load_merged_cells")
def test_of_merged_cells_only_the_first_has_the_value(project):
    book = openpyxl.Workbook()
    for row in (["x", "y"], ["both", "a"], [None, "b"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    assert cells(project, "t.xlsx", written(book.save)) == {"x": ["both", ""], "y": ["a", "b"]}


@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize("stray", ["A1048576", "XFD1048576"])
def test_a_stray_cell_far_down_a_workbook_costs_no_memory_and_keeps_its_row(project, stray, stated):
    book = openpyxl.load_workbook(io.BytesIO(WORKBOOK))
    book.active[stray] = "x"
    book.active["C500000"].number_format = "0.0"
    with zipfile.ZipFile(io.BytesIO(written(book.save))) as saved:
        parts = {name: saved.read(name) for name in saved.namelist()}
    if not stated:
        parts = {name: re.sub(b"<dimension .*?>", b"", part) for name, part in parts.items()}
    path = project.write("t.xlsx", zipped(**parts))

    closed, _ = without_gaps(io.BytesIO(path.read_bytes()))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        sheet = CalamineWorkbook.from_filelike(closed).get_sheet_by_index(0)
    assert sheet.height * sheet.width < 5_000
    assert read_file(path, "y", ReadSpec()).frame.index.tolist() == [*range(2, 22), 1_048_576]
    project.write("clean.csv", CSV)
    features = 'features = ["size", "count", "city"]'
    dataset, clean = (load(project, name, features) for name in ("t.xlsx", "clean.csv"))
    assert (dataset.hash, dataset.metadata.rows_without_target) == (clean.hash, 1)


@pytest.mark.parametrize("real", ["utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("tried", ["utf-8", "utf-16"])
def test_each_refusal_of_wide_text_names_the_encoding_that_reads_it(project, real, tried):
    path = project.write("t.csv", "word,y\nsome,1\n".encode(real))
    with pytest.raises(Refused, match=real):
        read_file(path, "y", ReadSpec(encoding=tried))
