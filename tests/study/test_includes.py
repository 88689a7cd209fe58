import pytest

from evalreport import InputError
from evalreport.commands.serve.watching import Watcher
from evalreport.compiler.load import load

SHARED = """
[evaluation]
metrics = ["accuracy"]
split = { folds = 2, repeats = 1 }
learning_curve = false
[models.tree]
estimator = "DecisionTreeClassifier"
params = { max_depth = 1 }
[models.bayes]
estimator = "GaussianNB"
[[gates]]
model = "tree"
beats = "baseline"
"""
OWN = 'include = ["common/models.toml"]\n[datasets.iris]\nbuiltin = "iris"\n'


def test_a_studys_own_entries_win_and_gates_add_up(project):
    project.write("common/models.toml", SHARED)

    study = project.prepare(
        OWN
        + """
        [evaluation]
        metrics = ["f1_macro"]
        [models.tree]
        estimator = "ExtraTreeClassifier"
        [models.bayes]
        title = "Naive"
        [[gates]]
        model = "bayes"
        at_least = 0.5
        """
    )[0].study.spec

    assert (study.evaluation.metrics, study.evaluation.split.folds) == (["f1_macro"], 2)
    assert (study.models["tree"].estimator, study.models["tree"].params) == (
        "ExtraTreeClassifier",
        {},
    )
    assert (study.models["bayes"].estimator, study.models["bayes"].title) == ("GaussianNB", "Naive")
    assert [gate.model for gate in study.gates] == ["bayes", "tree"]


def test_an_edit_of_an_included_file_is_watched_rebuilt_and_published(project):
    shared = project.write("common/models.toml", SHARED)
    before, _ = project.cached(OWN)
    watcher = Watcher([project.folder / "study.toml"], project.folder / "site", None)
    watched = watcher.snapshot()
    project.write("common/models.toml", SHARED.replace("max_depth = 1", "max_depth = 3"))
    assert watcher.changes(watched) == [shared]

    after, ran = project.cached(OWN)

    assert ran == 2
    assert (
        after.datasets["iris"].primary("tree").value > before.datasets["iris"].primary("tree").value
    )
    assert after.provenance.included == {"common/models.toml": shared.read_text()}


def test_a_path_is_relative_to_the_file_that_holds_it(project):
    project.write("common/d.csv", "x,y\n" + "1,a\n2,b\n" * 10)
    project.write("common/data.toml", '[datasets.d]\npath = "d.csv"\ntarget = "y"')

    experiment = project.experiment('include = ["common/data.toml"]\nmodels.m.estimator = "SVC"')

    assert len(experiment.dataset.y) == 20


def test_a_problem_names_the_file_that_has_it(project):
    shared = project.write("common/models.toml", SHARED.replace("max_depth", "max_dept"))

    with pytest.raises(InputError) as refused:
        project.prepare(OWN)

    (problem,) = refused.value.problems
    assert (problem.file, problem.key) == (str(shared), "models.tree.params.max_dept")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('include = ["../study.toml"]', "includes itself"),
        ('include = ["gone.toml"]', "there is no file"),
        ("a = ", "common/models.toml: line 1"),
    ],
)
def test_an_include_that_cannot_be_read_is_bad_input(project, text, expected):
    project.write("common/models.toml", text)

    assert expected in project.problems(OWN)[0]


def test_a_shared_file_in_a_folder_of_studies_is_no_study(project):
    project.write("shared.toml", SHARED)
    project.write("one.toml", OWN.replace("common/models", "shared"))

    assert [datasets[0].study.name for datasets in load([project.folder])] == ["one"]
