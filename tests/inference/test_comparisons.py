from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.model_selection import KFold

from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design
from evalreport.inference.scores import Scorer
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.classification import Binary, Multiclass
from evalreport.tasks.regression import Regression
from tests.inference.refusals import refusal

BINARY = Binary(("no", "yes"), 1)
NUMBER = Regression()
Y = np.arange(120) % 2
HOLDOUT = Splits("holdout", (Split(Y[:0], np.arange(120)),))
KFOLD = Splits("kfold", tuple(Split(*each) for each in KFold(10).split(Y)))
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
both_splits = pytest.mark.parametrize("splits", [HOLDOUT, KFOLD], ids=["holdout", "kfold"])


def run(name, splits, models, pairs=(("a", "b"),), y=Y, **options):
    target = NUMBER if y.dtype == float else BINARY
    scorer = Scorer(Design(target.truth(y), splits, 0.95, 0))
    answers = {
        model: [predicted.take(s.test) for s in splits.splits]
        for model, predicted in models.items()
    }
    found = compare(scorer, Family("f", pairs, target.metric(name), **options), answers)
    assert {each.method for each in found} <= scorer.methods.keys()
    return found


def wrong_on(rows):
    values = Y.copy()
    values[rows] = 1 - values[rows]
    return Prediction(values, np.eye(2)[values] * 0.8 + 0.1)


def test_hold_out_accuracy_takes_mcnemars_exact_test():
    (found,) = run("accuracy", HOLDOUT, {"a": wrong_on([0, 50]), "b": wrong_on(range(12))})
    assert (found.method, found.verdict) == ("mcnemar", "better")
    assert found.p == pytest.approx(stats.binomtest(1, 12).pvalue)


def test_the_adjusted_interval_holds_zero_where_only_the_pairs_own_does_not():
    models = {"a": wrong_on([]), "b": wrong_on(range(6)), "c": wrong_on([7])}
    found, _ = run("accuracy", HOLDOUT, models, (("a", "b"), ("a", "c")))
    assert (found.p, found.p_adjusted) == pytest.approx((1 / 32, 1 / 16), rel=0.06)
    assert found.verdict == "inconclusive"
    assert found.low_adjusted < 0 < found.low


@settings(max_examples=40)
@given(
    st.sampled_from(["accuracy", "f1", "roc_auc", "log_loss"]),
    st.sampled_from([HOLDOUT, KFOLD]),
    st.lists(st.integers(0, 40), min_size=3, max_size=8),
)
def test_an_adjusted_interval_excludes_zero_exactly_when_its_p_is_significant(name, splits, wrong):
    rows = [np.random.default_rng(at).permutation(120)[:count] for at, count in enumerate(wrong)]
    models = {f"m{at}": wrong_on(each) for at, each in enumerate(rows)}
    for pair in run(name, splits, models, tuple(combinations(models, 2))):
        if pair.p is not None:
            assert (pair.p_adjusted <= 0.05) == (pair.low_adjusted > 0 or pair.high_adjusted < 0)
            assert (pair.p_adjusted <= 0.05) == (pair.verdict != "inconclusive")
            assert pair.low_adjusted <= pair.low <= pair.high <= pair.high_adjusted


@both_splits
def test_a_lower_loss_is_better_and_keeps_its_sign(splits):
    y, noise = np.random.default_rng(0).normal(size=(2, 120))
    (found,) = run(
        "rmse", splits, {"a": Prediction(y + noise), "b": Prediction(y + 3 * noise)}, y=y
    )
    assert found.verdict == "better"
    assert found.low < found.difference < found.high < 0


@both_splits
@pytest.mark.parametrize("name", ["accuracy", "f1", "roc_auc", "log_loss", "mcc"])
def test_identical_predictions_are_inconclusive_and_say_why(splits, name):
    (found,) = run(name, splits, {"a": wrong_on(range(9)), "b": wrong_on(range(9))})
    assert (found.difference, found.verdict) == (0, "inconclusive")
    assert "same predictions" in found.note
    assert found.low is None or found.low < 0 < found.high


@both_splits
def test_rounding_error_is_no_difference(splits):
    y, guess = np.random.default_rng(0).normal(size=(2, 120))
    (found,) = run(
        "mae", splits, {"a": Prediction(guess), "b": Prediction(guess * (1 + 1e-13))}, y=y
    )
    assert (found.difference, found.verdict) == (0, "inconclusive")


@both_splits
@pytest.mark.parametrize("name", ["balanced_accuracy", "precision", "roc_auc", "mcc", "kappa"])
def test_a_perfect_model_beats_a_constant_though_the_gap_never_varies(splits, name):
    constant = Prediction(0 * Y, np.full((120, 2), 0.5))
    (found,) = run(name, splits, {"a": wrong_on([]), "b": constant})
    assert found.verdict == "better"
    assert 0 < found.low < found.high


