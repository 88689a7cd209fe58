"""The tuned values of the fit that is finally tested: stored, shown, saved and printed."""

import joblib
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV

from evalreport.results.rounding import number
from evalreport.site.pages import render_study
from tests.publishing.published import leaks
from tests.report.drawers import undrawn
from tests.report.filled import words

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
    judges = "the final test" if is_final else "external validation"
    said = f"It uses `alpha = {model.search.refit['alpha']}` in the fit that {judges} judges"
    assert said in render_study(results, undrawn)["study/d/m.md"]
    saved, printed = fitted(project, text)
    assert saved[-1].alpha == search.best_params_["alpha"]
    assert f"Tuned on those rows: alpha = {saved[-1].alpha}." in printed


def fitted(project, text):
    """The file that `evalreport fit` saves, and what it prints."""
    path = project.write("study.toml", text)
    done = project.invoke("fit", path, "--model", "m", "-o", "m.joblib", "--jobs", "1")
    assert done.returncode == 0, done.stderr
    return joblib.load(project.folder / "m.joblib"), done.stdout + done.stderr


def test_without_a_later_test_the_card_promises_nothing_and_fit_says_what_it_chose(project, table):
    text = STUDY.format(external="", split="repeats = 1", model=RIDGE + ", params.tol = 0.01")
    experiment, results = project.experiment(text), project.results(text)
    assert results.datasets["d"].models["m"].search.refit is None
    card = words(render_study(results, undrawn)["study/d/m.html"])
    assert "“evalreport fit” searches again, and may choose otherwise." in card
    assert "Tuned alpha =" not in card
    (inner,) = experiment.tuning_on("m", experiment.development_rows).models["m"].tuning.inner
    folds = [(split.train, split.test) for split in inner]
    search = GridSearchCV(Ridge(), {"alpha": ALPHAS}, scoring="neg_mean_absolute_error", cv=folds)
    alpha = search.fit(table.drop(columns="target"), table.target).best_params_["alpha"]
    saved, printed = fitted(project, text)
    assert saved[-1].alpha == alpha
    assert f"Tuned on those rows: alpha = {alpha}.\nSet by the study: tol = 0.01." in printed
    assert "Threshold" not in printed


CANCER = """
    datasets.d = {{ builtin = "breast_cancer", features = ["mean radius", "mean texture"] }}
    evaluation = {{ learning_curve = false, split = {{ folds = 3, repeats = 1 {final} }} }}
    [models.m]
    {model}
"""
BOOSTED = """
    estimator = "HistGradientBoostingClassifier"
    params.learning_rate = 0.5
    early_stopping.rounds = 2
    threshold.tune = "f1"
"""


def test_the_threshold_and_rounds_that_a_card_names_first_are_the_saved_models(project):
    pytest.importorskip("sklearn", "1.7", reason="histogram boosting takes no validation rows")
    text = CANCER.format(final=", test_size = 0.3", model=BOOSTED)
    model, (saved, printed) = project.dataset(text).models["m"], fitted(project, text)
    threshold, rounds = saved[-1].threshold, saved[-1].estimator_.n_iter_
    assert (model.threshold.final_test, model.refit_rounds) == (threshold, rounds)
    assert len(model.rounds) == len(model.threshold.chosen) == 3
    of_rounds, of_threshold = model.notes
    assert f"kept {rounds} rounds in the final fit" in of_rounds
    assert f"{min(model.rounds)} to {max(model.rounds)} rounds in the 3 splits" in of_rounds
    assert f"a probability of {number(threshold)} in the final fit" in of_threshold
    least, most = min(model.threshold.chosen), max(model.threshold.chosen)
    assert of_threshold.endswith(f"and {number(least)} to {number(most)} in the 3 splits.")
    assert f"Early stopping kept {rounds} rounds." in printed
    assert f"from a probability of {threshold:.6g}, tuned on those rows for F1." in printed


def test_without_a_refit_the_threshold_and_rounds_are_said_to_be_the_splits(project):
    pytest.importorskip("sklearn", "1.7", reason="histogram boosting takes no validation rows")
    model = project.dataset(CANCER.format(final="", model=BOOSTED)).models["m"]
    assert model.refit_rounds is None
    said = "in the 3 splits; “evalreport fit” chooses afresh"
    assert [said in note for note in model.notes] == [True, True]


def test_fit_prints_a_threshold_that_the_study_sets_and_a_steps_parameters(project):
    model = """
        steps = [{ estimator = "PCA", params.n_components = 1 }]
        estimator = "RidgeClassifier"
        threshold = -0.2
    """
    _, printed = fitted(project, CANCER.format(final="", model=model))
    assert "Set by the study: pca.n_components = 1." in printed
    assert "from a decision score of -0.2, set by the study." in printed
    assert "Tuned" not in printed
    assert "Early stopping" not in printed


def test_a_secret_among_the_parameters_is_masked(project, table):
    project.write(
        "own.py", "from sklearn.linear_model import Ridge\nmake = lambda api_key: Ridge()"
    )
    model = 'factory = "own.make", search.grid.api_key = ["zq7xkw9v-1", "zq7xkw9v-2"]'
    text = STUDY.format(external="", split="test_size = 0.3", model=model)
    results = project.results(text)
    assert "api_key = ***." in fitted(project, text)[1]
    assert results.datasets["d"].models["m"].search.refit == {"api_key": "***"}
    assert leaks(results, "zq7xkw9v") == []
