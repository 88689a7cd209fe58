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
    assert severities(dataset) == {"current": "warning", "new": "warning"}


def test_a_slice_that_is_hard_to_guess_is_a_note_unless_a_better_model_is_warned(project):
    hard, sign = np.arange(400) < 200, np.tile([1, -1], 200)
    noise = np.random.default_rng(0).uniform(0.9, 1.1, 400)
    # On hard rows a guess loses 2 more, the good model 6 and the poor one 3, from a worse start.
    y = sign * np.where(hard, 12, 10) * noise
    errors = {"good": np.where(hard, 7, 1), "poor": np.where(hard, 9, 6)}
    said = {model: y - sign * error * noise for model, error in errors.items()}
    project.write("d.csv", pd.DataFrame({"y": y, "kind": np.where(hard, "hard", "easy"), **said}))

    assert severities(project.dataset(STUDY)) == {"poor": "note"}
    assert severities(project.dataset(STUDY + GOOD)) == {"good": "warning", "poor": "warning"}
