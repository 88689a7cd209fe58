import re
import tomllib

import numpy as np
import pandas as pd
import pytest
import tomlkit

from evalreport import InputError, OutputError
from evalreport.commands.init.starter import init
from evalreport.commands.init.text import Draft
from evalreport.core.errors import Answer, question

ROWS = np.arange(60)


@pytest.fixture
def start(project):
    def started(data, target="y", task=None, **read):
        path = project.write("my data.csv", pd.DataFrame(data)) if isinstance(data, dict) else data
        study = init(path, target, project.folder / "studies/s.toml", task, read).study
        text = study.read_text(encoding="utf-8")
        return study, text, *tomllib.loads(text)["datasets"].values()

    return started


def only_linear(study):
    """The study without its boosting and its learning curve, which are slow over many folds."""
    tables = tomlkit.parse(study.read_text(encoding="utf-8"))
    del tables["models"]["boosting"]
    tables["evaluation"]["learning_curve"] = False
    study.write_text(tables.as_string(), encoding="utf-8")
    return study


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
        ("bike_hour.csv", "cnt", "regression", ["instant"], "5 folds forward"),
        ("SeoulBikeData.csv", "Rented Bike Count", "regression", [], "5 folds forward"),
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
    assert project.dataset(only_linear(study)).split.folds == 3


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
        (
            "id,y\n" + "".join(f"{n},{n % 2}\n" for n in ROWS),
            "no column to learn from.* write them as 2024-01-31",
        ),
        ("x,y\né,a\n".encode("cp1252"), "give it as --encoding"),
    ],
)
def test_data_that_makes_no_study_is_refused_and_leaves_no_file(project, start, content, expected):
    with pytest.raises(InputError, match=expected):
        start(project.write("d.csv", content))

    assert not list(project.folder.rglob("*.toml"))


def test_a_word_for_missing_in_the_target_is_no_class(start, project):
    data = {"x": ROWS % 7, "y": ["No", "Yes", "No", "Yes", "NA"] * 12}
    study, _, dataset = start(data, missing=["-9"])
    assert dataset["read"] == {"missing": ["-9"]}
    assert (
        dataset["positive"],
        project.experiment(study).dataset.metadata.rows_without_target,
    ) == (
        "Yes",
        12,
    )


def test_a_quantity_with_a_unit_is_dropped_as_such_and_is_no_id(start):
    _, text, dataset = start({"x": ROWS % 7, "mass": [f"{i} kg" for i in ROWS], "y": ROWS % 2})
    assert (dataset["drop"], "id" in dataset) == (["mass"], False)
    assert "It holds numbers with a unit" in text


def test_a_date_and_a_value_start_a_forecast(project, start, case):
    beside = project.dataset(case("init-lone-series"))
    study, _, dataset = start(project.folder / "data.csv", "sales")
    result = project.dataset(study)
    assert (dataset["time"], result.split.method) == ("month", "time")
    assert (result.forecast.period, result.forecast.baseline) == (12, beside.forecast.baseline)
    assert result.models["linear"].features == ["month"]
    assert result.models["linear"].metrics["mase"].value is not None


@pytest.mark.parametrize(
    ("times", "period"),
    [
        (pd.bdate_range("2024-01-01", periods=60).strftime("%d.%m.%Y"), 5),
        (pd.date_range("2015-01-01", periods=60, freq="MS").strftime("%Y%m"), 12),
        (pd.period_range("2005Q1", periods=60, freq="Q").astype(str), 4),
        (ROWS + 1960, 1),
    ],
)
def test_a_lone_series_gets_the_season_of_its_clock(project, start, times, period):
    name = "year" if period == 1 else "period"
    study, *_ = start({name: times, "y": ROWS % 7 + ROWS / 3})
    result = project.dataset(only_linear(study))
    assert (result.forecast.period, result.models["linear"].status) == (period, "ok")


HOURS = pd.date_range("2023-03-01", periods=400, freq="h")
MONTHS = pd.date_range("2015-01-01", periods=72, freq="MS")


