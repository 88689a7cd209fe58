"""A fit that takes its process down, or never ends, fails its own model and no other."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from evalreport.execution.fits import Fit
from evalreport.execution.pool import Pool

pytestmark = pytest.mark.xdist_group("isolation")

TEAM = """
import ctypes, json, os, signal, time
from pathlib import Path
from sklearn.tree import DecisionTreeClassifier

class Odd(DecisionTreeClassifier):
    def __init__(self, does="", below=10**9):
        super().__init__(random_state=0)
        self.does, self.below = does, below

    def fit(self, x, y):
        with Path(__file__).with_name(f"{self.does}.log").open("a") as log:
            print(os.getpid(), file=log)
        if len(y) < self.below and self.does:
            getattr(self, self.does)()
        return super().fit(x, y)

    def segfault(self): ctypes.string_at(0)
    def leave(self): os._exit(7)
    def killed(self): os.kill(os.getpid(), signal.SIGKILL)
    def hoard(self): bytearray(2**60)
    def hang(self): time.sleep(600)

    def spawn(self):
        import multiprocessing, subprocess, sys
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert pool.apply_async(abs, [-1]).get(60) == 1
        subprocess.run([sys.executable, Path(__file__).with_name("script.py")], check=True)

    def count(self):
        import joblib, sklearn.ensemble, threadpoolctl
        threads = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
        pids = joblib.Parallel(n_jobs=2)(joblib.delayed(os.getpid)() for _ in range(4))
        with Path(__file__).with_name("threads.log").open("a") as log:
            print(json.dumps([sorted(threads), set(pids) == {os.getpid()}]), file=log)
"""
STUDY = """
[datasets.iris]
builtin = "iris"
[models.fine]
estimator = "team.Odd"
"""
NO_CURVE = "[evaluation]\nlearning_curve = false\n"
FOUR_SPLITS = "split = { folds = 4, repeats = 1 }\n"


def odd(name, extra=""):
    return f'[models.{name}]\nestimator = "team.Odd"\nparams = {{ does = "{name}"{extra} }}\n'


def logged(project, name):
    return (project.folder / f"{name}.log").read_text().splitlines()


@pytest.fixture(autouse=True)
def _team(project):
    project.write("team.py", TEAM)


@pytest.mark.system
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_crash_fails_its_model_alone(project):
    ends = {
        "segfault": "crashed its process: Segmentation fault",
        "leave": "exit code 7",
        "killed": "ran out of memory",
        "hoard": "ran out of memory",
    }
    models = project.dataset(STUDY + NO_CURVE + FOUR_SPLITS + "".join(map(odd, ends))).models
    for name, words in ends.items():
        assert words in models[name].error
        assert len(logged(project, name)) <= 2, "a model that has crashed runs no more splits"
    alone = project.dataset(STUDY + NO_CURVE + FOUR_SPLITS).models
    assert models["fine"].metrics == alone["fine"].metrics
    assert str(os.getpid()) not in logged(project, "")


@pytest.mark.system
def test_a_fit_past_the_timeout_is_stopped_and_fails_a_search(project):
    search = '[models.tuned]\nestimator = "team.Odd"\nsearch.grid.does = ["", "hang"]\n'
    models = project.dataset(f"{STUDY}{NO_CURVE}{FOUR_SPLITS}timeout = 2\n{search}").models
    assert "timeout of 2 s" in models["tuned"].error
    assert (models["fine"].status, models["baseline"].status) == ("ok", "ok")
    (pid,) = logged(project, "hang")
    assert not Path("/proc", pid).exists()


@pytest.mark.system
def test_a_crash_at_one_size_flags_the_curve_and_the_model_stands(project):
    curve = f"[evaluation]\n{FOUR_SPLITS}learning_curve.sizes = [0.1, 0.5, 1.0]\n"
    model = project.dataset(STUDY + curve + odd("leave", ", below = 20")).models["leave"]
    assert model.status == "ok"
    assert [bool(error) for error in model.learning_curve.errors] == [True, False, False]


@pytest.mark.system
def test_a_fit_starts_processes_as_in_plain_python(project):
    project.write("script.py", "import beside")
    project.write("beside.py", "")
    study = STUDY + NO_CURVE + 'split.method = "holdout"\n' + odd("spawn")
    assert project.dataset(study).models["spawn"].error is None


@pytest.mark.system
def test_no_process_runs_a_file_of_the_working_folder_in_place_of_pythons(project):
    project.write("select.py", "open('ran', 'w')")
    start = "from evalreport.execution.pool import Pool; print(Pool(1).attempt(abs, -1))"
    # Like the installed command, this script lies elsewhere.
    line = [sys.executable, project.write("bin/command.py", start)]
    done = subprocess.run(line, cwd=project.folder, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("1", "")
    assert not (project.folder / "ran").exists()


@pytest.mark.system
def test_two_workers_compute_on_one_thread_each(project, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    with Pool(2) as project.pool:
        project.dataset(STUDY + NO_CURVE + odd("count"))
    assert {*logged(project, "threads")} == {json.dumps([[1], True])}


@pytest.mark.parametrize(
    ("model", "evaluation", "safe"),
    [
        ('estimator = "SVC"\nsteps = ["sklearn.decomposition.PCA"]', "", True),
        ('estimator = "SVC"', "timeout = 5", False),
        ('estimator = "team.Odd"', "", False),
        ('estimator = "SVC"\nsteps = ["SMOTE"]', "", False),
        ('estimator = "BaggingClassifier"\nparams.estimator.estimator = "team.Odd"', "", False),
        ('estimator = "SVC"\nparams.kernel.function = "numpy.inner"', "", False),
    ],
)
def test_only_scikit_learn_without_a_timeout_runs_in_the_main_process(
    project, model, evaluation, safe
):
    study = f'[datasets.d]\nbuiltin = "iris"\n[evaluation]\n{evaluation}\n[models.m]\n{model}'
    experiment = project.experiment(study)
    fit = Fit(experiment.models["m"].learner, experiment.outer[0])
    assert experiment.workload.is_safe(fit) is safe
