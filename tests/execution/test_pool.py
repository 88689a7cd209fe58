"""The same numbers in process, on worker processes and on a Dask cluster that loses a worker."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

import pytest

from evalreport import ClusterError
from evalreport.execution import cluster, fits
from evalreport.execution.cores import MappedFiles, warm_up_fits
from evalreport.execution.pool import Pool
from evalreport.learners import training
from tests.conftest import Project
from tests.inputs.test_environment import environment_after
from tests.inputs.test_traces import Team

pytestmark = pytest.mark.xdist_group("executors")

TEAM = """
import os, time
from pathlib import Path
from sklearn.tree import ExtraTreeClassifier
from settings import LOG, PROCESSES

def processes():
    return len({line.split()[1] for line in Path(LOG).read_text().splitlines()})

class Logged(ExtraTreeClassifier):
    def fit(self, x, y):
        with open(LOG, "a") as log:
            print(os.getppid(), os.getpid(), __file__, file=log)
        # Or the first process could do all the work while the second starts.
        deadline = time.monotonic() + 120
        while processes() < PROCESSES:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        time.sleep(0.05 * (PROCESSES > 1))
        return super().fit(x, y)
"""
STUDY = """
datasets.wine.builtin = "wine"
[evaluation]
split = { folds = 2, repeats = 2 }
explain = true
examples = true
learning_curve.sizes = [0.5, 1]
[models.own]
estimator = "team.Logged"
search = { grid.max_depth = [2, 4], folds = 5 }
[models.sampled]
steps = ["SMOTE", "StandardScaler"]
estimator = "SGDClassifier"
[models.boosting]
estimator = "HistGradientBoostingClassifier"
params.max_iter = 5
[models.halved]
estimator = "DecisionTreeClassifier"
search = { grid.max_depth = [1, 2, 3, 4], method = "halving", min_rows = 15, folds = 2 }
[models.guided]
estimator = "RidgeClassifier"
search = { random.alpha = { low = 0.1, high = 9 }, method = "tpe", candidates = 12, folds = 2 }
[models.blended]
blend = { own = 1, boosting = 2 }
[models.broken]
estimator = "KNeighborsClassifier"
params.n_neighbors = 999
"""


def write_team(project, processes):
    """Gives the log of a model whose fits wait until so many processes have begun one."""
    path = project.write("fits.log", "")
    project.write("settings.py", f"LOG, PROCESSES = {str(path)!r}, {processes}")
    project.write("team.py", TEAM)
    return path


@pytest.fixture(scope="module")
def alone(tmp_path_factory, pool, numbers):
    """The study's numbers from one core."""
    project = Project(tmp_path_factory.mktemp("alone"), pool)
    write_team(project, processes=1)
    return numbers(project.results(STUDY))


class Cluster:
    """A Dask scheduler on loopback. Its workers have a folder and a variable of their own."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, *arguments):
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        line = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", "s.json"]
        env = os.environ | {"KNOB": "theirs"}
        process = subprocess.Popen(line, cwd=self.folder, env=env, stderr=subprocess.DEVNULL)
        self.processes.append(process)

    def living_workers(self):
        return [worker.pid for worker in self.processes[1:] if worker.poll() is None]

    def address(self, workers):
        """The scheduler's address, once it has at least so many workers."""
        from distributed import Client

        for _ in range(workers - len(self.living_workers())):
            self.start("worker", "--nthreads", "1", "--no-nanny")
        deadline, address = time.monotonic() + 120, None
        while address is None:
            assert time.monotonic() < deadline
            time.sleep(0.1)
            with suppress(OSError, ValueError):
                address = json.loads((self.folder / "s.json").read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        return address


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    shared = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        shared.start("scheduler", "--port", "0")
        yield shared
    finally:
        for process in shared.processes:
            process.kill()
            process.wait()


@pytest.mark.system
def test_more_cores_give_the_same_numbers(project, numbers, alone):
    models = alone["datasets"]["wine"]["models"]
    assert [name for name, model in models.items() if model["error"]] == ["broken"]
    log = write_team(project, processes=2)
    with Pool(2) as project.pool:
        project.pool.head_start(warm_up_fits)
        assert numbers(project.results(STUDY)) == alone
    assert len({line.split()[1] for line in log.read_text().splitlines()}) == 2


@pytest.mark.system
def test_a_large_dataset_is_mapped_and_encoded_again_with_the_same_numbers(
    project, numbers, monkeypatch, tmp_path_factory
):
    study = """
    datasets.wine.builtin = "wine"
    evaluation = { split = { folds = 2, repeats = 1 }, explain = true, learning_curve = false }
    [models.linear]
    steps = ["StandardScaler", "PCA"]
    estimator = "LogisticRegression"
    search = { grid = { C = [0.1, 1], "standardscaler.with_std" = [true, false] }, folds = 2 }
    """
    small = numbers(project.results(study))
    monkeypatch.setattr(training, "_LARGE_BYTES", 0)
    assert numbers(project.results(study)) == small

    monkeypatch.setattr(fits, "_LARGE_CELLS", 0)
    monkeypatch.setattr(fits, "_SAFE_ROWS", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("temporary")))
    with Pool(1) as project.pool:
        assert numbers(project.results(study)) == small
        assert len([*folder.glob("*/*")]) == 1
    assert not [*folder.iterdir()]


