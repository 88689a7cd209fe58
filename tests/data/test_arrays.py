"""Predictions in NumPy's files."""

import io
import shutil
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.lib import format as npy
from scipy import special
from sklearn import datasets, metrics

from evalreport.metrics.prediction import Prediction

ROWS = 120
RNG = np.random.default_rng(0)
Y = RNG.integers(0, 3, ROWS)
LOGITS = RNG.normal(size=(ROWS, 3)) + 2 * np.eye(3)[Y]
CHANCES = special.softmax(LOGITS, axis=1)
NAMES = np.array(["ant", "bee", "cat"])
# Two classes, of which "bad" is the positive one and sorts first.
BAD = np.where(Y == 0, "bad", "good")
ODDS = special.logit(CHANCES[:, 0])


def study(project, arrays, keys="", target=NAMES[Y], dataset='task = "classification"'):
    project.write("data.csv", pd.DataFrame({"y": target}))
    file = "p.npz" if isinstance(arrays, dict) else "p.npy"
    if isinstance(arrays, dict):
        np.savez(project.folder / file, **arrays)
    else:
        np.save(project.folder / file, arrays)
    return (
        f'datasets.d = {{ path = "data.csv", target = "y", {dataset} }}\n'
        f'[models.m]\npredictions.path = "{file}"\n{keys}'
    )


def read(project, text):
    """The model's prediction, and how it was read."""
    learner = project.experiment(text).models["m"].learner
    return Prediction.join([*learner.predictions.values()]), learner.readings[0].text


@pytest.mark.parametrize(
    ("array", "kind", "error"),
    [
        (CHANCES, "as probabilities", 1e-12),
        (CHANCES.astype(np.float16), "as probabilities", 1e-3),
        (np.log(CHANCES), "logarithms of probabilities", 1e-12),
        (LOGITS, "logits", 1e-12),
        (np.asfortranarray(LOGITS - 20).astype(">f4"), "logits", 1e-5),
        (LOGITS.astype(np.float16), "logits", 1e-3),
        ({"logits": LOGITS, "labels": Y, "seed": 3}, "logits", 1e-12),
        ({"p": CHANCES[::-1], "ids": np.arange(ROWS)[::-1]}, "by their ids", 1e-12),
        ({"p": CHANCES[:, ::-1], "classes": NAMES[::-1]}, '"cat", "bee" and "ant"', 1e-12),
    ],
)
def test_an_array_is_read_as_what_it_holds_and_that_is_stated(project, array, kind, error):
    prediction, reading = read(project, study(project, array))
    assert prediction.probabilities == pytest.approx(CHANCES, abs=error)
    assert kind in reading


@pytest.mark.parametrize("array", [NAMES[Y], NAMES[Y].astype("S"), Y, Y[:, None] * 1.0])
def test_labels_and_codes_are_read(project, array):
    assert read(project, study(project, array))[0].values.tolist() == Y.tolist()


def test_numeric_labels_are_not_taken_for_codes(project):
    assert read(project, study(project, Y + 1, target=Y + 1))[0].values.tolist() == Y.tolist()


@pytest.mark.parametrize(
    "array", [ODDS, CHANCES[:, :1], np.column_stack([CHANCES[:, 0], 1 - CHANCES[:, 0]])]
)
def test_two_classes_have_one_column_or_two(project, array):
    prediction, _ = read(project, study(project, array, target=BAD, dataset='positive = "bad"'))
    assert prediction.probabilities[:, 0] == pytest.approx(CHANCES[:, 0])


