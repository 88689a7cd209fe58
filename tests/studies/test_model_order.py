"""The order of the models in a study changes nothing but their colours."""

import json
import re

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from evalreport.report.charts.drawing import Drawing
from evalreport.report.summary import failures, summary, warnings
from evalreport.results import Results
from evalreport.site.index import render_index
from evalreport.site.pages import render_study
from tests.conftest import Project

pytestmark = pytest.mark.system
# Two exact ties, one of them with the baseline; one model with no probabilities; two that fail.
MODELS = {
    "bayes": 'estimator = "GaussianNB"',
    "twin": 'estimator = "GaussianNB"',
    "tree": 'estimator = "DecisionTreeClassifier", params.max_depth = 2',
    "stump": 'estimator = "DecisionTreeClassifier", params.max_depth = 1',
    "ridge": 'estimator = "RidgeClassifier"',
    "near": 'estimator = "KNeighborsClassifier"',
    "guess": 'estimator = "DummyClassifier"',
    "bad": 'estimator = "KNeighborsClassifier", params.n_neighbors = 900',
    "worse": 'estimator = "KNeighborsClassifier", params.n_neighbors = 901',
}
OPENING = """
datasets.wine.builtin = "wine"
[evaluation]
metrics = ["accuracy", "log_loss", "roc_auc"]
learning_curve = false
"""
FOLDS = 'split = { method = "kfold", folds = 3, repeats = 2, test_size = 0.2 }\n'
DECLARED = """
[[comparisons]]
models = ["tree", "bayes"]
margin = 0.05
[[comparisons]]
metric = "log_loss"
[[comparisons]]
against = "tree"
method = "bayesian"
"""
STUDIES = {
    "two": (["bayes", "ridge"], 'split.method = "holdout"\n'),
    "declared": (["bayes", "twin", "tree", "ridge", "bad"], FOLDS + DECLARED),
    "many": (list(MODELS), FOLDS),
}


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory, pool):
    """Results for an order of models, without the times and the study's own text."""
    project, kept = Project(tmp_path_factory.mktemp("orders"), pool), {}

    def steady(found):
        return {
            key: 1.0 if key in ("fit", "predict", "total") else value
            for key, value in found.items()
            if key != "fit_time_hint"
        } | ({"source": ""} if "source" in found else {})

    def results(names, more):
        if (key := (*names, more)) not in kept:
            models = "".join(f"{name} = {{ {MODELS[name]} }}\n" for name in names)
            found, _ = project.cached(f"{OPENING}{more}[models]\n{models}")
            kept[key] = Results.model_validate(json.loads(found.to_json(), object_hook=steady))
        return kept[key]

    return results


def numbers(results):
    """As plain values, with each pair seen from its first name."""
    (dataset,) = results.datasets.values()
    plain = dataset.model_dump()
    lists = [(dataset, plain, key) for key in ("comparisons", "undeclared")]
    lists += [(each, plain["cohorts"][n], "comparisons") for n, each in dataset.cohorts.items()]
    for owner, dumped, key in lists:
        pairs = [pair.seen_from(min(pair.a, pair.b)) for pair in getattr(owner, key)]
        dumped[key] = {f"{p.family}: {p.a}, {p.b}": p.model_dump() for p in pairs}
    return json.loads(json.dumps(plain), parse_float=lambda text: float(f"{float(text):.9g}"))


def shown(results):
    """Every page with its charts' data, each Markdown card and the terminal, without colours."""

    def described(charts):
        return {chart: Drawing(repr(chart), "{}") for chart in charts}

    texts = render_study(results, described) | render_index([results])
    for verbose in (False, True):
        texts[f"terminal, {verbose=}"] = "\n".join(summary(results, verbose=verbose))
    texts["errors"] = "\n".join([*warnings(results), *failures(results)])
    return {
        # A chart's data are compared to six places.
        path: re.sub(r"var\(--m\d+\)|(?<=\.\d{6})\d+", "", text).splitlines()
        for path, text in texts.items()
    }


@pytest.mark.parametrize("study", STUDIES)
@settings(max_examples=3, phases=[Phase.generate])
@given(data=st.data())
def test_the_order_of_models_changes_nothing_but_colours(evaluated, study, data):
    names, more = STUDIES[study]
    order = data.draw(st.permutations(names[::-1]))

    first, second = evaluated(names, more), evaluated(order, more)

    assert list(second.datasets["wine"].models) == [*order, "baseline"]
    assert numbers(second) == numbers(first)
    expected = shown(first)
    for path, lines in shown(second).items():
        assert lines == expected[path], path
