"""Named methods and ranks against published values. Each case names its source."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from evalreport.inference.estimate import Design, Estimate
from evalreport.inference.methods.corrected_t import BAYESIAN, CORRECTED_T
from evalreport.inference.methods.method import Options
from evalreport.stats import ranks
from evalreport.tasks.classification import Binary

CASES = {c["id"]: c for c in json.loads(Path(__file__).with_name("published.json").read_text())}
ACCURACY = Binary((0, 1), 1).metric("accuracy")


def parts(name):
    return (CASES[name][key] for key in ("inputs", "expected", "abs_tol"))


def models(inputs, pair, confidence=0.95):
    design = Design(None, SimpleNamespace(kind="kfold", folds=inputs["folds"]), confidence, 0)
    return [
        Estimate(design, ACCURACY, (), np.array(inputs["scores"][pair[k]]), False) for k in "ab"
    ]


@pytest.mark.parametrize(
    "name", ["sklearn_example_pairs", "baycomp_10x10", "baycomp_10x1", "baycomp_5x3"]
)
def test_corrected_t_and_its_chances_match(name):
    inputs, expected, tolerance = parts(name)
    for pair in expected["pairs"]:
        a, b = models(inputs, pair)
        p = CORRECTED_T.test(a, b, Options()).p
        if "p_two_sided" in pair:
            assert p == pytest.approx(pair["p_two_sided"], abs=tolerance)
        else:
            assert min(3 * p, 1) == pytest.approx(pair["p_one_sided_bonferroni_6"], abs=tolerance)
        chances = BAYESIAN.test(a, b, Options(inputs["rope"])).chances
        assert (chances.better, chances.within, chances.worse) == pytest.approx(
            (pair["p_a_better"], pair["p_rope"], pair["p_a_worse"]), abs=tolerance
        )


@pytest.mark.parametrize("method", [CORRECTED_T, BAYESIAN], ids=lambda method: method.key)
def test_intervals_match_scikit_learns_example(method):
    inputs, expected, tolerance = parts("sklearn_example_intervals")
    for level, interval in expected["ci_by_level"].items():
        found = method.test(*models(inputs, expected, float(level)), Options())
        assert found.interval(float(level)) == pytest.approx(interval, abs=tolerance)


def test_friedman_matches_demsars_table_once_its_tie_correction_is_undone():
    inputs, expected, tolerance = parts("demsar_table6_ranks")
    table = np.array(inputs["ranks"])
    ties = sum(t**3 - t for row in table for t in np.unique_counts(row).counts)
    found = ranks.friedman(table)
    assert found.chi2 * (1 - ties / (14 * 60)) == pytest.approx(expected["chi2"], abs=tolerance)
    # F as a function of chi2 is an analysis of variance on the ranks.
    between = 14 * table.mean(axis=0).var() * 4
    error = ((table - table.mean(axis=0)) ** 2).sum()
    assert found.f == pytest.approx((between / 3) / (error / 39))
    assert found.p == pytest.approx(stats.f.sf(found.f, *expected["f_df"]))


def test_ranks_and_friedman_match_scipy_on_demsars_scores():
    inputs, expected, tolerance = parts("demsar_table6_scores")
    table = ranks.ranks(-np.array(inputs["scores"]))
    assert table.mean(axis=0) == pytest.approx(expected["mean_ranks"], abs=tolerance)
    assert ranks.friedman(table).chi2 == pytest.approx(expected["chi2_tie_corrected"])


def test_two_datasets_that_agree_do_so_by_chance_one_time_in_six():
    assert ranks.friedman(np.array([[1.0, 2, 3]] * 2)).p == pytest.approx(1 / 6)
    assert ranks.friedman(np.full((4, 3), 2.0)).p == 1


def test_wilcoxon_matches_demsar():
    inputs, expected, tolerance = parts("demsar_wilcoxon")
    found = ranks.wilcoxon(np.subtract(inputs["a"], inputs["b"]))
    assert (found.plus, found.minus, found.p) == pytest.approx(
        (expected["r_plus"], expected["r_minus"], expected["p_two_sided"]), abs=tolerance
    )


@settings(max_examples=25)
@given(st.lists(st.integers(-3, 3), min_size=2, max_size=7).filter(any))
def test_wilcoxon_is_exact_with_ties_and_zeros(gains):
    exact = stats.wilcoxon(gains, zero_method="zsplit", method=stats.PermutationMethod())
    assert ranks.wilcoxon(np.array(gains, dtype=float)).p == pytest.approx(exact.pvalue)


@pytest.mark.parametrize(("count", "fewest"), [(2, 6), (3, 7), (5, 9), (15, 13)])
def test_the_fewest_datasets_are_the_first_at_which_a_clean_sweep_passes_holm(count, fewest):
    assert ranks.fewest_datasets(count, 0.05) == fewest
    fewer, enough = (stats.wilcoxon(np.arange(n) + 1).pvalue for n in (fewest - 1, fewest))
    assert enough <= 0.05 / (count * (count - 1) / 2) < fewer


def test_cliques_overlap_but_never_hold_a_pair_that_differs():
    assert ranks.cliques(5, lambda i, j: j - i > 1 or j == 4) == [range(k, k + 2) for k in range(3)]
    assert ranks.cliques(3, lambda i, j: False) == [range(3)]
