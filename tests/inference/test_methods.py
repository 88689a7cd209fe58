"""The rules that the calibration benchmark chose, each against a calculation by hand."""

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import KFold, RepeatedKFold, TimeSeriesSplit

from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design
from evalreport.inference.scores import Scorer
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.stats import intervals
from evalreport.tasks.classification import Binary
from evalreport.tasks.regression import Regression

BINARY = Binary((0, 1), 1)
NUMBER = Regression()
ROWS = np.arange(200)
HOLDOUT = Splits("holdout", (Split(ROWS[:0], ROWS),))


def judged(name, y, a, b, splits, groups=None, method="auto"):
    target = NUMBER if y.dtype == float else BINARY
    scorer, metric = (
        Scorer(Design(target.truth(y, groups=groups), splits, 0.95, 0)),
        target.metric(name),
    )
    answers = {
        model: [Prediction(values[s.test]) for s in splits.splits]
        for model, values in {"a": a, "b": b}.items()
    }
    (pair,) = compare(scorer, Family("f", (("a", "b"),), metric, method), answers)
    return scorer.score(metric, answers["a"]), pair


def half_width_of_mae_gap(splits, credited, ratio, groups=None):
    y, a, b = np.random.default_rng(0).normal(size=(3, len(ROWS)))
    gaps = [(abs(y - a) - abs(y - b))[s.test].mean() for s in splits.splits]
    error = np.sqrt((1 / credited + ratio) * np.var(gaps, ddof=1))
    _, pair = judged("mae", y, a, b, splits, groups, "capped_t")
    return pair.high - pair.difference, stats.t.ppf(0.975, credited - 1) * error


@pytest.mark.parametrize(
    ("folds", "repeats", "groups", "credited"),
    [(3, 4, None, 6), (5, 3, None, 10), (10, 3, None, 15), (10, 1, None, 10), (5, 3, ROWS, 6)],
)
def test_repeats_count_as_few_more_splits(folds, repeats, groups, credited):
    made = RepeatedKFold(n_splits=folds, n_repeats=repeats, random_state=0).split(ROWS)
    splits = Splits("kfold", tuple(Split(*each) for each in made), repeats)
    found, expected = half_width_of_mae_gap(splits, credited, 1 / (folds - 1), groups)
    assert found == pytest.approx(expected)


def test_a_difference_over_time_is_corrected_by_the_largest_training_set():
    splits = Splits("time", tuple(Split(*each) for each in TimeSeriesSplit(4).split(ROWS)))
    found, expected = half_width_of_mae_gap(splits, 4, 40 / 160)
    assert found == pytest.approx(expected)


def test_pooled_folds_are_less_certain_than_one_fit_with_the_same_predictions():
    y = (ROWS < 60).astype(int)
    a, b = np.where(np.random.default_rng(0).random((2, len(y))) < 0.7, y, 1 - y)
    unshuffled = Splits("kfold", tuple(Split(*each) for each in KFold(5).split(ROWS)))
    score, pooled = judged("balanced_accuracy", y, a, b, unshuffled, method="capped_t")
    _, one_fit = judged("balanced_accuracy", y, a, b, HOLDOUT)
    assert score.aggregation == "pooled"
    assert (pooled.high - pooled.low) / (one_fit.high - one_fit.low) == pytest.approx(1.5)


@pytest.mark.parametrize("name", ["balanced_accuracy", "recall", "mcc"])
def test_eight_positives_give_few_false_positives_over_every_possible_outcome(name):
    y = (ROWS < 8).astype(int)
    decided = []
    for only_a in range(9):
        for only_b in range(9 - only_a):
            a, b = y * (only_b <= ROWS), y * (8 - only_a > ROWS)
            if judged(name, y, a, b, HOLDOUT)[1].verdict != "inconclusive":
                decided.append((only_a, only_b, 8 - only_a - only_b))
    assert (8, 0, 0) in decided
    for each in (0.05, 0.15, 0.25):
        assert stats.multinomial.pmf(decided, 8, [each, each, 1 - 2 * each]).sum() <= 0.06


def test_degrees_of_freedom_over_two_classes_are_welchs():
    rare, common = (stats.zscore(np.arange(n), ddof=1) for n in (8, 150))
    expected = stats.ttest_ind(rare, common, equal_var=False).df
    assert intervals.balanced_df(np.array([8, 150])) == pytest.approx(expected)


def test_a_perfect_mcc_has_wilsons_interval_stretched_over_its_range():
    y = ROWS % 2
    score, _ = judged("mcc", y, y, y, HOLDOUT)
    low = 200 / (200 + stats.t.ppf(0.975, 199) ** 2)
    assert (score.low, score.high) == pytest.approx((2 * low - 1, 1))


def test_a_loss_made_by_a_few_rows_reaches_further_up_than_down():
    errors = np.random.default_rng(0).lognormal(size=len(ROWS))
    score, _ = judged("mse", errors, 0 * errors, errors, HOLDOUT)
    half = stats.t.ppf(0.975, 199) * stats.sem(errors**2)
    up = half * (1 + 5 * stats.skew(errors**2) ** 2 / 200)
    assert (score.value - score.low, score.high - score.value) == pytest.approx((half, up))
    assert up > 1.2 * half


def test_one_outlier_gives_no_limit_past_its_own_error():
    errors = np.where(ROWS == 0, 1e6, np.random.default_rng(0).lognormal(size=len(ROWS)))
    score, _ = judged("mae", errors, 0 * errors, errors, HOLDOUT)
    # The sample may lack as many such rows as Poisson's exact limit for a count of one allows.
    assert stats.chi2.ppf(0.975, 4) / 2 * score.value < score.high < errors.max()
