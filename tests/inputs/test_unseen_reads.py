"""What Python's own hooks do not show: files that C code opens, connections and processes."""

import os
import pickle
import runpy
import shutil
import socket
import stat
import sys
from contextlib import chdir

import pytest

from evalreport.commands.schema import schema
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.execution.shipment import Shipment
from evalreport.usercode import trace
from tests.inputs.test_traces import Team

# Arrow opens the file in C++, which raises no audit event.
NATIVE = """
import pyarrow
def native(path): return int(pyarrow.OSFile(path).read())
FOLDER, STEM = os.path.dirname(__file__), "w".upper()
@functools.cache
def value(): return {}
"""


@pytest.fixture
def model(project):
    return Team(project, "estimator")


def recalls(project, study):
    """Whether the cache has the results of all its datasets."""
    return all(e.result for e in load(study, Cache(project.folder / ".evalreport"))[0])


def test_a_model_that_xgboost_loads_is_loaded_again(project, case, monkeypatch):
    pytest.importorskip("xgboost")
    study = case("stale-native-file")
    for label, score in (("yes", 0.9), ("no", 0.1)):
        monkeypatch.setattr(sys, "argv", ["save.py", label])
        with chdir(project.folder):
            runpy.run_path("save.py")
        dataset = project.cached(study)[0].datasets["d"]
        assert dataset.models["m"].metrics["accuracy"].value == pytest.approx(score, abs=0.01)
    assert project.cached(study)[1] == 0


@pytest.mark.parametrize(
    ("file", "path"),
    [
        ("W.bin", "FOLDER + '/W.bin'"),
        ("W.bin", "f'{FOLDER}/{STEM}.bin'"),
        ("W.bin", "'%s/%s.bin' % (FOLDER, STEM)"),
        ("kept/W", "'{}/kept/{}'.format(FOLDER, STEM)"),
        ("kept/deep/W", "os.sep.join([FOLDER, 'kept', 'DEEP'.lower(), STEM])"),
        ("W.bin", "FOLDER + os.sep + \"select * from 'W.bin'\".split(chr(39))[1]"),
        ("../W.bin", "os.path.dirname(FOLDER) + '/W.bin'"),
        ("W/W", "str(HERE / STEM / STEM)"),
        ("W/W", "os.fspath(HERE / STEM / STEM)"),
        ("W/W", "os.path.join(FOLDER, STEM, STEM)"),
        ("W/W", "os.environ['WEIGHTS']"),
    ],
)
def test_a_file_that_the_code_names_counts_as_read(project, model, monkeypatch, file, path):
    project.folder /= "study"
    monkeypatch.setenv("WEIGHTS", str(project.folder / file))
    model.write(NATIVE.format(f"native({path})"), {file: "1"})
    assert model.build() == (1, True)
    project.write(file, "2")
    assert model.build() == (2, True)
    project.write(file, "2")
    project.write("unnamed.txt", "")
    model.rests_at(2)


@pytest.mark.parametrize(
    ("key", "fits"), [("params.path = 'w.bin'", 2), ("search.grid.path = ['w.bin']", 2 * (3 + 1))]
)
def test_a_file_that_params_name_counts_for_that_model_alone(project, model, key, fits):
    code = NATIVE.format("0") + (
        "class Loaded(DummyRegressor):\n"
        "    def __init__(self, path=''): super().__init__(); self.path = path\n"
        "    def predict(self, x): return [native(FOLDER + os.sep + self.path)] * len(x)"
    )
    model.write(code, {"w.bin": "1"}, f'models.a.estimator = "team.Loaded"\nmodels.a.{key}')
    model.build()
    project.write("w.bin", "9")
    results, ran = project.cached(project.folder / "study.toml")
    assert (results.datasets["d"].primary("a").value, ran) == (8.5, fits)


def test_a_name_is_also_sought_in_the_working_folder(project, monkeypatch, metric_here):
    team = metric_here
    team.write(NATIVE.format("native('w.bin')"), {"here/w.bin": "1"})
    monkeypatch.chdir(project.folder / "here")
    assert team.build() == (1, True)
    project.write("here/w.bin", "2")
    assert team.build() == (2, True)
    team.rests_at(2)


