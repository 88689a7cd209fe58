"""A glob or a Parquet folder is one table, to the reader, the cache and `serve` alike."""

import numpy as np
import pandas as pd
import pytest

from evalreport.commands.init.starter import init
from evalreport.commands.serve.watching import Watcher
from evalreport.compiler.build import evaluate
from evalreport.compiler.load import load as load_studies
from evalreport.compiler.progress import Progress
from evalreport.core import limits
from evalreport.core.cache import Cache

_RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "x": _RANDOM.normal(size=60).round(4),
        "site": np.repeat(["a", "b", "c"], 20),
        "y": _RANDOM.choice(["no", "yes"], 60),
    }
)
ANSWERS = pd.DataFrame({"id": range(60), "prediction": TABLE.y})
PARTS = {"a": TABLE[:20], "b": TABLE[20:40], "c": TABLE[40:]}


def study(path, more="", model='estimator = "GaussianNB"'):
    return f"""
        evaluation.learning_curve = false
        models.m.{model}
        [datasets.d]
        path = "{path}"
        target = "y"
        task = "classification"
        {more}
    """


def load(project, *arguments):
    return project.experiment(study(*arguments)).dataset


@pytest.fixture
def whole(project):
    project.write("whole.csv", TABLE)
    for name, part in PARTS.items():
        project.write(f"parts/{name}.csv", part)
    return load(project, "whole.csv").hash


@pytest.mark.parametrize("pattern", ["parts/*.csv", "p*/[a-d].csv", "**/?.csv"])
def test_a_glob_joins_its_files_in_the_order_of_their_names(project, whole, pattern):
    project.write("parts/b.csv", PARTS["b"].iloc[:, ::-1].rename(columns=str.upper))
    project.write("parts/d.csv", TABLE[:0])
    project.write("parts/._a.csv", b"\0\5")
    project.write("parts/~$a.csv", b"\0\5")
    assert load(project, pattern).hash == whole


def test_brackets_in_the_studys_own_folder_are_no_pattern(project, whole):
    (project.folder / "parts").rename(project.folder / "run[1]")
    assert project.experiment(project.write("run[1]/s.toml", study("*.csv"))).dataset.hash == whole


def test_a_key_that_one_json_file_never_has_is_missing_there(project):
    for name, part in {"a": PARTS["a"].drop(columns="x"), "b": PARTS["b"]}.items():
        project.write(f"{name}.jsonl", part.to_json(orient="records", lines=True))
    values = load(project, "*.jsonl").columns["x"].values
    np.testing.assert_array_equal(values, [*[np.nan] * 20, *PARTS["b"].x])


def test_numbered_categories_stay_categories_though_each_file_has_its_own(project):
    for code, part in enumerate(PARTS.values()):
        part = part.assign(site=pd.Categorical([str(code)] * 20))
        part.to_parquet(project.folder / f"{code}.parquet")
    assert load(project, "*.parquet").columns["site"].categories == ("0", "1", "2")


@pytest.mark.parametrize(
    ("content", "part"),
    [
        (PARTS["b"].drop(columns="x"), 'b.csv has no column "x"'),
        (PARTS["b"].assign(z=1), 'a.csv has no column "z"'),
        (PARTS["b"].to_csv(index=False, sep=";"), "a.csv and b.csv differ in their format or"),
        ("x,site,y\n1,b\n", "in b.csv, line 2 has 2 cells"),
        ("x,site,y\n1,b,no\none,b,no\n", '"one" in line 3 of b.csv'),
    ],
    ids=["fewer", "more", "separator", "ragged", "cell"],
)
def test_a_fault_in_one_of_many_files_names_it(project, whole, content, part):
    project.write("parts/b.csv", content)
    assert part in project.problems(study("parts/*.csv"))[0]


@pytest.mark.parametrize(
    ("path", "more", "part"),
    [
        ("parts/*.tsv", "", "no file matches"),
        ("parts", "", 'several with a glob: "parts/*.csv"'),
        ("parts/*.csv", 'test_path = "parts/c.csv"', "test_path: c.csv is among the training"),
    ],
)
def test_a_path_that_names_the_wrong_files_is_refused(project, whole, path, more, part):
    assert part in project.problems(study(path, more))[0]


def test_too_many_files_are_refused(project, whole, monkeypatch):
    monkeypatch.setattr(limits, "DATA_FILES", 2)
    assert "past the limit of 2" in project.problems(study("parts/*.csv"))[0]


