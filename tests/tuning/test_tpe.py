"""TPE proposes each split's candidates from that split's own scores."""

import math
import sys
from importlib import metadata

import numpy as np
import optuna
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

from evalreport.compiler import evaluation
from evalreport.compiler.load import load
from evalreport.core.cache import Cache
from evalreport.execution import phases
from evalreport.execution.plan import count_fits
from evalreport.tuning.tuner import Trial

ALPHA = "alpha = { low = 1e-4, high = 1e6, log = true }"


def study(space=ALPHA, candidates=16, metric="mae"):
    return f"""
        datasets.d.builtin = "diabetes"
        [evaluation]
        metrics = ["{metric}"]
        learning_curve = false
        split = {{ folds = 2, repeats = 1 }}
        [models.m]
        estimator = "Ridge"
        search = {{ method = "tpe", random = {{ {space} }}, candidates = {candidates}, folds = 2 }}
    """


def batches(project, text, score):
    """The candidates that a tuner asks for, told `score(candidate)`, or None for a failure."""
    tuner, asked = project.experiment(text).models["m"].tuning.tuners()[0], []
    while batch := [proposal.candidate for proposal in tuner.ask()]:
        asked.append(batch)
        tuner.tell([Trial(c, () if score(c) is None else (score(c),)) for c in batch])
    assert not tuner.ask()
    return asked


def test_each_split_tries_its_own_candidates_with_scikit_learns_scores(project, capfd):
    text = study("alpha = { low = 1e-4, high = 1, log = true }")
    verbosity, experiment = optuna.logging.get_verbosity(), project.experiment(text)
    results, ran = project.cached(text)
    search, dataset = results.datasets["d"].models["m"].search, experiment.dataset
    x = np.column_stack([dataset.columns[name].values for name in dataset.features])
    splits = zip(search.rungs, experiment.models["m"].tuning.inner, search.chosen, strict=True)
    for (rung,), inner, chosen in splits:
        tried = [search.candidates[at].params for at in rung.candidates]
        cv, scoring = [(split.train, split.test) for split in inner], "neg_mean_absolute_error"
        errors = [-cross_val_score(Ridge(**p), x, dataset.y, cv=cv, scoring=scoring) for p in tried]
        assert rung.scores == pytest.approx(np.mean(errors, axis=1))
        assert chosen == tried[np.argmin(rung.scores)]
    first, second = (set(rung.candidates) for (rung,) in search.rungs)
    assert len(first) == len(second) == 16
    assert set(range(10)) <= first & second != first
    scored = {at for at, candidate in enumerate(search.candidates) if candidate.score is not None}
    assert scored == first & second
    gains = [min(rung.scores[:10]) - min(rung.scores) for (rung,) in search.rungs]
    assert search.recommended == search.chosen[np.argmax(gains)]
    assert ran == count_fits(experiment)
    assert results.provenance.versions["optuna"] == metadata.version("optuna")
    assert capfd.readouterr() == ("", "")
    assert optuna.logging.get_verbosity() == verbosity


@pytest.mark.parametrize(("metric", "sign"), [("mae", 1), ("r2", -1)])
def test_it_asks_in_fixed_batches_and_closes_in_on_the_best(project, metric, sign):
    def distance(candidate):
        return abs(math.log10(candidate["alpha"]) - 4)

    asked = batches(project, study(candidates=32, metric=metric), lambda c: sign * distance(c))
    assert [len(batch) for batch in asked] == [10, 4, 4, 4, 4, 4, 2]
    proposed = [distance(candidate) for batch in asked[1:] for candidate in batch]
    assert np.median(proposed) < np.median([*map(distance, asked[0])]) / 2


def test_it_steers_away_from_failures(project):
    def score(candidate):
        power = math.log10(candidate["alpha"])
        return None if power < 2 else abs(power - 4)

    # Of random candidates, 0.6 would fail.
    asked = batches(project, study(candidates=30), score)
    assert np.mean([c["alpha"] < 100 for batch in asked[1:] for c in batch]) < 0.3


@pytest.mark.parametrize(
    ("space", "size"),
    [
        ('alpha = [30, 1, 0.1, 3, 10, 5, 7], solver = ["svd", "lsqr"]', 14),
        ("alpha = { low = 1, high = 3 }", 3),
    ],
)
def test_a_small_space_is_tried_once(project, space, size):
    asked = batches(project, study(space, 40), lambda candidate: candidate["alpha"])
    tried = [repr(candidate) for batch in asked for candidate in batch]
    assert len(tried) == len(set(tried)) == size


def test_results_do_not_depend_on_what_runs_beside_it(project, numbers, monkeypatch):
    alone = numbers(project.dataset(study()).models["m"].search)
    monkeypatch.setattr(phases, "_HELD_NUMBERS", 1)
    other = study(candidates=23).partition("[models.m]")[2]
    assert numbers(project.dataset(f"{study()}[models.a]{other}").models["m"].search) == alone


def test_another_version_of_optuna_is_another_result(project, monkeypatch):
    def recalled():
        cache = Cache(project.folder / ".evalreport")
        return load(project.folder / "study.toml", cache)[0][0].result is not None

    project.cached(study(candidates=2))
    assert recalled()
    version = evaluation.version
    monkeypatch.setattr(evaluation, "version", lambda n: "0" if n == "optuna" else version(n))
    assert not recalled()


def test_every_listed_value_is_checked_though_few_are_drawn(project):
    values = ", ".join([*map(str, range(50)), '{ estimator = "Nothing" }'])
    (problem,) = project.problems(study(f"alpha = [{values}]", candidates=1))
    assert "Nothing" in problem


def test_it_is_refused_with_a_grid_or_without_optuna(project, monkeypatch):
    (problem,) = project.problems(study("alpha = [1, 2]").replace("random", "grid"))
    assert "Write random in place of grid" in problem
    monkeypatch.setitem(sys.modules, "optuna", None)
    assert project.problems(study()) == [
        'models.m.search.method: "tpe" needs evalreport\'s extra "optuna". Install it.'
    ]
