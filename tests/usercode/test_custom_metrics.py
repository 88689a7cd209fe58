"""A metric of the user's works in scores, intervals, searches, the baseline and comparisons."""

import pytest

TEAM = """
    import numpy as np

    def misses(y_true, y_pred, price):
        missed = (y_true == "malignant") & (y_pred == "benign")
        return np.mean(price * missed + ((y_true == "benign") & (y_pred == "malignant")))

    def squared(y_true, y_pred):
        return np.mean(((y_true == "malignant") - y_pred) ** 2)

    def broken(y_true, y_pred):
        raise ZeroDivisionError("no rows")
"""


TREE = 'models.tree = { estimator = "DecisionTreeClassifier", search.grid.max_depth = [1, 2, 4] }'


def run(project, metrics, split="{ folds = 3, repeats = 1 }", price=1, more="", rival=""):
    project.write("team.py", TEAM)
    return project.dataset(f"""
        datasets.d.builtin = "breast_cancer"
        evaluation = {{ metrics = {metrics}, split = {split}, learning_curve = false }}
        models.bayes.estimator = "GaussianNB"
        {rival}
        [metrics]
        cost = {{ function = "team.misses", higher_is_better = false, params.price = {price} }}
        own = {{ function = "team.squared", higher_is_better = false, needs = "probabilities" }}
        broken = {{ function = "team.broken", higher_is_better = true }}
        {more}
    """)


def test_an_error_rate_of_ones_own_mirrors_accuracy(project):
    ours = run(project, ["cost", "own"], rival=TREE)
    builtin = run(project, ["accuracy", "brier"], rival=TREE)
    for name in ("tree", "baseline"):
        assert ours.primary(name).value == pytest.approx(1 - builtin.primary(name).value)
        assert ours.models[name].metrics["own"].splits == pytest.approx(
            builtin.models[name].metrics["brier"].splits
        )
    assert ours.models["tree"].search.chosen == builtin.models["tree"].search.chosen
    assert [c.verdict for c in ours.comparisons] == [c.verdict for c in builtin.comparisons]


def test_a_hold_out_bootstraps_it_and_the_baseline_minimises_it(project):
    dataset = run(project, ["cost", "recall"], '{ method = "holdout" }', price=10)
    score = dataset.primary("bayes")
    assert (score.method, score.low < score.value < score.high) == ("test_rows", True)
    assert dataset.models["baseline"].metrics["recall"].value == 1


def test_a_metric_that_raises_is_not_available(project):
    score = run(project, ["f1", "broken"]).models["bayes"].metrics["broken"]
    assert score.value is None
    assert "ZeroDivisionError: no rows" in score.reason


def test_against_and_margin_shape_a_family(project):
    block = '[[comparisons]]\nagainst = "bayes"\nmargin = 0.5\nmetric = "cost"'
    dataset = run(project, ["f1"], more=block, rival=TREE)
    (pair,) = (c for c in dataset.comparisons if c.family != "baseline")
    assert (pair.a, pair.b, pair.metric, pair.verdict) == ("tree", "bayes", "cost", "equivalent")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('c = { function = "team.misses", higher_is_better = false }', "'price'"),
        ('c = { function = "team.mises", higher_is_better = false }', 'Did you mean "misses"?'),
        ('c = { function = "team.squared" }', "needs one of: higher_is_better, ideal"),
    ],
)
def test_a_faulty_metric_is_refused_before_any_fit(project, table, message):
    project.write("team.py", TEAM)
    (problem,) = project.problems(
        f'datasets.d.builtin = "iris"\nmodels.m.estimator = "SVC"\nmetrics.{table}'
    )
    assert message in problem


@pytest.mark.parametrize("name", ["f1", "mae", "ks"])
def test_a_studys_own_metric_takes_the_place_of_a_built_in_of_its_name(project, name):
    own = 'function = "team.squared", higher_is_better = false, needs = "probabilities"'
    dataset = run(project, [name, "own"], more=f"{name} = {{ {own} }}")
    scores = dataset.models["bayes"].metrics
    assert scores[name].value == scores["own"].value
    assert dataset.metrics[name].builtin is None
