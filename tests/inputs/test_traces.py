"""A cached number follows all that users' code read or imported as it ran.

Each study's code computes a number, `value()`. As a metric it is the score, and so passes through
a dataset's results. As a model's answer it passes through single fits, in a worker.
"""

import base64
import hashlib
import importlib
import operator
import os
import py_compile
import shutil
import sqlite3
import sys
import textwrap
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.compiler.build import evaluate
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.execution.pool import Pool
from evalreport.usercode import tracing, versions

TEAM = """
import functools, importlib, os, pickle, pkgutil, pydoc, runpy, sqlite3, tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import numpy as np
from sklearn.dummy import DummyRegressor

HERE = Path(__file__).parent

def number(name):
    return int((HERE / name).read_text())

{code}

def metric(truth, guess):
    return value()

class Model(DummyRegressor):
    def predict(self, x):
        return [1 + value()] * len(x)

def factory():
    return DummyRegressor(strategy="constant", constant=1 + value())
"""
STUDY = """
datasets.d = {{ path = "d.csv", target = "y", task = "regression" }}
evaluation = {{ metrics = {metrics}, split = {{ folds = 2, repeats = 1 }}, learning_curve = false }}
"""
USES = {
    "metric": 'metrics.own = { function = "team.metric", higher_is_better = true }\n'
    'models.m.estimator = "DummyRegressor"',
    "estimator": 'models.m.estimator = "team.Model"',
    "factory": 'models.m.factory = "team.factory"',
}


class Team:
    """A study whose score is `value()`: on targets of 0 and 1, an answer 1 + v errs by v + ½."""

    def __init__(self, project, use):
        self.project, self.use, self.metrics = project, use, ["own" if use == "metric" else "mae"]
        self.study = STUDY

    def here(self):
        """Keeps a metric in this process alone, since no baseline is then chosen by it."""
        if self.use == "metric":
            self.study = STUDY.replace("learning_curve", 'baseline = "mean", learning_curve')
        return self

    def write(self, code, files=None, more=""):
        self.project.write("d.csv", "x,y\n" + "".join(f"{n},{n % 2}\n" for n in range(20)))
        self.project.write("team.py", TEAM.format(code=textwrap.dedent(code)))
        self.more = more
        for name, text in (files or {}).items():
            self.project.write(name, text)

    def build(self):
        """The value, and whether it was computed: by any fit, or by the analysis for a metric."""
        text = self.study.format(metrics=self.metrics) + USES[self.use] + "\n" + self.more
        cache, progress = Cache(self.project.folder / ".evalreport"), Progress()
        self.remarks = []
        progress.remark = self.remarks.append
        (evaluations,) = load(self.project.write("study.toml", text), cache)
        self.analysed = evaluations[0].result is None
        dataset = evaluate(evaluations, self.project.pool, cache, progress).datasets["d"]
        assert dataset.models["m"].error is None
        self.ran, score = progress.ran, dataset.primary("m").value
        if self.use == "metric":
            return round(score, 6), self.analysed
        return round(score - 0.5, 6), self.ran > 0

    def rests_at(self, value):
        """Unchanged, the results are reused; and with another metric, the fits are."""
        assert self.build() == (value, False)
        assert not self.analysed
        self.metrics = [self.metrics[0], *["rmse"] * (len(self.metrics) == 1)]
        assert (self.build()[0], self.ran) == (value, 0)


@pytest.fixture(params=["metric", "estimator"])
def team(project, request):
    return Team(project, request.param)


@pytest.fixture
def model(project):
    return Team(project, "estimator")


@pytest.fixture
def elsewhere(project, monkeypatch):
    """Puts a folder on the path, here and in a worker of its own."""
    before = set(sys.modules)

    def add(name):
        (folder := project.folder / name).mkdir(parents=True, exist_ok=True)
        monkeypatch.syspath_prepend(folder)
        return folder

    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    with Pool(1) as project.pool:
        yield add
    for name in {"helper", "kit"} - before:
        sys.modules.pop(name, None)


