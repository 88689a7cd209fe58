"""Each check on the data, where it must fire and where it must not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.analysis.checks.check import DEBUG, data_check
from evalreport.compiler.findings import data_findings

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May")


def table(rows=300, seed=0, quantity=False):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(4), columns=["a", "b", "c"])
    signal = frame.a + random.normal(size=rows)
    return frame.assign(y=signal if quantity else np.where(signal > 0, "yes", "no"))


def review(project, frame, more=""):
    project.write("d.csv", frame)
    model = "Ridge" if frame.y.dtype.kind == "f" else "GaussianNB"
    study = f'models.m.estimator = "{model}"\n[datasets.d]\npath = "d.csv"\ntarget = "y"\n{more}'
    return data_findings(project.experiment(study))


def found(project, code, frame, more=""):
    return [f"{f.severity}: {f.message}" for f in review(project, frame, more)[0] if f.code == code]


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.integers(60, 400), st.booleans(), st.booleans())
def test_ordinary_data_raises_nothing(project, seed, rows, quantity, shuffle):
    split = f"evaluation.split.shuffle = {str(shuffle).lower()}"
    raised, checks = review(project, table(rows, seed, quantity), split)
    assert raised == []
    assert {check.reason for check in checks} == {None}
    assert ("ordered-rows" in {check.code for check in checks}) != shuffle


def test_copies_are_counted_and_so_are_those_that_cross_a_split(project):
    frame = pd.concat([table(), table().head(40)], ignore_index=True)
    frame["part"] = ["train"] * 310 + ["test"] * 30
    split = 'evaluation.split = { column = "part", test = "test" }'
    (message,) = found(project, "duplicate-rows", frame, split)
    assert message.startswith("warning: 40 rows of 340 repeat")
    assert "30 of 30 test rows" in message


def test_copies_are_no_leak_and_are_only_a_note_inside_groups(project):
    frame = pd.concat([table().assign(who=range(300))] * 3)
    assert not found(project, "leaky-feature", frame.drop(columns="who"))
    (message,) = found(project, "duplicate-rows", frame, 'group = "who"')
    assert message.startswith("note: 600 rows of 900")


def test_coarse_columns_that_match_by_chance_are_no_copies(project):
    frame = table(2000).round()
    frame["a_again"] = frame.a * 2
    assert frame.duplicated().sum() > 1000
    assert not found(project, "duplicate-rows", frame)


@pytest.mark.parametrize(
    ("quantity", "leak"),
    [
        (False, lambda f: f.y.map({"yes": "closed", "no": "open"})),
        (False, lambda f: f.b.abs() + 0.5 - (f.y == "yes") * 9),
        (False, lambda f: f.b.where(f.y == "yes")),
        (True, lambda f: np.exp(f.y)),
    ],
)
def test_a_column_that_gives_the_target_is_named(project, quantity, leak):
    (message,) = found(project, "leaky-feature", table(quantity=quantity).assign(late=leak))
    assert message.startswith('warning: One column alone all but gives the target: "late" (')


def test_a_sum_that_gives_the_target_is_named_unless_no_model_uses_it(project):
    frame = table(quantity=True).assign(rest=lambda f: f.y - 3 * f.b)
    assert 'sum of "b" and "rest" all' in found(project, "leaky-feature", frame)[0]
    assert not found(project, "leaky-feature", frame, 'drop = ["rest"]')


def test_identifiers_are_told_from_quantities(project):
    random = np.random.default_rng(0)
    frame = table().assign(
        row=random.permutation(300),
        customer_id=random.choice(10**6, 300, replace=False),
        income=random.choice(10**6, 300, replace=False),
        name=[f"n{i}" for i in range(300)],
    )
    named = f"features = {[name for name in frame if name != 'y']}"
    numbers, text = found(project, "id-like-feature", frame, named)
    assert numbers.startswith("warning")
    assert 'in "row" and "customer_id", as' in numbers
    assert text.startswith('note: At least 90% of the values of "name"')


def test_constant_and_empty_columns_are_noted_and_stop_no_check(project):
    frame = table().assign(one=1, word="x", none=np.nan, flag=["x", ""] * 150)
    (finding,), checks = review(project, frame)
    assert '3 features have one value, or none: "one", "word" and "none".' in finding.message
    assert not any(check.reason for check in checks)


def test_a_rare_class_is_named_with_its_rows_and_the_folds(project):
    frame = table(9).assign(y=list("aaaabbbbc"))
    (message,) = found(project, "rare-class", frame, "evaluation.split.folds = 3")
    assert message.startswith("warning: Some of the 3 folds")
    assert '"c" (1 row)' in message
    frame = table().assign(y=["a"] * 293 + ["b"] * 7)
    assert found(project, "rare-class", frame)[0].startswith("note")


def test_labels_that_differ_only_in_their_typing(project):
    frame = table().assign(y=["1.1", "1.10", "no"] * 100, town=["New York", "new_york"] * 150)
    target, feature = found(project, "label-variants", frame)
    assert target.startswith('warning: The target has "1.1" (100 rows) and "1.10" (100 rows)')
    assert feature.startswith('note: "town" has')
    assert not found(project, "label-variants", table().assign(y=["A+", "A-", "A"] * 100))


@pytest.mark.parametrize(("rows", "start"), [(1, "note: 1 row of 300"), (30, "warning: 30 rows")])
def test_rows_without_a_target(project, rows, start):
    frame = table()
    frame.loc[: rows - 1, "y"] = ""
    assert found(project, "missing-target", frame)[0].startswith(start)


def test_a_sorted_file_matters_only_to_unshuffled_folds(project):
    frame = table().sort_values("b")
    assert '"b"' in found(project, "ordered-rows", frame, "evaluation.split.shuffle = false")[0]
    assert not found(project, "ordered-rows", frame)


def test_time_with_a_shuffled_split(project):
    frame = table().assign(day=range(300))
    assert found(project, "shuffled-time", frame, 'time = "day"\nevaluation.split.method = "kfold"')
    assert not found(project, "shuffled-time", frame, 'time = "day"')


def test_accuracy_on_a_dominant_class(project):
    frame, first = table().assign(y=["a"] * 270 + ["b"] * 30), 'evaluation.metrics = ["accuracy"]'
    assert "90.0%" in found(project, "imbalanced-accuracy", frame, first)[0]
    assert not found(project, "imbalanced-accuracy", frame)
    assert not found(project, "imbalanced-accuracy", table(), first)


@pytest.mark.parametrize(("groups", "fires"), [(10, True), (30, False)])
def test_few_groups(project, groups, fires):
    frame = table().assign(who=np.arange(300) % groups)
    assert bool(found(project, "few-groups", frame, 'group = "who"')) == fires


def test_a_check_that_cannot_run_says_so_and_the_others_go_on(project, monkeypatch):
    review(project, table(24))
    monkeypatch.setitem(data_check.registered, "constant-feature", (lambda _: 1 / 0, object))
    with pytest.raises(ZeroDivisionError):
        review(project, table(24))
    monkeypatch.delenv(DEBUG)
    _, checks = review(project, table(24))
    reasons = {check.code: check.reason for check in checks}
    assert "30 distinct rows" in reasons["leaky-feature"]
    assert "ZeroDivisionError" in reasons["constant-feature"]
    assert reasons["missing-target"] is None


def test_a_rank_correlation_is_spearmans_over_the_rows_that_have_a_value(project):
    frame = table(quantity=True)
    frame["y"] = np.exp(3 * frame.y)
    frame["later"] = np.log(frame.y).round().mask(frame.index % 20 == 0)
    expected = frame.later.corr(frame.y, method="spearman")
    (message,) = found(project, "leaky-feature", frame)
    assert f'"later" (a rank correlation of {expected:.3f})' in message


@pytest.mark.parametrize(("filled", "share"), [(30, "90.0%"), (31, None), (0, None)])
def test_a_feature_is_nearly_empty_from_nine_rows_in_ten(project, filled, share):
    frame = table()
    frame["b"] = frame.b.where(frame.index < filled)
    messages = found(project, "nearly-empty-feature", frame)
    assert [f'"b" ({share})' in message for message in messages] == [True] * bool(share)


@pytest.mark.parametrize(
    ("spelling", "kind"),
    [
        *((s, "numbers with a unit") for s in ("{} kg", "{}.5cm", "{},5\u00a0°C", "{} km/h")),
        *((s, "numbers with a unit") for s in ("{} m²", "{} rooms", "{} Stück", "{}K", "{}m")),
        *((s, "durations") for s in ("{}:05:30", "{}h 20m", "{} days 02:00:00", "PT{}M", "{} min")),
        *((s, None) for s in ("{}A", "{}th", "room {}", "{} High Street", "{}-x", "{}")),
    ],
)
def test_quantities_that_are_read_as_categories_are_told_from_codes(project, spelling, kind):
    frame = table().assign(q=[spelling.format(i) if i % 50 else "unknown" for i in range(300)])
    more = 'read.missing = ["unknown"]' * (spelling == "{}")
    messages = {f.code: f.message for f in review(project, frame, more)[0]}
    assert ("quantity-as-category" in messages) == bool(kind)
    if kind:
        assert f"seem to be {kind}" in messages["quantity-as-category"]
        assert "id-like-feature" not in messages


@pytest.mark.parametrize(
    "values", [["36 months", "60 months"], [f"{d} {m}" for d in "123" for m in MONTHS]]
)
def test_a_few_quantities_or_days_of_the_year_are_fair_categories(project, values):
    assert not found(project, "quantity-as-category", table().assign(q=np.resize(values, 300)))


def test_a_word_for_missing_among_the_classes_leaves_its_rows_out(project):
    frame = table()
    frame.loc[:19, "y"] = "NA"
    assert "20 rows of 300" in found(project, "missing-target", frame)[0]


@pytest.mark.parametrize(
    ("labels", "fires"),
    [
        (["cat", "dog", "NaN", "?"], True),
        (["Yes", "No", "None"], True),
        (["NO", "YES", "NA"], True),
        (["None", "Mild", "Severe"], False),
        (["NA", "EU", "APAC"], False),
        (["-", "+", "++"], False),
        (["null", "effect"], False),
    ],
)
def test_such_a_word_may_also_be_a_class_by_the_company_it_keeps(project, labels, fires):
    frame = table().assign(y=np.resize(labels, 300))
    assert bool(found(project, "missing-target", frame)) == fires
