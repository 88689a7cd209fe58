"""Shift in columns with many ties, and codes for missing values among the test rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from evalreport.results.shift import MISSING, Stability
from evalreport.topics.shift.measure.stability import measured_shifts

STUDY = """
    evaluation = { metrics = ["roc_auc"], learning_curve = false, split.repeats = 1 }
    models.m.estimator = "LogisticRegression"
    [datasets.d]
    path = "here.csv"
    target = "y"
"""
EXTERNAL = STUDY + 'external.there = "there.csv"\n'


def write(project, here, there):
    for name, values in (("here", here), ("there", there)):
        project.write(f"{name}.csv", pd.DataFrame({"x": values, "y": np.arange(len(values)) % 2}))


def warning(dataset):
    (finding,) = [each for each in dataset.warnings() if each.code == "shift"]
    return finding


def test_a_flag_that_is_nearly_always_set_moves_as_far_as_its_opposite(project, case):
    dataset = project.dataset(case("shift-top-heavy", file="both.toml"))

    moved = {feature.column: feature.psi for feature in dataset.shifts[0].features}
    assert moved["insured"] == moved["uninsured"] == pytest.approx(0.45 * np.log(19))
    assert round(moved["insured"], 3) == 1.325
    assert set(warning(dataset).columns) == {"insured", "uninsured", "oxygen"}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("before", "after"),
    [([20, 980], [80, 320]), ([30, 940, 30], [110, 280, 10]), ([40, 10, 950], [10, 70, 320])],
)
def test_few_values_get_the_textbooks_index_and_pearsons_p(project, before, after, sign):
    values = sign * np.arange(1, len(before) + 1)
    write(project, np.repeat(values, before), np.repeat(values, after))

    (moved,) = measured_shifts(project.experiment(EXTERNAL))[0].features

    a, b = np.array(before) / 1000, np.array(after) / 400
    assert moved.psi == pytest.approx((a - b) @ np.log(a / b))
    # Holm's method doubles the smaller p of two: this one and the target's.
    p = 2 * chi2_contingency([before, after], correction=False).pvalue
    assert moved.p_adjusted == pytest.approx(p, rel=1e-6, abs=0)
    assert moved.shifted


@pytest.mark.parametrize("sign", [1, -1])
def test_a_measure_that_sits_at_its_limit_moves_when_fewer_rows_do(project, sign):
    here = np.r_[np.linspace(80, 99, 40), np.full(960, 100)]
    there = np.r_[np.linspace(80, 99, 24), np.full(76, 100)]
    write(project, sign * here, sign * there)
    (moved,) = measured_shifts(project.experiment(EXTERNAL))[0].features
    assert moved.psi == pytest.approx(0.2 * np.log(0.24 / 0.04 * 0.96 / 0.76))
    assert moved.shifted


def test_a_column_of_zeros_is_named_with_a_line_that_spares_the_target(project, case):
    message = warning(project.dataset(case("external-column-all-zero"))).message
    assert '"chol" is always 0 there, outside the training range.' in message
    assert "zurich = { path = ..., read.missing = { chol = [0] } }" in message
    assert "recalibrating" not in message


@pytest.mark.parametrize("code", [0, -1, -9, 999, 99.9])
def test_a_code_in_some_rows_of_a_test_file_is_named(project, code):
    here = np.linspace(20, 80, 400)
    write(project, here, np.r_[here[::4][:70], np.full(30, code)])
    dataset = project.dataset(STUDY.replace(", split.repeats = 1", "") + 'test_path = "there.csv"')
    message = warning(dataset).message
    assert f'"x" is {code} in 30.0% of the rows there' in message
    assert f"set read.missing = {{ x = [{code}] }} in [datasets.d]." in message


def test_a_code_in_the_final_test_set_is_named(project):
    x = np.linspace(20, 80, 400)
    study = STUDY.replace("split.repeats = 1", 'split = { method = "kfold", test_size = 0.25 }')
    write(project, x, x)
    x[project.experiment(study).final.test] = -9
    write(project, x, x)
    message = warning(project.dataset(study)).message
    assert message.startswith("The final test rows")
    assert "set read.missing = { x = [-9] } in [datasets.d]." in message


@pytest.mark.parametrize(
    ("here", "there"), [([2021, 2022], 2023), ([7, 8], 9), ([1, 1], 0), ([-5, 0, 5, 6], 0)]
)
def test_a_value_that_is_no_code_or_lies_in_the_range_is_only_a_shift(project, here, there):
    write(project, np.repeat(here, 100), np.full(100, there))
    assert "read.missing" not in warning(project.dataset(EXTERNAL)).message


def moved_by(project, change):
    here = np.random.default_rng(0).normal(50, 10, 1000)
    write(project, here, change(here.copy()))
    dataset = project.dataset(EXTERNAL)
    (moved,) = dataset.shifts[0].features
    assert moved.shifted
    return moved, dataset


@pytest.mark.parametrize(("offset", "blamed"), [(0, True), (20, False)])
def test_missing_values_are_blamed_where_they_explain_the_index(project, offset, blamed):
    moved, dataset = moved_by(
        project, lambda x: np.where(np.arange(1000) < 100, np.nan, x + offset)
    )
    assert (moved.value == MISSING) == blamed
    assert (moved.train, moved.test) == pytest.approx((0, 0.1) if blamed else (50, 70), rel=0.02)
    assert ("missing values goes from 0.0% to 10.0%" in warning(dataset).message) == blamed


@pytest.mark.parametrize(("scale", "offset", "reshaped"), [(3, 0, True), (1, 10, False)])
def test_a_mean_is_not_blamed_for_a_change_of_spread(project, scale, offset, reshaped):
    moved, _ = moved_by(project, lambda x: (x - x.mean()) * scale + x.mean() + offset)
    assert moved.reshaped == reshaped
    said = "its mean stays at 49.5, and its shape changes"
    assert moved.movement() == (said if reshaped else "its mean goes from 49.5 to 59.5")


def test_means_that_explain_a_shift_never_print_alike():
    moved = Stability(column="year", psi=1, shifted=True, train=2021.1, test=2021.4)
    assert moved.movement() == "its mean goes from 2,021.1 to 2,021.4"
