"""Two builds are compared from their results alone, as two models of one study would be."""

import numpy as np
import pandas as pd
import pytest

from evalreport.analysis.changes import study_changes
from evalreport.results import Results
from evalreport.results.pairing import unpacked

STUDY = """
[datasets.d]
path = "d.csv"
target = "{target}"
features = ["a", "b"]
{dataset}
[evaluation]
metrics = ["{metric}"]
split = {split}
learning_curve = false
[models.m]
estimator = "{estimator}"
features = {features}
"""
pytestmark = pytest.mark.xdist_group("changes")
DESIGNS = {
    "kfold": ("", "{ repeats = 2 }"),
    "grouped kfold": ('group = "group"', "{ repeats = 2 }"),
    "time": ('time = "day"', "{}"),
    "own folds": ("", '{ column = "part" }'),
    "holdout": ("", '{ method = "holdout", test_size = 0.5 }'),
    "grouped holdout": ('group = "group"', '{ method = "holdout", test_size = 0.5 }'),
    "forward holdout": ('time = "day"', '{ column = "part", test = 3 }'),
}


@pytest.fixture
def study(project):
    random, row = np.random.default_rng(3), np.arange(800)
    a, b, noise = random.normal(size=(3, 800)).round(3)
    amount = a + b + noise / 2
    kinds = {"y": amount > 0, "rare": np.where(row < 3, 2, amount > 0), "amount": amount}
    project.write(
        "d.csv",
        pd.DataFrame({"a": a, "b": b, "group": row // 8, "day": row, "part": row // 200, **kinds}),
    )

    def written(features='["a"]', design="kfold", metric="accuracy", target="y"):
        estimator = "Ridge" if target == "amount" else "LogisticRegression"
        dataset, split = DESIGNS[design]
        return STUDY.format(**locals())

    return written


# Results as JSON, by study. The tests that share them all write the same table.
STORED = {}


def stored(project, study):
    if study not in STORED:
        STORED[study] = project.results(study).to_json()
    return STORED[study]


def built(project, study):
    return Results.model_validate_json(stored(project, study))


def changes(project, old, new):
    return study_changes(built(project, old), built(project, new))


def beside(new, old):
    """The new study, with the old one's model as a second model."""
    return new + old[old.index("[models.m]") :].replace("models.m", "models.old")


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(
    ("metric", "target"),
    [("accuracy", "y"), ("roc_auc", "y"), ("rmse", "amount"), ("f1_weighted", "rare")],
)
def test_the_interval_is_that_of_the_same_two_models_in_one_study(
    project, study, design, metric, target
):
    old, new = (study(features, design, metric, target) for features in ('["a"]', '["a", "b"]'))
    both = built(project, beside(new, old))

    (change,) = study_changes(built(project, old), both).datasets[0].scores

    pair = both.datasets["d"].comparisons[0]
    assert change.difference == pytest.approx(pair.difference)
    # A pairing is exact for up to 512 units. A t test stands in for McNemar's.
    exact = pair.method.startswith(("test_", "delong", "rows_in_time"))
    slack = (pair.high - pair.low) * (1e-4 if exact else 0.05 if "rows" in pair.method else 0.1)
    assert change.interval == pytest.approx((pair.low, pair.high), abs=slack)
    assert change.verdict == pair.verdict


def test_noise_is_inconclusive_and_a_loss_is_worse(project, study):
    full = study('["a", "b"]')

    assert changes(project, study(), study('["b"]')).datasets[0].scores[0].verdict == "inconclusive"
    assert changes(project, full, study()).datasets[0].scores[0].verdict == "worse"
    assert not changes(project, full, full + 'title = "Renamed"')


def test_answers_that_are_equally_good_are_seldom_told_apart(project):
    study = """
    evaluation.metrics = ["balanced_accuracy"]
    comparisons = [{ models = ["m0", "m1"] }]
    """
    random, y = np.random.default_rng(0), np.arange(150) % 5 == 0
    for d in range(10):
        study += f'datasets.d{d} = {{ path = "{d}.csv", target = "y", task = "classification" }}\n'
    study += "".join(f'models.m{n}.predictions.column = "m{n}"\n' for n in range(20))
    builds = []
    for _ in range(2):
        for d in range(10):
            answers = {f"m{n}": y ^ (random.random(150) < 0.2) for n in range(20)}
            project.write(f"{d}.csv", pd.DataFrame({"y": y, **answers}))
        builds.append(project.results(study))

    scores = [score for each in study_changes(*builds).datasets for score in each.scores]

    assert 0.01 <= sum(each.p < 0.05 for each in scores) / 200 <= 0.07
    assert {each.verdict for each in scores} == {"inconclusive"}


@pytest.mark.parametrize(
    ("edit", "differing"),
    [
        (lambda text: "seed = 1" + text, ["splits"]),
        (lambda text: text.replace('["a", "b"]', '["a", "b", "day"]', 1), ["data"]),
    ],
)
def test_other_data_or_splits_get_no_verdict(project, study, edit, differing):
    (dataset,) = changes(project, study(), edit(study('["a", "b"]'))).datasets

    assert dataset.differing == differing
    assert {(each.verdict, each.difference) for each in dataset.scores} == {(None, None)}


def test_a_redefined_metric_gets_no_verdict(project, study):
    project.write("team.py", "def gain(y, guess, prize): return prize * (y == guess).mean()")
    metric = """
    [metrics.own]
    function = "team.gain"
    higher_is_better = true
    params.prize = """

    (dataset,) = changes(project, *(study(metric="own") + metric + n for n in "19")).datasets

    assert {(each.verdict, each.reason) for each in dataset.scores} == {
        (None, "The metric, the groups or the resampling changed.")
    }


def test_what_is_kept_for_pairing_does_not_grow_with_the_rows(project, study):
    pairing = built(project, study(design="kfold")).datasets["d"].primary("m").pairing

    assert len(unpacked(pairing.by_unit)) == 512 < 800
