import re
import tomllib

import numpy as np
import pandas as pd
import pytest

from evalreport import InputError, OutputError
from evalreport.compiler.starter.init import init

ROWS = np.arange(60)


@pytest.fixture
def start(project):
    def started(data, target="y", task=None, **read):
        path = project.write("my data.csv", pd.DataFrame(data)) if isinstance(data, dict) else data
        study = init(path, target, project.folder / "studies/s.toml", task, read).study
        text = study.read_text(encoding="utf-8")
        return study, text, *tomllib.loads(text)["datasets"].values()

    return started


def with_hints(study):
    text = study.read_text(encoding="utf-8")
    study.write_text(re.sub(r"^# (group|time) =", r"\1 =", text, flags=re.M), encoding="utf-8")
    return study


@pytest.mark.parametrize(
    ("name", "target", "task", "unused", "method"),
    [
        ("obesity_dataset.csv", "NObeyesdad", "classification", [], "Stratified 5-fold"),
        ("bank-additional.csv", "y", "classification", [], "Stratified 5-fold"),
        ("parkinsons.data", "status", "classification", ["name"], "Stratified grouped"),
        ("bike_hour.csv", "cnt", "regression", ["instant", "dteday"], "5 folds forward"),
        ("SeoulBikeData.csv", "Rented Bike Count", "regression", ["Date"], "5 folds forward"),
        ("ENB2012_data.xlsx", "Y1", "regression", [], "5-fold"),
    ],
)
def test_public_files_get_their_task_identifiers_and_hints(
    project, shared, start, name, target, task, unused, method
):
    read = {"encoding": "cp1252"} if name.startswith("Seoul") else {}

    study, _, dataset = start(shared / "data" / name, target, **read)

    assert dataset["task"] == task
    assert [*filter(None, [dataset.get("id")]), *dataset["drop"]] == unused
    assert project.experiment(with_hints(study)).splits.description.startswith(method)


def test_a_starter_builds_as_it_is_whatever_the_columns_are_called(project, start):
    odd = 'notes "x"\n[models.evil]'
    study, text, dataset = start(
        {
            "Order ID": ROWS + 1000,
            "patient_id": ROWS // 4,
            "when": [f"{n % 12 + 1:02}/{n % 5 + 1:02}/2024" for n in ROWS],
            odd: [f"this is {'good' if n % 2 else 'bad'} number {n}" for n in ROWS],
            "weight\nkg": ["heavy", *map(str, ROWS[1:] / 3)],
            "x": ROWS % 7,
            "y": np.where(ROWS % 2, "sí", 'no "way"'),
        }
    )

    models = project.dataset(study).models
    assert {name: model.status for name, model in models.items()} == dict.fromkeys(
        ["linear", "boosting", "baseline"], "ok"
    )
    assert models["linear"].features == [odd, "x"]
    assert models["linear"].metrics["balanced_accuracy"].value == 1
    assert (dataset["id"], dataset["path"]) == ("Order ID", "../my data.csv")
    assert '# group = "patient_id"' in text
    assert '# time = { column = "when", format = "%d/%m/%Y" }' in text
    assert '"heavy" in line' in text


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (ROWS % 3, "classification"),
        (ROWS % 2 * 0.5, "classification"),
        (ROWS % 30, "regression"),
        (ROWS % 5 / 3, "regression"),
        ([f"${n + 1},200.50" for n in ROWS], "regression"),
    ],
)
def test_the_task_is_guessed_and_stated(start, y, task):
    assert start({"x": ROWS % 7, "y": y})[2]["task"] == task


def test_the_task_can_be_given_and_a_tiny_table_gets_fewer_folds(project, start):
    study, _, dataset = start({"x": ROWS[:6], "y": ROWS[:6] % 2}, task="regression")

    assert dataset["task"] == "regression"
    assert project.dataset(study).split.folds == 3


def test_rows_that_come_in_runs_are_hinted_as_groups_but_a_sorted_number_is_not(start):
    shops = np.repeat([*"qwertzuiopas"], 5)

    _, text, _ = start({"shop": shops, "age": ROWS // 5, "x": ROWS % 7, "y": ROWS % 2})

    assert re.findall("# group = (.*)", text) == ['"shop"']


def test_nothing_is_overwritten(project, start):
    mine = project.write("studies/s.toml", "mine")

    with pytest.raises(OutputError, match="never overwritten"):
        start({"x": ROWS % 7, "y": ROWS % 2})

    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x,yy\n1,2\n", 'Did you mean "yy"'),
        ("x,y\n" + "1,a\n" * 9, "same value in every row"),
        ("id,y\n" + "".join(f"{n},{n % 2}\n" for n in ROWS), "no feature left"),
        ("x,y\né,a\n".encode("cp1252"), "give it as --encoding"),
    ],
)
def test_data_that_makes_no_study_is_refused_and_leaves_no_file(project, start, content, expected):
    with pytest.raises(InputError, match=expected):
        start(project.write("d.csv", content))

    assert not list(project.folder.rglob("*.toml"))


def test_a_word_for_missing_in_the_target_is_written_into_read(start, project):
    data = {"x": ROWS % 7, "y": ["No", "Yes", "No", "Yes", "NA"] * 12}
    study, _, dataset = start(data, missing=["-9"])
    assert dataset["read"] == {"missing": ["-9", "NA"]}
    assert (dataset["positive"], project.experiment(study).dataset.rows_without_target) == (
        "Yes",
        12,
    )


def test_a_quantity_with_a_unit_is_dropped_as_such_and_is_no_id(start):
    _, text, dataset = start({"x": ROWS % 7, "mass": [f"{i} kg" for i in ROWS], "y": ROWS % 2})
    assert (dataset["drop"], "id" in dataset) == (["mass"], False)
    assert "It holds numbers with a unit" in text
