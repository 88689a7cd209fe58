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

pytestmark = pytest.mark.xdist_group("executors")

TEAM = """
import os, time
from sklearn.ensemble import ExtraTreesClassifier
from settings import LOG

class Logged(ExtraTreesClassifier):
    def fit(self, x, y):
        with open(LOG, "a") as log:
            print(os.getppid(), os.getpid(), __file__, file=log)
        time.sleep(0.05)
        return super().fit(x, y)
"""
STUDY = """
datasets.wine.builtin = "wine"
evaluation = { split.repeats = 2, explain = true, examples = true, learning_curve.sizes = [0.5, 1] }
[models.own]
estimator = "team.Logged"
params.n_estimators = 3
search.grid.max_depth = [2, 4]
[models.sampled]
steps = ["SMOTE", "StandardScaler"]
estimator = "SGDClassifier"
[models.boosting]
estimator = "HistGradientBoostingClassifier"
params.max_iter = 5
[models.halved]
estimator = "DecisionTreeClassifier"
search = { grid.max_depth = [1, 2, 3, 4], method = "halving", min_rows = 30, folds = 2 }
[models.guided]
estimator = "RidgeClassifier"
search = { random.alpha = { low = 0.1, high = 9 }, method = "tpe", candidates = 12, folds = 2 }
[models.broken]
estimator = "KNeighborsClassifier"
params.n_neighbors = 999
"""


@pytest.fixture
def log(project):
    path = project.write("fits.log", "")
    project.write("settings.py", f"LOG = {str(path)!r}")
    project.write("team.py", TEAM)
    return path


@pytest.fixture
def dask(tmp_path_factory):
    """A scheduler's address on loopback, and its two workers, which have a folder of their own."""
    folder, started = tmp_path_factory.mktemp("cluster"), []
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(*arguments):
        line = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", "s.json"]
        started.append(subprocess.Popen(line, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        deadline, address = time.monotonic() + 120, None
        while address is None:
            assert time.monotonic() < deadline
            time.sleep(0.1)
            with suppress(OSError, ValueError):
                address = json.loads((folder / "s.json").read_text())["address"]
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, [worker.pid for worker in started[1:]]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_more_cores_give_the_same_numbers(project, numbers, log):
    alone = numbers(project.results(STUDY))
    models = alone["datasets"]["wine"]["models"]
    assert [name for name, model in models.items() if model["error"]] == ["broken"]
    with Pool(2) as project.pool:
        project.pool.head_start(warm_up_fits)
        log.write_text("")
        assert numbers(project.results(STUDY)) == alone
    assert len({line.split()[1] for line in log.read_text().splitlines()}) == 2


def test_a_large_dataset_is_mapped_and_encoded_again_with_the_same_numbers(
    project, numbers, monkeypatch, tmp_path_factory
):
    study = """
    datasets.wine.builtin = "wine"
    evaluation = { split.repeats = 1, explain = true, learning_curve = false }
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


@pytest.mark.dask
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_cluster_gives_the_same_numbers_though_a_worker_is_killed(project, numbers, log, dask):
    address, workers = dask
    alone, done = numbers(project.results(STUDY)), threading.Event()
    log.write_text("")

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

    with Pool(1, dask[0]) as project.pool:
        first, _ = built()
        project.write("s/private.txt", "1")
        assert built() == (first, 0)
        edits = ["s/early.txt", "late.txt", "s/parts/a", "s/parts/b", "shared.txt", "s/picked.py"]
        for count, name in enumerate(edits, 1):
            project.write(name, "VALUE = 1" if name.endswith(".py") else "1")
            assert built() == (pytest.approx(first + count), 1), name
        assert built()[1] == 0


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="Check that it is running"):
            cluster.connect(f"tcp://127.0.0.1:{ours.getsockname()[1]}")
