"""The score to expect of a leader allows for its having been picked."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from evalreport.stats import multiplicity, selection


def graded(project, marks, higher_is_better=True):
    names = [f"m{at}" for at in range(len(marks))]
    for name, column in zip(names, marks, strict=True):
        project.write(f"{name}.csv", pd.DataFrame({"id": range(len(column)), "mark": column}))
    models = "".join(f'models.{name}.scores = "{name}.csv"\n' for name in names)
    return project.dataset(f"""
        datasets.d = {{ task = "scores", id = "id" }}
        evaluation.metrics = ["mark"]
        metrics.mark = {{ column = "mark", higher_is_better = {str(higher_is_better).lower()} }}
        {models}
    """)


def tied(count):
    return np.random.default_rng(1).normal(size=(count, 200)).round(4)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_leader_of_sixteen_equals_is_expected_near_their_true_score(project, sign):
    dataset = graded(project, sign * tied(16), higher_is_better=sign > 0)
    conclusion = dataset.conclusion
    plain, expected = dataset.primary(conclusion.leader), conclusion.selected

    assert abs(expected.value) < sign * plain.value / 2
    assert expected.low < 0 < expected.high
    better, worse = ("high", "low")[::sign]
    assert getattr(expected, better) == getattr(plain, better)
    # Šidák's limit, since the marks are independent.
    reach = stats.norm.ppf(0.975 ** (1 / len(conclusion.best_set))) / stats.norm.ppf(0.975)
    own, *others = (
        abs(score.value - getattr(score, worse))
        for score in map(dataset.primary, conclusion.best_set)
    )
    arm = max(own, np.median([own, *others]))
    assert abs(plain.value - getattr(expected, worse)) == pytest.approx(reach * arm, rel=0.02)
    assert "close models flatters" in conclusion.text


def test_a_clear_leader_keeps_its_own_score_and_nothing_is_said(project):
    dataset = graded(project, tied(5) + np.eye(5)[:, :1])
    plain = dataset.primary("m0")

    assert dataset.conclusion.winner == "m0"
    assert vars(dataset.conclusion.selected) == plain.model_dump(include={"value", "low", "high"})
    assert "expect" not in dataset.conclusion.text


def test_copies_of_one_model_flatter_nothing(project):
    dataset = graded(project, tied(1).repeat(4, axis=0))
    plain, expected = dataset.primary("m0"), dataset.conclusion.selected

    assert (expected.value, expected.low) == pytest.approx((plain.value, plain.low), abs=0.002)
    assert "expect" not in dataset.conclusion.text


def test_marks_that_always_differ_by_the_same_amount_have_a_winner(project):
    dataset = graded(project, tied(1).round() + np.array([[1], [0]]))

    assert dataset.conclusion.winner == "m0"
    assert dataset.conclusion.selected.low == dataset.primary("m0").low


def test_the_widened_limit_stays_in_the_metrics_range(project):
    dataset = graded(project, np.eye(12, 14, dtype=int))

    assert 0 <= dataset.conclusion.selected.low <= dataset.primary("m0").low


@settings(max_examples=25)
@given(st.lists(st.floats(-5, 5), min_size=2, max_size=6), st.floats(-100, 100))
def test_the_expected_score_lies_between_the_mean_and_the_best_and_moves_with_them(scores, shift):
    scores, errors = np.array(scores), multiplicity.errors(np.eye(len(scores)))
    expected = selection.expected(scores, errors)

    assert scores.mean() - 1e-9 <= expected <= scores.max() + 1e-9
    assert selection.expected(scores + shift, errors) == pytest.approx(expected + shift, abs=1e-6)
