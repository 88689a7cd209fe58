"""`predict --columns` writes a competition's submission, and unlabelled test rows lead there."""

import io
import re
import shlex

import joblib
import numpy as np
import pandas as pd
import pytest

from evalreport.commands.predict.submission import Choices, Contents
from evalreport.core.errors import Refused

STUDY = """
[datasets.d]
path = "train.csv"
target = "Survived"
id = "PassengerId"
{}
[models.bayes]
estimator = "GaussianNB"
"""
BINARY = {"target": "Survived", "labels": [0, 1], "positive": "1"}
STATUS = {"target": "Status", "labels": ["C", "CL", "<=D"], "positive": None}


def passengers(count, start=0):
    random = np.random.default_rng(start)
    age = random.normal(size=count).round(3)
    ids = [f"{number:04}_01" for number in range(start, start + count)]
    survived = (age + random.normal(size=count) > 0).astype(int)
    return pd.DataFrame({"PassengerId": ids, "age": age, "Survived": survived})


def test_predict_writes_the_columns_that_are_asked_for(project):
    project.write("train.csv", passengers(60))
    test = passengers(12, 60).assign(note="=1+1")
    project.write("test.csv", test)
    project.write("study.toml", STUDY.format(""))
    project.invoke("fit", "study.toml", "--model", "bayes", "-o", "m.joblib", "-j", "1")
    model = joblib.load(project.folder / "m.joblib")

    def predict(*flags):
        return project.invoke("predict", "m.joblib", "test.csv", *flags)

    assert predict().stdout.startswith("id,prediction,probability_0,probability_1\n0060_01,")
    header = "PassengerId,Survived,truth=Survived,p=probability,0,n=row,key=id,@x=note"
    written = pd.read_csv(io.StringIO(predict("--columns", header).stdout), dtype={0: str})
    expected = {
        "PassengerId": test.PassengerId.tolist(),
        "Survived": model.predict(test).tolist(),
        "truth": test.Survived.tolist(),
        "p": pytest.approx(model.predict_proba(test)[:, 1].tolist()),
        "0": pytest.approx(model.predict_proba(test)[:, 0].tolist()),
        "n": [*range(1, 13)],
        "key": test.PassengerId.tolist(),
        "'@x": ["'=1+1"] * 12,
    }
    assert [*written.to_dict("list").items()] == [*expected.items()]
    refused = predict("--columns", "PassengerID,Survivd", "-o", "out.csv")
    assert (refused.returncode, (project.folder / "out.csv").exists()) == (2, False)
    assert "--columns: neither the predictions nor the data have" in refused.stderr


@pytest.mark.parametrize(
    ("words", "model"),
    [
        (["False", "True"], "bayes"),
        (["FALSE", "TRUE"], "wary"),
        (["false", "true", ""], "both"),
        (["False", "True", "yes"], "bayes"),
    ],
)
def test_a_fitted_model_answers_as_pandas_reads_the_target_and_predict_as_the_file_spells_it(
    project, words, model
):
    table = passengers(80)
    cells = [words[survived] for survived in table.Survived[:-1]]
    file = project.write("train.csv", table.assign(Survived=[*cells, words[-1]]))
    more = """
        [models.wary]
        estimator = "GaussianNB"
        threshold = 0.9
        [models.both]
        blend = ["bayes", "linear"]
        threshold = 0.9
        [models.linear]
        estimator = "LogisticRegression"
    """
    project.write("study.toml", STUDY.format(more))
    project.invoke("fit", "study.toml", "--model", model, "-o", "m.joblib", "-j", "1")
    fitted, read = joblib.load(project.folder / "m.joblib"), pd.read_csv(file)

    chances = fitted.predict_proba(read)[:, 1]
    survives = (chances >= (0.5 if model == "bayes" else 0.9)).tolist()
    classes = [read.Survived.tolist()[cells.index(word)] for word in words[:2]]
    assert np.corrcoef(chances, table.age)[0, 1] > 0.8
    assert [*map(repr, fitted.predict(read).tolist())] == [repr(classes[s]) for s in survives]
    said = project.invoke("predict", "m.joblib", "train.csv").stdout
    written = pd.read_csv(io.StringIO(said), dtype=str)
    assert written.prediction.tolist() == [words[s] for s in survives]
    assert written[f"probability_{words[1]}"].astype(float).tolist() == pytest.approx(chances)


