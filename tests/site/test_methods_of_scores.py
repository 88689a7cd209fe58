"""A paper's text on scores by fold and by run, where some datasets are out of the ordinary."""

from itertools import product

import numpy as np
import pandas as pd

from evalreport.report.view import dataset_views
from evalreport.site.methods.paragraph import methods
from evalreport.site.paper.claim import claim
from evalreport.site.sections.score_table import score_table


def results_of(project, keys, on_last, more=""):
    """Two models on four datasets. On the last, each model's scores are all one number."""
    table = pd.DataFrame(product("wxyz", "ab", range(5)), columns=["data", "method", "n"])
    table["score"] = np.random.default_rng(0).uniform(0.6, 0.9, len(table))
    table.loc[table["data"] == "z", "score"] = table["method"].map(on_last)
    project.write("s.csv", table)
    lines = ['metrics.score = { column = "score", higher_is_better = false }', more]
    lines += [f'models.{m}.scores = {{ path = "s.csv", where.method = "{m}" }}' for m in "ab"]
    lines += [f'datasets.{d} = {{ task = "scores", where.data = "{d}", {keys} }}' for d in "wxyz"]
    return project.results("\n".join(lines))


def described(results):
    return " ".join(methods(results, dataset_views(results)).paragraphs)


def test_a_dataset_whose_scores_never_vary_is_named_once(project):
    text = described(results_of(project, 'fold = "n", test_share = 0.2', {"a": 1, "b": 1}))
    assert "On all but" not in text.partition("No p-value was adjusted")[0]
    assert ". The 95% confidence intervals came from" in text
    assert text.count("Models were compared") == 1
    assert "On “z”, each model had the same score in every fold, so no interval" in text


def test_a_mean_over_runs_and_the_reason_for_no_suite_score_are_stated(project):
    results = results_of(project, 'run = "n"', {"a": 0, "b": 1}, 'suite.average = "geometric_mean"')
    assert "Each score was the mean of 5 runs." in described(results)
    here, _ = claim(score_table(results, dataset_views(results)))
    assert "leaves out a, which scored 0 on “z”, and so had no geometric mean." in here