READERS = {
    "at import": "N = number('n')\ndef value(): return N",
    "on each call": "def value(): return number('n')",
    "once, memoised": "@functools.cache\ndef value(): return number('n')",
    "by a library": "def value(): return int(np.loadtxt(HERE / 'n'))",
    "on a thread": """
        @functools.cache
        def value():
            with ThreadPoolExecutor() as threads:
                return int(threads.submit(np.loadtxt, HERE / 'n').result())
    """,
    "open for writing too": """
        def value():
            with open(HERE / 'n', 'r+') as file:
                return int(file.read())
    """,
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("how", READERS)
def test_an_edit_to_a_file_that_code_reads_is_seen(project, use, how):
    team = Team(project, use)
    team.write(READERS[how], {"n": "1"})
    assert team.build() == (1, True)
    project.write("n", "2")
    assert team.build() == (2, True)
    project.write("n", "2")
    project.write("unread", "3")
    team.rests_at(2)


@pytest.mark.parametrize(
    "code",
    [
        "def value(): return 2 if (HERE / 'n').exists() else 1",
        "def value(): return 2 if os.path.isfile(HERE / 'n') else 1",
        "def value(): return 1 + len([*HERE.glob('n*')])",
        "def value(): return 1 + len([*HERE.rglob('n')])",
        "def value():\n  try: return number('n')\n  except FileNotFoundError: return 1",
    ],
)
def test_a_file_that_comes_or_goes_is_seen(project, team, code):
    team.write(code)
    assert team.build() == (1, True)
    file = project.write("n", "2")
    assert team.build() == (2, True)
    team.rests_at(2)
    file.unlink()
    assert team.build() == (1, True)


def test_a_relative_path_is_taken_from_the_working_folder(project, monkeypatch):
    team = Team(project, "metric")
    team.write("def value(): return int(Path('n').read_text())", {"a/n": "1", "b/n": "2"})
    for folder, value in (("a", 1), ("b", 2)):
        monkeypatch.chdir(project.folder / folder)
        assert team.build() == (value, True)


def test_a_database_is_a_file(project, team):
    team.write("""
        @functools.cache
        def value():
            return sqlite3.connect(HERE / 'n.db').execute('pragma user_version').fetchone()[0]
    """)
    for value in (1, 2):
        with closing(sqlite3.connect(project.folder / "n.db")) as database:
            database.execute(f"pragma user_version = {value}")
        assert team.build() == (value, True)
    team.rests_at(2)


@pytest.mark.parametrize(
    "reach",
    [
        "pkgutil.resolve_name('helper').VALUE",
        "importlib.import_module('helper').VALUE",
        "__import__('helper').VALUE",
        "pydoc.locate('helper.VALUE')",
        r"pickle.loads(b'chelper\nVALUE\n.')",
        "runpy.run_path(str(HERE / 'helper.py'))['VALUE']",
    ],
)
@pytest.mark.parametrize("imported_by_another", [False, True])
def test_an_edit_to_a_module_that_is_picked_at_run_time_is_seen(
    project, team, reach, imported_by_another
):
    helper = "from deeper import VALUE\nfrom sklearn.dummy import DummyRegressor as Other"
    more = 'models.a.estimator = "helper.Other"' * imported_by_another
    code = f"@functools.cache\ndef value(): return {reach}"
    team.write(code, {"helper.py": helper, "deeper.py": "VALUE = 1"}, more)
    assert team.build() == (1, True)
    project.write("deeper.py", "VALUE = 2")
    assert team.build() == (2, True)
    team.rests_at(2)


def test_a_module_that_was_sought_in_vain_and_now_exists_is_seen(project, team):
    team.write("""
        def value():
            try: return pkgutil.resolve_name('helper').VALUE
            except ImportError: return 1
    """)
    assert team.build() == (1, True)
    project.write("helper.py", "VALUE = 2")
    assert team.build() == (2, True)


def test_an_edit_refits_only_the_models_whose_code_used_the_file(project, model):
    other = "import shared\nfrom sklearn.dummy import DummyRegressor as Model"
    more = 'models.a.estimator = "other.Model"\nmodels.z.estimator = "Ridge"'
    model.write("def value(): return number('n')", {"n": "1", "other.py": other}, more)
    project.write("shared.py", "")
    model.build()
    project.write("n", "2")
    assert (model.build()[0], model.ran) == (2, 2)
    model.write("import shared\ndef value(): return 3", more=more)
    model.build()
    project.write("other.py", f"{other}\nEDITED = True")
    assert (model.build(), model.ran) == ((3, True), 2)


def test_a_file_that_another_model_memoised_counts_for_both(project, model):
    use = "from memo import load\ndef value(): return int(load(HERE / 'n'))"
    memo = "import functools, numpy\nload = functools.cache(numpy.loadtxt)"
    model.write(use, {"n": "1", "memo.py": memo}, 'models.a.estimator = "twin.Model"')
    shutil.copy(project.folder / "team.py", project.folder / "twin.py")
    model.build()
    project.write("n", "2")
    assert (model.build()[0], model.ran) == (2, 4)


WRITERS = {
    "a log": "with open(HERE / 'log', 'a') as log: print(os.urandom(4), file=log)",
    "a log with a header": """
    (HERE / 'logs').mkdir(exist_ok=True)
    with open(HERE / 'logs/log', 'a' if (HERE / 'logs/log').exists() else 'w') as log:
        log.write('x')
    """,
    "a counter": """
    runs = number('runs') if (HERE / 'runs').exists() else 0
    (HERE / 'runs').write_text(str(runs + 1))
    """,
    "numbered runs": """
    os.makedirs(HERE / 'runs', exist_ok=True)
    (HERE / 'runs' / str(len(os.listdir(HERE / 'runs')))).write_text('')
    """,
    "a scratch file": """
    (HERE / 'scratch').write_bytes(os.urandom(8))
    (HERE / 'scratch').read_bytes()
    """,
    "temporary files": """
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as file:
        np.save(f'{folder}/date', os.urandom(8)), os.link(f'{folder}/date.npy', f'{folder}/date')
        Path(folder, 'date').read_bytes(), Path(file.name).read_text(), os.listdir(folder)
    """,
    "a database of runs": """
    with sqlite3.connect(HERE / 'runs.db') as runs:
        runs.execute('create table if not exists runs (x)').execute('insert into runs values (1)')
    """,
}


@pytest.mark.parametrize("what", WRITERS)
def test_what_code_writes_costs_at_most_one_more_build(project, team, what):
    writing = textwrap.indent(textwrap.dedent(WRITERS[what]), "    ")
    # A metric is called thousands of times.
    once = "@functools.cache\n" * (team.use == "metric")
    team.write(f"{once}def value():\n{writing}\n    return number('n')", {"n": "1"})
    team.build(), team.build()
    assert team.build() == team.build() == (1, False)
    assert not team.analysed
    project.write("n", "2")
    assert team.build() == (2, True)
    assert team.build() == (2, False)


@pytest.mark.parametrize(
    "code",
    [
        "if not (HERE / 'n').exists(): (HERE / 'n').write_text('1')\nN = number('n')",
        "N = number('n') if (HERE / 'n').exists() else 1\n"
        "with open(HERE / 'n', 'a') as n: n.write(' ' if n.tell() else '1')",
    ],
)
@pytest.mark.parametrize("builds", [1, 3])
def test_your_edit_to_a_file_that_the_code_writes_too_is_seen(project, team, code, builds):
    team.write(f"{code}\ndef value(): return N")
    assert [team.build()[0] for _ in range(builds)] == [1] * builds
    project.write("n", "2")
    assert team.build() == (2, True)


def test_a_file_that_others_change_during_a_build_is_named_and_nothing_is_kept(project, model):
    code = "@functools.cache\ndef value(): return (number('n'), os.system(f'echo 2 > {HERE}/n'))[0]"
    model.write(code, {"n": "1"}, 'models.m.version = "1"')
    assert model.build() == (1, True)
    assert f"{project.folder / 'n'} is not as it was when the code read it" in model.remarks[0]
    assert model.build() == (2, True)


@pytest.mark.parametrize("name", ["n", "conf/n", "../n"])
@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_moved_cache_hits_and_follows_the_files_in_its_new_place(project, team, name, move):
    root = project.folder
    project.folder = root / "old/study"
    team.write(f"def value(): return number({name!r})", {name: "1"})
    team.build()
    move(root / "old", root / "new", copy_function=shutil.copyfile)
    project.folder = root / "new/study"
    team.rests_at(1)
    project.write(name, "2")
    assert team.build() == (2, True)


def test_a_copied_study_still_follows_a_path_that_its_code_spells_out(project, team):
    root = project.folder
    project.folder = root / "old"
    team.write(f"def value(): return number({str(root / 'old/n')!r})", {"n": "1"})
    team.build()
    project.folder = shutil.copytree(root / "old", root / "new")
    (root / "old/n").write_text("2")
    assert team.build() == (2, True)


@settings(max_examples=8)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([None, 0, 1, 2])), max_size=5))
def test_after_any_run_of_edits_to_files_the_value_is_that_of_the_files(project, team, edits):
    # Which file counts depends on the others. The cache stays from example to example.
    team.write("""
        @functools.cache
        def value():
            names = sorted(os.listdir(HERE / 'in'))
            return number(f'in/{names[number(f"in/{names[0]}") % len(names)]}') if names else 0
    """)
    (folder := project.folder / "in").mkdir(exist_ok=True)
    for name, value in edits:
        (folder / name).unlink(missing_ok=True)
        if value is not None:
            (folder / name).write_text(str(value))
        values = [int(file.read_text()) for file in sorted(folder.iterdir())]
        assert team.build()[0] == (values[values[0] % len(values)] if values else 0)


