"""The cache saves fits, and never changes a number."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_moons

import evalreport
from evalreport.commands.cache import prune
from evalreport.compiler.cache import trim
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.core.cache import DATABASE, Cache
from evalreport.execution.store import Store
from evalreport.usercode import versions
from tests.conftest import Project
from tests.site.pictures import blank_charts

STUDY = """
seed = {seed}
card.summary = "{text}"
mute = {mute}
[datasets.d]
path = "d.csv"
target = "y"
positive = "{positive}"
drop = {drop}
slices = {slices}
[evaluation]
metrics = {metrics}
split = {{ folds = {folds}, repeats = 1 }}
learning_curve = {curve}
importance = {importance}
[models.tree]
estimator = "DecisionTreeClassifier"
search = {{ grid.max_depth = {depths}, folds = 2 }}
[models.linear]
steps = [{step}]
estimator = "LogisticRegression"
params.C = {c}
{more}
"""
OWN_STEP = '{ estimator = "FunctionTransformer", params.func.function = "team.bend" }'
COMPARISON = '[[comparisons]]\nmetric = "mcc"\nmargin = 0.1'
OWN_METRIC = '[metrics.cost]\nfunction = "team.cost"\nhigher_is_better = false\n'
# The first value of each is where a study starts.
EDITS = {
    "seed": [0, 1],
    "text": ["One.", "Two."],
    "mute": [[], ["card-incomplete"]],
    "positive": ["yes", "no"],
    "drop": [[], ["b"]],
    "slices": [[], ["kind"]],
    "metrics": [["f1"], ["f1", "log_loss"], ["roc_auc", "f1"]],
    "folds": [3, 2],
    "curve": ["false", "{ sizes = [0.5, 1.0] }"],
    "importance": ["false", "true"],
    "depths": [[1, 2], [1, 2, 4]],
    "step": ['"StandardScaler"', OWN_STEP],
    "c": [1, 0.01],
    "more": ["", COMPARISON, OWN_METRIC + '[[comparisons]]\nmetric = "cost"'],
    "cell": [0.5, 9.5],
    "label": ["yes", "no"],
    "power": [1, 2],
}
START = {key: values[0] for key, values in EDITS.items()}


def write(project, **edits):
    state, random = START | edits, np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(90, 2)).round(2), columns=["a", "b"])
    frame["kind"] = random.choice(["p", "q"], 90)
    frame["y"] = np.where(frame.a + random.normal(size=90) > 0, "yes", "no")
    frame.loc[0, ["a", "y"]] = state["cell"], state["label"]
    project.write("d.csv", frame)
    # The edit is in a module that the study never names.
    project.write("constants.py", f"POWER = {state['power']}")
    project.write(
        "team.py",
        """
        from constants import POWER
        def bend(x): return x**POWER
        def cost(truth, guess): return POWER * (truth != guess).mean()
        """,
    )
    return project.write("study.toml", STUDY.format(**state))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sql(project, statement):
    with closing(sqlite3.connect(project.folder / ".evalreport" / DATABASE)) as database, database:
        database.execute(statement)


@pytest.fixture(scope="module")
def first_build(tmp_path_factory, pool):
    project = Project(tmp_path_factory.mktemp("first"), pool)
    return project.folder, *project.cached(write(project))


@pytest.fixture
def built(project, first_build):
    """The unedited study's results and count of fits. The project gets the cache of its build."""
    folder, results, fits = first_build
    shutil.copytree(folder / ".evalreport", project.folder / ".evalreport")
    return results, fits


@pytest.fixture
def cold_numbers():
    """By the state of the study, since examples pass through the same states."""
    return {}


@settings(max_examples=10)
@given(
    st.lists(
        st.sampled_from([(key, v) for key, values in EDITS.items() for v in values[1:]]),
        min_size=2,
        max_size=5,
    )
)
def test_after_any_run_of_edits_a_cached_build_equals_a_cold_one(
    project, numbers, cold_numbers, edits
):
    # The cache stays from example to example, and fills with other studies' entries.
    state = {}
    for key, value in edits:
        state[key] = START[key] if state.get(key) == value else value
        study = write(project, **state)
        whole = repr(START | state)
        if whole not in cold_numbers:
            cold_numbers[whole] = numbers(project.results(study))
        assert numbers(project.cached(study)[0]) == cold_numbers[whole]


