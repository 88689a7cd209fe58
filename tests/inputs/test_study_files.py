"""A key that names a file is marked once in the schema, and all else follows from the mark."""

import dataclasses
import re
from pathlib import PurePath

import pandas as pd
import pytest

import evalreport
from evalreport.commands.schema import schema
from evalreport.compiler.load import load, load_study
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.data.dataset import Dataset
from evalreport.execution.plan import outer_fits
from evalreport.execution.store import _hash_data
from evalreport.execution.worker import Worker
from evalreport.inputs.inputs import Inputs
from evalreport.study.files import named_paths, rebase
from evalreport.study.schema import datasets, outside, scores
from evalreport.study.schema.tables import FileKey
from evalreport.tuning.tuner import Trial


def every_key():
    return {
        "include": ["more.toml"],
        "datasets": {
            "d": {"path": "a", "test_path": "b", "external": {"path": "c", "e": {"path": "d"}}},
            "e": {"loader": "team.rows", "params": {"path": "no file"}},
        },
        "models": {
            "p": {"predictions": "e"},
            "q": {"predictions": {"path": "f", "column": "no file"}},
            "f": {"fitted": "g"},
            "g": {"fitted": {"path": "h"}},
            "s": {"scores": "{model}/{dataset}"},
            "t": {"scores": {"path": "{model}-{dataset}"}, "datasets": ["e"]},
        },
    }


def test_every_key_that_names_a_file_is_found_and_rebased():
    paths = ["more.toml", *"abcdefgh", "s/d", "s/e", "t-e"]
    tables = every_key()
    assert named_paths(tables) == paths
    rebase(tables, PurePath("common"))
    assert named_paths(tables) == [f"common/{path}" for path in paths]
    assert tables["datasets"]["e"]["params"] == {"path": "no file"}


def test_no_key_with_path_in_its_name_lacks_the_annotation():
    tables = vars(datasets) | vars(outside) | vars(scores)
    keys = [
        tables[name].model_fields[key]
        for name, table in schema()["$defs"].items()
        for key in table.get("properties", ())
        if re.search("path|file", key)
    ]
    assert len(keys) == 7
    assert all(any(isinstance(mark, FileKey) for mark in key.metadata) for key in keys)


def test_the_files_of_a_study_that_is_not_valid_are_known(project):
    files = [project.write(name, "") for name in ("d.csv", "logs/m.csv", "team.py")]
    study = project.write(
        "s.toml",
        """
        seed = "one"
        datasets = { d = { path = "d.csv", typo = 1, external = 3 }, e = 4 }
        models = { m = { scores = "logs/{model}.csv", datasets = 1 }, n.factory = "team.make" }
        """,
    )
    assert Inputs.of_study(study).files() == {study, *files}


def test_included_scores_lead_from_the_file_that_names_them(project, case):
    study = case("included-scores")
    assert project.cached(study)[0].datasets["d"].primary("a").value == pytest.approx(0.1)
    project.write("common/models.toml", 'models.a.scores = "{dataset}/{model}.csv"')
    project.write("common/d/a.csv", (project.folder / "a.csv").read_bytes())
    assert project.cached(study)[0].datasets["d"].primary("a").value == pytest.approx(0.75)