@pytest.mark.parametrize(
    ("array", "more", "line", "first"),
    [
        (LOGITS[:, [2, 0, 1]], {}, 'classes = ["cat", "ant", "bee"]', CHANCES[:, 0]),
        (-ODDS, {"target": BAD, "dataset": 'positive = "bad"'}, '["bad", "good"]', CHANCES[:, 0]),
        ({"a": LOGITS, "b": -LOGITS}, {}, 'key = "a"', CHANCES[:, 0]),
        (CHANCES * 100, {}, 'holds = "scores"', CHANCES[:, 0] * 100),
        (
            np.log(CHANCES[:, 0]),
            {"target": BAD, "dataset": 'positive = "bad"'},
            "log_",
            CHANCES[:, 0],
        ),
        (
            np.array([ODDS] * 4),
            {"target": BAD, "dataset": 'positive = "bad"'},
            "axis",
            CHANCES[:, 0],
        ),
    ],
)
def test_what_is_doubtful_is_asked_and_the_first_answer_works(project, array, more, line, first):
    ((answer, *_),) = project.questions(study(project, array, **more))
    assert line in answer
    prediction, _ = read(project, study(project, array, answer, **more))
    assert prediction.ranking[:, 0] == pytest.approx(first)


def test_an_order_on_which_tools_differ_is_asked_unless_the_data_show_it(project):
    numbers = np.array([1, 2, 10])[Y]
    assert '"1", "2" and "10"' in read(project, study(project, LOGITS, target=numbers))[1]
    noise = np.random.default_rng(1).normal(size=(ROWS, 3))
    assert project.questions(study(project, noise, target=numbers)) == [
        ["predictions.classes = [1, 2, 10]", "predictions.classes = [1, 10, 2]"]
    ]
    assert "logits" in read(project, study(project, noise))[1]


def test_a_class_that_no_row_has_may_be_listed(project):
    wide = np.column_stack([LOGITS, np.full(ROWS, -50)])
    (problem,) = project.problems(study(project, wide))
    assert "list all in predictions.classes" in problem
    listed = 'predictions.classes = ["ant", "bee", "cat", "dog"]'
    assert read(project, study(project, wide, listed))[0].probabilities[:, :3] == pytest.approx(
        CHANCES
    )


@pytest.mark.parametrize("axis", [0, 1])
def test_a_third_axis_has_runs(project, axis):
    prediction, reading = read(project, study(project, np.stack([LOGITS, 2 * LOGITS], axis)))
    assert prediction.runs[1].probabilities == pytest.approx(special.softmax(2 * LOGITS, axis=1))
    assert "2 runs" in reading


def test_regression_values_are_read_for_the_test_file_alone(project):
    project.write("test.csv", pd.DataFrame({"y": ODDS[:30] + 0.5}))
    text = study(
        project, ODDS[:30], target=ODDS, dataset='test_path = "test.csv", task = "regression"'
    )
    assert read(project, text)[0].values == pytest.approx(ODDS[:30])


def test_rows_without_a_target_keep_their_place(project):
    text = study(project, LOGITS)
    project.write("data.csv", pd.DataFrame({"y": ["", *NAMES[Y[1:]]], "x": 1}))
    assert read(project, text)[0].probabilities == pytest.approx(CHANCES[1:])


@pytest.mark.parametrize(
    ("array", "advice"),
    [
        (LOGITS[1:], "numpy.savez(file, id=ids"),
        (LOGITS.T, "save its transpose"),
        (LOGITS[:, 0], "Save a column for each class"),
        (NAMES[Y].astype(object), "numpy.array(list(values))"),
        (
            {"p": LOGITS, "id": np.arange(ROWS).astype(object)},
            'the array "id" holds Python objects',
        ),
        ({"p": LOGITS[::-1], "y_true": Y[::-1]}, "seem to be in another order"),
        (np.where(np.arange(ROWS)[:, None] == 7, np.nan, LOGITS), "row 7 has none"),
        (np.zeros((2, 2, ROWS, 3)), "the shape (2, 2, 120, 3)"),
    ],
)
def test_an_array_that_cannot_be_read_is_refused_with_advice(project, array, advice):
    (problem,) = project.problems(study(project, array))
    assert advice in problem


def test_the_advice_on_objects_and_on_shapes_works(project):
    objects = pd.Series(list(LOGITS[::-1])).to_numpy()
    arrays = {"id": np.arange(ROWS)[::-1], "predictions": np.array(list(objects))}
    assert read(project, study(project, arrays))[0].probabilities == pytest.approx(CHANCES)


