"""The parameters of the fit that is finally tested."""

import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV

from evalreport.site.pages import render_study
from tests.publishing.published import leaks
from tests.report.drawers import undrawn

ALPHAS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
STUDY = """
    datasets.d = {{ path = "d.csv", target = "target" {external} }}
    evaluation = {{ metrics = ["mae"], learning_curve = false, split = {{ folds = 2, {split} }} }}
    models.m = {{ {model} }}
"""
RIDGE = f'estimator = "Ridge", search.grid.alpha = {ALPHAS}'


@pytest.fixture
def table(project):
    table = load_diabetes(as_frame=True).frame
    project.write("d.csv", table[:300])
    project.write("e.csv", table[300:])
    return table


@pytest.mark.parametrize("is_final", [True, False])
def test_refit_has_the_parameters_that_earned_the_later_score(project, table, is_final):
    external, split = (
        ("", "test_size = 0.3") if is_final else (', external.e = "e.csv"', "repeats = 1")
    )
    text = STUDY.format(external=external, split=split, model=RIDGE)
    experiment, results = project.experiment(text), project.results(text)
    model, x, y = results.datasets["d"].models["m"], table.drop(columns="target"), table.target
    inner = [(s.train, s.test) for s in experiment.models["m"].tuning.inner[-1]]
    search = GridSearchCV(Ridge(), {"alpha": ALPHAS}, scoring="neg_mean_absolute_error", cv=inner)
    assert model.search.refit == search.fit(x, y).best_params_
    train, test = experiment.refit.train, experiment.refit.test if is_final else table.index[300:]
    predicted = Ridge(**model.search.refit).fit(x.iloc[train], y[train]).predict(x.iloc[test])
    (score,) = model.validation("final" if is_final else "e").metrics.values()
    assert score.value == pytest.approx(mean_absolute_error(y[test], predicted))
    card = render_study(results, undrawn)["study/d/m.md"]
    (line,) = [line for line in card.splitlines() if "test used" in line or "tests used" in line]
    assert str(model.search.refit["alpha"]) in line


def test_without_a_later_test_there_is_no_refit(project, table):
    text = STUDY.format(external="", split="repeats = 1", model=RIDGE)
    assert project.dataset(text).models["m"].search.refit is None


def test_a_secret_among_the_parameters_is_masked(project, table):
    project.write(
        "own.py", "from sklearn.linear_model import Ridge\nmake = lambda api_key: Ridge()"
    )
    model = 'factory = "own.make", search.grid.api_key = ["zq7xkw9v-1", "zq7xkw9v-2"]'
    results = project.results(STUDY.format(external="", split="test_size = 0.3", model=model))
    assert results.datasets["d"].models["m"].search.refit == {"api_key": "***"}
    assert leaks(results, "zq7xkw9v") == []