def test_a_named_file_that_comes_or_goes_is_seen_and_a_moved_one_hits(project, model):
    root = project.folder
    project.folder = root / "old"
    code = "os.path.isdir(FOLDER)\n"
    code += "def tried():\n  try: return native(FOLDER + '/w.bin')\n  except OSError: return 0"
    model.write(NATIVE.format("tried()") + code)
    assert model.build() == (0, True)
    project.write("w.bin", "1")
    assert model.build() == (1, True)
    project.folder = shutil.move(root / "old", root / "new", copy_function=shutil.copyfile)
    model.rests_at(1)
    (project.folder / "w.bin").unlink()
    assert model.build() == (0, True)


def test_a_string_that_names_the_site_or_a_folder_around_the_study_costs_nothing(project, model):
    model.write("def value(): return len(['site', '.', '..', '/', '', str(HERE), '.evalreport'])")
    assert model.build() == (7, True)
    for name in ("site/index.html", "site/study/results.json", "notes.txt"):
        project.write(name, "")
    model.rests_at(7)


@pytest.mark.parametrize(
    "settings", ['{"model": "kept/w.bin"}', "[a]\nmodel = kept/w.bin", "kept/w.bin"]
)
def test_a_file_that_a_file_of_settings_names_counts_as_read(project, model, settings):
    name = "__import__('re').search('ke.*in', (HERE / 'settings').read_text())[0]"
    code = NATIVE.format(f"native(FOLDER + os.sep + {name})")
    model.write(code, {"settings": settings, "kept/w.bin": "1"})
    assert model.build() == (1, True)
    model.rests_at(1)
    project.write("kept/w.bin", "2")
    assert model.build() == (2, True)


def test_a_vast_folder_is_not_gone_through(project, monkeypatch):
    monkeypatch.setattr(trace, "MOST_NAMED_FILES", 2)
    files = [str(project.write(f"many/{name}", "")) for name in "ab"]
    assert trace.Read("named", str(project.folder / "many")).files() == files
    project.write("many/c", "")
    assert trace.Read("named", str(project.folder / "many")).files() == []


def test_a_log_that_the_code_names_costs_no_fit(model):
    model.write("def value(): return print(1, file=open(HERE / 'run.log', 'a')) or 1")
    assert model.build() == (1, True)
    model.rests_at(1)


def test_a_file_that_c_code_writes_in_each_build_is_taken_for_its_output(project, model):
    saving = "pyarrow.OSFile(FOLDER + '/last.bin', 'w').write(os.urandom(4))"
    model.write(NATIVE.format(saving), {"last.bin": ""})
    assert model.build() == (4, True)
    assert "last.bin is not as it was" in model.remarks[0]
    assert [model.build()[1] for _ in range(3)] == [True, False, False]
    project.write("last.bin", "yours")
    assert model.build() == (4, True)


@pytest.mark.parametrize("test", ["exists", "lexists", "isfile", "isdir"])
def test_a_look_for_a_file_is_seen_where_it_never_calls_stat(project, monkeypatch, test):
    # As on Windows from Python 3.12, where these are C functions.
    def native(path, real_stat=os.stat, kind=stat.S_ISDIR if test == "isdir" else bool):
        try:
            return kind(real_stat(path).st_mode)
        except (OSError, ValueError):
            return False

    def is_file(path, real_stat=os.stat):
        return native(path, real_stat, stat.S_ISREG)

    monkeypatch.setattr(os.path, test, is_file if test == "isfile" else native)
    team = Team(project, "metric")
    look = f"os.path.{test}(os.path.dirname(__file__) + os.sep + 'w'.upper())"
    team.write(f"@functools.cache\ndef value(): return int({look})")
    assert team.build() == (0, True)
    project.write("W/inside" if test == "isdir" else "W", "")
    assert team.build() == (1, True)
    team.rests_at(1)


