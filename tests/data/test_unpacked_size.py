"""The limit on what compressed files unpack to, lowered so that small files pass it."""

import bz2
import gzip
import hashlib
import http.server
import io
import lzma
import struct
import tarfile
import threading
import tracemalloc
import zipfile
import zlib

import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest

from evalreport.core import limits
from evalreport.core.errors import Refused
from evalreport.data.io.sources import read_file
from evalreport.data.io.unpacking import at_least
from evalreport.study.schema.datasets import ReadSpec
from tests.data.scores.synthetic_logs import inspect_log, lm_eval_log, save
from tests.users import become

LIMIT = 100_000
PAST = "past the limit of 100,000. "
MODEL = 'models.m.estimator = "DecisionTreeClassifier"\n'


@pytest.fixture(autouse=True)
def _low_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", LIMIT)


def table(rows):
    return pd.DataFrame({"x": range(rows), "note": "n" * 100, "y": ["a", "b"] * (rows // 2)})


def csv(rows):
    return table(rows).to_csv(index=False).encode()


def study(path):
    return f'{MODEL}datasets.d = {{ path = "{path}", target = "y" }}'


def zipped(content, method=zipfile.ZIP_DEFLATED, name="d.csv"):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr(name, content)
    return file.getvalue()


def tarred(content, name="d.csv", **pax):
    entry = tarfile.TarInfo(name)
    entry.size, entry.pax_headers = len(content), pax
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as tape:
        tape.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def written(write, rows, **options):
    write(table(rows), file := io.BytesIO(), **options)
    return file.getvalue()


def understated(archive, start):
    """A zip whose last member claims to hold only `start`, with the checksum of that."""
    forged = bytearray(archive)
    for signature, offset in ((b"PK\3\4", 14), (b"PK\1\2", 16)):
        at = forged.rindex(signature) + offset
        struct.pack_into("<I", forged, at, zlib.crc32(start))
        struct.pack_into("<I", forged, at + 8, len(start))
    return bytes(forged)


PACKED = {
    "d.csv.gz": lambda rows: gzip.compress(csv(rows)),
    "d.csv.bz2": lambda rows: bz2.compress(csv(rows)),
    "d.csv.xz": lambda rows: lzma.compress(csv(rows)),
    "d.csv.zst": lambda rows: pa.compress(csv(rows), "zstd", asbytes=True),
    "deflate.zip": lambda rows: zipped(csv(rows)),
    "bzip2.zip": lambda rows: zipped(csv(rows), zipfile.ZIP_BZIP2),
    "lzma.zip": lambda rows: zipped(csv(rows), zipfile.ZIP_LZMA),
    "d.tgz": lambda rows: gzip.compress(tarred(csv(rows))),
    "d.tar.zst": lambda rows: pa.compress(tarred(csv(rows)), "zstd", asbytes=True),
    "d.tar.xz": lambda rows: lzma.compress(tarred(csv(rows))),
    "misnamed.tar": lambda rows: bz2.compress(tarred(csv(rows))),
    "d.xlsx": lambda rows: written(pd.DataFrame.to_excel, rows, index=False),
    "d.parquet": lambda rows: written(pd.DataFrame.to_parquet, rows),
    "d.feather": lambda rows: written(pd.DataFrame.to_feather, rows, compression="zstd"),
    "parquet.zip": lambda rows: zipped(written(pd.DataFrame.to_parquet, rows), name="d.parquet"),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_file_is_read_within_the_limit_and_refused_past_it(project, name):
    project.write(name, PACKED[name](40))
    assert len(project.experiment(study(name)).dataset.y) == 40

    assert project.write(name, PACKED[name](2_000)).stat().st_size < LIMIT
    (problem,) = project.problems(study(name))
    assert problem.startswith("datasets.d.path: the data unpacks to at least ")
    assert PAST in problem


def test_the_limit_itself_is_within_it(project, monkeypatch):
    project.write("d.csv.gz", gzip.compress(content := csv(40)))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", len(content))
    assert len(project.experiment(study("d.csv.gz")).dataset.y) == 40
    monkeypatch.setattr(limits, "UNPACKED_BYTES", len(content) - 1)
    assert "past the limit" in project.problems(study("d.csv.gz"))[0]


def test_the_exit_status_is_2_and_the_advice_works(project):
    project.write("d.csv.gz", gzip.compress(csv(2_000)))
    refused = project.invoke("check", project.write("study.toml", study("d.csv.gz")))
    assert refused.returncode == 2
    assert f"{PAST}Unpack it" in " ".join(refused.stderr.split())

    project.write("d.csv", csv(2_000))
    assert len(project.experiment(study("d.csv")).dataset.y) == 2_000


def test_a_plain_tar_has_no_limit_even_if_it_begins_as_bzip2_does(project):
    project.write("d.tar", tarred(csv(2_000), "BZh.csv"))
    assert len(project.experiment(study("d.tar")).dataset.y) == 2_000


def test_the_holes_of_a_sparse_file_count(project):
    sparse = {"GNU.sparse.map": "0,4", "GNU.sparse.size": str(2 * LIMIT)}
    project.write("d.tar", tarred(b"x,y\n", **sparse))
    assert PAST in project.problems(study("d.tar"))[0]


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("d.json.gz", lambda content: gzip.compress(content, 1)),
        ("d.zip", lambda content: understated(zipped(content), content[:99])),
        ("d.zip", lambda content: understated(zipped(content, zipfile.ZIP_BZIP2), content[:99])),
        ("d.xlsx", lambda content: understated(zipped(content, name="xl/a.xml"), content[:99])),
    ],
)
def test_a_file_is_refused_before_it_is_held_whatever_size_it_states(
    project, monkeypatch, name, pack
):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limit := 8_000_000)
    path = project.write(name, pack(b"x" * (limit + LIMIT)))
    tracemalloc.start()
    try:
        with pytest.raises(Refused, match="past the limit of 8,000,000"):
            read_file(path, "y", ReadSpec())
        assert tracemalloc.get_traced_memory()[1] < limit / 8
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("stated", "measured", "total"), [(5, [2, 3], 5), (5, [4, 4, 4], 12), (9, [1], 9), (0, [7], 7)]
)
def test_the_larger_of_the_stated_and_the_measured_size_counts(stated, measured, total):
    assert sum(at_least(stated, measured)) == total


