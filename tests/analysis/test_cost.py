import numpy as np
import pandas as pd
import pytest
from scipy import stats

GRADED = """
[datasets.q]
task = "scores"
id = "id"
[evaluation]
{evaluation}
[metrics]
passed = {{ column = "passed", higher_is_better = true }}
liked = {{ column = "passed", higher_is_better = true }}
cents = {{ column = "cents", higher_is_better = false }}
seconds = {{ column = "seconds", higher_is_better = false }}
[models]
big.scores = {{ path = "c.csv", where = {{ model = "big" }} }}
small.scores = {{ path = "c.csv", where = {{ model = "small" }} }}
"""
TRAINED = """
datasets.d.builtin = "breast_cancer"
evaluation = {{ metrics = ["accuracy"], learning_curve = false, split.repeats = 1, {cost} }}
models.a.estimator = "GaussianNB"
models.b = {{ estimator = "GaussianNB", params.var_smoothing = 2e-9 }}
"""


def graded(project, evaluation="", *, ratio=20.0, noise=0.2, items=600):
    """Two models, of which the big one passes a few more items, costs more, and is quicker."""
    rng = np.random.default_rng(0)
    passed, order = rng.random(items) < 0.8, np.arange(items)
    tables = [
        pd.DataFrame(
            {
                "id": order,
                "model": name,
                "passed": ((passed | (order % 50 == 1)) if big else (passed | (order % 90 == 2))),
                "cents": (ratio if big else 1) * rng.uniform(1 - noise, 1 + noise, items),
                "seconds": (1 if big else 3) * rng.uniform(0.8, 1.2, items),
            }
        )
        for name, big in (("big", True), ("small", False))
    ]
    project.write("c.csv", pd.concat(tables))
    return GRADED.format(evaluation=evaluation)


@pytest.mark.parametrize("noise", [0.2, 0])
def test_graded_items_break_ties_by_their_first_cost_even_a_fixed_one(project, noise):
    dataset = project.dataset(graded(project, noise=noise))
    assert (dataset.cost_metric, dataset.cheaper_than) == ("cents", {"small": ["big"]})
    assert (dataset.conclusion.leader, dataset.conclusion.recommended) == ("big", ["small"])
    assert "costs 20 times as much (cents: " in dataset.conclusion.decision


def test_a_model_that_is_cheaper_by_chance_is_not_chosen_for_it(project):
    dataset = project.dataset(graded(project, ratio=0.99, noise=0.9))
    cents = pd.read_csv(project.folder / "c.csv").pivot(index="id", columns="model").cents
    assert cents.small.mean() < cents.big.mean()
    assert stats.ttest_rel(cents.small, cents.big).pvalue > 0.1
    assert (dataset.cheaper_than, dataset.conclusion.recommended) == ({}, ["big"])
    assert "cost" not in dataset.conclusion.decision


def test_the_cost_need_not_be_among_the_metrics(project):
    dataset = project.dataset(graded(project, 'metrics = ["passed"]\ncost = "seconds"'))
    assert (dataset.cost_metric, dataset.conclusion.recommended) == ("seconds", ["big"])
    assert "small costs 3.0 times as much (seconds: " in dataset.conclusion.decision


def test_a_slight_saving_is_not_worth_any_quality(project):
    dataset = project.dataset(graded(project, ratio=1.02, noise=0))
    assert (dataset.cheaper_than, dataset.conclusion.recommended) == ({"small": ["big"]}, ["big"])


def test_a_margin_for_all_models_holds_against_the_one_in_use(project):
    study = graded(project, 'baseline.model = "big"')
    assert project.dataset(study).conclusion.recommended == ["big"]

    dataset = project.dataset(study + "[[comparisons]]\nmargin = 0.1")

    assert [pair.verdict for pair in dataset.comparisons] == ["equivalent"]
    assert dataset.conclusion.decision.startswith("Use small: ")


def test_a_margin_holds_only_for_the_pairs_of_its_block(project):
    twin = 'twin.scores = { path = "c.csv", where = { model = "small" } }\n'
    block = '[[comparisons]]\nmodels = ["small", "twin"]\nmargin = 0.1'
    conclusion = project.dataset(graded(project) + twin + block).conclusion
    assert "margin" not in conclusion.decision
    assert "Use" not in conclusion.decision


def test_cost_can_be_kept_out_of_the_decision(project):
    dataset = project.dataset(graded(project, "cost = false"))
    assert (dataset.cost_metric, dataset.conclusion.recommended) == (None, ["big"])
    assert "cost" not in dataset.conclusion.decision


def test_one_item_shows_no_model_to_be_the_one_to_use(project):
    dataset = project.dataset(graded(project, items=1))
    assert (dataset.cheaper_than, dataset.conclusion.winner) == ({}, None)
    assert "Use" not in dataset.conclusion.text


@pytest.mark.parametrize(
    ("cost", "problem"),
    [
        ("cnts", 'There is no metric "cnts"'),
        ("passed", "is the primary metric"),
        ("liked", 'lower is better, and "liked" is best high'),
        ("log_loss", "needs a target"),
    ],
)
def test_a_cost_that_cannot_break_ties_is_refused(project, cost, problem):
    (refusal,) = project.problems(graded(project, f'cost = "{cost}"'))
    assert refusal.startswith("evaluation.cost: ")
    assert problem in refusal


def test_with_a_target_only_a_named_loss_is_a_cost(project):
    assert project.experiment(TRAINED.format(cost="importance = false")).cost is None
    dataset = project.dataset(TRAINED.format(cost='cost = "log_loss"'))
    assert dataset.cost_metric == "log_loss"
    assert dataset.models["a"].metrics["log_loss"].value > 0
    (refusal,) = project.problems(TRAINED.format(cost='cost = "calibration_slope"'))
    assert refusal.endswith("is best at 1.")
