"""A custom metric's resamples on several cores."""

import os

import pytest

from evalreport.execution.cores import warm_up_fits
from evalreport.execution.pool import Pool

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("resamples")]

METRIC = """
import os, pathlib, time
import numpy as np

def error(y_true, y_pred):
    time.sleep(0.001)
    with open(pathlib.Path(__file__).with_name("calls.log"), "a") as log:
        print(os.getpid(), file=log)
    return float(np.abs(y_true - y_pred).mean()) * {factor}
"""
STUDY = """
datasets.d.builtin = "diabetes"
metrics.error = { function = "team.error", higher_is_better = false }
models.ridge.estimator = "Ridge"

[evaluation]
metrics = ["error"]
split = { folds = 3, repeats = 1 }
baseline = "mean"
learning_curve = false
"""


@pytest.fixture(scope="module")
def two_cores():
    with Pool(2) as pool:
        pool.head_start(warm_up_fits)
        pool.call_apart(os.getpid)
        yield pool


@pytest.mark.parametrize(
    "factor", ["1", f"(1 if os.getpid() == {os.getpid()} else 2)"], ids=["alike", "unlike"]
)
def test_they_give_one_cores_intervals_even_if_a_workers_function_differs(
    project, two_cores, factor
):
    def intervals():
        dataset = project.dataset(STUDY)
        score, (pair,) = dataset.primary("ridge"), dataset.comparisons
        return score.low, score.high, pair.low, pair.high

    project.write("team.py", METRIC.replace("{factor}", factor))
    alone = intervals()
    log, project.pool = project.write("calls.log", ""), two_cores

    assert intervals() == alone
    elsewhere = sum(pid != str(os.getpid()) for pid in log.read_text().split())
    assert (elsewhere > 100) == (factor == "1")
