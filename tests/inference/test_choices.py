"""Named methods, margins and next steps, through `compare`."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import KFold

from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design
from evalreport.inference.scores import Scorer
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.classification import Binary
from evalreport.tasks.regression import Regression
from tests.inference.refusals import refusal

BINARY, NUMBER = Binary(("no", "yes"), 1), Regression()
Y = np.arange(120) % 2


def splits(rows, folds):
    if folds == 1:
        return Splits("holdout", (Split(np.arange(0), np.arange(rows)),))
    return Splits("kfold", tuple(Split(*each) for each in KFold(folds).split(range(rows))))


def errors(gap, rows=400, seed=0, folds=1, groups=None, pairs=1, **options):
    """Compares the MAE of two models, of which the first is truly worse by `gap`."""
    made = splits(rows, folds)
    noise = np.random.default_rng(seed).normal(10, 1, size=(1 + pairs, rows))
    answers = {
        name: [Prediction(values[s.test]) for s in made.splits]
        for name, values in {
            "a": noise[0] + gap,
            **{str(at): x for at, x in enumerate(noise[1:])},
        }.items()
    }
    family = Family(
        "f", tuple(("a", str(at)) for at in range(pairs)), NUMBER.metric("mae"), **options
    )
    return compare(
        Scorer(Design(NUMBER.truth(np.zeros(rows), groups=groups), made, 0.95, 0)), family, answers
    )[0]


@pytest.mark.parametrize(
    ("metric", "folds", "y", "groups", "fitting"),
    [
        ("accuracy", 1, Y, None, {"mcnemar", "bootstrap", "overlap"}),
        ("roc_auc", 1, Y, None, {"delong", "bootstrap"}),
        ("roc_auc", 1, Y, np.arange(120) // 4, set()),
        ("accuracy", 5, Y, None, {"capped_t", "corrected_t", "bayesian", "overlap"}),
        ("f1", 5, Y, np.arange(120) // 4, {"capped_t", "corrected_t", "bayesian"}),
        ("f1", 5, np.sort(Y), None, {"capped_t"}),
    ],
)
def test_a_method_that_does_not_fit_is_refused_naming_those_that_do(
    metric, folds, y, groups, fitting
):
    scorer = Scorer(Design(BINARY.truth(y, groups=groups), splits(120, folds), 0.95, 0))
    for method in (
        "capped_t",
        "corrected_t",
        "bayesian",
        "mcnemar",
        "delong",
        "bootstrap",
        "overlap",
    ):
        reason = refusal(method, BINARY.metric(metric), scorer)
        assert (reason is None) == (method in fitting)
        if reason:
            assert set(re.findall(r'"(\w+)"', reason.split(", use ")[1])) == fitting | {"auto"}


@pytest.mark.parametrize(
    ("gap", "margin", "verdict"),
    [(-1, None, "better"), (1, 0.1, "worse"), (1, 2, "equivalent"), (0, 0.01, "inconclusive")],
)
def test_the_chance_that_reaches_the_confidence_decides(gap, margin, verdict):
    found = errors(gap, folds=10, method="bayesian", margin=margin)
    assert (found.verdict, found.p) == (verdict, None)
    assert sum(found.chances.model_dump().values()) == pytest.approx(1)
    assert (found.next_step is not None) == (verdict == "inconclusive")


def test_a_real_difference_inside_the_margin_is_equivalent():
    found = errors(0.5, margin=1)
    assert found.verdict == "equivalent"
    assert "too small to matter" in found.note


def test_the_detectable_difference_and_the_rows_needed_give_80_percent_power():
    found = errors(0.12)
    step = found.next_step
    assert (step.unit, step.available, found.verdict) == ("rows", 400, "inconclusive")
    assert "roughly" in step.text
    for gap, rows in (
        (errors(-errors(0).difference).next_step.detectable, 400),
        (abs(found.difference), step.needed),
    ):
        power = stats.nct.sf(stats.t.ppf(0.975, rows - 1), rows - 1, gap / np.sqrt(2 / rows))
        assert power == pytest.approx(0.8, abs=0.08)


def test_a_larger_family_detects_less():
    assert (
        errors(level := -errors(0).difference, pairs=10).next_step.detectable
        > 1.2 * errors(level).next_step.detectable
    )


def test_groups_are_counted_where_there_are_groups():
    step = errors(0.12, groups=np.arange(400) // 10).next_step
    assert (step.unit, step.available) == ("groups", 40)
    assert step.needed > 40


def test_no_difference_gets_a_reason_unless_a_margin_gives_it_an_aim():
    level = -errors(0).difference
    step = errors(level).next_step
    assert step.needed is None
    assert "Set a margin" in step.reason
    step = errors(level, margin=0.1).next_step
    assert step.needed == pytest.approx(2 * ((1.96 + 1.28) / 0.1) ** 2, rel=0.2)
    assert "equivalence" in step.text


@pytest.mark.parametrize("folds", [1, 5])
def test_a_gap_in_accuracy_of_the_detectable_size_is_usually_detected(folds):
    rng, y, made = np.random.default_rng(0), np.arange(300) % 2, splits(300, folds)
    family = Family("f", (("a", "b"),), BINARY.metric("accuracy"))

    def trial(gap):
        luck = rng.random(300)
        wrong = {"a": luck < 0.05, "b": luck > 0.95 - gap}
        answers = {
            name: [Prediction((y ^ rows)[s.test]) for s in made.splits]
            for name, rows in wrong.items()
        }
        return compare(Scorer(Design(BINARY.truth(y), made, 0.95, 0)), family, answers)[0]

    steps = [step for _ in range(100) if (step := trial(0).next_step) and step.detectable]
    assert len(steps) > 30
    assert 0.68 < np.mean([trial(step.detectable).verdict == "better" for step in steps]) < 0.92


def test_no_detectable_difference_is_given_that_the_interval_would_seem_to_deny():
    made, y = splits(2000, 5), np.arange(2000) % 2
    answers = {
        name: [Prediction((y ^ (np.arange(2000) < wrong))[s.test]) for s in made.splits]
        for name, wrong in {"a": 50, "b": 51, "c": 50}.items()
    }
    family = Family("f", (("a", "b"), ("a", "c")), BINARY.metric("accuracy"))
    twin, same = compare(Scorer(Design(BINARY.truth(y), made, 0.95, 0)), family, answers)
    assert (twin.next_step.detectable, same.next_step) == (None, None)
    assert max(map(abs, twin.interval)) < 0.01


def test_periods_are_not_counted_as_groups(project):
    row = np.arange(300)
    noise = np.random.default_rng(0).normal(size=(3, 300))
    project.write(
        "d.csv", pd.DataFrame({"t": row, "a": noise[0], "b": noise[1], "y": noise.sum(0)})
    )
    dataset = project.dataset("""
        datasets.d = { path = "d.csv", target = "y", time = "t" }
        evaluation.learning_curve = false
        models.a = { estimator = "Ridge", features = ["a"] }
        models.b = { estimator = "Ridge", features = ["b"] }
        """)
    step = dataset.comparisons[0].next_step
    assert (step.unit, step.available) == ("rows", 300)
