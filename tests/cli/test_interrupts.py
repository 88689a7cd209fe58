import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc"),
]

HANGS = """
import pathlib, subprocess, time
class Hangs:
    def fit(self, x, y):
        subprocess.Popen(["sleep", "600"])
        pathlib.Path(__file__).with_name("fitting").touch()
        time.sleep(600)
    def predict(self, x): ...
"""
IN_A_WORKER = """
[datasets.d]
builtin = "iris"
task = "classification"
[models.m]
estimator = "team.Hangs"
"""
# libsvm never converges here, and stays in C all the while.
IN_PROCESS = """
[datasets.d]
builtin = "breast_cancer"
[models.m]
estimator = "SVC"
params = { kernel = "poly", gamma = 10, C = 1e9, tol = 1e-300 }
"""


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink() == folder:
                found.append(int(process.name))
    return found


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def start(project):
    def started(study):
        project.write("team.py", HANGS)
        project.keep_script()
        path = project.write("study.toml", study)
        build = subprocess.Popen(
            [sys.executable, "-m", "evalreport", "build", path],
            cwd=project.folder,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        assert "fits" in build.stderr.readline()
        return build

    yield started
    for pid in processes_in(project.folder):
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("moment", ["in process", "as a worker starts", "in a worker"])
def test_ctrl_c_ends_a_fit_quietly_and_leaves_no_process(project, start, moment):
    build = start(IN_PROCESS if moment == "in process" else IN_A_WORKER)
    if moment == "in a worker":
        wait_for((project.folder / "fitting").exists)
    elif moment == "as a worker starts":
        wait_for(lambda: len(processes_in(project.folder)) > 3)
    else:
        time.sleep(0.5)
    # As a terminal does, to the whole group.
    os.killpg(build.pid, signal.SIGINT)
    _, said = build.communicate(timeout=60)
    assert (build.returncode, said) == (130, "Interrupted.\n")
    wait_for(lambda: not processes_in(project.folder), 30)
    assert not (project.folder / "site").exists()


def test_workers_do_not_outlive_a_killed_build(project, start):
    build = start(IN_A_WORKER)
    wait_for((project.folder / "fitting").exists)
    build.kill()
    build.communicate(timeout=60)
    wait_for(lambda: not processes_in(project.folder), 30)