@pytest.mark.system
def test_a_helper_on_the_path_is_followed_through_quick_edits_and_what_it_read(team, elsewhere):
    source = "import pathlib\nVALUE = {} + int(pathlib.Path(__file__).with_name('n').read_text())"
    folder = elsewhere("lib")
    team.here().write("from helper import VALUE\ndef value(): return VALUE")
    (folder / "n").write_text("0")
    for value in (1, 2):
        (folder / "helper.py").write_text(source.format(value))
        os.utime(folder / "helper.py", (0, 0))
        if value == 1:
            py_compile.compile(str(folder / "helper.py"))
        assert team.build() == (value, True)
    # Now the helper is imported already, and opens nothing.
    team.write("from helper import VALUE\ndef value(): return +VALUE")
    assert team.build() == (2, True)
    team.rests_at(2)
    (folder / "n").write_text("5")
    assert team.build() == (7, True)


def test_results_are_not_kept_if_the_caller_imported_a_module_first(project, elsewhere):
    (elsewhere("lib") / "helper.py").write_text("VALUE = 1")
    importlib.invalidate_caches()
    importlib.import_module("helper")
    team = Team(project, "metric").here()
    team.write("from helper import VALUE\ndef value(): return VALUE")
    assert team.build() == team.build() == (1, True)
    assert "helper was imported before the build" in team.remarks[0]


