"""A suite's decision, its gates, and what it refuses."""

import numpy as np
import pytest

from evalreport import load_results
from evalreport.report import frames, summary
from evalreport.report.blocks import Callout, Paragraph, leaves
from evalreport.report.view import dataset_views
from evalreport.site.sections import overview, suite
from tests.analysis.suite.graded_suite import METRICS, passes, study_of

RATES = {"new": 0.75, "old": 0.5}
TWO = {"x": passes(1, RATES), "y": passes(2, RATES)}
GATE = '[[gates]]\nmodel = "{}"\nsuite = true\n{}\n'


def test_a_model_that_lacks_a_dataset_is_named_and_not_averaged(project):
    grades = {"x": TWO["x"] | {"partial": np.ones(80, int)}, "y": TWO["y"]}
    made = project.results(study_of(project, grades)).suite
    partial = made.models["partial"]
    assert (partial.value, partial.lacks, partial.reason) == (None, ["y"], "It has no score on y.")
    assert (made.conclusion.recommended, made.conclusion.winner) == (["new"], None)
    assert made.conclusion.support.endswith(
        "Another model beats new on x. This leaves out partial, which has no score on y."
    )


def test_a_model_that_is_void_on_one_dataset_wins_no_suite_and_passes_no_gate(project, case):
    study = case("leak-over-datasets")
    models = [*project.results(study).suite.models.items()]
    void = next(name for name, model in models if model.void)
    assert dict(models)[void].value > max(m.value for name, m in models if name != void)
    study.write_text(study.read_text() + "\n" + GATE.format(void, "at_least = 0.1"))
    results = project.results(study)
    assert void not in (*results.suite.conclusion.recommended, results.suite.conclusion.leader)
    assert not results.gates[0].passed
    assert "That score is void" in results.gates[0].message


@pytest.mark.parametrize("noise", [0, 0.01])
def test_cost_decides_between_models_that_the_suite_cannot_tell_apart(project, noise):
    grades = {}
    for seed in range(3):
        dear = passes(seed, {"dear": 0.8}, 300)["dear"]
        grades[f"d{seed}"] = {"dear": dear, "cheap": np.r_[1 - dear[:2], dear[2:]]}
    jitter = noise * np.random.default_rng(0).random(300)
    metrics = METRICS + 'cents = { column = "cents", higher_is_better = false }\n'
    study = study_of(project, grades, metrics=metrics, cents={"dear": 20 + jitter, "cheap": 1})
    made = project.results(study).suite
    assert made.conclusion.leader == "dear"
    assert made.conclusion.recommended == ["cheap"]
    assert "costs 20 times as much" in made.conclusion.decision
    assert made.models["cheap"].cost == pytest.approx(1)


def test_gates_judge_the_suite_and_not_its_datasets(project):
    gates = [
        ("new", 'beats = "old"'),
        ("old", 'not_worse_than = "new"\nmargin = 0.01'),
        ("new", "at_least = 0.7"),
        ("new", 'at_least = 0.7\non = "interval"'),
        ("new", 'metric = "cents"\nat_most = 2.5'),
    ]
    metrics = METRICS + 'cents = { column = "cents", higher_is_better = false }\n'
    more = "".join(GATE.format(*gate) for gate in gates)
    study = study_of(project, TWO, more, metrics=metrics, cents={"new": 3, "old": 1})
    results = project.results(study)
    new, (pair,) = results.suite.models["new"], results.suite.comparisons
    assert [(gate.dataset, gate.passed, gate.observed) for gate in results.gates] == [
        ("(suite)", True, pytest.approx(pair.low)),
        ("(suite)", False, pytest.approx(-pair.high)),
        ("(suite)", True, new.value),
        ("(suite)", False, new.low),
        ("(suite)", False, pytest.approx(3)),
    ]
    assert results.suite.conclusion.recommended == []
    assert len([*summary.failed_gates(results)]) == 3
    alerts = [b for b in leaves(overview.alerts(dataset_views(results))) if isinstance(b, Callout)]
    assert alerts[0].content.startswith("On the suite: old must not trail new on mean pass rate")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("[suite]\nweights = { x = 1 }", 'suite.weights: has none for "y"'),
        ("[suite]\nweights = { x = 1, y = 1, z = 1 }", 'there is no dataset "z"'),
        ("[suite]\nweights = { x = 1, y = -1 }", "a number from 0 up"),
        ("[suite]\nweights = { x = 1, y = 0 }", "needs two datasets or more"),
        ('[suite]\naverage = "skill"', "the skill is for a loss"),
        ('[suite]\nshared = [["x", "q"]]', 'there is no dataset "q"'),
        (GATE.format("new", 'at_least = 0\ndataset = "x"'), "cannot be used with suite"),
        (GATE.format("new", 'beats = "baseline"'), "do not share a baseline"),
        (GATE.format("part", "at_least = 0"), '"part" is not evaluated on "y"'),
        (GATE.format("new", 'at_least = 0\nmetric = "nope"'), "nope"),
    ],
)
def test_a_suite_that_cannot_be_had_is_refused_before_any_work(project, more, message):
    grades = {"x": TWO["x"] | {"part": TWO["x"]["old"]}, "y": TWO["y"]}
    assert message in project.problems(study_of(project, grades, more))[0]