@both_splits
@pytest.mark.parametrize("name", ["recall", "f1", "balanced_accuracy", "roc_auc"])
def test_two_positives_cannot_decide_a_comparison(splits, name):
    y = (np.arange(120) < 2).astype(int)
    models = {"a": Prediction(y, np.eye(2)[y]), "b": Prediction(0 * y, np.full((120, 2), 0.5))}
    assert run(name, splits, models, y=y)[0].verdict == "inconclusive"


def test_an_interval_inside_the_margin_is_equivalent():
    models = {"a": wrong_on([0]), "b": wrong_on([1])}
    verdicts = [run("accuracy", HOLDOUT, models, margin=m)[0].verdict for m in (0.1, 0.01)]
    assert verdicts == ["equivalent", "inconclusive"]


def test_a_pair_without_a_score_gives_the_reason_and_costs_the_others_nothing():
    models = {"a": wrong_on([]), "b": Prediction(Y), "c": wrong_on(range(30))}
    bare, failed, scored = run("log_loss", HOLDOUT, models, (("a", "b"), ("x", "a"), ("a", "c")))
    assert (bare.difference, bare.verdict) == (None, "inconclusive")
    assert "no probabilities" in bare.note
    assert '"x" failed' in failed.note
    assert scored.p_adjusted == scored.p


def test_the_overlap_rule_gives_the_textbooks_intervals_and_verdicts():
    models = {"a": wrong_on(range(2)), "b": wrong_on(range(7))}
    (found,) = run("accuracy", KFOLD, models, method="overlap")
    assert found.a_interval == pytest.approx((0.9108997111014602, 1))
    assert found.b_interval == pytest.approx((0.8090578364484199, 1))
    assert (found.verdict, found.p) == ("inconclusive", None)
    assert run("accuracy", KFOLD, models, method="overlap", n=500)[0].verdict == "better"


def test_a_method_that_does_not_fit_is_refused_naming_those_that_do():
    scorer = Scorer(Design(BINARY.truth(Y), KFOLD, 0.95, 0))
    accuracy, f1 = BINARY.metric("accuracy"), BINARY.metric("f1")
    assert refusal("overlap", accuracy, scorer) is None
    assert refusal("overlap", f1, scorer).endswith(
        'use "auto", "capped_t", "corrected_t" or "bayesian".'
    )
    assert 'Did you mean "overlap"' in refusal("overlaps", accuracy, scorer)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.sampled_from(["accuracy", "f1", "roc_auc", "log_loss", "mcc"]),
    st.sampled_from([HOLDOUT, KFOLD]),
    st.lists(st.integers(0, 119), max_size=60),
    st.lists(st.integers(0, 119), max_size=60),
)
def test_swapping_a_pair_mirrors_its_comparison(name, splits, first, second):
    models = {"a": wrong_on(first), "b": wrong_on(second)}
    ab, ba = run(name, splits, models, (("a", "b"), ("b", "a")))
    assert ab.difference == -ba.difference
    assert {ab.verdict, ba.verdict} in ({"better", "worse"}, {"inconclusive"})
    if ab.p is not None:
        assert (ab.low, ab.high, ab.p) == pytest.approx((-ba.high, -ba.low, ba.p))
        assert (ab.p <= 0.05) == (ab.low > 0 or ab.high < 0)


@both_splits
@pytest.mark.parametrize("name", ["mcc", "kappa", "balanced_accuracy"])
def test_one_stray_label_does_not_hide_a_plain_win(splits, name):
    y, task = np.where(np.arange(120) == 0, 3, np.arange(120) % 3), Multiclass((0, 1, 2, 3))
    answers = {
        model: [Prediction(values[s.test]) for s in splits.splits]
        for model, values in {"a": np.arange(120) % 3, "b": 0 * y}.items()
    }
    scorer = Scorer(Design(task.truth(y), splits, 0.95, 0))
    (found,) = compare(scorer, Family("f", (("a", "b"),), task.metric(name)), answers)
    assert found.verdict == "better"


@both_splits
@pytest.mark.parametrize("name", ["balanced_accuracy", "mcc"])
def test_a_lead_on_an_exact_score_ends_at_a_perfect_one(splits, name):
    models = {"a": wrong_on([0]), "b": Prediction(0 * Y, np.full((120, 2), 0.5))}
    ab, ba = run(name, splits, models, (("a", "b"), ("b", "a")))
    most = 1 if name == "mcc" else 0.5
    assert 0.8 * most < ab.low < ab.high <= most
    assert (ba.low, ba.high) == pytest.approx((-ab.high, -ab.low))