def install(folder, source, *, record=True):
    """Puts a distribution in a folder as an installer does, always at version 1."""
    (info := folder / "kit-1.dist-info").mkdir(exist_ok=True)
    (folder / "kit.py").write_text(source)
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    (info / "METADATA").write_text("Name: kit\nVersion: 1\n")
    (info / "top_level.txt").write_text("kit\n")
    checksum = base64.urlsafe_b64encode(hashlib.sha256(source.encode()).digest()).decode()
    local = (
        f"../../bin/kit,sha256={os.urandom(4).hex()},1\nkit-1.dist-info/INSTALLER,{id(checksum)},1"
    )
    if record:
        (info / "RECORD").write_text(f"kit.py,sha256={checksum},{len(source)}\n{local}\n")


@pytest.mark.system
@pytest.mark.parametrize(
    ("team", "reach", "record"),
    [
        ("estimator", "import kit", True),
        ("metric", "kit = pkgutil.resolve_name('kit')", True),
        ("metric", "import kit", False),
    ],
    indirect=["team"],
)
def test_a_package_reinstalled_at_the_same_version_is_seen(
    project, team, elsewhere, monkeypatch, reach, record
):
    folder = elsewhere("site-packages")
    team.here().write(f"{reach}\ndef value(): return kit.VALUE")
    for value, computed in ((1, True), (1, False), (2, True)):
        install(folder, f"VALUE = {value}", record=record)
        # As a new process would start.
        sys.modules.pop("kit", None)
        monkeypatch.setattr(versions, "_first_hashes", {})
        for memo in (versions.version, versions._distributions, versions.environment):
            memo.cache_clear()
        with Pool(1) as project.pool:
            assert team.build() == (value, computed)
    if team.use == "metric":
        # This process still holds the old one, whose numbers must not be kept as the new one's.
        install(folder, "VALUE = 3", record=record)
        cache = Cache(project.folder / ".evalreport")
        before = {entry.key for entry in cache.entries() if entry.kind == "results"}
        assert team.build() == team.build() == (2, True)
        assert (
            {entry.key for entry in cache.entries() if entry.kind == "results"} == before != set()
        )


