"""A card's account of its model's steps."""

import pytest

from evalreport.report.blocks import Paragraph
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn
from tests.report.filled import blocks

ENCODING = {"name": "encoding", "estimator": "Automatic encoding", "role": "encoding"}
TEXT = {"name": "note", "estimator": "TfidfVectorizer", "role": "encoding", "column": "note"}
SAMPLER = {"name": "smote", "estimator": "SMOTE", "role": "sampler"}


@pytest.mark.parametrize(
    ("steps", "features", "said"),
    [
        ([], [], "SVC, which reads no feature."),
        ([], ["a"], "SVC on 1 column."),
        (
            [ENCODING, TEXT, SAMPLER],
            ["a", "note"],
            "SVC on 2 columns, after automatic encoding, TfidfVectorizer for “note” and SMOTE (in "
            "training only).",
        ),
    ],
)
def test_the_steps_are_told_in_a_sentence(steps, features, said):
    dataset = factory.dataset()
    dataset["models"]["m0"].update(pipeline=[*steps, factory.STEP], features=features)
    assert blocks(dataset, "pipeline", "m0", Paragraph)[0].content == said


def test_times_are_on_the_page_and_not_in_markdown():
    dataset = factory.dataset()
    dataset["models"]["m0"]["timing"]["fit"] = 3
    pages = render_study(factory.study(d=dataset), undrawn)
    assert "took 3.0\u00a0s to fit, without tuning, and 2.0\u00a0ms" in pages["demo/d/m0.html"]
    assert "a split took" not in pages["demo/d/m0.md"]