def test_datasets_with_unlike_primary_metrics_have_no_suite_and_refuse_to_be_asked(project):
    metrics = METRICS + 'also = { column = "passed", higher_is_better = false }\n'
    study = study_of(project, TWO, metrics=metrics).replace(
        '"y"\ngroup', '"y"\nevaluation.metrics = ["also"]\ngroup'
    )
    assert project.results(study).suite is None
    (problem,) = project.problems(study + GATE.format("new", "at_least = 0"))
    assert 'a suite needs one primary metric, and "x" has passed where "y" has also' in problem


@pytest.mark.parametrize("top", [1, 5])
def test_marks_on_unlike_scales_are_not_averaged_unless_the_study_says_so(project, top):
    grades = {
        name: {model: most * values for model, values in TWO[name].items()}
        for name, most in (("x", top), ("y", 100))
    }
    results = project.results(study_of(project, grades, GATE.format("new", "at_least = 0")))
    assert (results.suite, results.gates[0].passed) == (None, False)
    assert 'set [suite] average = "mean"' in results.gates[0].message
    assert project.results(study_of(project, grades, '[suite]\naverage = "mean"')).suite


def test_a_negated_loss_with_units_is_not_averaged(project):
    grades = {name: {model: -1.0 - values for model, values in TWO[name].items()} for name in TWO}
    metrics = '[metrics]\nneg_rmse = { column = "passed", higher_is_better = true }\n'
    results = project.results(
        study_of(project, grades, GATE.format("new", "at_least = -9"), metrics=metrics)
    )
    assert results.suite is None
    assert "is a negated loss with units" in results.gates[0].message


def test_the_cache_gives_the_same_suite_and_follows_the_weights(project, numbers):
    study = study_of(project, TWO)
    first, again = (project.cached(study)[0] for _ in range(2))
    assert numbers(first) == numbers(again)
    weighed = study + "[suite]\nweights = { x = 9, y = 1 }"
    assert project.cached(weighed)[0].suite == project.results(weighed).suite != first.suite
    project.write("results.json", first.to_json())
    assert load_results(project.folder).suite == first.suite


def test_the_page_the_terminal_and_the_frames_give_the_same_suite(project):
    results = project.results(study_of(project, TWO))
    blocks = suite.of_study(results, dataset_views(results))
    first = next(block for block in leaves(blocks) if isinstance(block, Paragraph))
    assert first.content == "Over these 2 datasets, use new."
    assert f"  {first.content}" in summary.summary(results)
    project.invoke("export", "study.toml", "--scores", "-o", "out.csv")
    assert (project.folder / "out.csv").read_text().splitlines()[1].startswith("(suite),new,")
    row, new = frames.scores(results).rows[0], results.suite.models["new"]
    assert row == ("(suite)", "new", "passed", "test", new.value, new.low, new.high, False)
