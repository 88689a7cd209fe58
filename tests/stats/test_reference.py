"""Published values and those of other packages. Each case names its source."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design, Estimate, difference
from evalreport.inference.methods.corrected_t import CAPPED_T
from evalreport.inference.methods.method import Options
from evalreport.inference.scores import Scorer
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.stats import delong, intervals, mcnemar
from evalreport.stats.multiplicity import holm
from evalreport.tasks.classification import Binary

CASES = json.loads(Path(__file__).with_name("reference.json").read_text())
BINARY = Binary((0, 1), 1)
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def cases(method):
    chosen = [case for case in CASES if case["method"] == method]
    assert chosen
    return pytest.mark.parametrize(
        ("inputs", "expected", "tolerance"),
        [pytest.param(c["inputs"], c["expected"], c["abs_tol"], id=c["id"]) for c in chosen],
    )


def held_out(y, groups=None):
    rows = np.arange(len(y))
    return Scorer(
        Design(BINARY.truth(y, groups=groups), Splits("holdout", (Split(rows[:0], rows),)), 0.95, 0)
    )


@cases("wald")
def test_wald_gives_the_textbooks_interval(inputs, expected, tolerance):
    found = intervals.wald(inputs["accuracy"], inputs["n"], 0.95)
    assert found == pytest.approx(expected["ci"], abs=tolerance)


@cases("wilson")
def test_wilson_equals_statsmodels(inputs, expected, tolerance):
    found = intervals.wilson(inputs["successes"] / inputs["n"], inputs["n"], inputs["level"])
    assert found == pytest.approx(expected["ci"], abs=tolerance)


@cases("mcnemar_exact")
def test_mcnemar_equals_statsmodels(inputs, expected, tolerance):
    found = mcnemar.p_value(inputs["only_a_right"], inputs["only_b_right"])
    assert found == pytest.approx(expected["p_two_sided"], abs=tolerance)


@cases("melded_paired_difference")
def test_the_melded_interval_equals_exact2x2(inputs, expected, tolerance):
    only = inputs["only_a_right"], inputs["only_b_right"]
    found = mcnemar.interval(*only, inputs["n"], inputs["level"])
    assert found == pytest.approx(expected["ci"], abs=tolerance)


@cases("holm")
def test_holm_equals_statsmodels(inputs, expected, tolerance):
    assert holm(inputs["p"]) == pytest.approx(expected["adjusted"], abs=tolerance)


def test_holm_does_not_count_pairs_that_were_not_tested():
    assert holm([0.01, None, 0.04]) == [0.02, None, 0.04]


@cases("delong")
def test_delong_equals_the_reference(inputs, expected, tolerance):
    y, auc = np.array(inputs["y"]), BINARY.metric("roc_auc")
    scorer = held_out(y)
    answers = {}
    for name, values in inputs["scores"].items():
        scores, single = np.array(values, dtype=float), expected["single"][name]
        levels = np.unique(scores, return_inverse=True)[1]
        variance = (delong.corrected(delong.influence(levels, y == 1, y == 0), y) ** 2).sum()
        assert variance == pytest.approx(single["variance"], abs=tolerance)
        answers[name] = [Prediction(y, None, np.c_[-scores, scores])]
        assert scorer.score(auc, answers[name]).value == pytest.approx(single["auc"])
    for pair in expected["pairs"]:
        (found,) = compare(scorer, Family("f", ((pair["a"], pair["b"]),), auc), answers)
        assert found.method == "delong"
        assert [found.low, found.high, found.p] == pytest.approx(
            [*pair["ci"], pair["p_two_sided"]], abs=tolerance
        )


@cases("cluster_jackknife")
def test_a_grouped_hold_out_equals_the_survey_package(inputs, expected, tolerance):
    sizes, accuracy = inputs["group_sizes"], BINARY.metric("accuracy")
    scorer = held_out(np.ones(sum(sizes), dtype=int), np.arange(len(sizes)).repeat(sizes))
    answers = {}
    for name in "ab":
        right = [np.arange(n) < k for n, k in zip(sizes, inputs[f"right_{name}"], strict=True)]
        answers[name] = [Prediction(np.concatenate(right).astype(int))]
    score = scorer.score(accuracy, answers["a"])
    (found,) = compare(scorer, Family("f", (("a", "b"),), accuracy), answers)
    # The package counts all groups alike, and we count uneven ones as fewer.
    df = sum(sizes) ** 2 / np.dot(sizes, sizes) - 1
    wilson = partial(intervals.effective_wilson, score.value, size=sum(sizes), confidence=0.95)
    theirs, ours = (intervals.Variance(expected["variance_a"], d) for d in (expected["df"], df))
    assert wilson(theirs) == pytest.approx(expected["effective_wilson_a"], abs=tolerance)
    assert (score.low, score.high) == pytest.approx(wilson(ours), abs=tolerance)
    unskewed = min(found.difference - found.low, found.high - found.difference)
    assert unskewed / stats.t.ppf(0.975, df) == pytest.approx(
        expected["difference_se"], abs=tolerance
    )


@cases("default")
def test_the_capped_t_equals_the_reference(inputs, expected, tolerance):
    y = np.zeros(inputs["cap"], dtype=int)
    folds = np.array_split(np.arange(len(y)), inputs["folds"]) * inputs["repeats"]
    splits = Splits("kfold", tuple(Split(rows, rows) for rows in folds), inputs["repeats"])
    design = Design(BINARY.truth(y), splits, inputs["level"], 0)
    answers = [Prediction(y[rows]) for rows in folds]
    a, b = (
        Estimate(design, BINARY.metric("accuracy"), answers, np.array(scores), pooled=False)
        for scores in inputs["scores"].values()
    )
    outcome = CAPPED_T.test(a, b, Options())
    assert CAPPED_T.interval(a, inputs["level"]) == pytest.approx(expected["ci_a"], abs=tolerance)
    assert outcome.interval(inputs["level"]) == pytest.approx(
        expected["difference_ci"], abs=tolerance
    )
    assert outcome.p == pytest.approx(expected["p_two_sided"], abs=tolerance)
    assert difference(a, b) == pytest.approx(np.mean(expected["difference_ci"]))


@quick
@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 300_000))
def test_the_melded_interval_never_contradicts_the_exact_test(only_a, only_b, agreed):
    rows = only_a + only_b + agreed
    low, high = mcnemar.interval(only_a, only_b, rows, 0.95)
    assert low < (only_a - only_b) / rows < high
    assert (low > 0 or high < 0) == (mcnemar.p_value(only_a, only_b) <= 0.05)


@quick
@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 10**7))
def test_an_effective_wilson_interval_holds_its_score_and_has_width(share, variance, size):
    # No variance of a share can exceed share × (1 − share).
    variance = intervals.Variance(variance * share * (1 - share), 9)
    low, high = intervals.effective_wilson(share, variance, size, 0.95)
    assert 0 <= low <= share <= high <= 1
    assert low < high
