"""The corrected t on scores by fold, against its formula."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks import folds

STUDY = """
metrics.accuracy = {{ column = "accuracy", higher_is_better = true }}
models.a.scores = {{ path = "s.csv", column = "a" }}
models.b.scores = {{ path = "s.csv", column = "b" }}
datasets.d = {{ task = "scores", fold = "fold"{share} }}
{more}
"""


def study(project, count, more="", share=", test_share = 0.2"):
    scores = np.random.default_rng(count).normal([0.8, 0.78], 0.03, (count, 2)).round(4)
    project.write("s.csv", pd.DataFrame(scores, columns=["a", "b"]).reset_index(names="fold"))
    return STUDY.format(share=share, more=more), scores


def posterior(values, credited, share=0.2):
    error = values.std(ddof=1) * np.sqrt(1 / credited + share / (1 - share))
    return stats.t(credited - 1, values.mean(), error)


@pytest.mark.parametrize(("count", "in_score", "in_pair"), [(3, 3, 3), (25, 15, 25), (100, 15, 30)])
def test_repeats_count_only_so_far(project, count, in_score, in_pair):
    text, scores = study(project, count)
    dataset = project.dataset(text)
    (pair,), score, gap = dataset.comparisons, dataset.primary("a"), scores @ [1, -1]
    assert (score.low, score.high) == pytest.approx(
        posterior(scores[:, 0], in_score).interval(0.95)
    )
    assert (pair.low, pair.high) == pytest.approx(posterior(gap, in_pair).interval(0.95))


def test_the_capped_t_credits_a_difference_as_few_folds_as_a_score(project):
    text, scores = study(project, 100, 'comparisons = [{ method = "capped_t" }]')
    (pair,) = project.dataset(text).comparisons
    assert (pair.low, pair.high) == pytest.approx(posterior(scores @ [1, -1], 15).interval(0.95))


def test_the_named_methods_count_every_fold(project):
    more = 'comparisons = [{ method = "corrected_t" }, { method = "bayesian", margin = 0.01 }]'
    text, scores = study(project, 100, more)
    published, bayesian = project.dataset(text).comparisons
    expected = posterior(scores @ [1, -1], 100)
    assert published.p == pytest.approx(2 * expected.cdf(0))
    assert bayesian.chances.better == pytest.approx(expected.sf(0.01))


@pytest.mark.parametrize(
    ("method", "share", "said"),
    [("bootstrap", ", test_share = 0.2", "not folds"), ("corrected_t", "", "test_share")],
)
def test_a_method_that_does_not_fit_is_refused(project, method, share, said):
    text, _ = study(project, 10, f'comparisons = [{{ method = "{method}" }}]', share)
    assert said in project.problems(text)[0]


def test_with_no_test_share_only_a_gate_on_the_estimate_can_pass(project):
    gates = 'gates = [{ model = "a", at_least = 0.7 }, { model = "a", beats = "b" }]'
    on_estimate, on_interval = project.results(study(project, 10, gates, share="")[0]).gates
    assert (on_estimate.passed, on_interval.passed) == (True, False)
    assert "test_share" in on_interval.message


def test_one_equal_score_does_not_show_a_model_to_be_no_worse(project):
    text, _ = study(project, 1, 'gates = [{ model = "a", not_worse_than = "b", margin = 0.01 }]')
    project.write("s.csv", "fold,a,b\n0,0.9,0.9")
    assert not project.results(text).gates[0].passed


def test_an_accuracy_has_no_limit_above_1(project):
    text, _ = study(project, 3)
    project.write("s.csv", "fold,a,b\n0,1,0.9\n1,1,0.8\n2,0.9,0.8")
    assert project.dataset(text).primary("a").high == 1
    assert project.dataset(text.replace("accuracy", "reward")).primary("a").high > 1


@settings(max_examples=20)
@given(count=st.integers(2, 40), share=st.floats(0.1, 0.8), seed=st.integers(0, 99))
def test_a_larger_test_share_never_narrows_an_interval(count, share, seed):
    scores = np.random.default_rng(seed).normal(0.5, 0.02, (3, count))
    less, more = (np.array(folds.limits(scores, tested)) for tested in (share, share + 0.1))
    assert (more[:, 1] <= less[:, 1]).all()
    assert (more[:, 2] >= less[:, 2]).all()


def test_equal_learners_are_seldom_told_apart_by_real_cross_validation():
    judged = folds.simulate(folds.Folded("1-NN", 2, 5), 100, seed=0)
    assert judged.misses[:2].mean() <= 0.07
    assert judged.coverages[4:].mean() >= 0.93
