"""A suite between two builds, in `diff` and in the history."""

import numpy as np
import pytest
from scipy import stats

from evalreport.analysis.changes import study_changes
from evalreport.report.blocks import Details
from evalreport.report.view import suite_view
from evalreport.site.diff import render_diff
from evalreport.topics.history.section import under_suite
from tests.analysis.suite.graded_suite import passes, study_of
from tests.topics.history.recorded import recorded

OLD = {f"d{n}": passes(n, {"m": 0.6, "other": 0.5}, 100) for n in range(4)}


def fallen(values, seed):
    """Passes of which 11 are lost and 5 gained: too few to show on one dataset."""
    rng, values = np.random.default_rng(seed), values.copy()
    lost, gained = (rng.permutation(np.flatnonzero(values == v)) for v in (1, 0))
    values[lost[:11]], values[gained[:5]] = 0, 1
    return values


NEW = {name: d | {"m": fallen(d["m"], seed)} for seed, (name, d) in enumerate(OLD.items())}


def error(old, new):
    return np.linalg.norm([stats.sem(new[name]["m"] - old[name]["m"]) for name in old]) / len(old)


def test_diff_and_the_history_find_a_fall_that_no_one_dataset_shows(project, tmp_path):
    old, new = (project.results(study_of(project, grades)) for grades in (OLD, NEW))
    changes = study_changes(old, new)
    (change,), *by_dataset = (dataset.scores for dataset in changes.datasets)
    assert [score.verdict for (score,) in by_dataset] == ["inconclusive"] * 4
    assert (change.verdict, change.difference) == ("worse", pytest.approx(-0.06))
    assert np.ptp(change.interval) / 2 == pytest.approx(1.966 * error(OLD, NEW), rel=0.02)
    text = render_diff([changes])
    assert "Suite scores: 1 worse. Primary scores: 4 inconclusive." in text
    assert text.index("#### The suite") < text.index("#### d0")

    recorded(old, tmp_path, "before")
    shown = recorded(new, tmp_path, "after")
    move = shown.suite.history.recent.moves["m"]
    assert (move.verdict, move.low, move.high) == ("worse", *change.interval)
    (fold,) = under_suite(suite_view(shown))
    assert isinstance(fold, Details)
    assert "worse" in fold.summary


def test_a_dataset_whose_items_changed_under_the_same_score_adds_its_noise(project):
    shuffled = OLD["d1"] | {"m": np.random.default_rng(0).permutation(OLD["d1"]["m"])}
    grades = OLD | {"d0": NEW["d0"], "d1": shuffled}
    old, new = (project.results(study_of(project, g)) for g in (OLD, grades))
    (change,) = study_changes(old, new).datasets[0].scores
    assert np.ptp(change.interval) / 2 == pytest.approx(1.975 * error(OLD, grades), rel=0.03)


def test_other_weights_are_not_taken_for_a_change_in_the_model(project, tmp_path):
    weights = "[suite]\nweights = { d0 = 9, d1 = 1, d2 = 1, d3 = 1 }"
    old, new = (project.results(study_of(project, OLD, more)) for more in ("", weights))
    (changes,) = study_changes(old, new).datasets
    assert changes.differing == ["weights or averages"]
    assert {score.verdict for score in changes.scores} == {None}
    recorded(old, tmp_path)
    assert recorded(new, tmp_path).suite.history.recent.changed == ["weights"]


def test_an_unchanged_suite_and_one_that_an_earlier_build_lacks(project):
    results = project.results(study_of(project, OLD))
    assert not study_changes(results, results)
    (added,) = study_changes(results.with_fields({"suite": None}), results).datasets
    assert (added.name, added.presence) == ("(suite)", "added")


def test_a_change_in_skill_is_tested_as_a_ratio(project):
    rng = np.random.default_rng(0)
    old = {
        n: {"m": rng.gamma(9, s, 60), "main": rng.gamma(12, s, 60)}
        for n, s in (("x", 1), ("y", 50))
    }
    new = {name: d | {"m": d["m"] * rng.normal(1.1, 0.2, 60)} for name, d in old.items()}
    lower = '[metrics]\nseconds = { column = "passed", higher_is_better = false }\n'
    builds = [
        project.results(
            study_of(project, g, '[evaluation]\nbaseline.model = "main"', metrics=lower)
        )
        for g in (old, new)
    ]
    (change,) = study_changes(*builds).datasets[0].scores
    assert (builds[1].suite.average, change.verdict) == ("skill", "worse")
    logs = [
        stats.sem(new[n]["m"] / new[n]["m"].mean() - old[n]["m"] / old[n]["m"].mean()) for n in old
    ]
    expected = 1.98 * (1 - change.new) * np.hypot(*logs) / 2
    assert np.ptp(change.interval) / 2 == pytest.approx(expected, rel=0.1)
    assert change.interval[0] < change.difference < change.interval[1] < 0
