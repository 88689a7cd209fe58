"""Names of scikit-learn's and imbalanced-learn's classes, also where the latter is broken."""

import sys
from importlib import import_module
from importlib.machinery import PathFinder

import pytest

from evalreport.core.errors import Refused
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


def test_nor_does_a_misspelt_name(project, broken):
    broken("imblearn")
    (problem,) = project.problems(IRIS + 'estimator = "GausianNB"')
    assert 'Did you mean "GaussianNB"?' in problem
    assert "ImportError" not in problem


def test_a_name_that_either_library_might_have_gets_a_suggestion_and_the_cause(project, broken):
    broken("imblearn")
    (problem,) = project.problems(IRIS + 'estimator = "RandomForestClass"')
    assert 'Did you mean "RandomForestClassifier"?' in problem
    assert "_is_pandas_df" in problem


def test_a_misspelt_sampler_gets_a_suggestion(project):
    (problem,) = project.problems(IRIS + 'estimator = "SMOT"')
    assert 'Did you mean "SMOTE"?' in problem


def test_no_class_of_imbalanced_learn_passes_for_a_misspelt_one_of_scikit_learn(broken):
    modules = [import_module(name) for name in code._MODULES if name.startswith("imblearn")]
    names = [name for module in modules for name in getattr(module, "__all__", ())]
    assert "BalancedRandomForestClassifier" in names
    broken("imblearn")
    for name in names:
        with pytest.raises(Refused, match="pip install --upgrade imbalanced-learn"):
            code._bundled(name, "estimator")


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


@pytest.mark.system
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