@pytest.mark.system
def test_an_installed_package_is_followed_to_your_files_but_not_to_the_machines(
    project, elsewhere, monkeypatch
):
    fonts, yours = project.write("home/.cache/fonts", "1"), project.write("n", "1")
    # The worker starts with this home, and this process has started already.
    monkeypatch.setenv("HOME", str(project.folder / "home"))
    monkeypatch.setattr(tracing, "_MACHINE", (str(project.folder / "home/."),))
    monkeypatch.setattr(versions, "_first_hashes", {})
    source = f"open({str(fonts)!r}).close()\nwith open({str(yours)!r}) as n: VALUE = int(n.read())"
    install(elsewhere("site-packages"), source)
    team = Team(project, "metric")
    team.write("import kit\ndef value(): return kit.VALUE")
    team.build()
    fonts.write_text("2")
    assert team.build() == (1, False)
    yours.write_text("2")
    del sys.modules["kit"]
    assert team.build() == (2, True)


@pytest.mark.parametrize("library", ["importlib.metadata", "importlib_metadata"])
def test_asking_for_a_version_reads_no_folder_but_a_plugin_is_followed(project, team, library):
    pytest.importorskip(library)
    team.write(
        f"""
        import {library} as metadata
        metadata.version("joblib")
        def value(): return metadata.EntryPoint("p", "plugin:value", "team").load()()
        """,
        {"plugin.py": "value = lambda: 1"},
    )
    assert team.build() == (1, True)
    project.write("notes.md", "")
    assert team.build() == (1, False)
    project.write("plugin.py", "value = lambda: 2")
    assert team.build() == (2, True)


def test_a_version_that_is_not_an_installed_librarys_is_followed(project, model):
    model.write("from importlib.metadata import version\ndef value(): return int(version('own'))")
    for version in (1, 2):
        project.write("own.dist-info/METADATA", f"Name: own\nVersion: {version}")
        assert model.build() == (version, True)


def test_a_build_leaves_pythons_own_functions_as_they_were(project):
    def functions():
        return os.stat, __import__, importlib.import_module, importlib._bootstrap._gcd_import

    before = functions()
    team = Team(project, "metric")
    team.write("assert os.stat in os.supports_fd\ndef value(): return 1")
    team.build()
    assert all(map(operator.is_, before, functions()))
