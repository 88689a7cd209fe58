import io
import pickle
import re
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

import evalreport
from evalreport import InputError, OutputError, Report
from evalreport.compiler import displays

STUDY = """
[datasets.cancer]
path = "cancer.csv"
target = "y"
external = { later = "later.csv" }

[evaluation]
metrics = ["roc_auc", "accuracy"]
split = { folds = 3, repeats = 1, test_size = 0.3 }
learning_curve = false

[models.bayes]
estimator = "GaussianNB"
title = "<i>Bayes</i> \\u001b[31m $x$"

[models.tree]
estimator = "DecisionTreeClassifier"
params = { max_depth = 2 }
"""


@pytest.fixture
def report(project, monkeypatch):
    x, y = load_breast_cancer(return_X_y=True, as_frame=True)
    table = x.iloc[:, :3].assign(y=y).sample(frac=1, random_state=0)
    project.write("cancer.csv", table[:400]), project.write("later.csv", table[400:])
    monkeypatch.chdir(project.folder)
    project.write("study.toml", STUDY)
    return evalreport.evaluate("study.toml", jobs=1)


def test_scores_are_those_of_the_results_on_every_part(report):
    scores = report.scores().set_index(["model", "metric", "part"])
    tree = report.results.datasets["cancer"].models["tree"]
    auc = tree.metrics["roc_auc"]
    expected = {
        "test": auc,
        "train": auc.model_copy(
            update={"value": auc.train, "low": auc.train_low, "high": auc.train_high}
        ),
        "final": tree.final_test["roc_auc"],
        "later": tree.external["later"].metrics["roc_auc"],
    }
    assert [*report.scores()][:7] == ["dataset", "model", "metric", "part", "value", "low", "high"]
    assert len(scores) == 3 * 2 * len(expected)
    for part, score in expected.items():
        row = scores.loc["tree", "roc_auc", part]
        assert (row["value"], row["low"], row["high"]) == (score.value, score.low, score.high)


def test_comparisons_and_findings_have_the_names_of_the_results(report):
    dataset = report.results.datasets["cancer"]
    pairs = report.comparisons().query("part == 'test'")
    for name in ("a", "b", "difference", "low", "p_adjusted", "verdict", "family"):
        assert pairs[name].tolist() == [getattr(pair, name) for pair in dataset.comparisons]
    assert set(report.comparisons()["part"]) == {"test", "final", "later"}
    assert report.findings()["code"].tolist() == [finding.code for finding in dataset.findings]


def test_predictions_give_the_scores_and_are_those_of_the_export(project, report):
    rows = report.predictions()
    later = rows.query("model == 'tree' and split == 'later'")
    score = report.results.datasets["cancer"].on("later", "tree").value
    assert roc_auc_score(later["actual"], later["probability_1"]) == pytest.approx(score)
    exported = project.invoke("export", "study.toml", "--predictions", "-j", "1").stdout
    pd.testing.assert_frame_equal(rows, pd.read_csv(io.StringIO(exported)))


def test_predictions_are_those_evaluated_though_results_were_cached_and_the_file_has_changed(
    project, report
):
    again = evalreport.evaluate("study.toml", jobs=1)
    project.write("cancer.csv", "y,x\n")
    pd.testing.assert_frame_equal(again.predictions(), report.predictions())


def test_export_writes_the_frame_of_scores(project, report):
    done = project.invoke("export", "study.toml", "--scores", "-o", "scores.csv")
    assert done.returncode == 0
    written = pd.read_csv("scores.csv")
    pd.testing.assert_frame_equal(written, report.scores(), rtol=1e-14, atol=0)
    one = project.invoke("export", "study.toml", "--scores", "--model", "tree").stdout
    assert set(pd.read_csv(io.StringIO(one))["model"]) == {"tree"}


def test_the_short_view_is_short_and_keeps_users_text_as_text(report):
    text, html = str(report), report._repr_html_()
    assert len(text.splitlines()) <= 24
    assert "ROC AUC (95% interval)" in text
    assert "ROC AUC (95% interval)" in html
    assert "\x1b" not in text + html
    assert "<i>" not in html
    assert "&lt;i&gt;Bayes" in html


def test_fit_gives_the_pipeline_of_the_command(project, report):
    table = pd.read_csv("later.csv")
    assert project.invoke("fit", "study.toml", "--model", "tree", "-o", "t.joblib").returncode == 0
    saved, pipeline = joblib.load("t.joblib"), report.fit("tree", output="u.joblib")
    assert pipeline.evalreport_ == saved.evalreport_ == joblib.load("u.joblib").evalreport_
    assert np.array_equal(pipeline.predict_proba(table), saved.predict_proba(table))
    assert report.fit("tree", all_rows=True).evalreport_["rows"] == 400
    with pytest.raises(InputError, match=r'^model: there is no model "tre". Did you mean "tree"'):
        report.fit("tre")


@pytest.mark.system
def test_save_writes_the_site_of_a_build_and_a_loaded_report_writes_the_same(project, report):
    project.keep_script()
    page = report.save("saved")
    assert page == report.save(project.folder / "saved").relative_to(project.folder)
    assert project.invoke("build", "study.toml").returncode == 0
    for path in ("study/index.html", "study/results.json", "study/cancer/tree.html", "index.html"):
        assert (project.folder / "saved" / path).read_text() == (
            project.folder / "site" / path
        ).read_text()
    loaded = Report.load("site/study")
    one_file = loaded.save("one.html").read_text()
    assert one_file in (project.folder / "site/study/report.html").read_text()
    with pytest.warns(UserWarning, match="It has replaced"):
        evalreport.compare(
            ["GaussianNB"], pd.read_csv("later.csv"), "y", name="study", jobs=1
        ).save()
    project.write("notes.html", "Mine")
    with pytest.raises(OutputError, match=r"notes\.html"):
        report.save("notes.html")


def test_a_report_without_its_study_has_scores_and_says_why_it_has_no_rows(project, report):
    project.write("results.json", report.results.to_json())
    for bare in (Report.load("results.json"), pickle.loads(pickle.dumps(report))):
        pd.testing.assert_frame_equal(bare.scores(), report.scores())
        for ask in (bare.predictions, lambda bare=bare: bare.fit("tree")):
            with pytest.raises(InputError, match=r"Use evalreport\.evaluate"):
                ask()


def test_a_terminal_gets_a_bar_unless_it_is_to_be_quiet(monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert isinstance(displays.for_caller(quiet=False), displays.Bar)
    assert isinstance(displays.for_caller(quiet=True), displays.Quiet)


def test_dir_lists_the_public_names_and_each_can_be_imported():
    assert {"compare", "evaluate", "Report", "build"} <= {*dir(evalreport)}
    assert all(callable(getattr(evalreport, name)) for name in dir(evalreport))


@pytest.mark.system
def test_a_type_checker_knows_the_public_names_and_no_others(tmp_path):
    uses = tmp_path / "uses.py"
    names = [*evalreport.__all__, "evaluat"]
    uses.write_text("\n".join(["import evalreport", *(f"evalreport.{name}" for name in names)]))
    command = [sys.executable, "-m", "mypy", "--follow-imports=skip", evalreport.__file__, uses]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r'has no attribute "(\w+)"', printed) == ["evaluat"]