def test_a_study_knows_every_file_that_it_reads_with_or_without_the_cache(project):
    rows = pd.DataFrame({"x": range(20), "y": [0, 1] * 10})
    code = """
        from pathlib import Path
        from sklearn.dummy import DummyRegressor
        class Model(DummyRegressor):
            def fit(self, x, y):
                Path(__file__).with_name("late".upper()).read_text()
                return super().fit(x, y)
    """
    known = {
        project.write("common/more.toml", 'datasets.e = { path = "e-*.csv", target = "y" }'),
        project.write("common/e-1.csv", rows),
        project.write("d.csv", rows),
        project.write("team.py", code),
        project.write("plot.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>'),
        study := project.write(
            "s.toml",
            """
            include = ["common/more.toml"]
            description = "![](plot.svg)"
            datasets.d = { path = "d.csv", target = "y" }
            evaluation = { split.method = "holdout", learning_curve = false }
            models.m.estimator = "team.Model"
            """,
        ),
    }
    late = project.write("LATE", "")
    project.write("unread.csv", rows)
    assert load_study(study)[0].inputs.files() == known
    cache = Cache(project.folder / ".evalreport")
    for is_cached in (False, True):
        (evaluations,) = load(study, cache)
        assert (evaluations[0].result is not None) == is_cached
        for evaluation in evaluations:
            evaluation.run(project.pool, cache, Progress())
        assert evaluations[0].inputs.files() == {*known, late}


def test_groups_reach_the_importance_of_a_fitted_model(project, case, numbers):
    study = case("importance-stale-cache")
    model = project.folder / "m.joblib"
    evalreport.fit(project.folder / "train.toml", "m", output=model, cache=None, jobs=1)
    before = project.cached(study)[0].datasets["d"].models["m"].importance
    grouped, _ = project.cached(study := case("importance-stale-cache", "#group", "group"))
    assert grouped.datasets["d"].models["m"].importance != before
    assert numbers(grouped) == numbers(project.results(study))


class Spy(Dataset):
    """Notes which of a dataset's fields are read."""

    def __getattribute__(self, name):
        object.__getattribute__(self, "__dict__")["read"].add(name)
        return object.__getattribute__(self, name)


@pytest.mark.parametrize(
    ("keys", "split"), [('group = "g"', "kfold"), ('time = "t"', "time"), ('weight = "w"', "kfold")]
)
def test_a_fits_key_has_every_part_of_the_dataset_that_the_fit_reads(project, keys, split):
    rows = pd.DataFrame({"x": [n * 7 % 11 for n in range(60)], "t": range(60), "w": [1, 2] * 30})
    rows = rows.assign(g=rows.t // 3, y=rows.x + rows.t % 5)
    project.write("d.csv", rows), project.write("e.csv", rows.assign(t=rows.t + 60, x=rows.x + 0.5))
    experiment = project.experiment(f"""
        [datasets.d]
        path = "d.csv"
        target = "y"
        features = ["x"]
        external.e = "e.csv"
        {keys}
        [evaluation]
        split = {{ method = "{split}", folds = 2 }}
        explain = true
        [models.m]
        estimator = "LassoCV"
        [models.n]
        estimator = "RidgeCV"
    """)
    fields = {field.name for field in dataclasses.fields(Dataset)}

    def fields_read(use):
        spy = object.__new__(Spy)
        object.__setattr__(spy, "__dict__", {"read": set()})
        vars(spy).update({name: getattr(experiment.workload.dataset, name) for name in fields})
        return use(spy), spy.read & fields

    untuned = [Trial({})] * len(experiment.outer)
    for fit in (f for m in experiment.models.values() for f in outer_fits(experiment, m, untuned)):
        workload = experiment.workload
        (outcome,), read = fields_read(
            lambda spy, f=fit, w=workload: Worker(dataclasses.replace(w, dataset=spy)).run([f])
        )
        assert hasattr(outcome, "test"), outcome
        # The truth holds every metric's columns, and a fit's metrics read only their own.
        assert read - {"metric_columns"} <= fields_read(lambda spy, f=fit: _hash_data(spy, f))[1]


@pytest.mark.parametrize(
    "name", ["con", "PRN", "Aux", "nul", "com0", "COM9", "lpt1", "com¹", "LPT³"]
)
def test_names_that_windows_keeps_for_devices_are_refused(project, name):
    text = f'datasets."{name}".builtin = "iris"\nmodels."{name}".estimator = "GaussianNB"'
    problems = project.problems(text)
    assert len(problems) == 2
    assert all(f'Windows allows no file or folder named "{name}"' in line for line in problems)
    assert f'Rename this dataset, as to "{name}_1"' in problems[0]


def test_a_studys_name_is_checked_too_and_near_names_are_free(project):
    text = 'datasets.con_1.builtin = "iris"\nmodels.com10.estimator = "GaussianNB"'
    project.prepare(text)
    (problem,) = project.problems(project.write("aux.toml", text))
    assert "Rename this study" in problem