def test_a_size_past_the_limit_is_refused_from_the_header(project):
    text, header = study(project, LOGITS), io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    project.write("p.npy", header.getvalue())
    assert "past the limit" in project.problems(text)[0]
    project.write("p.npy", "id,prediction\n0,ant\n")
    assert "end its name in .csv" in project.problems(text)[0]


def test_a_file_of_logits_needs_no_loader(project, case):
    dataset = project.dataset(case("npy-loader-advice"))
    labels = (project.folder / "data.csv").read_text().split()[1:]
    chances = special.softmax(np.load(project.folder / "logits.npy"), axis=1)
    expected = metrics.log_loss(labels, chances)
    assert dataset.models["net"].metrics["log_loss"].value == pytest.approx(expected)


def test_each_file_of_a_glob_is_a_run_and_an_edit_is_seen(project):
    study = shutil.copy(
        Path(__file__).parents[1] / "released/additions/added-runs.toml", project.folder
    )
    y = datasets.load_iris().target
    for last in (1, 3):
        runs = np.random.default_rng(0).normal(size=(2, 150, 3)) + np.eye(3)[y] * [[[2]], [[last]]]
        for seed, run in enumerate(runs):
            np.savez_compressed(project.folder / f"net_{seed}.npz", outputs=run, loss=run[:, 0])
        scores = project.cached(Path(study))[0].datasets["d"].models["net"].runs.scores
        assert (
            scores["top"] == scores["accuracy"] == (runs.argmax(axis=2) == y).mean(axis=1).tolist()
        )


RUNS = np.stack([LOGITS, LOGITS + RNG.normal(size=LOGITS.shape), 2 * LOGITS])
SHUFFLE = RNG.permutation(ROWS)
TWO_CLASSES = {"target": BAD, "dataset": 'positive = "bad"'}


def chances_by_run(project, text):
    return np.array([run.probabilities for run in read(project, text)[0].runs])


@pytest.mark.parametrize("order", [*permutations(range(3))])
@pytest.mark.parametrize("runs", [2, 3])
def test_three_axes_in_any_order_are_read_rightly_or_asked_about(project, order, runs):
    array, answer = RUNS[:runs].transpose(order), ""
    if order != (0, 1, 2) and (order, runs) != ((1, 0, 2), 2):
        ((answer, *_),) = project.questions(study(project, array))
    expected = special.softmax(RUNS[:runs], axis=2)
    assert chances_by_run(project, study(project, array, answer)) == pytest.approx(expected)


def test_two_runs_are_not_taken_for_two_classes_nor_the_reverse(project):
    runs = np.column_stack([ODDS, 2 * ODDS])
    ((answer, _),) = project.questions(study(project, runs, **TWO_CLASSES))
    chances = chances_by_run(project, study(project, runs, answer, **TWO_CLASSES))
    assert chances[:, :, 0] == pytest.approx(special.expit(runs.T))
    classes, by_axis = special.expit(np.column_stack([ODDS, -ODDS])), 'predictions.run = "axis"\n'
    ((answer, _),) = project.questions(study(project, classes, by_axis, **TWO_CLASSES))
    prediction, _ = read(project, study(project, classes, by_axis + answer, **TWO_CLASSES))
    assert prediction.probabilities == pytest.approx(classes)


