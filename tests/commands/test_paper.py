import csv
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from evalreport.report.view import dataset_views
from evalreport.results.charts import OwnChart
from evalreport.site.methods.paragraph import methods
from evalreport.site.paper import selection
from evalreport.site.paper.exhibits import exhibits
from evalreport.site.sections import method
from tests.report import factory

STUDY = """
[datasets.d]
path = "d.csv"
target = "{target}"
features = ["a", "b"]
{dataset}
[evaluation]
split = {split}
metrics = {metrics}
learning_curve = false
"""
BAYES = '[models.bayes]\ntitle = "=1+1"\nestimator = "GaussianNB"\n'
TREE = '[models.tree]\nestimator = "DecisionTreeClassifier"\n'
HOLDOUT = '{ method = "holdout" }'


def study(models=BAYES, split=HOLDOUT, metrics='["accuracy"]', dataset="", target="y"):
    return STUDY.format(**locals()) + models


@pytest.fixture(autouse=True)
def table(project):
    random = np.random.default_rng(1)
    a, b, noise = random.normal(size=(3, 200))
    frame = pd.DataFrame({"a": a, "b": b, "y": np.where(a + noise > 0, "yes", "no")})
    frame = frame.assign(amount=a + noise, w=random.uniform(1, 3, 200), day=range(200))
    frame["sex"] = np.where(b > 0, "f", "m")
    project.write("d.csv", frame[:140])
    project.write("e.csv", frame[140:])
    return frame


def export(project, *arguments):
    return project.invoke("export", "s.toml", "-j", "1", *arguments)


def described(project, text):
    """The paragraph, and the first author of each reference."""
    results = project.results(text)
    written = methods(results, dataset_views(results))
    (paragraph,) = written.paragraphs
    assert len(set(re.findall(r"\(([^()]+, \d{4})\)", paragraph))) == len(written.references)
    return paragraph, {each.split()[0] for each in written.references} - {"Pedregosa"}


def test_tables_have_the_scores_of_plain_scikit_learn_and_no_formula(project, table):
    project.write("s.toml", study(dataset='test_path = "e.csv"'))
    run = export(project, "--tables", "out/t", "--format", "csv", "--format", "tex")
    assert run.returncode == 0, run.stderr
    folder = project.folder / "out/t"
    path = folder / "d_leaderboard-accuracy-on-test-rows.csv"
    row = next(csv.DictReader(path.read_text("utf-8").splitlines()))
    x, y = table[["a", "b"]], table["y"]
    assert row["Model"] == "'=1+1"
    expected = GaussianNB().fit(x[:140], y[:140]).score(x[140:], y[140:])
    assert float(row["Test rows"]) == pytest.approx(expected, abs=0.005)
    assert row["Test rows"] in path.with_suffix(".tex").read_text("utf-8")
    assert {"methods.md", "methods.tex", "notes.md"} <= {each.name for each in folder.iterdir()}


def test_figures_of_one_model_are_files_with_captions(project):
    project.write("s.toml", study(BAYES + TREE))
    assert export(project, "--figures", "f", "--model", "bayes").returncode == 0
    drawn = {each.stem: each.read_text("utf-8") for each in project.folder.glob("f/*.svg")}
    assert {"d_bayes_curves-roc", "d_bayes_curves-calibration"} <= drawn.keys()
    assert all(name.startswith("d_bayes_") and "var(" not in svg for name, svg in drawn.items())
    captions = (project.folder / "f/captions.md").read_text("utf-8")
    assert set(re.findall("^`(.*?)`", captions, re.MULTILINE)) == set(drawn)


def test_an_export_replaces_its_own_files_and_never_an_edited_one(project):
    project.write("s.toml", study())
    assert export(project, "--tables", "t").returncode == 0
    project.write("s.toml", study().replace("=1+1", "Renamed"))
    assert export(project, "--tables", "t").returncode == 0
    assert "Renamed" in (project.folder / "t/methods.tex").read_text("utf-8")
    project.write("t/methods.tex", "My own words.")
    project.write("s.toml", study())
    before = {each: each.read_bytes() for each in project.folder.glob("t/*")}
    run = export(project, "--tables", "t")
    assert (run.returncode != 0, "methods.tex exists" in run.stderr) == (True, True)
    assert {each: each.read_bytes() for each in project.folder.glob("t/*")} == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--tables t --splits", "needs one of"),
        ("--tables t --list", "needs one of"),
        ("--list --all", "is for --figures and --tables"),
        ("--splits --exhibit x", "is for --figures and --tables"),
        ("--tables t --all --exhibit x", "cannot be used with --exhibit"),
        ("--list -o x.csv", "is for --splits"),
        ("--tables t --format pdf", "pdf is for --figures"),
        ("--splits --format csv", "csv is for --tables"),
        ("--figures t --format eps", 'no format "eps"'),
        ("--figures t -o x.csv", "is for --splits"),
        ("--tables t --model bays", 'no model "bays"'),
        ("--tables d.csv/t", "is not a folder"),
    ],
)
def test_bad_options_are_refused_before_any_fit(project, arguments, cause):
    project.write("s.toml", study())
    run = export(project, *arguments.split())
    assert run.returncode != 0
    assert cause in run.stderr
    assert "fits" not in run.stderr.lower()
    assert not (project.folder / "t").exists()


