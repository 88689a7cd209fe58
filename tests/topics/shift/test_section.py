"""What the sections on shift and on time say."""

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from evalreport.report.blocks import Paragraph
from evalreport.report.figures import Table
from evalreport.topics.shift.section import columns
from tests.report import factory
from tests.report.filled import blocks, figures, view_of


def moved(column, psi=0.01, **fields):
    return {"column": column, "psi": psi, "p_adjusted": 0.5, "train": 1, "test": 2} | fields


def shift(name="far", target=False, age=None, model=False, **fields):
    age = moved("age", **age or {})
    return {
        "name": name,
        "title": name,
        "kind": "split" if name.isdigit() else "cohort",
        "train_rows": 400,
        "test_rows": 77,
        "target": moved("y", shifted=target),
        "features": [age],
        "tested": 2,
        "shifted": int(age.get("shifted", False)),
        "predictions": {"m0": moved("m0", 0.9 * model, shifted=model)},
    } | fields


def with_shifts(*shifts):
    sets = factory.cohorts(far=factory.cohort("Zurich"), near=factory.cohort("Bern"))
    return factory.dataset() | sets | {"shifts": list(shifts)}


NONE = "No shift is found in the target or the 2 features tested, in Zurich."
AGE = {"psi": 0.5, "shifted": True}


@pytest.mark.parametrize(
    ("shifts", "said"),
    [
        ([], ""),
        ([shift()], NONE),
        ([shift(target=True), shift("near")], "The target has shifted in Zurich."),
        ([shift(target=True, age=AGE)], "The target has shifted in Zurich; “age” has too."),
        (
            [shift(target=True), shift("near", age=AGE)],
            "The target has shifted in Zurich; “age” has shifted in Bern.",
        ),
        ([shift(age=AGE, shifted=25)], "At least 25 features have shifted in Zurich."),
        ([shift("0", age=AGE), shift("1")], "“age” has shifted in 1 of 2 folds."),
        ([shift("0", age=AGE), shift("1", age=AGE)], "“age” has shifted in the 2 folds."),
        (
            [shift(age=AGE, model=True)],
            "“age” has shifted in Zurich. The predictions of Forest have shifted in Zurich.",
        ),
        (
            [shift(model=True)],
            f"{NONE} The predictions of Forest have shifted in Zurich, which overfitting can "
            "cause.",
        ),
    ],
)
def test_the_answer_says_what_shifted_and_where(shifts, said):
    assert columns.glance(view_of(with_shifts(*shifts))) == said


def test_overfitting_is_no_cause_for_a_model_from_elsewhere():
    dataset = with_shifts(shift(model=True))
    dataset["models"]["m0"]["timing"] = None
    (table,) = blocks(dataset, "shift", kind=Table)
    assert "fitting" not in columns.glance(view_of(dataset)) + table.notes[0]
    assert table.rows[1][1].text == "shift, 0.90"


def test_the_table_stands_when_nothing_moved_under_the_meaning_of_its_index():
    dataset = factory.dataset() | {"shifts": [shift("0")]}
    lead, table, *_ = blocks(dataset, "shift")
    assert "No shift is found" in lead.content
    assert "population stability index (PSI) measures" in lead.content
    assert [row[1].text for row in table.rows] == ["0.01", "0.00", "0.01"]


@pytest.mark.parametrize(("folds", "age", "shown"), [(3, None, 4), (4, None, 1), (4, AGE, 3)])
def test_a_wide_table_folds_the_rows_after_its_last_shift(folds, age, shown):
    shifts = [shift(str(fold), age=age) for fold in range(folds)]
    (table,) = blocks(with_shifts(*shifts), "shift", kind=Table)
    assert (table.fold.after, table.fold.summary) == (shown, "More columns and models")


def test_a_fold_says_that_it_holds_shifted_predictions():
    predictions = {"m1": moved("m1", **AGE)}
    shifts = [shift(str(fold), predictions=predictions) for fold in range(4)]
    (table,) = blocks(with_shifts(*shifts), "shift", kind=Table)
    assert table.fold.summary.endswith(", 1 with shifted predictions")


