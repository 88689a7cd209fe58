import pytest

from evalreport.report.blocks import Bullets, Paragraph
from evalreport.report.figures import Table
from evalreport.topics.slices.section import fairness, weakest
from tests.report import factory
from tests.report.filled import blocks, figures, pages_of, view_of
from tests.report.svg import dots, drawn, tips


def test_slices_keep_their_order_and_a_small_one_is_marked():
    dataset = factory.dataset()
    dataset["models"]["m0"]["slices"][0]["slices"][2].update(value=0.99, low=0.6, high=1)
    svg = drawn(figures(dataset, "slices", "m0")[0].chart)
    basic, plus, small = dots(svg)
    assert basic[1] < plus[1] < small[1]
    assert plus[0] < basic[0] < small[0]
    assert tips(svg)[2] == "Plain words.: 0.99 (0.60 to 1.00); 9 rows, small; baseline 0.40"


@pytest.mark.parametrize(("aggregation", "parts"), [("mean", "splits"), ("pooled", "repeats")])
def test_a_score_of_all_slices_that_is_not_the_headline_says_why(aggregation, parts):
    dataset = factory.dataset()
    model = dataset["models"]["m0"]
    model["slices"][0]["overall"] = 0.123
    model["metrics"][dataset["primary_metric"]]["aggregation"] = aggregation
    assert f"is a mean over {parts}." in figures(dataset, "slices", "m0")[0].detail


@pytest.mark.parametrize(
    ("difference", "low", "said"),
    [
        (0.05, 0.01, "0.05 (0.01 to 0.12) higher for “plus” than for “basic”. Its interval"),
        (0.05, 0.0004, "0.0500 (0.0004 to 0.1200) higher for “plus” than for “basic”. Its"),
        (0.05, -0.02, "0.05 (−0.02 to 0.12) higher for “plus” than for “basic”. That may be"),
        (0, -0.02, "the same in every slice that is large enough to judge."),
    ],
)
def test_a_gap_says_whether_its_interval_excludes_zero(difference, low, said):
    dataset = factory.dataset()
    column(dataset)["gaps"][0].update(difference=difference, low=low)
    (gaps,) = blocks(dataset, "slices", "m0", Bullets)
    assert gaps.content[0].startswith(f"The share predicted “yes” is {said}")


def column(dataset, model="m0"):
    return dataset["models"][model]["slices"][0]


def with_plus(value, width=0.05):
    """Its slice "plus" has this score, against 0.9 on all rows and 0.4 for guessing."""
    dataset = factory.dataset()
    column(dataset)["slices"][1].update(value=value, low=value - width, high=value + width)
    return dataset


NOT_WEAK = "No slice is shown to be much weaker than the rest; 1 cannot be judged."


@pytest.mark.parametrize(
    ("value", "width", "weak"),
    # For two slices, Bonferroni's rule widens 0.1 to 0.1144. A tenth of the lead is 0.05.
    [(0.786, 0.1, False), (0.785, 0.1, True), (0.851, 0.01, False), (0.849, 0.01, True)],
)
def test_a_slice_is_named_only_if_it_is_shown_to_be_much_weaker(value, width, weak):
    dataset = with_plus(value, width)
    view = view_of(dataset)
    (table,) = blocks(dataset, "slices", kind=Table)
    assert table.rows[1][2].detail.endswith("weaker") == weak
    if weak:
        assert weakest.glance(view, "m0").startswith("Weaker where plan is “plus”: F1 0.")
        assert weakest.of_dataset(view).startswith("Forest is weaker where plan is “plus”, with")
    else:
        assert weakest.glance(view, "m0") == NOT_WEAK
        assert weakest.of_dataset(view) == (
            "Forest is not shown to be much weaker on any slice. 1 of 3 slices cannot be judged."
        )


def test_several_weak_slices_are_counted_after_the_worst():
    dataset = with_plus(0.5)
    column(dataset)["slices"][0].update(value=0.6, low=0.55, high=0.65)
    assert weakest.glance(view_of(dataset), "m0") == (
        "Weaker where plan is “plus”: F1 0.50 (0.45 to 0.55). So is 1 other."
    )


def test_a_weak_slice_of_the_final_test_set_is_placed_there():
    dataset = factory.dataset() | factory.cohorts(final=factory.cohort("Final test set"))
    dataset["models"]["m0"]["final"] = {"slices": [column(with_plus(0.5))]}
    assert "“plus” on the final test set: F1 0.50" in weakest.glance(view_of(dataset), "m0")