def test_test_rows_and_predictions_may_each_be_a_glob(project, whole):
    dataset = load(project, "parts/a*", 'test_path = "parts/[bc].csv"')
    assert (dataset.hash, dataset.held_out.sum()) == (whole, 40)
    project.write("p1.csv", ANSWERS[30:])
    project.write("p2.csv", ANSWERS[:30])
    result = project.dataset(study("whole.csv", model='predictions = "p?.csv"'))
    assert result.models["m"].metrics["accuracy"].value == 1


@pytest.mark.parametrize("name", ["lake", "lake.parquet"])
def test_a_parquet_folder_brings_its_partitions_as_columns(project, whole, name):
    TABLE.to_parquet(project.folder / name, partition_cols=["site"])
    project.write(f"{name}/_SUCCESS", b"")
    project.write(f"{name}/site=a/.part.crc", b"crc")
    assert load(project, name).hash == whole


def test_a_parquet_folder_loses_no_column_and_reads_no_deleted_row(project):
    (lake := project.folder / "lake").mkdir()
    PARTS["a"].to_parquet(lake / "0.parquet")
    PARTS["b"].assign(z=1).to_parquet(lake / "1.parquet")
    assert '0.parquet and 1.parquet has the column "z"' in project.problems(study("lake"))[0]
    project.write("lake/_delta_log/0.json", "{}")
    assert "Delta table" in project.problems(study("lake"))[0]


def test_init_takes_a_glob(project, whole):
    started = init(project.folder / "parts/*.csv", "y", project.folder / "new.toml", None, {})
    assert 'path = "parts/*.csv"' in started.study.read_text()


def edits(project):
    """Each changes the files of both "lake" and "lake/**/*.parquet"."""
    lake = project.folder / "lake"
    yield lambda: PARTS["b"][["x", "y"]].to_parquet(lake / "site=a/0.parquet", index=False)
    yield lambda: PARTS["c"][["x", "y"]].to_parquet(lake / "site=a/1.parquet", index=False)
    yield lambda: (lake / "site=a").rename(lake / "site=z")
    yield (lake / "site=z/0.parquet").unlink


@pytest.mark.parametrize("path", ["lake", "lake/**/*.parquet"])
def test_the_cache_and_serve_notice_any_change_among_the_files(project, numbers, path):
    for site in "ab":
        (folder := project.folder / f"lake/site={site}").mkdir(parents=True)
        PARTS["a"][["x", "y"]].to_parquet(folder / "0.parquet", index=False)
    text = study(
        path, "evaluation.split = { folds = 2, repeats = 1 }\nevaluation.importance = false"
    )
    project.cached(text)
    assert project.prepare(text)[0].recall(Cache(project.folder / ".evalreport"))
    file = project.write("study.toml", text)
    watcher = Watcher([file], project.folder / "site", None)
    for edit in edits(project):
        before, earlier = watcher.snapshot(), numbers(project.cached(file)[0])
        edit()
        assert before.changed(watcher.snapshot())
        assert numbers(project.cached(file)[0]) == numbers(project.results(file)) != earlier


def test_the_cache_notices_a_changed_file_of_predictions_or_test_rows(project, whole):
    text = study("parts/a.csv", 'test_path = "parts/[bc].csv"', 'predictions = "p?.csv"')

    def accuracy():
        return project.cached(text)[0].datasets["d"].models["m"].metrics["accuracy"].value

    project.write("p1.csv", ANSWERS[:40])
    project.write("p2.csv", ANSWERS[40:])
    assert accuracy() == 1
    opposite = TABLE.y.map({"no": "yes", "yes": "no"})
    project.write("p2.csv", ANSWERS.assign(prediction=opposite)[40:])
    assert accuracy() == 0.5
    project.write("parts/b.csv", TABLE.assign(y=opposite)[20:40])
    assert accuracy() == 0


def test_results_are_not_kept_if_a_file_joins_the_glob_after_it_was_hashed(project, whole, numbers):
    file, cache = project.write("study.toml", study("parts/*.csv")), Cache(project.folder / "cache")
    loaded = load_studies(file, cache, before_slow_work=lambda: project.write("parts/d.csv", TABLE))
    evaluate(loaded[0], project.pool, cache, Progress())
    (project.folder / "parts/d.csv").unlink()
    again = evaluate(load_studies(file, cache)[0], project.pool, cache, Progress())
    assert numbers(again) == numbers(project.results(file))
