"""Names of scikit-learn's and imbalanced-learn's classes, also where the latter is broken."""

import sys
from importlib.machinery import PathFinder

import pytest

from evalreport.usercode import code

IRIS = """
datasets.d.builtin = "iris"
evaluation = { split.method = "holdout", learning_curve = false }
[models.m]
"""


@pytest.fixture
def broken(monkeypatch):
    """Makes a package fail to import, as it does beside a scikit-learn that is too new."""

    def break_package(package):
        class Failing:
            def create_module(self, spec):
                raise ImportError("cannot import name '_is_pandas_df'")

            exec_module = create_module

            def find_spec(self, name, path=None, target=None):
                if name == package:
                    spec = PathFinder.find_spec(name, path)
                    spec.loader = self
                    return spec
                return None

        for name in [name for name in sys.modules if f"{name}.".startswith(f"{package}.")]:
            monkeypatch.delitem(sys.modules, name)
        monkeypatch.setattr(sys, "meta_path", [Failing(), *sys.meta_path])
        code._bundled.cache_clear()

    yield break_package
    code.is_scikit_learns.cache_clear()


def test_a_study_without_a_sampler_does_not_notice_a_broken_imbalanced_learn(project, broken):
    broken("imblearn")
    assert project.dataset(IRIS + 'estimator = "GaussianNB"').models["m"].status == "ok"


@pytest.mark.parametrize(("typed", "meant"), [("GausianNB", "GaussianNB"), ("SMOT", "SMOTE")])
def test_nor_does_a_misspelt_name(project, broken, typed, meant):
    broken("imblearn")
    (problem,) = project.problems(IRIS + f'estimator = "{typed}"')
    assert f'Did you mean "{meant}"?' in problem
    assert "ImportError" not in problem


@pytest.mark.parametrize(
    "name", ["SMOTE", "TomekLinks", "FunctionSampler", "imblearn.over_sampling.SMOTE"]
)
def test_a_sampler_gets_the_cause_and_the_remedy(project, broken, name):
    broken("imblearn")
    (problem,) = project.problems(IRIS + f'estimator = "GaussianNB"\nsteps = ["{name}"]')
    assert problem.startswith("models.m.steps")
    assert "_is_pandas_df" in problem
    assert "pip install --upgrade imbalanced-learn" in problem


def test_a_part_of_scikit_learn_that_cannot_be_imported_is_a_keyed_problem(project, broken):
    broken("sklearn.naive_bayes")
    (problem,) = project.problems(IRIS + 'estimator = "GaussianNB"')
    assert problem.startswith('models.m.estimator: importing "sklearn.naive_bayes" raised Import')


def test_an_experimental_class_works_by_name_in_a_fresh_process(project):
    project.write(
        "study.toml",
        IRIS
        + """
        estimator = "HalvingGridSearchCV"
        steps = ["IterativeImputer"]
        params.estimator = { estimator = "DecisionTreeClassifier" }
        params.param_grid = { max_depth = [1, 3] }
        """,
    )
    done = project.run("fit", "study.toml", "--model", "m", "-o", "m.joblib")
    assert done.returncode == 0, done.stderr
