"""How severe a weak slice is, from one model to the next."""

import numpy as np
import pandas as pd

STUDY = """
    datasets.d = { path = "d.csv", target = "y", task = "regression", slices = ["kind"] }
    evaluation.metrics = ["mae"]
    models.poor.predictions.column = "poor"
"""
GOOD = 'models.good.predictions.column = "good"\n'


def severities(dataset):
    return {each.model: each.severity for each in dataset.findings if each.code == "weak-slice"}


def test_a_baseline_that_is_a_model_excuses_no_weak_slice(project, case):
    dataset = project.dataset(case("weak-slice-blames-baseline"))
    assert severities(dataset) == {None: "warning"}


def test_a_slice_that_is_hard_to_guess_is_a_note_unless_a_better_model_is_warned(project):
    hard, sign = np.arange(400) < 200, np.tile([1, -1], 200)
    noise = np.random.default_rng(0).uniform(0.9, 1.1, 400)
    # On hard rows a guess loses 2 more, the good model 6 and the poor one 3, from a worse start.
    y = sign * np.where(hard, 12, 10) * noise
    errors = {"good": np.where(hard, 7, 1), "poor": np.where(hard, 9, 6)}
    said = {model: y - sign * error * noise for model, error in errors.items()}
    project.write("d.csv", pd.DataFrame({"y": y, "kind": np.where(hard, "hard", "easy"), **said}))

    assert severities(project.dataset(STUDY)) == {"poor": "note"}
    assert severities(project.dataset(STUDY + GOOD)) == {None: "warning"}


def messages(project, errors):
    """By model, the findings for these errors on the kinds "a", "b" and "c", which guess alike."""
    kind, sign = np.repeat(np.arange(3), 200), np.tile([1, -1], 300)
    noise = np.random.default_rng(0).uniform(0.99, 1.01, 600)
    said = {name: sign * (10 - np.take(error, kind) * noise) for name, error in errors.items()}
    project.write("d.csv", pd.DataFrame({"y": sign * 10, "kind": np.take([*"abc"], kind), **said}))
    findings = project.dataset(STUDY + GOOD).warnings()
    return {
        name: [f.message for f in findings if f.code == "weak-slice" and f.model in (name, None)]
        for name in errors
    }


def test_a_slice_that_is_weak_for_every_model_is_told_alike_with_the_best_score(project):
    told = messages(project, {"good": [1, 1, 4], "poor": [1, 7, 7]})
    (shared,), (same, own) = told["good"], told["poor"]
    assert shared == same
    assert shared.startswith('Every model is weaker where "kind" is "c": the best MAE there is 4.0')
    assert own.startswith("MAE is 7.0")
    assert 'where "kind" is "b", against 5.0' in own


def test_a_slice_that_one_model_handles_is_not_weak_for_every_model(project):
    told = messages(project, {"good": [1, 1, 1], "poor": [1, 7, 8]})
    (own,) = told["poor"]
    assert told["good"] == []
    assert own.startswith("MAE is 8.0")
    assert own.endswith("on all slices together. 1 other slice is weak too.")