def test_where_only_the_final_test_set_has_large_slices_only_it_is_cleared():
    dataset = factory.dataset() | factory.cohorts(final=factory.cohort("Final test set"))
    dataset["models"]["m0"]["final"] = {"slices": [column(factory.dataset())]}
    for part in column(dataset)["slices"]:
        part["small"] = True
    assert weakest.of_dataset(view_of(dataset)) == (
        "Forest is not shown to be much weaker on any slice on the final test set. No slice of the "
        "test rows of 5 splits can be judged."
    )


def test_slices_that_were_not_judged_are_not_cleared():
    small, ideal, void = factory.dataset(), factory.dataset(), factory.dataset()
    for part in column(small)["slices"]:
        part["small"] = True
    ideal["metrics"]["f1"]["ideal"] = 1
    void["models"]["m0"]["void"] = [{"code": "leaky-feature", "reason": "reads a leak"}]
    assert weakest.glance(view_of(small), "m0").startswith("No slice can be judged")
    assert weakest.glance(view_of(ideal), "m0").startswith("Slices are not tested")
    assert weakest.glance(view_of(void), "m0") == ""
    assert weakest.answer(view_of(void), "m0", "It") == "It has void scores, on every slice too."


def test_without_slices_there_is_no_line():
    dataset = factory.dataset()
    for model in dataset["models"].values():
        model["slices"] = []
    assert weakest.glance(view_of(dataset), "m0") == weakest.of_dataset(view_of(dataset)) == ""


@pytest.mark.parametrize(("value", "drawn"), [(0.87, 1), (0.5, 2)])
def test_an_intersection_is_folded_unless_it_has_a_weak_slice(value, drawn):
    dataset = factory.dataset()
    crossed = column(with_plus(value)) | {"column": "plan × age", "intersection": True}
    dataset["models"]["m0"]["slices"].append(crossed)
    assert len(figures(dataset, "slices", "m0")) == drawn


def protected(ratio=0.9, odds=(0.05, 0), gap_low=0.01):
    """The first model's plans are protected. `odds` is a value with its lower end."""
    dataset, pair = factory.dataset(), {"lowest": "basic", "highest": "plus"}
    measures = {}
    if ratio:
        ends = {"value": ratio, "low": 0.5, "high": 1, "outcome": "yes"}
        measures["selection_rate_ratio"] = {**pair, **ends, "rate": "selection_rate"}
    if odds:
        ends = {"value": odds[0], "low": odds[1], "high": 0.4}
        measures["equalized_odds_difference"] = {**pair, **ends, "rate": "recall"}
    column(dataset).update(protected=True, disparities=measures)
    column(dataset)["gaps"][0]["low"] = gap_low
    return dataset


CLEAR = "Forest is not shown to treat people very differently by “plan”"
SURE = "Forest treats people differently by “plan”."
CHANCE = "Forest may treat people differently by “plan”, though that could be chance."
RATIO = "It predicts “yes” for “basic” 0.79 times as often as for “plus”."
MISSES = "It misses “yes” more often for “basic” than for “plus”, by"


@pytest.mark.parametrize(
    ("measures", "said"),
    [
        ({"ratio": 0.8}, f"{CLEAR}."),
        ({"ratio": 0.79}, f"{SURE} {RATIO}"),
        ({"ratio": 0.79, "gap_low": 0.001}, f"{CHANCE} {RATIO}"),
        ({"ratio": 0.79, "gap_low": -0.001}, f"{CLEAR}."),
        ({"odds": (0.1, 0.05)}, f"{CLEAR}."),
        ({"odds": (0.11, 0.05)}, f"{SURE} {MISSES} 0.11."),
        ({"odds": (0.2, 0.01)}, f"{CHANCE} {MISSES} 0.20."),
        ({"odds": (0.2, 0)}, f"{CLEAR}."),
        (
            {"odds": None},
            f"{CLEAR}, where that could be measured, but “Plain words.” cannot be judged.",
        ),
        (
            {"odds": None, "ratio": None},
            "How Forest treats people by “plan” could not be measured.",
        ),
    ],
)
def test_fairness_opens_with_what_was_shown(measures, said):
    assert fairness.glance(view_of(protected(**measures))) == said


