"""A model that cannot be fitted or scored says so, and the others go on."""

import pytest

BASE = """
    datasets.d = { builtin = "iris" }
    evaluation = { split = { folds = 3, repeats = 1 }, learning_curve = false }
    models.good.estimator = "GaussianNB"
"""


@pytest.mark.parametrize(
    ("method", "body", "error"),
    [
        ("fit", 'raise RuntimeError("boom")', "RuntimeError: boom (in 3 of 3 fits)"),
        ("fit", "raise SystemExit(4)", "SystemExit: 4"),
        ("predict", "return [0]", "predict returned shape (1,) for 50 rows"),
        ("predict", "return [7] * len(x)", "answered 7, which is no class"),
        ("predict_proba", 'return x[:, :3] * float("nan")', "predict_proba returned NaN"),
    ],
)
def test_a_faulty_model_fails_alone(project, method, body, error):
    project.write(
        "team.py",
        f"""
        from sklearn.naive_bayes import GaussianNB

        class Faulty(GaussianNB):
            def {method}(self, x, y=None):
                {body}
        """,
    )
    dataset = project.dataset(BASE + 'models.bad.estimator = "team.Faulty"')
    assert dataset.models["bad"].status == "failed"
    assert error in dataset.models["bad"].error
    assert not dataset.models["bad"].metrics
    assert dataset.primary("good").value > 0.9
    assert dataset.conclusion.winner is None


def test_a_candidate_that_fails_cannot_win(project):
    dataset = project.dataset(
        BASE
        + 'models.m = { estimator = "KNeighborsClassifier", search.grid.n_neighbors = [900, 5] }'
    )
    too_many, fine = dataset.models["m"].search.candidates
    assert (too_many.score, too_many.rank, too_many.wins, fine.wins) == (None, None, 0, 3)
    assert "n_neighbors" in too_many.error


def test_a_search_on_a_metric_that_the_model_lacks_fails_with_the_reason(project):
    model = '{ estimator = "LinearSVC", search = { grid.C = [1, 2], metric = "log_loss" } }'
    failed = project.dataset(f"{BASE}models.m = {model}").models["m"]
    assert "Log loss, which it is tuned for, is not available" in failed.error


def test_a_curve_size_that_cannot_be_fitted_has_an_error_and_the_model_stands(project):
    model = project.dataset("""
        datasets.d = { builtin = "iris" }
        evaluation.split.method = "holdout"
        models.m = { estimator = "KNeighborsClassifier", params.n_neighbors = 20 }
    """).models["m"]
    assert model.status == "ok"
    assert model.learning_curve.test[0] is None
    assert "n_neighbors" in model.learning_curve.errors[0]
    assert model.learning_curve.test[-1] > 0.9


OWN = """
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import Ridge

class InPlace(Ridge):
    def fit(self, x, y):
        x *= 2
        y -= 1
        return super().fit(x, y + 1)

    def predict(self, x):
        x *= 2
        return super().predict(x)

class Short(TransformerMixin, BaseEstimator):
    def fit(self, x, y):
        return self

    def fit_transform(self, x, y):
        return x

    def transform(self, x):
        return x[1:]
"""


def test_a_model_may_change_its_table_but_no_step_its_rows(project):
    project.write("own.py", OWN)
    models = project.dataset("""
        datasets.d.builtin = "diabetes"
        evaluation = { learning_curve = false, split.method = "holdout" }
        models.changes = { estimator = "own.InPlace", params.alpha = 4 }
        models.plain.estimator = "Ridge"
        models.short = { steps = ["own.Short"], estimator = "Ridge" }
        """).models
    assert models["changes"].metrics["rmse"].value == pytest.approx(
        models["plain"].metrics["rmse"].value
    )
    assert models["short"].error == "the step short returned 110 rows for 111."


def test_a_threshold_that_is_no_probability_is_refused_with_a_search_too(project):
    (problem,) = project.problems("""
        datasets.d.builtin = "breast_cancer"
        models.m = { estimator = "LogisticRegression", threshold = 50, search.grid.C = [1, 2] }
        """)
    assert problem == "models.m.threshold: is a probability, so it must lie from 0 to 1."
