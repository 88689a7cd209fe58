"""ARFF as Weka reads it, tabs mixed with spaces, and advice that fits where a file is named."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalreport.core.errors import Refused
from tests.data.test_formats import OTHERS, cells, load, refusal, study

HEADER = "@relation r\n@attribute x numeric\n@attribute note string\n@attribute y {no,yes}\n@data\n"


def test_a_comment_after_a_row_makes_no_class(project, case):
    dataset = project.experiment(case("arff-comment")).dataset
    assert (dataset.task.labels, len(dataset.y)) == (["no", "yes"], 120)


def test_a_comment_may_end_any_line_but_not_begin_in_a_cell(project):
    text = """@relation r % it's a test
@attribute x numeric % in cm, or {mm}
@attribute note string%free text
@attribute y {no yes} % {maybe, later}
@data % at last
1,'50% off',yes % it's "checked", twice
2,O'Hara,no% isn't
3,12%,yes
{0 4, 1 "%"} % sparse
5 a,\tyes
"""
    assert cells(project, "t.arff", text) == {
        "x": [1, 2, 3, 4, 5],
        "note": ["50% off", "O'Hara", "12%", "%", "a"],
        "y": ["yes", "no", "yes", "no", "yes"],
    }


WEIGHTED = HEADER + "1,'{3}',yes, {2.5}\n2,b,no{0}\n{0 3, 2 yes},{4} % sparse\n{0 4 1 d}\n" * 5


def test_the_weights_of_arff_rows_are_asked_about(project):
    project.write("t.arff", WEIGHTED)
    ((weigh, ignore),) = project.questions(study("t.arff"))

    weighed, ignored = load(project, "t.arff", weigh), load(project, "t.arff", ignore)

    assert weighed.weights.values.tolist() == [2.5, 0, 4, 1] * 5
    assert ignored.weights is None
    assert weighed.features == ignored.features == ("x", "note")
    assert weighed.y.tolist() == [1, 0, 1, 0] * 5


def test_weights_of_1_are_no_column(project):
    read = cells(project, "t.arff", HEADER + "1,a,yes,{1}\n2,b,no,{1.0}\n")
    assert read == {"x": [1, 2], "note": ["a", "b"], "y": ["yes", "no"]}


NUMBERS = {"a": ["1.5", "4"], "b": ["2", "5"], "y": ["3", "6"]}


@pytest.mark.parametrize("target", ["a", "y"])
@pytest.mark.parametrize(
    "rows", ["1.5\t2\t3\n4\t\t5\t6\n", "1.5 2\t3\n4\t5 6\n", "1.5   2\t3\n4     5\t6\r\n"]
)
@pytest.mark.parametrize("header", ["", "a\tb\ty\n", "a\t\tb\ty\n", "a b y\n", "a  b\ty\n"])
def test_tabs_and_spaces_may_be_mixed(project, header, rows, target):
    read = {} if header else {"columns": [*NUMBERS]}
    assert cells(project, "t.txt", header + rows, target, **read) == NUMBERS


@pytest.mark.parametrize("target", ["mpg", "name"])
@pytest.mark.parametrize("header", ["", "mpg hp\tname\n", "A title\n\nmpg\thp\tname\n"])
def test_a_quoted_name_may_follow_aligned_numbers(project, header, target):
    rows = '18.0   130.0\t"ford torino"\n25.0   ?    \t"vw, rabbit (sw)"\n9.0    193.0\t"hi"\n'
    read = {} if header else {"columns": ["mpg", "hp", "name"]}
    assert cells(project, "t.data", header + rows, target, **read) == {
        "mpg": ["18.0", "25.0", "9.0"],
        "hp": ["130.0", "?", "193.0"],
        "name": ["ford torino", "vw, rabbit (sw)", "hi"],
    }


def test_cells_keep_their_spaces_where_tabs_align_them(project):
    read = cells(project, "t.txt", "home town\ty\nNew York\t1\nRome\t\t2\n")
    assert read == {"home town": ["New York", "Rome"], "y": ["1", "2"]}


_CELLS = st.sampled_from(["", "1", "2.5", "a", "1 2", "New York", "Area 51"])


@given(
    st.sampled_from([["a", "b", "y"], ["a b", "c", "y"], ["a b", "y"], ["a", "y", "b c"]]),
    st.lists(st.lists(_CELLS, min_size=3, max_size=3).filter(lambda row: any(row[:2])), min_size=1),
    st.booleans(),
)
def test_a_real_tsv_keeps_its_empty_cells_and_its_spaces(project, names, rows, has_header):
    rows = [row[: len(names)] for row in rows]
    text = "".join("\t".join(row) + "\n" for row in [names] * has_header + rows)
    read = cells(project, "t.tsv", text, **({} if has_header else {"columns": names}))
    assert read == dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize(
    "rows",
    [
        "1\t\t3\n4\t\t5\t6\n",
        "Area 51\t\t3\n4\t\t5\t6\n",
        "Rome\tx\t3\nNew York\t6\n",
        "1\t2\t3\n4\t\t5\t6\t7\n",
    ],
)
def test_a_tsv_with_a_bad_line_is_refused_there(project, rows):
    assert "line 3 has" in refusal(project, "t.tsv", "a\tb\ty\n" + rows)


def test_a_stated_tab_is_taken_as_it_is(project):
    with pytest.raises(Refused, match="line 2 has 4 cells"):
        cells(project, "t.txt", "a\tb\ty\n4\t\t5\t6\n", separator="\t")


def test_an_array_of_predictions_gets_advice_that_works(project, case):
    study = case("npy-loader-advice", "logits.npy", "logits.pt")
    project.write("logits.pt", (project.folder / "logits.npy").read_bytes())
    (problem,) = project.problems(study)
    assert "but binary" in problem
    assert problem.endswith("save it as a CSV file with a header.")

    labels = (project.folder / "data.csv").read_text().split()[1:]
    answers = np.array([*"abc"])[np.load(project.folder / "logits.npy").argmax(axis=1)]
    project.write("logits.csv", pd.DataFrame({"prediction": answers}).reset_index(names="id"))
    dataset = project.dataset(case("npy-loader-advice", "logits.npy", "logits.csv"))
    assert dataset.models["net"].metrics["accuracy"].value == pytest.approx(
        np.mean(answers == labels)
    )


UNREAD = [*OTHERS, ("t.json", b'{"a": [{"y": 1}], "b": [{"y": 2}]}', "no array of objects")]
_TABLE = 'datasets.d = {{ path = "{}", target = "y"{} }}\nmodels.m.estimator = "GaussianNB"\n'


@pytest.mark.parametrize(
    "text",
    [
        _TABLE.format("good.csv", ', test_path = "FILE"'),
        _TABLE.format("FILE", ', test_path = "good.csv"'),
        _TABLE.format("good.csv", ', external.e = "FILE"'),
        _TABLE.format("good.csv", "") + 'models.p.predictions = "FILE"',
        'datasets.d.task = "scores"\nmodels.m.scores = "FILE"\n'
        'metrics.y = { column = "y", higher_is_better = true }',
    ],
    ids=["test_path", "path beside it", "external", "predictions", "scores"],
)
def test_a_loader_is_not_advised_where_none_can_be_given(project, text):
    project.write("good.csv", "x,y\n" + "".join(f"{at % 7},{at % 2}\n" for at in range(40)))
    # Predictions may be an array, and scores any JSON, so those are read, and then found wanting.
    wanting = {("predictions", "t.npy"): "has the shape", ("scores", "t.json"): 'no column "id"'}
    for name, content, unread in UNREAD:
        cause = next(
            (why for (key, n), why in wanting.items() if n == name and key in text), unread
        )
        project.write(name, content)
        (problem,) = project.problems(text.replace("FILE", name))
        assert cause in problem
        assert "loader" not in problem