@pytest.mark.parametrize(
    ("parts", "step"),
    [
        (
            {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour},
            "1 hour",
        ),
        ({"Date": HOURS.strftime("%Y-%m-%d"), "Time": HOURS.strftime("%H:%M:%S")}, "1 hour"),
        ({"Year": MONTHS.year, "Month": MONTHS.strftime("%b")}, "1 month"),
        ({"Year": MONTHS.year[::3], "Quarter": MONTHS.quarter[::3]}, "(1 quarter|3 months)"),
    ],
)
def test_a_time_in_several_columns_starts_a_forecast(project, start, parts, step):
    table = pd.DataFrame(parts)
    study, _, dataset = start(dict(table.assign(y=np.sin(table.index) * 9 + table.index)))
    assert (dataset["time"], dataset["drop"], "series" in dataset) == (list(parts), [], False)
    results = project.dataset(only_linear(study))
    assert any(re.search(f"A step is {step}", reading.text) for reading in results.readings)
    assert results.primary("linear").value > 0


def test_events_with_a_year_and_a_month_only_get_a_hint(start):
    rng = np.random.default_rng(0)
    sales = {"year": rng.integers(2019, 2022, 200), "month": rng.integers(1, 13, 200)}
    _, text, dataset = start(sales | {"y": rng.normal(size=200)})
    assert "time" not in dataset
    assert '# time = ["year", "month"]' in text


def test_events_with_dates_are_no_forecast(start):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(ROWS**2 // 7, "D")
    _, text, dataset = start({"sold": days, "x": ROWS % 7, "y": ROWS % 11 / 3})
    assert ("time" in dataset, dataset["drop"]) == (False, ["sold"])
    assert '# time = "sold"' in text


def test_all_questions_are_asked_at_once_and_their_answers_work(project):
    subjects = ROWS // 4
    table = {
        "patient_id": subjects,
        "x": ROWS % 7,
        "y": np.array(["a", "A", "b"])[subjects % 3],
    }
    project.write("data.csv", pd.DataFrame(table))
    done = project.invoke("init", "data.csv", "--target", "y")
    assert (done.returncode, done.stdout.count("question: ")) == (0, 2)
    assert project.invoke("check", "data.toml").returncode == 2
    text = (project.folder / "data.toml").read_text()
    answered = re.sub(r'# (read.exact|group) = (.*"\]?)  # If', r"\1 = \2  #", text)
    dataset = project.experiment(project.write("data.toml", answered)).dataset
    assert (len(dataset.task.classes), len(dataset.groups.categories)) == (3, 15)


def test_a_question_about_a_table_that_the_study_lacks_comes_last_and_stays_a_comment():
    odd = "a\u2028\x1b\n[b]"
    asked = question(f"Is {odd} meant?", Answer("so", "column", odd)).problem("", "metrics.my f1")

    text = Draft("study.toml.jinja", {"title": odd}).text([asked])

    assert tomllib.loads(text) == {"title": odd, "card": {}}
    under, cause, *_, answer = text.rpartition("\n\n")[2].splitlines()
    assert under == '# Under [metrics."my f1"]:'
    assert cause.startswith("# Question: Is a   [b] meant? Uncomment one of these")
    assert tomllib.loads(answer.removeprefix("# ")) == {"column": odd}


def test_init_does_not_choose_whose_probability_a_column_holds(project):
    table = {"y": ["good", "bad", "bad"] * 20, "model_proba": [0.2, 0.9, 0.7] * 20}
    project.write("data.csv", pd.DataFrame(table))
    assert project.invoke("init", "data.csv", "--target", "y").stdout.count("question: ") == 1
    assert project.questions(project.folder / "data.toml") == [
        ['positive = "good"', 'positive = "bad"']
    ]


def test_a_follow_up_time_among_the_features_is_warned_of(project):
    died = ROWS % 3 == 0
    table = {"time": ROWS % 17 + 9 * ~died, "duration": ROWS // 3 % 5, "y": died}
    project.write("data.csv", pd.DataFrame(table))
    said = project.invoke("init", "data.csv", "--target", "y").stdout
    assert re.findall(r'"(\w+)" may be a follow-up time', said) == ["time"]
    assert "follow-up" in (project.folder / "data.toml").read_text()


def test_init_leaves_sparse_labels_to_a_question(project, case):
    case("sparse-labels-as-failures")
    assert project.invoke("init", "data.csv", "--scores", "human").returncode == 0
    text = (project.folder / "data.toml").read_text()
    assert not re.search(r"^[^#]*missing = 0", text, re.MULTILINE)
    answered = re.sub(r'# (\S*missing = .*"drop".*?)  # If', r"\1  #", text)
    (model,) = project.dataset(project.write("data.toml", answered)).models.values()
    assert model.metrics["human"].value == pytest.approx(0.8)