@pytest.mark.parametrize(
    ("ids", "index", "line"),
    [
        (None, SHUFFLE, 'predictions.ids = "index"'),
        (np.arange(ROWS) + 1000, SHUFFLE, 'predictions.positions = "index"'),
        (np.arange(ROWS) + 1, SHUFFLE * 1.0, 'predictions.positions = "index"'),
        (np.arange(ROWS) + 1, SHUFFLE + 1, 'predictions.ids = "index"'),
        ([f"r{n}" for n in range(ROWS)], [f"r{n}" for n in SHUFFLE], 'predictions.ids = "index"'),
    ],
)
def test_an_array_that_may_reorder_the_rows_is_asked_about(project, ids, index, line):
    keys = 'task = "classification"' + ', id = "n"' * (ids is not None)
    arrays = {"logits": LOGITS[SHUFFLE], "index": index}
    text = study(project, arrays, 'predictions.key = "logits"\n', dataset=keys)
    if ids is not None:
        project.write("data.csv", pd.DataFrame({"y": NAMES[Y], "n": ids}))
    assert project.questions(text) == [[line, "predictions.ids = false"]]
    assert read(project, text + line)[0].probabilities == pytest.approx(CHANCES)


def test_positions_may_count_the_rows_of_the_test_file(project):
    project.write("test.csv", pd.DataFrame({"y": ODDS[:30] + 0.5}))
    arrays, keys = {"p": ODDS[29::-1], "i": np.arange(30)[::-1]}, 'predictions.key = "p"\n'
    text = study(project, arrays, keys, ODDS, 'test_path = "test.csv", task = "regression"')
    ((answer, _),) = project.questions(text)
    assert read(project, text + answer)[0].values == pytest.approx(ODDS[:30])


def test_arrays_that_leave_the_order_as_it_is_are_not_asked_about(project):
    others = {"index": np.arange(ROWS), "source": np.arange(ROWS) * 7, "guess": Y, "loss": ODDS}
    key = 'predictions.key = "p"\n'
    text = study(project, {"p": LOGITS, **others}, key)
    assert read(project, text)[0].probabilities == pytest.approx(CHANCES)
    text = study(project, {"p": LOGITS, "source": SHUFFLE * 7}, key)
    assert project.questions(text) == [["predictions.ids = false"]]
    assert "dataset's order" in read(project, text + "predictions.ids = false")[1]


def test_like_arrays_are_offered_as_runs(project):
    arrays = {f"seed{n}": run for n, run in enumerate(RUNS)} | {"labels": Y}
    ((answer, *singly),) = project.questions(study(project, arrays))
    assert (answer, len(singly)) == ('predictions.key = "seed*"', 3)
    text = study(project, arrays, answer)
    assert chances_by_run(project, text) == pytest.approx(special.softmax(RUNS, axis=2))
    assert project.experiment(text).models["m"].learner.runs == ("seed0", "seed1", "seed2")
    (problem,) = project.problems(study(project, arrays | {"seed1": CHANCES}, answer))
    assert "Save every run in the same way" in problem


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('axes = ["runs", "rows"]', "which these axes do not fit"),
        ('axes = ["rows", "rows"]', "no axis twice"),
        ('ids = "idx"', 'there is no array "idx"'),
        ('positions = "far"', "holds no positions"),
    ],
)
def test_stated_axes_and_rows_must_fit_the_file(project, keys, said):
    arrays = {"p": LOGITS, "far": np.arange(ROWS) + 1}
    text = study(project, arrays, f'predictions.key = "p"\npredictions.{keys}')
    (problem,) = project.problems(text)
    assert said in problem


def test_the_study_of_added_keys_for_arrays_builds(project):
    study = shutil.copy(
        Path(__file__).parents[1] / "released/additions/added-arrays.toml", project.folder
    )
    y, order = datasets.load_iris().target, np.arange(150)[::-1]
    runs = np.random.default_rng(0).normal(size=(3, 150, 3)) + 2 * np.eye(3)[y[order]]
    np.savez(project.folder / "net_iris.npz", seed0=runs[0], seed1=runs[1], example=order)
    np.savez(project.folder / "stacked_iris.npz", logits=runs.transpose(1, 2, 0), order=order)
    models, expected = project.dataset(Path(study)).models, (runs.argmax(2) == y[order]).mean(1)
    assert models["net"].runs.scores["accuracy"] == pytest.approx(expected[:2])
    assert models["stacked"].runs.scores["accuracy"] == pytest.approx(expected)