@pytest.mark.parametrize(
    ("edit", "fits"),
    [
        ({}, 0),
        ({"text": "Two."}, 0),
        ({"metrics": ["f1", "log_loss"]}, 0),
        ({"more": COMPARISON}, 0),
        ({"slices": ["kind"]}, 0),
        ({"more": '[models.new]\nestimator = "GaussianNB"'}, 3),
        ({"c": 0.01}, 3),
        ({"power": 2}, 0),
        # The baseline never sees a feature.
        ({"cell": 9.5}, 3 * (2 * 2 + 2)),
        ({"seed": 1}, 3 * (2 * 2 + 3)),
    ],
)
def test_an_edit_runs_only_the_fits_that_it_touches(project, built, edit, fits):
    assert built[1] == 3 * (2 * 2 + 3)
    assert project.cached(write(project, **edit))[1] == fits


def test_a_new_grid_value_runs_its_own_fits_and_refits_changed_winners(project, built):
    before, _ = built
    after, ran = project.cached(write(project, depths=[1, 2, 4]))
    old, new = (each.datasets["d"].models["tree"].search.chosen for each in (before, after))
    assert ran == 3 * 2 + sum(a != b for a, b in zip(old, new, strict=True))


@pytest.mark.parametrize(
    ("edit", "fits"), [({"step": OWN_STEP}, 3), ({"more": EDITS["more"][2]}, 0)]
)
def test_an_edit_in_a_module_that_the_users_code_imports_is_seen(project, numbers, edit, fits):
    before, _ = project.cached(write(project, **edit))
    after, ran = project.cached(study := write(project, **edit, power=2))
    assert ran == fits
    assert numbers(before) != numbers(after) == numbers(project.results(study))


def test_another_version_of_a_library_reuses_nothing(project, built, monkeypatch):
    _, cold = built
    assert project.cached(write(project))[1] == 0
    real = versions.environment()
    monkeypatch.setattr(versions, "environment", lambda modules: real | {"scikit-learn": "99"})
    assert project.cached(write(project))[1] == cold


def test_a_generator_runs_again_only_if_its_rows_can_differ(project):
    def recalled(params):
        path = project.write(
            "s.toml",
            f"""
            datasets.d = {{ loader = "sklearn.datasets.make_moons", params = {{ {params} }} }}
            evaluation = {{ split.method = "holdout", learning_curve = false }}
            models.m.estimator = "GaussianNB"
            """,
        )
        with mock.patch(
            "sklearn.datasets.make_moons", autospec=True, side_effect=make_moons
        ) as run:
            ((evaluation,),) = load(path, Cache(project.folder / ".evalreport"))
        known = evaluation.result is not None
        project.cached(path)
        return known, run.called

    assert [recalled("noise = 0.1") for _ in range(2)] == [(False, True), (True, False)]
    assert recalled("noise = 0.2") == (False, True)
    assert [recalled('noise = 0.2, random_state = "None"') for _ in range(2)] == [(False, True)] * 2


def test_a_loaders_new_rows_are_seen(project):
    write(project)
    project.write("source.py", "import pandas\ndef rows(): return pandas.read_csv('d.csv')")
    study = 'datasets.d = { loader = "source.rows", target = "y" }\nmodels.m.estimator = "SVC"'
    assert [project.cached(study)[1] > 0 for _ in range(2)] == [True, False]
    write(project, cell=9.5)
    assert project.cached(study)[1] > 0


@pytest.mark.parametrize(
    "damage", ["substr(content, 1, length(content) - 9)", "x''", "content || 'U'"]
)
def test_damaged_entries_are_recomputed(project, built, numbers, damage):
    cold, fits = built
    sql(project, f"UPDATE entries SET content = {damage}")
    again, ran = project.cached(write(project))
    assert (numbers(again), ran) == (numbers(cold), fits)
    assert project.cached(write(project))[1] == 0


def test_an_interrupted_build_resumes(project, monkeypatch):
    put, kept = Store.put, []

    def interrupted(store, fits, outcomes):
        put(store, fits, outcomes)
        kept.extend(fits)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Store, "put", interrupted)
        project.cached(write(project))
    assert kept
    assert project.cached(write(project))[1] == 3 * (2 * 2 + 3) - len(kept)


def test_a_failure_is_tried_again(project):
    study = write(
        project, more='[models.bad]\nestimator = "KNeighborsClassifier"\nparams.n_neighbors = 99'
    )
    project.cached(study)
    assert project.cached(study)[1] == 3