@pytest.mark.parametrize(
    ("age", "cell"),
    [
        ({"psi": 0.24}, "0.24 (mean: 1.00 → 2.00)"),
        ({"psi": 0.249}, "< 0.25 (mean: 1.00 → 2.00)"),
        ({"psi": 0.25}, "0.25 (may be chance; mean: 1.00 → 2.00)"),
        ({"psi": 0.9, "p_adjusted": None}, "0.90 (mean: 1.00 → 2.00)"),
        (AGE | {"reshaped": True}, "shift, 0.50 (mean: 1.00 → 2.00; spread or shape differs)"),
        (AGE | {"train": None}, "shift, 0.50 (mean not published)"),
        (
            AGE | {"value": "(missing)", "train": 0, "test": 0.1},
            "shift, 0.50 (missing: 0.0% → 10.0%)",
        ),
        (
            AGE | {"missing_code": {"value": -9, "share": 0.3}},
            "shift, 0.50 (-9 in 30.0% of rows: missing?)",
        ),
    ],
)
def test_a_cell_says_what_moved(age, cell):
    (table,) = blocks(with_shifts(shift(age=age)), "shift", kind=Table)
    assert table.rows[2][1].plain == cell


@pytest.mark.parametrize(
    ("scores", "said"),
    [
        ([0.7, 0.9, 0.8], "F1 between 0.700 and 0.900 over 3 periods, and 0.800 in the last of"),
        ([0.7, 0.7001, 0.7], "F1 0.700 in each of 3 periods."),
        ([0.7, 0.9, None], "F1 in too few periods to show a trend."),
    ],
)
def test_scores_over_time_open_with_their_range(scores, said):
    dataset = factory.dataset()
    for period, score in zip(dataset["periods"], scores, strict=True):
        period["scores"] = {"m0": score}
    assert blocks(dataset, "time", kind=Paragraph)[0].content.startswith(f"Forest has {said}")
    assert len(figures(dataset, "time", "m0")) == (None not in scores)
    assert len(figures(dataset, "time")) == 1 + (None not in scores)


@pytest.mark.parametrize(("drawn", "said"), [(True, "right of the dashed"), (False, "left out")])
def test_captions_say_whether_the_final_test_set_is_drawn(drawn, said):
    dataset = factory.dataset()
    dataset["split"]["final_test_size"] = 100
    dataset["periods"][-1]["final"] = drawn
    captions = [figure.caption for figure in figures(dataset, "time")]
    assert [f"The final test set is {said}" in caption for caption in captions] == [True, True]


def test_a_later_final_test_set_has_periods_scored_by_the_refitted_model(project, case):
    periods = project.dataset(case("out-of-time-report")).periods
    train, test = (pd.read_csv(project.folder / name) for name in ("dev.csv", "oot.csv"))
    model = LogisticRegression().fit(train[["x"]], train.y)
    final = [period for period in periods if period.final]
    assert final == periods[-4:]
    assert sum(period.rows for period in final) == len(test)
    for period in final:
        rows = test[test.day.between(int(period.start), int(period.end))]
        area = roc_auc_score(rows.y, model.decision_function(rows[["x"]]))
        assert (period.target, period.scores["m"]) == pytest.approx((rows.y.mean(), 2 * area - 1))


def test_a_final_test_set_from_the_same_time_has_no_periods(project, case):
    study = case("out-of-time-report", 'method = "time", folds = 3', 'method = "kfold"')
    test = pd.read_csv(project.folder / "oot.csv")
    project.write("oot.csv", test.assign(day=test.day - 500))
    periods = project.dataset(study).periods
    assert sum(period.rows for period in periods) == 450
    assert not any(period.final for period in periods)


@pytest.mark.parametrize(
    ("far", "near", "said"),
    [
        ("ab", "ab", "“a” and “b” have shifted in Zurich and in Bern."),
        ("ab", "ac", "“a” has shifted in Zurich and in Bern, and 2 more in only some of them."),
        ("a", "b", "One or more of “a” and “b” have shifted in Zurich and in Bern."),
    ],
)
def test_what_is_said_of_several_sets_holds_in_each(far, near, said):
    shifts = [
        shift(name, features=[moved(column, **AGE) for column in names], shifted=len(names))
        for name, names in (("far", far), ("near", near))
    ]
    assert columns.glance(view_of(with_shifts(*shifts))) == said


def test_each_short_fold_of_a_long_history_is_a_period(project):
    days = pd.Series(range(900))
    project.write("d.csv", pd.DataFrame({"day": days, "x": days % 7, "y": days % 7 + days / 99}))
    dataset = project.dataset("""
        datasets.d = { path = "d.csv", target = "y", time = "day" }
        evaluation = { metrics = ["mae"], split = { method = "time", folds = 4, horizon = 12 } }
        models.m.estimator = "Ridge"
    """)
    scores = [period.scores["m"] for period in dataset.periods if period.scores]
    assert scores == pytest.approx(dataset.primary("m").splits)
