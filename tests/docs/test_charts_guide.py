"""The examples of the guide to charts run."""

import pytest

import evalreport
from tests.docs.manual import DOCS, blocks

GUIDE = DOCS / "guides" / "charts.md"
STUDY = """
datasets.cancer.builtin = "breast_cancer"
evaluation = { split = { repeats = 1 }, learning_curve = false }
models.tree = { estimator = "DecisionTreeClassifier", params = { max_depth = 3 } }
"""


@pytest.mark.system
def test_the_guides_chart_is_built_and_its_figure_is_saved(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    restyling, function = blocks(GUIDE, "python")
    project.write("pictures.py", function.text)
    study = project.write("cancer.toml", STUDY + blocks(GUIDE, "toml")[0].text)

    (results,) = evalreport.build(study, jobs=1, cache=None)
    exec(restyling.text, {})

    assert "Which model?" in (project.folder / "figure.svg").read_text(encoding="utf-8")
    rows = results.charts["errors"].spec["data"]["values"]
    shares = [row["Mean of wrong"] for row in rows if row["model"] == "tree"]
    accuracy = results.datasets["cancer"].models["tree"].metrics["accuracy"].value
    assert sum(shares) / len(shares) == pytest.approx(1 - accuracy, abs=1e-3)
