"""The variance from influences, against the same written out by hand and against statsmodels."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.model_selection import RepeatedKFold, TimeSeriesSplit

from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design
from evalreport.inference.scores import Scorer
from evalreport.metrics.custom import CustomFormula
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.stats import intervals
from evalreport.stats.intervals import Variance
from evalreport.stats.multiplicity import effective_count, errors
from evalreport.tasks.classification import Binary, Multiclass
from evalreport.tasks.regression import Regression

NUMBER, ROWS = Regression(), 200
TASKS = {"binary": Binary((0, 1), 1), "three": Multiclass((0, 1, 2)), "number": NUMBER}


def kfold(repeats, folds=5, size=1):
    units = np.arange(ROWS).reshape(-1, size)
    made = RepeatedKFold(n_splits=folds, n_repeats=repeats, random_state=0).split(units)
    return Splits(
        "kfold", tuple(Split(units[a].ravel(), units[b].ravel()) for a, b in made), repeats
    )


def simulated(splits, between_repeats, luck):
    """Two models' absolute errors by repeat and row, and their predictions of a target of 0."""
    random = np.random.default_rng(0)
    losses = random.gamma(9, size=(2, 1, ROWS)) + between_repeats * random.random(
        (2, splits.repeats, ROWS)
    )
    for at, split in enumerate(splits.splits):
        losses[0, at // splits.folds, split.test] += luck * random.random()
    predictions = {
        name: [Prediction(own[at // splits.folds, s.test]) for at, s in enumerate(splits.splits)]
        for name, own in zip("ab", losses, strict=True)
    }
    return losses[0] - losses[1], predictions


def compared(splits, predictions, metric=None, groups=None, **design):
    scorer = Scorer(Design(NUMBER.truth(np.zeros(ROWS), groups=groups), splits, 0.95, 0, **design))
    (pair,) = compare(
        scorer, Family("f", (("a", "b"),), metric or NUMBER.metric("mae")), predictions
    )
    return pair


def arms(*arguments, **design):
    pair = compared(*arguments, **design)
    return pair.difference - pair.low, pair.high - pair.difference


def arms_by_hand(*terms):
    """From each term's variance, and the sample that gives it degrees of freedom and skew."""
    whole = sum(variance for variance, _ in terms)
    half = np.sqrt(sum(v * stats.t.ppf(0.975, len(x) - 1) ** 2 for v, x in terms))
    skew = sum(stats.skew(x) / np.sqrt(len(x)) * (v / whole) ** 1.5 for v, x in terms)
    return half * (1 + 5 * min(skew, 0) ** 2), half * (1 + 5 * max(skew, 0) ** 2)


def by_hand(d, splits, slope=3, cap=1):
    """From the differences of the losses, by repeat and unit."""
    (repeats, n), k = d.shape, splits.folds
    size = ROWS // n
    scores = [d[at // k, s.test[::size] // size].mean() for at, s in enumerate(splits.splits)]
    a = d.mean(axis=0).var(ddof=1) / n
    centred = d - d.mean(axis=1, keepdims=True)
    w = centred.var(axis=0, ddof=1).sum() / n / (n - 1) if repeats > 1 else np.inf
    t = max(0, np.var(scores, ddof=1) - k * d.var(axis=1, ddof=1).mean() / n) / (k * repeats)
    return arms_by_hand((a + min(slope * w, cap * a), d.mean(axis=0)), (t, scores))


@pytest.mark.parametrize(
    ("repeats", "between_repeats", "luck"), [(3, 0, 0), (3, 3, 0), (3, 30, 0), (3, 1, 9), (1, 1, 9)]
)
def test_a_difference_has_the_variance_of_rows_training_and_luck(repeats, between_repeats, luck):
    d, predictions = simulated(splits := kfold(repeats), between_repeats, luck)
    assert arms(splits, predictions) == pytest.approx(by_hand(d, splits), rel=1e-5)


def test_more_folds_and_groups_weigh_the_variance_between_repeats_more():
    d, predictions = simulated(splits := kfold(3, folds=10), 2, 0)
    assert arms(splits, predictions) == pytest.approx(by_hand(d, splits, slope=6), rel=1e-5)
    d, predictions = simulated(splits := kfold(3, size=5), 2, 3)
    expected = by_hand(d.reshape(3, -1, 5).mean(axis=2), splits, slope=6, cap=1.25)
    assert arms(splits, predictions, groups=np.arange(ROWS) // 5) == pytest.approx(
        expected, rel=1e-5
    )


def test_a_users_own_metric_gets_about_the_interval_of_its_built_in_twin():
    _, predictions = simulated(splits := kfold(3), 3, 2)
    formula = CustomFormula(
        "own", lambda y, p: np.abs(y - p).mean(), lambda t, p: (t.values, p.values)
    )
    own = Metric(name="own", title="Own", formula=formula, custom=True)
    assert arms(splits, predictions, own) == pytest.approx(arms(splits, predictions), rel=0.12)


def test_folds_in_time_count_three_stretches_each():
    made = TimeSeriesSplit(5, test_size=30).split(np.arange(ROWS))
    d, predictions = simulated(splits := Splits("time", tuple(Split(*each) for each in made)), 0, 0)
    stretches = d[0, -150:].reshape(15, 10).mean(axis=1)
    a = stretches.var(ddof=1) / 15
    t = max(stretches.reshape(5, 3).mean(axis=1).var(ddof=1) / 5 - a, 0)
    expected = arms_by_hand((1.5 * a, stretches), (t, stretches.reshape(5, 3).mean(axis=1)))
    found = arms(splits, predictions, periods=True, times=np.arange(ROWS))
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("size", [1, 8])
def test_one_test_set_has_the_sandwich_variance_of_statsmodels(size):
    splits = Splits("holdout", (Split(np.arange(0), np.arange(ROWS)),))
    d, predictions = simulated(splits, 1, 0)
    groups = np.arange(ROWS) // size
    fit = sm.OLS(d[0], np.ones(ROWS)).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    shorter = min(arms(splits, predictions, groups=groups if size > 1 else None))
    assert shorter == pytest.approx(np.ptp(fit.conf_int()) / 2, rel=1e-6)


@given(st.floats(-9, 9), st.floats(1, 300), st.floats(-1, 1), st.sampled_from([0.8, 0.95, 0.999]))
def test_a_skewed_interval_holds_students_and_agrees_with_its_p_value(mean, df, skew, confidence):
    variance = Variance(1, df, skew=skew)
    low, high = intervals.student(mean, variance, confidence)
    plain = stats.t.interval(confidence, df, mean)
    assert low <= plain[0] + 1e-6
    assert high >= plain[1] - 1e-6
    assert (low > 0 or high < 0) == (intervals.p_value(mean, variance) < 1 - confidence)


@given(st.floats(1e-9, 1), st.floats(1, 1e7), st.floats(1e-9, 1), st.floats(1, 1e7))
def test_a_sum_of_variances_has_banerjees_interval(first, first_df, second, second_df):
    parts = Variance(first, first_df), Variance(second, second_df)
    halves = [stats.t.ppf(0.975, part.df) * np.sqrt(part.value) for part in parts]
    _, high = intervals.student(0, intervals.total(parts), 0.95)
    assert high == pytest.approx(np.hypot(*halves), rel=1e-4)


def test_five_unstable_fits_give_no_verdict_but_the_remedy():
    splits = replace(kfold(1), shuffled=True)
    _, predictions = simulated(splits, 1, 9)
    withheld = compared(splits, predictions)
    assert (withheld.verdict, withheld.tested, withheld.p) == ("inconclusive", False, None)
    assert "5 fits are too few" in withheld.note
    assert "split.repeats" in withheld.note

    repeated = replace(kfold(2), shuffled=True)
    assert compared(repeated, simulated(repeated, 1, 9)[1]).tested
    assert compared(splits, simulated(splits, 1, 0)[1]).tested
    predictions["a"] = [Prediction(fit.values + 100) for fit in predictions["a"]]
    assert compared(splits, predictions).verdict == "worse"


@pytest.mark.parametrize(
    ("kind", "name"), [(k, n) for k, task in TASKS.items() for n in task.metrics]
)
def test_a_rows_influence_is_the_slope_of_the_score_in_its_weight(kind, name):
    task, random = TASKS[kind], np.random.default_rng(0)
    weights, metric = random.uniform(0.5, 1, 60), task.metric(name)
    if task.classes:
        y = random.integers(len(task.classes), size=60)
        odds = (np.eye(len(task.classes))[y] + random.normal(size=(60, len(task.classes)))).round(1)
        prediction = Prediction(odds.argmax(axis=1), special.softmax(odds, axis=1))
    else:
        y, guess = random.gamma(5, size=(2, 60))
        prediction = Prediction(guess)
    truth = partial(task.truth, y, scales=random.uniform(1, 2, 60))
    influence = metric.statistic(truth(weights=weights), prediction).influence()
    if influence is None:
        assert name in ("median_absolute_error", "max_error", "ks")
        return
    for row in range(0, 60, 7):
        moved = [weights * np.where(np.arange(60) == row, 1 + step, 1) for step in (1e-4, -1e-4)]
        up, down = (metric.score(truth(weights=each), prediction) for each in moved)
        assert influence[row] == pytest.approx((up - down) / 2e-4, abs=1e-7, rel=1e-4)


@pytest.mark.parametrize("models", [3, 10])
def test_all_pairs_of_independent_models_are_held_to_tukeys_range(models):
    drawn = errors(np.eye(models))
    worth = effective_count([a - b for a, b in combinations(drawn, 2)], 0.05)
    tukey = stats.studentized_range.ppf(0.95, models, np.inf) / np.sqrt(2)
    assert stats.norm.isf(0.05 / worth / 2) == pytest.approx(tukey, abs=0.025)


def test_copies_of_one_test_count_once_unless_luck_sets_them_apart():
    copies = np.ones((5, 5))
    copies[0, 1:] = copies[1:, 0] = 0
    same, apart = (
        effective_count([drawn[0] - model for model in drawn[1:]], 0.05)
        for drawn in (errors(copies), errors(copies + 10 * np.eye(5)))
    )
    assert same == pytest.approx(1, abs=0.06)
    assert apart > 3


def test_an_importances_interval_tells_a_used_column_from_noise(project):
    x = np.random.default_rng(0).normal(size=(300, 3))
    project.write(
        "d.csv", pd.DataFrame({"used": x[:, 0], "noise": x[:, 1], "y": x[:, 0] + x[:, 2]})
    )
    study = """
        datasets.d = { path = "d.csv", target = "y" }
        evaluation = { metrics = ["mse"], learning_curve = false, importance = true }
        models.m.estimator = "LinearRegression"
        """
    used, noise = project.cached(study)[0].datasets["d"].models["m"].importance.columns
    # Shuffling a column with a slope of 1 adds twice its variance to the squared error.
    assert 1 < used.low < 2 < used.high < 3
    assert noise.low < 0 < noise.high < 0.1
    again, ran = project.cached(study.replace('"mse"', '"mse", "mae"'))
    assert (again.datasets["d"].models["m"].importance.columns, ran) == ([used, noise], 0)


def test_a_difference_that_a_few_rows_make_is_not_blown_up_by_a_large_family():
    splits, gaps = kfold(3), np.zeros((20, ROWS))
    gaps[1:, :19] = np.eye(19)
    predictions = {
        str(at): [Prediction(gap[s.test]) for s in splits.splits] for at, gap in enumerate(gaps)
    }
    scorer = Scorer(Design(NUMBER.truth(np.zeros(ROWS)), splits, 0.95, 0))
    family = Family("f", tuple(combinations(predictions, 2)), NUMBER.metric("mae"))
    pair = compare(scorer, family, predictions)[0]
    assert 1.5 < (pair.high_adjusted - pair.low_adjusted) / (pair.high - pair.low) < 2
