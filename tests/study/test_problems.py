"""What is wrong with a study is reported at once, with its key and a fix."""

import pytest

from evalreport.core.errors import InputError

IRIS = 'datasets.d.builtin = "iris"\n'
TREE = 'models.m.estimator = "DecisionTreeClassifier"\n'


def test_problems_of_every_kind_come_at_once(project):
    problems = project.problems("""
        titel = "x"
        [datasets.d]
        builtin = "iris"
        drop = ["petal widht (cm)"]
        [evaluation]
        metrics = ["acuracy", "f1"]
        split = { fold = 3 }
        [models.a]
        estimator = "DecisionTreeClasifier"
        [models.b]
        estimater = "SVC"
        params = { kernal = "rbf", gamma = "scal" }
        [models.c]
        estimator = "SVC"
        search.grid = { "pca.n_components" = [1], c = [1] }
    """)
    expected = [
        ("titel", '"title"'),
        ("evaluation.split.fold", '"folds"'),
        ("models.b.estimater", '"estimator"'),
        ("models.a.estimator", '"DecisionTreeClassifier"'),
        ("models.b.params.kernal", '"kernel"'),
        ("models.b.params.gamma", '"scale"'),
        ("models.c.search.grid.c", '"C"'),
        ("models.c.search.grid.pca.n_components", 'no step "pca"'),
        ("datasets.d.drop", '"petal width (cm)"'),
        ("evaluation.metrics", '"accuracy"'),
    ]
    assert len(problems) == len(expected), problems
    for key, fix in expected:
        assert any(p.startswith(f"{key}: ") and fix in p for p in problems), (key, problems)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (IRIS + TREE + "models.m.search.grid.max_depth = [3, None]", 'write "None"'),
        (IRIS + TREE + "models.m.params.max_depth = null", 'write "None"'),
        (IRIS + TREE + "evaluation.split.shuffle = False", "lower case"),
        (IRIS + TREE + 'seed = "1"', 'seed: must be a whole number, not "1".'),
        (IRIS + TREE + "evaluation.confidence = 95", "confidence: must be below 1"),
        (IRIS + TREE + "evaluation.seed = 1", "belongs at the top of the file"),
        (IRIS + TREE + 'evaluation.split.method = "kfolds"', 'Did you mean "kfold"?'),
        (
            IRIS + TREE + 'evaluation.split = { method = "holdout", folds = 3 }',
            "split.folds: is no",
        ),
        (IRIS + TREE + "evaluation.split.folds = 60", 'rarest class, "setosa", has 50'),
        (IRIS + TREE + "evaluation.split = { shuffle = false, repeats = 2 }", "Remove repeats"),
        (IRIS + TREE + 'evaluation.metrics = ["rmse"]', "is for regression"),
        (IRIS + TREE + 'evaluation.baseline = "mean"', "no strategy for classification"),
        (IRIS + TREE + "models.m.params.max_depth = -1", "models.m.params.max_depth: "),
        (IRIS + TREE + "models.m.search.grid.max_depth = [2, 0]", "search.grid.max_depth: "),
        (IRIS + TREE + "models.m.search.grid.max_depth = 2", "grid.max_depth: must be an array"),
        (IRIS + TREE + "models.m.search.random.ccp_alpha = { low = 2, high = 1 }", "below high"),
        (IRIS + TREE + "models.m.params.class_weight = { setoza = 2 }", 'mean "setosa"?'),
        (IRIS + TREE + 'models.m.steps = ["SVC"]', "steps[1].estimator: SVC neither transforms"),
        (IRIS + TREE + "models.m.steps = [3]", "steps[1]: must be text"),
        (IRIS + TREE + 'models.m.features = ["target"]', "among the dataset's features"),
        (IRIS + TREE + 'models.m.datasets = ["e"]', 'there is no dataset "e"'),
        (IRIS + TREE + 'models.r.estimator = "Ridge"', 'and the model "r" for regression'),
        (IRIS + TREE + 'models.M.estimator = "SVC"', 'is taken by the model "m"'),
        (IRIS + TREE + 'models.baseline.estimator = "SVC"', "is reserved"),
        (IRIS + TREE + 'models."../up".estimator = "SVC"', "becomes a path"),
        (IRIS + TREE + 'datasets.d.positive = "setosa"', "is for two classes"),
        (IRIS + TREE + 'datasets.d.path = "x.csv"', "cannot be used together"),
        (IRIS + TREE + '[[comparisons]]\nmodels = ["m", "n"]', 'there is no model "n"'),
        (IRIS + TREE + '[[comparisons]]\nmethod = "overlap"', "comparisons[1].method: "),
        (IRIS + 'models.m.estimator = "PCA"', "belongs in steps"),
        (IRIS + 'models.m.estimator = "nowhere.Model"', "neither installed nor beside the study"),
        (IRIS + 'models.m.title = "x"', "models.m: needs"),
        (IRIS, "at least one [models.NAME]"),
        (TREE + 'datasets.d.builtin = "irs"', 'Did you mean "iris"?'),
        (TREE + 'datasets.d = { path = "study.tom", target = "y" }', 'mean "study.toml"?'),
        (TREE + 'datasets.d.builtin = "diabetes"', "use regressors"),
        (TREE + 'datasets.d = { loader = "make_moons", params.nois = 1 }', 'mean "noise"?'),
    ],
)
def test_one_mistake_gives_one_problem(project, text, expected):
    (problem,) = project.problems(text)
    assert expected in problem


def test_what_is_no_estimator_is_refused_without_being_called(project):
    marker = project.folder / "called"
    model = f'models.m = {{ estimator = "os.mkdir", params.path = "{marker.as_posix()}" }}'
    (problem,) = project.problems(IRIS + model)
    assert "not a class with a fit method" in problem
    assert not marker.exists()


def test_a_dataset_replaces_an_evaluation_key_whole(project):
    experiment = project.experiment(
        IRIS
        + TREE
        + 'evaluation = { metrics = ["accuracy"], split = { folds = 4, repeats = 1 } }\n'
        "datasets.d.evaluation.split = { folds = 2 }"
    )
    assert (experiment.splits.folds, experiment.splits.repeats) == (2, 3)
    assert [metric.name for metric in experiment.metrics] == ["accuracy"]


@pytest.mark.parametrize(
    ("line", "key", "code", "suggestion"),
    [
        ("sead = 1", "sead", "unknown-key", "seed"),
        ('mute = ["overfiting"]', "mute[1]", "unknown-name", "overfitting"),
        ('evaluation.metrics = ["acuracy"]', "evaluation.metrics", "unknown-name", "accuracy"),
        ("models.m.params.max_dept = 1", "models.m.params.max_dept", "unknown-name", "max_depth"),
        ("evaluation.split.repeats = 5000", "evaluation.split", "past-limit", None),
        ('models.n.factory = "team.make"', "models.n.factory", "user-code", None),
        ("seed = -1", "seed", "invalid", None),
    ],
)
def test_a_problem_has_its_key_code_and_suggestion_as_fields(project, line, key, code, suggestion):
    project.write("team.py", "def make(): raise OSError")
    with pytest.raises(InputError) as refused:
        project.prepare(
            f'datasets.d.builtin = "iris"\nmodels.m.estimator = "DecisionTreeClassifier"\n{line}'
        )
    (problem,) = refused.value.problems
    assert (problem.key, problem.code, problem.suggestion) == (key, code, suggestion)