@pytest.mark.parametrize(
    ("inside", "where", "there"),
    [(0.05, "in Bern", ""), (0.3, "in cross-validation and in Bern", ", in cross-validation")],
)
def test_every_test_set_that_shows_a_difference_is_named(inside, where, there):
    dataset = protected(odds=(inside, inside - 0.05)) | factory.cohorts(far=factory.cohort("Bern"))
    dataset["models"]["m0"]["external"] = {"far": {"slices": [column(protected(odds=(0.3, 0.2)))]}}
    said = f"Forest treats people differently by “plan” {where}. {MISSES} 0.30{there}."
    assert fairness.glance(view_of(dataset)) == said


def test_a_void_model_is_not_cleared_of_disparity():
    dataset = protected()
    dataset["models"]["m0"]["void"] = [{"code": "leaky-feature", "reason": "reads a leak"}]
    assert fairness.glance(view_of(dataset)) == "Forest (void) has void scores, and so void rates."


def test_a_protected_columns_rates_are_told_once_and_its_widest_gap_has_one_interval():
    dataset = protected(odds=(0.05, 0))
    assert not blocks(dataset, "slices", "m0", Table | Bullets)
    (table,) = blocks(dataset, "fairness", "m0", Table)
    measures, gaps = blocks(dataset, "fairness", "m0", Bullets)
    assert table.rows[1][1].plain == "25.0% (22/90; 21.0% to 29.0%)"
    assert measures.content[1][1].startswith(": 0.05 (0.00 to 0.40), the largest gap in recall")
    assert [gap.split(" is ")[0] for gap in gaps.content] == ["The share predicted “yes”"]


@pytest.mark.parametrize("stored", [True, False])
def test_true_rates_stand_beside_the_predictions_if_they_were_stored(stored):
    dataset = protected()
    for part, value in zip(column(dataset)["slices"], (0.1, 0.3, 0.5), strict=True):
        share = {"value": value, "low": 0, "high": 1, "rows": 9}
        part["true_rate"] = share if stored else None
    lead = blocks(dataset, "fairness", kind=Paragraph)[0].content
    shares = "It predicts “yes” for 25.0% of “plus” and 20.0% of “basic” rows"
    assert lead.endswith(shares + ("; the true rates are 30.0% and 10.0%." if stored else "."))
    (table,) = blocks(dataset, "fairness", "m0", Table)
    assert ("Truly “yes”" in table.columns) == stored


def test_slices_without_scores_give_their_reason():
    dataset = factory.dataset()
    for part in dataset["models"]["m0"]["slices"][0]["slices"]:
        part.update(value=None, low=None, high=None, reason="It has one class.")
    pages = pages_of(dataset)
    assert "[1] It has one class." in pages["d/m0.html"]
    assert "basic 200 rows 0.400 not available [1] 0.880 0.830 to 0.930" in pages["index.html"]


def test_a_gap_in_false_alarms_is_against_the_slice_that_has_more():
    dataset = protected(odds=(0.2, 0.1))
    column(dataset)["disparities"]["equalized_odds_difference"]["rate"] = "false_positive_rate"
    said = "It wrongly predicts “yes” more often for “plus” than “basic”, by 0.20."
    assert fairness.glance(view_of(dataset)) == f"{SURE} {said}"


@pytest.mark.parametrize(
    ("inside", "said"),
    [
        ([], "“plus” cannot be judged in Bern."),
        (["plus"], "“plus” cannot be judged in cross-validation and in Bern."),
        (["basic"], "“basic” and “plus” cannot be judged in some test sets."),
    ],
)
def test_a_statement_of_parity_places_the_slices_that_it_leaves_out(inside, said):
    dataset, far = protected() | factory.cohorts(far=factory.cohort("Bern")), column(protected())
    column(dataset)["disparities"]["selection_rate_ratio"]["left_out"] = inside
    far["disparities"]["selection_rate_ratio"]["left_out"] = ["plus"]
    dataset["models"]["m0"]["external"] = {"far": {"slices": [far]}}
    assert fairness.glance(view_of(dataset)) == f"{CLEAR}, but {said}"


def test_a_weighted_share_has_no_fraction_beside_it():
    weights = {"column": "w", "effective_rows": 400}
    (table,) = blocks(protected() | {"weights": weights}, "fairness", "m0", Table)
    assert table.rows[1][1].plain == "25.0% (21.0% to 29.0%)"