def test_a_failed_model_is_said_and_the_rest_are_written(project):
    broken = '[models.knn]\nestimator = "KNeighborsClassifier"\nparams = { n_neighbors = 999 }\n'
    project.write("s.toml", study(BAYES + broken))
    run = export(project, "--tables", "t", "--format", "md")
    assert (run.returncode, "failed: s/d/knn" in run.stderr) == (1, True)
    assert "no scores for knn" in (project.folder / "t/methods.md").read_text("utf-8")


def test_methods_of_a_hold_out_cite_its_exact_tests_alone(project, table):
    text, cited = described(project, study())
    # The last two are for the calibration slope.
    assert cited == {"Wilson", "McNemar", "Fay", "Cox", "Huber"}
    assert f"“yes”, had {(table['y'][:140] == 'yes').sum()} rows" in text
    assert "describe one fitted model" in text
    assert "No p-value was adjusted" in text


def test_methods_state_tuning_weights_external_sets_and_multiplicity(project):
    tuned = "search = { grid = { max_depth = [1, 2] }, folds = 2 }\nthreshold = { value = 0.3 }\n"
    dataset = 'weight = "w"\nprotected = ["sex"]\nexternal = { far = "e.csv" }'
    split = "{ folds = 3, repeats = 1 }"
    text, cited = described(project, study(BAYES + TREE + tuned, split, '["roc_auc"]', dataset))
    assert cited >= {"Bayle", "Kish", "DeLong", "Holm", "Westfall", "Yurdakul", "Rao", "Donner"}
    assert "training rows used a form of the corrected resampled t (Nadeau" in text
    assert not cited & {"McNemar", "Bergstra", "Hansen"}
    for said in (
        "stratified 3-fold cross-validation",
        "grid search of 2 candidates chose max_depth by ROC AUC",
        "fixed at a probability of 0.3",
        "weighted by “w”",
        "140 development rows",
        "far (60 rows)",
    ):
        assert said in text


def test_methods_of_a_regression_in_time_follow_the_named_test(project):
    models = '[models.r]\nestimator = "Ridge"\n[models.l]\nestimator = "Lasso"\n'
    models += '[[comparisons]]\nmodels = ["r", "l"]\nmethod = "bayesian"\nmargin = 0.1\n'
    text = study(models, "{ folds = 3 }", '["rmse"]', 'time = "day"', "amount")
    text, cited = described(project, text)
    assert "Corani" in cited
    assert not cited & {"Wilson", "Bayle", "DeLong"}
    assert "3 folds forward in time" in text
    assert "where one was set, was 0.1" in text


def test_the_page_folds_the_same_paragraph(project):
    results = project.results(study())
    (view,) = dataset_views(results)
    *_, folded = method.of_dataset(view)
    assert not folded.open
    assert folded.content[0].content == methods(results, [view]).paragraphs[0]


def files(project, folder="t"):
    return {file.name for file in project.folder.glob(f"{folder}/[!.]*")}


def test_the_list_names_what_all_writes_and_marks_what_the_default_does(project):
    project.write("s.toml", study(BAYES + TREE))
    run = export(project, "--list")
    assert (run.returncode, run.stdout.split()[:4]) == (0, ["Name", "Kind", "Default", "Title"])
    rows = [line.split() for line in run.stdout.splitlines()[1:]]
    assert "--list" in export(project, "--tables", "t").stdout
    assert export(project, "--tables", "all", "--all").returncode == 0
    assert files(project, "all") == {"methods.tex", *(f"{row[0]}.tex" for row in rows)}
    usual = {f"{name}.tex": kind for name, kind, mark, *_ in rows if mark == "yes"}
    tables = {name for name, kind in usual.items() if kind == "table"}
    assert tables < files(project) - {"methods.tex"} <= usual.keys()
    assert len(usual) <= 8 < len(rows)


def test_exhibits_are_asked_for_by_name_or_pattern(project):
    project.write("s.toml", study(BAYES + TREE))
    run = export(project, "--tables", "t", "--exhibit", "d_curves-roc", "--exhibit", "d_*_scores")
    assert run.returncode == 0, run.stderr
    names = {"methods", "d_curves-roc", "d_bayes_scores", "d_tree_scores"}
    assert files(project) == {f"{name}.tex" for name in names}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--tables t --exhibit d_curve-roc", 'Did you mean "d_curves-roc"? --list prints'),
        ("--tables t --exhibit zzz", 'no exhibit "zzz". --list prints their names.'),
        ("--figures t --exhibit d_bayes_scores", "has no figure. Give --tables DIR."),
        ("--tables t --exhibit d_knn_scores", "since d/knn failed"),
    ],
)
def test_a_wrong_name_is_explained_and_writes_nothing(project, arguments, said):
    broken = '[models.knn]\nestimator = "KNeighborsClassifier"\nparams = { n_neighbors = 999 }\n'
    project.write("s.toml", study(BAYES + broken * ("knn" in arguments)))
    run = export(project, *arguments.split())
    assert (run.returncode, said in run.stderr) == (2, True), run.stderr
    assert not (project.folder / "t").exists()


