"""Faults come first, by name, and pages stay linear however many models and datasets there are."""

import re

import numpy as np
import pandas as pd
import pytest

from evalreport.site.index import render_index
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn
from tests.report.filled import words

LEAKY = """
{mute}
datasets.d = {{ path = "d.csv", target = "y" }}
evaluation = {{ learning_curve = false, split.repeats = 1 }}
models.v2 = {{ title = "Candidate", estimator = "GaussianNB" }}
models.v1 = {{ title = "Production", estimator = "GaussianNB", drop = ["refund"] }}
gates = [{{ model = "v2", beats = "v1" }}]
"""


@pytest.mark.parametrize(
    ("mute", "label", "outcome"),
    [("", "Void", "failed"), ('mute = ["leaky-feature"]', "Muted", "passed")],
)
def test_a_leak_stands_ahead_of_its_gate_even_if_it_is_muted(project, mute, label, outcome):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    project.write(
        "d.csv", pd.DataFrame({"x": x, "refund": (x + noise > 0) + x / 99, "y": x + noise > 0})
    )
    results = project.results(LEAKY.format(mute=mute))
    pages = render_study(results, undrawn) | render_index([results])

    for path, gate in [
        ("index.html", f"[Gg]ate {outcome}"),
        ("study/index.html", f"[Gg]ate {outcome}"),
        ("study/d/v2.html", f"[Gg]ate {outcome}"),
    ]:
        in_view = words(re.sub(r"(?s)</summary>.*?</details>", "", pages[path]))
        assert re.search(
            rf"{label}\s*(Candidate: )?One column alone.*refund.*{gate}", in_view, re.DOTALL
        ), path
    assert "One column alone" not in pages["study/d/v1.html"]
    assert re.search(
        r"Candidate( \(void\))?\s*must beat\s*Production", words(pages["study/index.html"])
    )
    assert re.search(r"Not written for <a[^>]*v1.html\">Production</a>", pages["study/index.html"])


def test_declared_comparisons_have_headings_that_differ_by_more_than_their_number(project):
    results = project.results("""
        datasets.d.builtin = "iris"
        evaluation = { learning_curve = false, split.repeats = 1 }
        models.a.estimator = "GaussianNB"
        models.b.estimator = "NearestCentroid"
        models.c.estimator = "RidgeClassifier"
        comparisons = [
            { models = ["a", "b"] },
            { models = ["a", "c"] },
            { models = ["a", "c"], margin = 0.1 },
            { models = ["a", "c"], metric = "f1_macro" },
            { against = "c" },
        ]
    """)
    headings = re.findall(
        r"<h3>Comparison \d: (.*?)</h3>", render_study(results, undrawn)["study/index.html"]
    )
    assert len(set(headings)) == 5
    assert headings[4].startswith("2 models against c, on Balanced accuracy")


def test_the_one_file_grows_with_the_models_and_not_with_their_pairs(project):
    def size(count):
        marks = np.random.default_rng(0).normal(size=(30, count))
        project.write("d.csv", pd.DataFrame(marks).add_prefix("m").rename_axis("id").reset_index())
        lines = [
            f'models.m{n}.scores = {{ path = "d.csv", column = "m{n}" }}' for n in range(count)
        ]
        results = project.results("\n".join(['datasets.d.task = "scores"', *lines]))
        return len(render_study(results, undrawn)["study/report.html"])

    assert size(48) < 2 * size(24)


def test_with_forty_models_the_one_file_has_charts_on_the_leading_cards_alone():
    study = factory.study(d=factory.dataset([f"Model {n}" for n in range(40)]))
    pages = render_study(study, undrawn)
    cards = pages["demo/report.html"].split("<article")[1:]
    assert ["<svg" in card for card in cards] == [True] * 5 + [False] * 36
    for said in ("charts on the leading cards alone", "Scores by class", "More rows would help."):
        assert said in cards[9]
    assert "<svg" in pages["demo/d/m9.html"]
