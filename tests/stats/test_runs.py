import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import runs as benchmark
from evalreport.analysis.mistakes import class_report
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.stats.influence import Influences
from evalreport.stats.runs import share_over_runs


def of_table(table):
    """The influences on the mean of a table of runs by rows."""
    rows = table.shape[1]
    by_run = (table - table.mean(axis=1, keepdims=True)) / np.sqrt(rows * (rows - 1))
    return Influences.of_runs(table.mean(axis=1), [Influences(run, rows - 1) for run in by_run])


def test_the_variance_is_that_of_a_two_way_analysis_of_variance():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(4, 50)) + rng.normal(size=(4, 1)) + rng.normal(size=50)
    of_runs, of_rows = table.mean(axis=1), table.mean(axis=0)
    residual = ((table - of_runs[:, None] - of_rows + table.mean()) ** 2).sum() / (3 * 49)
    expected = of_runs.var(ddof=1) / 4 + of_rows.var(ddof=1) / 50 - residual / 200
    assert of_table(table).variance.value == pytest.approx(expected)


def test_a_difference_is_the_mirror_of_its_reverse():
    rng = np.random.default_rng(0)
    a, b = (of_table(rng.normal(size=(3, 50)) + luck) for luck in ([[0], [0], [5]], 0))
    assert (a - b).variance.skew == pytest.approx(-(b - a).variance.skew)
    assert (a - b).variance.skew > 0.3


def test_two_runs_that_agree_leave_more_doubt_than_their_rows():
    first = np.random.default_rng(0).normal(size=50)
    variance = of_table(np.array([first, first[::-1]])).variance
    assert variance.luck == 0
    assert variance.df < 5


def test_a_share_counts_rows_once_and_the_spread_of_runs():
    hits = np.arange(200) < np.array([[100], [100], [100]])
    assert share_over_runs(hits, None, np.ones(200)).size == pytest.approx(199)
    hits = np.arange(200) < np.array([[40], [100], [160]])
    share = share_over_runs(hits, None, np.ones(200))
    assert (share.value, share.size) == pytest.approx((0.5, 0.25 / (0.09 / 3)), rel=0.03)


@settings(max_examples=40)
@given(st.integers(2, 6), st.integers(2, 5), st.integers(0, 1000))
def test_a_mean_confusion_matrix_is_within_a_row_of_the_mean_and_adds_up(classes, runs, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, classes, 30)
    answers = np.where(
        rng.random((runs, 30)) < rng.random(), y, rng.integers(0, classes, (runs, 30))
    )
    truth = Truth(y, tuple(range(classes)))
    report = class_report(truth, Prediction.of_runs([*map(Prediction, answers)]))
    mean = np.zeros((classes, classes))
    np.add.at(mean, (np.tile(y, runs), answers.ravel()), 1 / runs)
    confusion = np.array(report.confusion)
    assert confusion.sum(axis=1).tolist() == truth.class_rows.tolist()
    assert confusion.min() >= 0
    assert np.abs(confusion - mean).max() < 1.5
    assert (confusion.trace() == 30) == (answers == y).all()


def test_three_runs_hold_the_truth_where_one_does_not():
    judged = benchmark.simulate(benchmark.Seeded("RMSE", (3, 3), 0.3, rows=300), 150, seed=0)
    assert judged.misses[0] <= 0.07
    assert judged.misses[3] > 0.3