@pytest.fixture
def port():
    """That of a socket of the test's own, which lets others connect."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


CONTACTS = {
    "socket.create_connection(('127.0.0.1', {port})).close()": "opened a connection",
    "subprocess.run([sys.executable, '-S', '-c', ''])": "started a process",
    "os.system('exit')": "started a process",
    "multiprocessing.get_context('spawn').Process(target=int).start()": "started a process",
}
IMPORTS = "import joblib, multiprocessing, platform, socket, subprocess, sys, threadpoolctl\n"


@pytest.mark.system
@pytest.mark.parametrize(
    ("use", "contact"), [*(("estimator", c) for c in CONTACTS), ("metric", next(iter(CONTACTS)))]
)
def test_code_that_reaches_outside_is_reused_only_under_a_version(project, port, use, contact):
    team = Team(project, use)
    code = f"{IMPORTS}@functools.cache\ndef value(): return [{contact.format(port=port)}, 1][1]"
    second = 'datasets.e = { path = "d.csv", target = "y", task = "regression" }\n'
    team.write(code, more=second)
    for _ in range(2):
        assert team.build() == (1, True)
        (remark,) = team.remarks
        assert f"The code of team {CONTACTS[contact]}" in remark
        assert 'version = "1"' in remark
    study = (project.folder / "study.toml").read_text()
    key = {"metric": "higher_is_better = true", "estimator": '"team.Model"'}[use]
    more = {"metric": ', version = "{}"', "estimator": '\nmodels.m.version = "{}"'}[use]
    for version, is_known in (("1", False), ("1", True), ("2", False)):
        path = project.write("study.toml", study.replace(key, key + more.format(version)))
        assert recalls(project, path) == is_known
        assert (project.cached(path)[1] == 0) == is_known


@pytest.mark.system
def test_only_the_fits_that_reach_outside_are_run_again(project, model):
    other = "from sklearn.dummy import DummyRegressor as Model"
    more = 'models.a.estimator = "other.Model"'
    model.write("def value(): return os.system('exit')", {"other.py": other}, more)
    model.build()
    assert (model.build()[0], model.ran) == (0, 2)


@pytest.mark.system
def test_counting_cores_and_joblibs_workers_are_no_contact(model):
    work = "joblib.Parallel(2, backend='loky')([joblib.delayed(int)()] * 2)"
    looks = "joblib.cpu_count(True), threadpoolctl.threadpool_info(), platform.processor()"
    model.write(f"{IMPORTS}@functools.cache\ndef value(): return [{work}, {looks}, 1][-1]")
    assert (model.build(), model.remarks) == ((1, True), [])
    model.rests_at(1)


def test_a_library_that_joblib_calls_is_no_plumbing(metric_here, port):
    call = f"joblib.delayed(urllib3.util.connection.create_connection)(('127.0.0.1', {port}))"
    work = f"joblib.Parallel(1)([{call}])[0].close()"
    metric_here.write(f"import joblib, urllib3\n@functools.cache\ndef value(): return {work} or 1")
    assert metric_here.build() == metric_here.build() == (1, True)


def test_a_loader_may_reach_outside_since_its_table_is_hashed(project, model, port):
    contact = next(iter(CONTACTS)).format(port=port)
    rows = f"def rows(): {contact}; import pandas; return pandas.read_csv('d.csv')"
    more = 'datasets.e = { loader = "team.rows", target = "y", task = "regression" }'
    model.write(f"{IMPORTS}{rows}\ndef value(): return 1", more=more)
    assert (model.build(), model.remarks) == ((1, True), [])
    assert recalls(project, project.folder / "study.toml")


def test_a_cluster_is_not_sent_what_only_the_loader_reads(project, model):
    rows = "def rows(): import pandas; return pandas.read_csv('private.csv')"
    more = 'datasets.e = { loader = "team.rows", target = "y", task = "regression" }'
    private = "x,y\n" + "".join(f"{n},{n % 2}\n" for n in range(20))
    files = {"private.csv": private, "w.bin": "7"}
    model.write(NATIVE.format("native(FOLDER + '/w.bin')") + rows, files, more)
    model.build()
    evaluation = project.prepare(project.folder / "study.toml")[0]
    with evaluation.runner(project.pool, Cache(None), Progress()) as runner:
        parcel = Shipment(runner.store.workload).pack()
    workload, sent, _ = pickle.loads(parcel.partition(b"\n")[2])
    assert ({path.name for path in sent}, workload.environment) == ({"team.py", "w.bin"}, None)


def test_a_version_is_for_code_that_runs_here(project):
    assert "version" in schema()["$defs"]["ModelSpec"]["properties"]
    assert project.problems("""
        datasets.d.builtin = "iris"
        models.m = { predictions = "p.csv", version = "1" }
        metrics.own = { builtin = "f1", version = "1" }
    """) == [
        "models.m: version cannot be used with predictions, which trains nothing.",
        "metrics.own: version is for a function, and there is none.",
    ]