@pytest.mark.parametrize("write", [pq.write_table, feather.write_feather])
@pytest.mark.parametrize(
    "column",
    [
        [0.5] * 20_000,
        ["n" * 10_000] * 20,
        pa.array(["n" * 10_000] * 20).dictionary_encode(),
        [["n" * 10_000] * 10] * 2,
        [{"text": "n" * 10_000}] * 20,
    ],
    ids=["numbers", "texts", "categories", "lists", "objects"],
)
def test_a_repeated_value_counts_for_each_row(project, write, column):
    path = project.folder / ("d.parquet" if write is pq.write_table else "d.feather")
    write(pa.table({"y": column}), path, compression="zstd")
    assert path.stat().st_size < LIMIT / 10
    assert PAST in project.problems(study(path.name))[0]


@pytest.mark.parametrize("write", [pq.write_table, feather.write_feather])
def test_measuring_takes_every_kind_of_column_over_several_batches(project, write):
    columns = {
        "y": ["a", "b", None, "a"],
        "empty": pa.nulls(4, pa.string()),
        "lists": [["a"], [], None, ["b", "c"]],
        "objects": [{"tags": ["a"], "n": 1}, None, {"tags": ["b"], "n": 2}, {"tags": [], "n": 3}],
        "maps": pa.array([[("k", "v")], [], [("l", "w")], []], pa.map_(pa.string(), pa.string())),
        "pairs": pa.array([["a", "b"], ["c", "d"]] * 2, pa.list_(pa.string(), 2)),
        "codes": pa.array([1, 2, 1, 2]).dictionary_encode(),
        "bytes": [b"a", b"b", b"c", b"d"],
    }
    path = project.folder / ("d.parquet" if write is pq.write_table else "d.feather")
    batch = "row_group_size" if write is pq.write_table else "chunksize"
    write(pa.table(columns), path, **{batch: 2})
    assert len(read_file(path, "y", ReadSpec()).frame) == 4


@pytest.mark.parametrize(("suffix", "path"), [("csv.gz", "parts/*.csv.gz"), ("parquet", "parts")])
def test_the_files_of_a_glob_or_a_folder_count_together(project, suffix, path):
    project.write(f"parts/1.{suffix}", PACKED[f"d.{suffix}"](600))
    assert len(project.experiment(study(path)).dataset.y) == 600
    project.write(f"parts/2.{suffix}", PACKED[f"d.{suffix}"](600))
    assert PAST in project.problems(study(path))[0]


@pytest.mark.parametrize(
    "text",
    [
        f'{MODEL}datasets.d = {{ path = "d.csv", test_path = "p.csv.gz", target = "y" }}',
        study("d.csv") + '\nmodels.o.predictions = { path = "p.csv.gz" }',
        'datasets.d.task = "scores"\nmodels.m.scores = "p.csv.gz"',
    ],
    ids=["test rows", "predictions", "scores"],
)
def test_other_tables_have_the_limit_too(project, text):
    project.write("d.csv", csv(40))
    project.write("p.csv.gz", gzip.compress(csv(2_000)))
    assert PAST in project.problems(text)[0]


@pytest.mark.parametrize("kind", ["deflate", "zstd", "json", "lm-eval"])
def test_logs_have_the_limit_too(project, kind):
    def logged(transcript):
        log = inspect_log([["C", "I"] * 10], messages=transcript)
        if kind in ("deflate", "zstd"):
            path = save(project, "log.eval", log, zstd=kind == "zstd")
        else:
            plain = save(project, "log.json", log)
            plain = plain if kind == "json" else lm_eval_log(project, [0, 1] * 10, more=transcript)
            path = project.write(f"{plain.name}.gz", gzip.compress(plain.read_bytes()))
        return f'datasets.d.task = "scores"\nmodels.m.scores = "{path.name}"'

    assert len(project.experiment(logged("short")).dataset.y) == 20
    assert PAST in project.problems(logged("long" * 2_000))[0]


@pytest.mark.system
def test_a_download_that_its_server_compressed_is_stopped_and_not_kept(project, monkeypatch):
    become(monkeypatch, downloads := project.folder / "downloads")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Compressing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(gzip.compress(csv(2_000)))

    with http.server.HTTPServer(("127.0.0.1", 0), Compressing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/d.csv"
        sha256 = hashlib.sha256(csv(2_000)).hexdigest()
        try:
            (problem,) = project.problems(
                f'{MODEL}datasets.d = {{ url = "{url}", sha256 = "{sha256}", target = "y" }}'
            )
        finally:
            server.shutdown()
    assert f"{PAST}Download it" in problem
    assert not list(downloads.rglob("evalreport/*"))


def test_a_skops_file_has_the_limit_too(project):
    project.write("d.csv", csv(40))
    project.write("m.skops", zipped(b" " * 2 * LIMIT, name="schema.json"))
    (problem,) = project.problems(
        'models.m.fitted = "m.skops"\n'
        'datasets.d = { path = "d.csv", target = "y", task = "classification" }'
    )
    assert f"{PAST}Save it with joblib." in problem
