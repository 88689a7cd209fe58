import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from evalreport.report.blocks import Paragraph
from evalreport.report.figures import Table
from evalreport.report.markdown import render_blocks
from evalreport.site import outline
from tests.report import factory
from tests.report.filled import blocks, figures, view_of
from tests.report.svg import drawn, place, texts

VOID = "Its score is void, so this does not show how it would do on new rows."


def classified(confusion, classless=()):
    """A dataset whose first model has this matrix, and answers that are no class."""
    classes = ["cat", "dog", *(f"pet {i}" for i in range(2, len(confusion)))]
    dataset = factory.dataset()
    report = factory.report_of(classes, confusion)
    for scores, rows in zip(report["classes"], classless, strict=False):
        scores["support"] += rows
        report["macro"]["support"] += rows
    dataset["models"]["m0"]["class_report"] = report
    return dataset


def regressed(maes, ends=(None, 50, 100, None)):
    dataset = factory.dataset(classes=(), text="price")
    dataset["models"]["m0"]["residuals"]["by_size"] = [
        {"low": low, "high": high, "rows": 125, "mae": mae, "rmse": 2 * mae, "bias": -mae}
        | {"baseline_mae": 35}
        for mae, low, high in zip(maes, ends, ends[1:], strict=False)
    ]
    return dataset


def voided(dataset):
    dataset["models"]["m0"]["void"] = [{"code": "duplicate-rows", "reason": "saw its test rows"}]
    return dataset


def said(dataset):
    return " ".join(block.content for block in blocks(dataset, "mistakes", "m0", Paragraph))


def markdown(dataset):
    (section,) = [section for section in outline.CARD if section.key == "mistakes"]
    return render_blocks(section.fill("", view_of(dataset), "m0").markdown)


def test_the_matrix_gives_counts_over_row_shares():
    (matrix,) = figures(classified([[18, 2], [6, 24]]), "mistakes", "m0")
    at = texts(drawn(matrix.chart))
    for rows, share in [("18", "90%"), ("2", "10%"), ("6", "20%"), ("24", "80%")]:
        (x, y), (share_x, share_y) = place(at[rows]), place(at[share])
        assert x == share_x
        assert 0 < share_y - y < 20
    assert matrix.table.rows[1] == ["dog", "6 (20%)", "24 (80%)"]


@pytest.mark.parametrize(
    ("confusion", "classless", "ending"),
    [
        (
            [[18, 2], [3, 27]],
            (),
            "5 of 50 test rows. Its commonest mistake is “dog” taken for “cat”, in 3 rows.",
        ),
        (
            [[18, 2], [2, 28]],
            (),
            "4 of 50 test rows. One of its commonest mistakes is “cat” taken for “dog”, in 2 rows.",
        ),
        ([[19, 1], [1, 29]], (), "2 of 50 test rows, and makes no mistake twice."),
        ([[18, 2], [0, 30]], (), "2 of 50 test rows: each is “cat” taken for “dog”."),
        ([[19, 1], [0, 30]], (), "1 of 50 test rows: “cat” taken for “dog”."),
        (
            [[18, 2], [0, 27]],
            (0, 3),
            "5 of 50 test rows. Its commonest mistake is “dog” taken for no class, in 3 rows.",
        ),
    ],
)
def test_the_answer_counts_the_mistakes_and_names_the_commonest(confusion, classless, ending):
    assert said(classified(confusion, classless)) == f"It is wrong on {ending}"


def test_no_mistakes_need_no_matrix_and_a_count_of_one_repeat_says_so():
    dataset = classified([[20, 0], [0, 30]])
    assert said(dataset) == "It makes no mistake on 50 test rows."
    assert figures(dataset, "mistakes", "m0") == []
    dataset["split"]["repeats"] = 2
    assert said(dataset) == "In the first repeat, it makes no mistake on 50 test rows."


@pytest.mark.parametrize("dataset", [classified([[20, 0], [0, 30]]), regressed([0, 0, 0])])
def test_a_void_model_is_not_praised(dataset):
    assert said(voided(dataset)) == VOID
    assert len(figures(dataset, "mistakes", "m0")) == 1


@pytest.mark.parametrize(
    ("size", "extra"), [(30, []), (31, ["1 other class"]), (100, ["70 other classes"])]
)
def test_each_row_of_a_cut_matrix_keeps_all_its_mistakes(size, extra):
    rng = np.random.default_rng(0)
    actual = np.repeat(range(size), 20)
    predicted = np.where(
        rng.random(len(actual)) < 0.5, actual, rng.integers(size, size=len(actual))
    )
    (matrix,) = figures(classified(confusion_matrix(actual, predicted).tolist()), "mistakes", "m0")
    chart = matrix.chart
    assert chart.columns == [*chart.rows, *extra]
    assert matrix.caption.startswith(f"30 of the {size} classes") == bool(extra)
    for row, name in enumerate(chart.rows):
        code = int({"cat": "0", "dog": "1"}.get(name, name[4:]))
        wrong = sum(int(tile.text) for tile in chart.tiles if tile.row == row != tile.column)
        assert wrong == np.sum((actual == code) & (predicted != code))
        assert sum(int(cell.split()[0]) for cell in matrix.table.rows[row][1:]) == 20