def test_with_no_room_for_a_file_a_large_dataset_is_sent_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with MappedFiles() as files:
        assert files.stand_in("key", value := [1]) is value


NATIVE = """
import pyarrow
@functools.cache
def value():
    native = sum(int(pyarrow.OSFile(p).read()) for p in (f'{HERE}/a.bin', str(HERE / 'in' / 'b')))
    return native + len(os.environ['KNOB'])
"""


@pytest.mark.system
@pytest.mark.dask
def test_a_cluster_gets_named_files_but_keeps_its_environment(project, dask, monkeypatch):
    monkeypatch.setenv("KNOB", "theirs")
    team = Team(project, "estimator")
    team.write(NATIVE, {"a.bin": "10", "in/b": "100"})
    with Pool(1, dask.address(workers=1)) as project.pool:
        assert team.build() == (116, True)
        team.rests_at(116)
        project.write("in/b", "200")
        assert team.build() == (216, True)
        monkeypatch.setenv("KNOB", "ours")
        assert team.build() == (216, True)
        assert "KNOB had another value on a Dask worker" in team.remarks[0]
        assert environment_after(project, cached=True) == ({"KNOB": "theirs"}, 2)


READER = """
import pkgutil
from pathlib import Path
from sklearn.dummy import DummyRegressor

HERE = Path(__file__).parent
EARLY = int((HERE / "early.txt").read_text())

class Sum(DummyRegressor):
    def predict(self, x):
        late = HERE.parent / "late.txt"
        parts = [*HERE.glob("parts/*"), *[late] * late.exists(), Path({shared!r})]
        total = EARLY + sum(int(part.read_text()) for part in parts)
        return [1000 + total + pkgutil.resolve_name("picked").VALUE] * len(x)
"""


@pytest.mark.system
@pytest.mark.dask
def test_a_cluster_gets_the_files_that_code_asks_for_and_the_cache_sees_them(project, dask):
    shared = project.write("shared.txt", "0")
    project.write("s/reader.py", READER.format(shared=str(shared)))
    for name in ("s/early.txt", "s/parts/a", "s/private.txt"):
        project.write(name, "0")
    project.write("s/picked.py", "VALUE = 0")
    study = project.write(
        "s/s.toml",
        """
        datasets.d.builtin = "diabetes"
        evaluation = { metrics = ["mae"], split.method = "holdout", learning_curve = false }
        models.m.estimator = "reader.Sum"
        """,
    )

    def built():
        results, ran = project.cached(study)
        return results.datasets["d"].primary("m").value, ran

    with Pool(1, dask.address(workers=2)) as project.pool:
        first, _ = built()
        project.write("s/private.txt", "1")
        assert built() == (first, 0)
        edits = ["s/early.txt", "late.txt", "s/parts/a", "s/parts/b", "shared.txt", "s/picked.py"]
        for count, name in enumerate(edits, 1):
            project.write(name, "VALUE = 1" if name.endswith(".py") else "1")
            assert built() == (pytest.approx(first + count), 1), name
        assert built()[1] == 0


@pytest.mark.system
@pytest.mark.dask
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_cluster_gives_the_same_numbers_though_a_worker_is_killed(project, numbers, alone, dask):
    address, workers = dask.address(workers=2), dask.living_workers()
    log, done = write_team(project, processes=2), threading.Event()

    def fits_by(worker):
        return sum(line.startswith(f"{worker} ") for line in log.read_text().splitlines())

    def kill_one_mid_run():
        while min(map(fits_by, workers)) < 3:
            if done.wait(0.02):
                return
        os.kill(workers[0], signal.SIGKILL)

    threading.Thread(target=kill_one_mid_run, daemon=True).start()
    try:
        with Pool(1, address) as project.pool:
            assert numbers(project.results(STUDY)) == alone
    finally:
        done.set()
    assert 3 <= fits_by(workers[0]) < fits_by(workers[1])
    assert os.waitid(os.P_PID, workers[0], os.WEXITED | os.WNOHANG | os.WNOWAIT)
    assert f" {project.folder}" not in log.read_text(), "the workers ran a shipped copy of the code"


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="Check that it is running"):
            cluster.connect(f"tcp://127.0.0.1:{ours.getsockname()[1]}")


class Filling:
    """Adds a key to its owner as it is pickled, as a cached property on another thread may."""

    def __init__(self, owner):
        self.owner = owner

    def __reduce__(self):
        self.owner.setdefault("cached", 1)
        return int, ()


@pytest.mark.system
def test_work_that_changes_while_it_is_pickled_still_reaches_its_worker():
    work = {"first": None, "last": None}
    work["first"] = Filling(work)
    with Pool(2) as pool:
        assert pool.attempt(sorted, work) == ["cached", "first", "last"]


@pytest.mark.system
def test_a_worker_has_a_standard_input_even_if_joblib_starts_it():
    import joblib  # noqa: F401

    with Pool(2) as pool:
        assert pool.attempt(os.fstat, 0) is not None