def test_what_an_earlier_export_left_is_kept_up_to_date_until_it_is_deleted(project):
    project.write("s.toml", study(BAYES + TREE))
    tables = "--tables", "t", "--format", "csv"
    export(project, *tables, "--exhibit", "d_*_scores")
    (project.folder / "t/d_tree_scores.csv").unlink()
    project.write("s.toml", study(BAYES + TREE, metrics='["accuracy", "recall"]'))

    assert export(project, *tables).returncode == 0

    assert "Recall" in (project.folder / "t/d_bayes_scores.csv").read_text("utf-8")
    assert "d_tree_scores.csv" not in files(project)
    noted = re.findall("^`(.*?)`", (project.folder / "t/notes.md").read_text("utf-8"), re.MULTILINE)
    assert {f"{name}.csv" for name in noted} == files(project) - {"methods.md", "notes.md"}


def test_only_a_whole_export_removes_old_files_and_never_the_users(project):
    project.write("s.toml", study(BAYES + TREE))
    export(project, "--tables", "t", "--exhibit", "d_tree_scores*")
    project.write("t/d_tree_scores.tex", "Edited.")
    project.write("t/d_bayes_scores.tex", "Mine.")
    project.write("s.toml", study())
    before = files(project)
    export(project, "--tables", "t", "--exhibit", "d_curves-roc")
    assert before < files(project)

    assert export(project, "--tables", "t").returncode == 0

    assert "d_tree_scores-against-the-others.tex" in before - files(project)
    assert (project.folder / "t/d_tree_scores.tex").read_text("utf-8") == "Edited."
    assert (project.folder / "t/d_bayes_scores.tex").read_text("utf-8") == "Mine."


def test_a_chart_that_has_become_a_table_is_removed_and_its_table_kept(project, monkeypatch):
    def without_figures(*arguments):
        return [replace(each, figure=None) for each in exhibits(*arguments)]

    project.write("s.toml", study())
    both = "--figures", "t", "--tables", "t"
    export(project, *both, "--exhibit", "d_curves-roc")
    assert {"d_curves-roc.svg", "d_curves-roc.tex"} <= files(project)
    monkeypatch.setattr("evalreport.commands.paper.exhibits", without_figures)

    assert export(project, *both).returncode == 0

    assert {name for name in files(project) if "curves-roc" in name} == {"d_curves-roc.tex"}


GRADED = """
[datasets.d]
task = "scores"
id = "day"
[evaluation]
metrics = ["mark", "cents"]
[metrics]
mark = { column = "a", higher_is_better = true }
cents = { column = "w", higher_is_better = false }
[models.one]
scores = { path = "d.csv" }
[models.two]
scores = { path = "other.csv" }
"""


def test_every_usual_exhibit_still_exists_and_every_method_is_named(project, table):
    """A section or key that is renamed must be renamed in the default selection too."""
    project.write("other.csv", table[:140].assign(a=table["b"], w=table["w"] + 1))
    benefit = '[metrics.benefit]\nbuiltin = "net_benefit"\nparams = { threshold = 0.2 }\n'
    cohorts = 'protected = ["sex"]\nexternal = { far = "e.csv" }'
    folds = "{ folds = 3, repeats = 1, test_size = 0.3 }"
    ridge = '[models.bayes]\nestimator = "Ridge"\n'
    studies = [
        project.results(study(BAYES + TREE + benefit, folds, '["roc_auc", "benefit"]', cohorts)),
        project.results(study(ridge, "{ folds = 3 }", '["rmse"]', 'time = "day"', "amount")),
        project.results(GRADED),
        factory.ranked(("A", "B"), 4),
    ]
    spec = {"data": {"values": [{}]}, "mark": {"type": "point"}, "encoding": {}}
    studies = [
        s.with_fields({"charts": {"own": OwnChart(title="Own", spec=spec)}}) for s in studies
    ]
    found = [each for s in studies for each in exhibits(s, dataset_views(s), None)]
    for rules, where in (
        (selection.OF_STUDY, [each for each in found if not each.dataset]),
        (selection.OF_DATASET, [each for each in found if each.dataset and not each.model]),
        (selection.OF_MODEL, [each for each in found if each.model]),
    ):
        assert [rule for rule in rules if not any(map(rule.matches, where))] == []
    for results in studies[:3]:
        text = " ".join(methods(results, dataset_views(results)).paragraphs)
        used = results.datasets["d"].methods.values()
        assert [info.title for info in used if info.phrase not in text] == []