def test_a_cache_restored_elsewhere_with_new_file_times_hits(project):
    project.cached(write(project, step=OWN_STEP))
    copy = project.folder.with_name(f"{project.folder.name}-copy")
    project.folder = shutil.copytree(project.folder, copy, copy_function=shutil.copyfile)
    assert project.cached(project.folder / "study.toml")[1] == 0
    assert project.cached(write(project, step=OWN_STEP, slices=["kind"]))[1] == 0


@pytest.mark.system
def test_builds_at_once_share_a_cache_and_an_unchanged_one_imports_little(project, numbers):
    study = write(project)
    project.keep_script()
    line = [sys.executable, "-m", "evalreport", "build", study, "-q"]
    builds = [subprocess.Popen([*line, "-j", jobs], cwd=project.folder) for jobs in "12"]
    assert [build.wait() for build in builds] == [0, 0]
    assert project.invoke("build", study).returncode == 0
    site = contents(project.folder / "site")

    said = project.run("build", study, python=["-X", "importtime"]).stderr
    assert "Fits: 0 ran, 21 reused." in said
    imported = {row.rpartition("|")[2].strip() for row in said.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"sklearn", "vl_convert", "pandas", "scipy"}
    assert contents(project.folder / "site") == site

    stored = json.loads(site[project.folder / "site/study/results.json"])
    cold = numbers(project.results(study))["datasets"]["d"]
    assert stored["datasets"]["d"]["comparisons"] == cold["comparisons"]
    assert "fits: 21 entries" in project.run("cache", "info").stdout


def test_prune_removes_old_entries_and_no_one_elses_files(project, built):
    folder = project.folder / ".evalreport"
    mine = project.write(".evalreport/fits/notes.txt", "mine")
    sql(project, "UPDATE uses SET used = 0")
    # A build marks what it needs, here without reading the fits.
    project.cached(write(project))
    assert "Removed 0 entries" in next(prune(folder, 30))
    sql(project, "UPDATE uses SET used = 0 WHERE kind = 'results'")
    assert "Removed 1 entry" in next(prune(folder, 30))
    assert "Kept 0 entries" in next(prune(folder, 0))
    assert mine.read_text() == "mine"


def test_past_its_size_a_cache_loses_what_was_needed_longest_ago(tmp_path):
    random, earlier = np.random.default_rng(0), Cache(tmp_path)
    for key in "abcdefghij":
        earlier.put("fits", key, random.bytes(100_000))
    earlier.get("fits", "a")
    cache = Cache(tmp_path)
    cache.touch("fits", ["b"])
    assert not [*trim(cache, 1.1)]
    assert "passed 0.6 MB" in next(trim(cache, 0.6))
    assert [entry.key for entry in cache.entries()] == [*"ijab"]
    assert cache.size < 600_000
    assert "removed 3 entries" in next(trim(cache, 0))
    assert [entry.key for entry in cache.entries()] == ["b"]


def test_a_build_prunes_and_says_so_but_keeps_all_that_it_used(project, monkeypatch):
    blank_charts(monkeypatch)
    project.cached(write(project, seed=1))
    project.cached(study := write(project))
    said = project.invoke("build", study, "--cache-size", "0").stderr
    assert "Pruned the cache, which had passed 0 MB (--cache-size): removed 22 entries" in said
    assert project.cached(write(project, slices=["kind"]))[1] == 0
    assert project.cached(write(project, seed=1))[1] == 21


def test_a_baselines_constant_rows_take_next_to_no_room(project):
    project.write(
        "d.csv", pd.DataFrame({"x": range(1000), "y": [f"c{n % 50}" for n in range(1000)]})
    )
    project.cached(
        """
        datasets.d = { path = "d.csv", target = "y" }
        evaluation = { split = { folds = 2, repeats = 1 }, learning_curve = false }
        models.m.estimator = "DummyClassifier"
        """
    )
    fits = [e.size for e in Cache(project.folder / ".evalreport").entries() if e.kind == "fits"]
    assert len(fits) >= 4
    assert max(fits) < 1000 * 50 * 8 / 50


def test_a_cache_that_cannot_be_written_is_said_and_costs_no_site(project, monkeypatch):
    blank_charts(monkeypatch)
    remarks, progress = [], Progress()
    progress.remark = remarks.append
    site, blocked = project.folder / "site", project.write("file", "not a folder")
    evalreport.build(write(project), site, cache=blocked, jobs=1, progress=progress)
    assert "The cache could not be written" in remarks[-1]
    assert (site / "study/report.html").exists()
