"""A judge's mean, corrected by gold labels."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.inference.choices import for_interval
from evalreport.inference.estimate import Design, Estimate
from evalreport.inference.gold import correction_of, of_corrected
from evalreport.metrics.grades import GoldScale, GradeScale, mean_grade
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.metrics.statistic import NotAvailable
from evalreport.resampling.splits import Split, Splits
from tests.metrics import judged

# From ppi-python 0.2.3, with the first n items labelled: ppi_mean_pointestimate with lam set to the
# slope of np.polyfit times the unlabelled share; that with its own lam; and ppi_mean_ci at 95%.
PPI_PY = {
    ("passes", 30): (0.567840909, 0.57649, 0.46836, 0.68462),
    ("passes", 300): (0.594864387, 0.59767, 0.55461, 0.64074),
    ("passes", 1000): (0.585422293, 0.58593, 0.55932, 0.61254),
    ("marks", 30): (2.967803030, 2.97427, 2.70346, 3.24507),
    ("marks", 300): (2.948216138, 2.94855, 2.84384, 3.05326),
    ("marks", 1000): (3.013541283, 3.01448, 2.94290, 3.08606),
}


def corrected(gold, judge, labelled, **truth):
    rows = np.arange(len(gold))
    known = np.isin(rows, labelled)
    shares = bool(np.isin(gold, (0, 1)).all())
    of_gold = GoldScale("gold", "judge", shares, negative=gold.min() < 0, shared=False)
    scale = GradeScale("m", shares, shares, False, False, True, {}, True, of_gold)
    labels = [known * gold, known * judge, known * (gold == judge), known, np.ones(len(rows))]
    prediction = Prediction(
        judge, grades=judge[:, None, None], gold=np.stack(labels, axis=-1)[:, None, None]
    )
    truth = Truth(rows, **truth)
    design = Design(truth, Splits("holdout", (Split(rows[:0], rows),)), 0.95, 0)
    return Estimate.of(design, mean_grade(0, scale, truth), [prediction])


def interval(model):
    return for_interval(model).interval(model, 0.95)


@pytest.mark.parametrize(("kind", "labels"), PPI_PY)
def test_scores_and_intervals_are_those_of_ppi_py(kind, labels):
    at_our_slope, at_its_own, low, high = PPI_PY[kind, labels]
    model = corrected(*getattr(judged, kind)(), range(labels))
    assert model.value == pytest.approx(at_our_slope, abs=1e-8)
    assert model.value == pytest.approx(at_its_own, abs=0.07 * (high - low))
    ours = np.ptp(interval(model)) / (high - low)
    assert 1.1 < ours < 1.5 if labels == 30 else ours == pytest.approx(1, abs=0.04)


def test_a_judge_that_agrees_with_all_of_30_labels_may_still_be_wrong_one_time_in_ten():
    gold, _ = judged.passes()
    model = corrected(gold, gold, range(30))
    assert model.value == pytest.approx(gold.mean())
    low, high = interval(model)
    assert min(model.value - low, high - model.value) > 0.085


def test_labels_that_all_pass_give_wilsons_interval_of_the_labels():
    gold, judge = np.ones(500), (np.arange(500) % 10 > 0) * 1.0
    model = corrected(gold, judge, range(30))
    assert model.value == 1
    wilson = sm.stats.proportion_confint(30, 30, method="wilson")[0]
    assert wilson - 0.015 < interval(model)[0] <= wilson


def test_a_judge_that_runs_against_the_labels_is_ignored():
    gold, judge = judged.passes()
    assert corrected(gold, 1 - judge, range(50)).value == pytest.approx(gold[:50].mean())


def test_labels_on_every_item_give_their_own_mean_and_variance():
    gold, judge = judged.marks(200)
    model = corrected(gold, judge, range(200))
    assert model.value == pytest.approx(gold.mean())
    assert model.influences(of_corrected).variance.value == pytest.approx(gold.var(ddof=1) / 200)


def test_weights_give_the_weighted_regression_at_the_judges_weighted_mean():
    (gold, judge), weights = judged.marks(400), 1 + 4 * judged.scattered(400, 5)
    fit = sm.WLS(gold[:80], sm.add_constant(judge[:80]), weights[:80]).fit()
    expected = fit.params @ [1, np.average(judge, weights=weights)]
    assert corrected(gold, judge, range(80), weights=weights).value == pytest.approx(expected)


def test_the_variance_over_groups_is_that_of_leaving_each_out_and_refitting():
    (gold, judge), groups = judged.marks(900), np.arange(900) // 5
    gold = gold + 2 * judged.scattered(180, 6)[groups]

    def refitted(kept):
        labelled = kept & (groups < 60)
        return np.polyval(np.polyfit(judge[labelled], gold[labelled], 1), judge[kept].mean())

    jackknife = 179 * np.var([refitted(groups != group) for group in range(180)])
    model = corrected(gold, judge, range(300), groups=groups)
    influences = model.influences(of_corrected)
    assert influences.variance.value == pytest.approx(jackknife, rel=0.05)
    assert influences.df == pytest.approx(59)


def test_the_items_influences_are_those_of_the_corrected_score():
    model = corrected(*judged.passes(), range(300))
    by_item, by_unit = model.statistic.influence(), model.influences(of_corrected).by_unit
    assert by_item == pytest.approx(by_unit, rel=0.02, abs=1e-6)


@pytest.mark.parametrize(
    ("enough", "too_few", "truth", "reason"),
    [(20, 19, {}, "20 items"), (41, 40, {"groups": np.arange(2000) // 10}, "5 groups")],
)
def test_a_score_is_withheld_under_the_least_number_of_labels(enough, too_few, truth, reason):
    assert 0 < corrected(*judged.passes(), range(enough), **truth).value < 1
    with pytest.raises(NotAvailable, match=f"Fewer than {reason} have a gold label"):
        corrected(*judged.passes(), range(too_few), **truth)


@given(
    seed=st.integers(0, 10**6), rate=st.floats(0, 1), errors=st.floats(0, 1), n=st.integers(20, 60)
)
@settings(derandomize=True, max_examples=60, deadline=None)
def test_a_pass_rate_lies_inside_its_interval_and_mirrors_the_rate_of_failures(
    seed, rate, errors, n
):
    random = np.random.default_rng(seed)
    gold = random.random(60) < rate
    gold, judge = gold * 1.0, (gold ^ (random.random(60) < errors**2)) * 1.0
    model, mirrored = corrected(gold, judge, range(n)), corrected(1 - gold, 1 - judge, range(n))
    low, high = interval(model)
    assert 0 <= low <= model.value <= high <= 1
    assert high - low > 0.04
    assert correction_of(model).slope >= 0
    assert interval(mirrored) == pytest.approx((1 - high, 1 - low), abs=1e-6)