def test_a_cut_matrix_has_the_mistake_that_is_named_and_the_table_has_every_class():
    confusion = 9 * np.eye(40, dtype=int)
    confusion[:38, :2] += 2
    confusion[38, 39] = 3
    dataset = classified(confusion.tolist())
    assert "“pet 38” taken for “pet 39”" in said(dataset)
    assert figures(dataset, "mistakes", "m0")[0].chart.rows[-2:] == ["pet 38", "pet 39"]
    (table,) = blocks(dataset, "mistakes", "m0", Table)
    taken = [row[-1].plain for row in table.rows[37:40]]
    assert taken == ["cat (2 rows, tied)", "pet 39 (3 rows)", ""]


def test_answers_that_are_no_class_have_a_column_and_shares_follow_any_weights():
    dataset = classified([[18, 2], [0, 27]], (0, 3))
    (matrix,) = figures(dataset, "mistakes", "m0")
    assert matrix.table.columns[-1] == "No class"
    assert [row[-1] for row in matrix.table.rows] == ["0", "3 (10%)"]
    assert "weight" not in matrix.caption
    dataset["models"]["m0"]["class_report"]["weighted_shares"] = [[0.5, 0.5], [0, 0.75]]
    (matrix,) = figures(dataset, "mistakes", "m0")
    assert matrix.table.rows[1] == ["dog", "0", "27 (75%)", "3 (25%)"]
    assert "by weight" in matrix.caption


@pytest.mark.parametrize(("size", "has_matrix"), [(12, True), (13, False)])
def test_markdown_has_the_matrix_or_else_each_classs_commonest_mistake(size, has_matrix):
    text = markdown(classified((1 + np.eye(size, dtype=int)).tolist()))
    assert ("Confusion matrix" in text) == has_matrix
    assert ("Most often taken for" in text) != has_matrix


@pytest.mark.parametrize(
    ("maes", "sentence"),
    [
        (
            [12, 10, 30],
            "Its mean absolute error is largest, 30.0, where the actual “price” is 100 or more. "
            "It is smallest, 10.0, where that is 50 to 100.",
        ),
        (
            [10.06, 10, 10],
            "Its mean absolute error is largest, 10.1, where the actual “price” is up to 50. "
            "It is smallest, 10.0, where that is 50 to 100.",
        ),
        ([10.04, 10, 10], "Its mean absolute error is 10.0 for small and large “price” alike."),
        (
            [0.002, 900, 800],
            "Its mean absolute error is largest, 900, where the actual “price” is 50 to 100. "
            "It is smallest, 0.00200, where that is up to 50.",
        ),
        ([3e-10] * 3, "Its mean absolute error is 3e−10 for small and large “price” alike."),
        ([1e-10] * 3, "On the test rows of 5 splits, it has no error beyond rounding."),
        ([10], ""),
    ],
)
def test_a_regressors_answer_is_where_its_errors_are_largest(maes, sentence):
    assert said(regressed(maes)) == sentence


def test_narrow_bands_among_wide_ones_keep_ends_that_differ():
    dataset = regressed([1] * 6, ends=(-500, 0.1, 0.4, 500, 1000, 1500, 2000))
    (table,) = blocks(dataset, "mistakes", "m0", Table)
    assert [row[0].text for row in table.rows[:2]] == ["−500.0 to 0.1", "0.1 to 0.4"]


def test_markdown_keeps_the_residuals():
    text = markdown(regressed([12, 10, 30]))
    assert "| 50 to 100 (125 rows) | 10.0 | 35.0 | 20.0 | −10.0 |" in text
    assert "| −1.0 to 0.0 | 20 |" in text


def test_with_weights_the_sentence_and_the_tiles_give_shares_and_no_counts():
    dataset = classified([[18, 2], [6, 24]])
    report = dataset["models"]["m0"]["class_report"]
    report["weighted_shares"] = [[0.6, 0.4], [0.25, 0.75]]
    (matrix,) = figures(dataset, "mistakes", "m0")
    assert said(dataset) == (
        "It is wrong on 30.0% of test rows, by weight, and takes 40.0% of “cat” for “dog”."
    )
    assert [tile.text for tile in matrix.chart.tiles] == ["60%", "40%", "25%", "75%"]
    assert matrix.table.rows[1] == ["dog", "6 (25%)", "24 (75%)"]


@pytest.mark.parametrize(
    ("classes", "shown"),
    [
        (["c1", "c10", "c2"], ["c1", "c2", "c10"]),
        (["-1", "1.25", "1.5"], ["-1", "1.25", "1.5"]),
        (["c10", "c2", "c1"], ["c10", "c2", "c1"]),
    ],
)
def test_numbered_classes_stand_in_order_of_number_unless_the_study_orders_them(classes, shown):
    dataset, confusion = factory.dataset(), np.arange(1, 10).reshape(3, 3)
    dataset["models"]["m0"]["class_report"] = factory.report_of(classes, confusion.tolist())
    (matrix,) = figures(dataset, "mistakes", "m0")
    order = [*map(classes.index, shown)]
    assert [row[0] for row in matrix.table.rows] == shown
    counts = [[int(cell.split()[0]) for cell in row[1:]] for row in matrix.table.rows]
    assert counts == confusion[np.ix_(order, order)].tolist()


@pytest.mark.parametrize("size", [30, 31])
def test_a_matrix_of_some_classes_says_which(size):
    (matrix,) = figures(classified(np.ones((size, size), int).tolist()), "mistakes", "m0")
    assert ("classes: the pair most confused, and those with most" in matrix.caption) == (size > 30)
