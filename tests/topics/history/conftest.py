import pytest

STUDY = """
seed = {seed}
[datasets.d]
builtin = "breast_cancer"
features = ["mean radius", "mean texture", "mean smoothness"]
{more}
[evaluation]
metrics = {metrics}
split = {{ folds = 3, repeats = 1 }}
learning_curve = false
importance = false
[models.bayes]
title = "Bayes"
estimator = "GaussianNB"
params.var_smoothing = {smoothing}
[models.tree]
title = "Tree"
estimator = "DecisionTreeClassifier"
params = {{ max_depth = {depth}, min_samples_leaf = {leaf} }}
{steps}
"""
_USUAL = {"seed": 0, "more": "", "metrics": '["accuracy", "recall"]', "smoothing": 1e-9}
_USUAL |= {"depth": 3, "leaf": 1, "steps": ""}


@pytest.fixture(scope="session")
def _evaluated():
    return {}


@pytest.fixture
def study():
    return lambda **changes: STUDY.format(**_USUAL | changes)


@pytest.fixture
def built(project, study, _evaluated):
    """The results of a variant of one study. A `leaf` of 300 makes its tree guess."""

    def results(**changes):
        if (text := study(**changes)) not in _evaluated:
            _evaluated[text] = project.results(text)
        return _evaluated[text]

    return results
