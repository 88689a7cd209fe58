"""The weights of a harness's groups."""

import re
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.commands.init.graded.starter import draft
from evalreport.data.scores.groups import TaskRecords, group_weights
from evalreport.data.scores.lm_eval import TOOL
from evalreport.data.scores.source import Log, ScoreSource, Totals
from evalreport.study.schema.datasets import ReadSpec
from tests.data.scores.synthetic_logs import lm_eval_log, lm_eval_totals

PASSES = {"x": [1, 1, 1, 1, 1, 0], "y": [0, 0], "z": [1, 0, 0, 0]}
TREE = {"exam": ["arts", "z"], "arts": ["x", "y"], "x": []}


def started(project, exam, **more):
    """The study that init writes for a group of groups, whose inner one weighs by size."""
    passes = PASSES | more
    for task, marks in passes.items():
        lm_eval_log(project, marks, task, "a")
    figures = {task: np.mean(marks) for task, marks in passes.items()} | {"arts": 5 / 8}
    sizes = {"n-samples": {task: {"effective": len(marks)} for task, marks in passes.items()}}
    lm_eval_totals(project, "a", figures | {"exam": exam}, group_subtasks=TREE, **sizes)
    study = project.folder / "s.toml"
    return draft([project.folder / "a"], ["exact_match"], None, study, {})[1].text()


def stated(project, study):
    return [
        each.experiment.dataset.metadata.grades.stated_weight for each in project.prepare(study)
    ]


@pytest.mark.parametrize(
    ("exam", "weights", "shares"),
    [
        (6 / 12, "rows", [6 / 12, 2 / 12, 4 / 12]),
        ((5 / 6 + 0 + 1 / 4) / 3, "equal", [1 / 3] * 3),
        ((5 / 8 + 1 / 4) / 2, {"x": 0.375, "y": 0.125, "z": 0.5}, [0.375, 0.125, 0.5]),
    ],
)
def test_the_tasks_are_weighted_so_as_to_give_the_outermost_groups_score(
    project, exam, weights, shares
):
    study = started(project, exam)
    assert tomllib.loads(study)["suite"]["weights"] == weights
    assert stated(project, study) == [("exam", pytest.approx(share)) for share in shares]
    # A study that says nothing of weights follows the logs too.
    unsaid = re.sub(r"(?ms)^\[suite.*?(?=^\[metrics)", "", study)
    suite = project.results(unsaid).suite
    assert ("[suite" in unsaid, [*suite.weights.values()]) == (False, pytest.approx(shares))
    assert suite.models["a"].value == pytest.approx(exam)


def test_a_group_beside_another_task_counts_as_one(project):
    study = started(project, 0.5, zoo=[1, 0])
    weights = {"x": 6 / 12, "y": 2 / 12, "z": 4 / 12, "zoo": 1}
    assert tomllib.loads(study)["suite"]["weights"] == pytest.approx(weights)
    assert stated(project, study)[-1] is None


def test_a_score_that_no_weights_give_is_said_and_not_followed(project):
    study = started(project, 0.9)
    assert "suite" not in tomllib.loads(study)
    assert "No weighting of the tasks gives the score" in study
    assert stated(project, study) == [None] * 3


def test_a_whole_group_as_one_dataset_has_no_share(project):
    started(project, 0.5)
    assert stated(project, 'datasets.d.task = "scores"\nmodels.a.scores = "a"') == [None]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 500), st.floats(0, 1)), min_size=2, max_size=8), st.booleans()
)
def test_the_shares_give_the_stated_score(tasks, by_size):
    sizes, means = np.array(tasks).T
    figure = np.average(means, weights=sizes if by_size else None)
    names = [f"t{at}" for at in range(len(tasks))]
    figures = {n: {"acc,none": v} for n, v in zip([*names, "g"], [*means, figure], strict=True)}
    totals = Totals(figures, dict(zip(names, sizes, strict=True)), {"g": names})
    log = Log({1: {"task": "t0", "filter": "none"}}, {}, totals=totals)
    source = ScoreSource.of_logs({"log": log}, "log", TOOL, ReadSpec())
    shares = group_weights([TaskRecords(source, np.array([0]), "acc")]).shares
    assert np.dot([shares[name] for name in names], means) == pytest.approx(figure, abs=1e-9)