@pytest.mark.parametrize(
    ("facts", "columns", "sources"),
    [
        (BINARY, "id, target = probability", {"id": "Id", "target": "probability_1"}),
        (BINARY, "ImageId=row,Label=prediction", {"ImageId": "row", "Label": "prediction"}),
        (BINARY, '"a,b=age",survived\n', {"a,b": "age", "survived": "prediction"}),
        (STATUS, "CL,<=D", {"CL": "probability_CL", "<=D": "probability_<=D"}),
        (
            STATUS,
            "Status_C,Status_CL",
            {"Status_C": "probability_C", "Status_CL": "probability_CL"},
        ),
        (STATUS, "<=x=probability_<=D", {"<=x": "probability_<=D"}),
    ],
)
def test_a_header_says_what_fills_each_column(facts, columns, sources):
    in_data = ["Id", "age"]
    expected = {header: Contents(name, name in in_data) for header, name in sources.items()}
    assert Choices(facts, True, in_data).chosen(columns) == expected


@pytest.mark.parametrize(
    ("facts", "has_probabilities", "columns", "message"),
    [
        (BINARY, True, "", "has an empty name"),
        (BINARY, True, "id,,age", "has an empty name"),
        (BINARY, True, "x=", "has an empty name"),
        (BINARY, True, "=age", "has an empty name"),
        (BINARY, True, "age,age", 'names "age" twice'),
        (BINARY, True, "x=probabilty", 'Did you mean "probability"'),
        (BINARY, True, "Label", "predictions, write Label=prediction. To number .* Label=row."),
        (
            BINARY | {"id": "Key"},
            True,
            "key",
            "the study's id. Add it to the file, or write key=row",
        ),
        (BINARY | {"id": "Key"}, True, "n=Key", "the study's id. Add it .* write n=row to number"),
        (BINARY, False, "x=probability", "the model gives no probabilities"),
        (BINARY, False, "1", "the model gives no probabilities"),
        (BINARY | {"positive_is_a_guess": True}, True, "probability", "has only guessed"),
        (STATUS, True, "probability", "has none. Name the class: probability_C, probability_CL"),
        (STATUS, True, "C", "Write C=probability_C for its probability, or C=C to copy"),
    ],
)
def test_a_header_that_cannot_be_filled_is_refused(facts, has_probabilities, columns, message):
    with pytest.raises(Refused, match=message):
        Choices(facts, has_probabilities, ["age", "C"]).chosen(columns)


UNLABELLED = {
    "no column": lambda table: table.drop(columns="Survived"),
    "empty": lambda table: table.assign(Survived=""),
    "marks": lambda table: table.assign(Survived="?"),
}


@pytest.mark.parametrize("key", ["test_path", "external.later.path"])
@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"]])
@pytest.mark.parametrize("kind", UNLABELLED)
def test_test_rows_without_a_target_lead_to_commands_that_predict_them(project, key, labels, kind):
    train = passengers(60)
    project.write("my study/train.csv", train.assign(Survived=np.array(labels)[train.Survived]))
    project.write("my study/test.csv", UNLABELLED[kind](passengers(12, 60)))
    other = '[datasets.e]\nbuiltin = "iris"' if kind == "empty" else ""
    project.write("my study/s.toml", STUDY.format(f'{key} = "test.csv"\n{other}'))
    refused = project.invoke("check", "my study/s.toml")
    assert refused.returncode == 2
    assert f"datasets.d.{key.removesuffix('.path')}: " in refused.stderr
    assert "so no model can be scored on it. Remove " in refused.stderr
    project.write("my study/s.toml", STUDY.format(other))
    for command in re.findall(r"`evalreport (.*?)`", refused.stderr):
        assert project.invoke(*shlex.split(command)).returncode == 0
    assert len(pd.read_csv(project.folder / "predictions.csv")) == 12


def test_a_test_file_with_no_header_that_lacks_the_target_leads_to_predict(project):
    project.write("train.csv", passengers(60).to_csv(index=False, header=False))
    project.write("test.csv", passengers(12, 60).iloc[:, :2].to_csv(index=False, header=False))
    keys = 'test_path = "test.csv"\nread.columns = ["PassengerId", "age", "Survived"]'
    assert "`evalreport predict bayes.joblib " in project.problems(STUDY.format(keys))[0]


def test_a_target_of_another_name_is_pointed_out(project):
    project.write("train.csv", passengers(60))
    project.write("test.csv", passengers(12, 60).rename(columns={"Survived": "label"}))
    (problem,) = project.problems(STUDY.format('test_path = "test.csv"'))
    assert 'If "label" is the target, rename it.' in problem


def test_a_target_that_no_file_has_is_the_studys_mistake(project):
    for name in ("train.csv", "test.csv"):
        project.write(name, passengers(60).rename(columns={"Survived": "label"}))
    (problem,) = project.problems(STUDY.format('test_path = "test.csv"'))
    assert problem.startswith('datasets.d.target: there is no column "Survived".')
