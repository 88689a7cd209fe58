import pytest

from evalreport.report.blocks import Paragraph
from evalreport.report.figures import Cell, Table
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn
from tests.report.filled import blocks, figures, pages_of
from tests.report.svg import dots, drawn, place, texts, tips


def with_one_fit(dataset, **fields):
    coefficients = dataset["models"]["m0"]["coefficients"]
    coefficients.update({"rows": 400, "unit": "group", "units": 80} | fields)
    terms = coefficients["equations"][0]["terms"]
    for term in terms:
        term["estimate"] = 2 * term["value"]
    return terms


def test_odds_ratios_name_their_reference_and_come_with_their_own_interval():
    dataset = factory.explained(factory.dataset(classes=("well", "ill")))
    intercept, income, category = with_one_fit(dataset)
    intercept.update(no_interval="separated")
    income.update(low=0.00001, high=0.00007)
    category.update(low=-3, high=5.77)
    (table,) = blocks(dataset, "coefficients", "m0", Table)
    intercept, income, category = table.rows
    assert intercept[1].detail == "no interval: some rows' outcomes are predicted perfectly"
    assert intercept[2:] == [Cell(""), Cell("−5.00")]
    assert income[2] == Cell("1.000040", "1.000010 to 1.000070")
    assert category[1:3] == [Cell("(missing), against north"), Cell("4.00", "0.05 to 320.54")]
    page = pages_of(dataset)["d/m0.html"]
    assert "the odds of “ill” against “well”" in page
    assert "from one fit on all 400 rows" in page
    assert "take the 80 groups to be independent" in page


def test_a_large_ratio_has_no_decimals_and_a_vast_one_no_interval():
    dataset = factory.explained(factory.dataset())
    _, income, category = with_one_fit(dataset)
    income.update(estimate=7, low=-3, high=25)
    category.update(estimate=50, low=30, high=70)
    (table,) = blocks(dataset, "coefficients", "m0", Table)
    assert [row[2] for row in table.rows[1:]] == [Cell("1,097", "0.05 to > 1e9"), Cell("> 1e9")]


def test_a_card_says_why_it_has_no_intervals():
    dataset = factory.explained(factory.dataset())
    with_one_fit(dataset, unit=None, no_intervals="Lasso chooses columns.")
    page = pages_of(dataset)["d/m0.html"]
    assert "They have no confidence intervals. Lasso chooses columns." in page
    assert "to be independent" not in page


def test_stored_results_show_their_mean_and_never_their_range_over_splits():
    dataset = factory.explained(factory.dataset(classes=("well", "ill")))
    (table,) = blocks(dataset, "coefficients", "m0", Table)
    assert [row[2:] for row in table.rows[1:]] == [
        [Cell("1.000020"), Cell("0.0000200")],
        [Cell("2.00"), Cell("0.693")],
    ]
    assert "the mean over 10 fits" in pages_of(dataset)["d/m0.html"]


def test_a_regression_has_no_odds_ratios():
    page = pages_of(factory.explained(factory.dataset(classes=())))["d/m0.html"]
    assert "what a term adds to the prediction" in page
    assert "odds" not in page.lower()


def test_a_card_says_why_it_has_no_coefficients_and_only_if_they_were_asked_for():
    dataset = factory.dataset()
    dataset["models"]["m0"]["coefficients"] = {"reason": "PCA mixes the columns."}
    pages = pages_of(dataset)
    assert "No coefficients are given. PCA mixes the columns." in pages["d/m0.html"]
    assert "oefficients" not in pages["d/m1.html"]
    assert "Partial dependence" not in pages["d/m1.html"]


def test_numbers_are_drawn_to_scale_and_categories_by_name():
    numbers, categories = figures(factory.explained(factory.dataset()), "dependence", "m0")
    (a, a_y), (b, b_y), (c, c_y) = dots(drawn(numbers.chart))
    assert [(b - a) / (c - a), (b_y - a_y) / (c_y - a_y)] == pytest.approx([0.25, 0.25], abs=0.01)
    assert numbers.caption == (
        "On test rows it is lowest at 0.5 (0.200) and highest at 2.5 (0.600). "
        "Ranges are over splits."
    )
    assert tips(drawn(categories.chart))[1].endswith("0.300 (splits: 0.250 to 0.350)")


def test_many_classes_get_a_table_each_and_three_lines():
    dataset = factory.explained(factory.dataset(classes=tuple("abcdef")))
    assert len(blocks(dataset, "coefficients", "m0", Table)) == 5
    numbers, _ = figures(dataset, "dependence", "m0")
    assert [key.label for key in numbers.legend] == ["b", "c", "d"]
    assert "the 3 classes that it moves most" in numbers.caption


def test_users_text_stays_text():
    dataset = factory.explained(factory.dataset(), "<blink>a|b")
    pages = render_study(factory.study(d=dataset), undrawn)
    assert "&lt;blink&gt;a|b" in pages["demo/d/m0.html"]
    assert "<blink>" not in pages["demo/d/m0.html"]
    assert "a\\|b" in pages["demo/d/m0.md"]
    assert "a|b" not in pages["demo/d/m0.md"]


def test_importance_draws_the_top_columns_and_says_what_it_leaves_out():
    dataset = factory.widened(factory.dataset())
    (figure,) = figures(dataset, "importance", "m0")
    xs, ys = zip(*dots(drawn(figure.chart)), strict=True)
    assert len(xs) == 5
    assert (list(xs), list(ys)) == (sorted(xs, reverse=True), sorted(ys))
    assert "The top 5 of 200. Correlated columns" in figure.caption
    assert len(tips(drawn(figures(dataset, "importance")[0].chart))) == 20


def test_the_heatmap_leaves_blank_a_column_that_a_model_lacks():
    dataset = factory.dataset()
    dataset["models"]["m1"]["importance"] = factory.importance(["age"], 0.5)
    svg = drawn(figures(dataset, "importance")[0].chart)
    assert tips(svg) == ["age, Forest: 0.221", "age, Tree: 0.121", "Plain words., Forest: 0.108"]
    at = texts(svg)
    assert place(at["0.12"]) == (place(at["Tree"])[0], place(at["age"])[1])


def test_importance_draws_its_interval_where_there_is_one():
    found = factory.dataset()
    assert "standard deviation" in figures(found, "importance", "m0")[0].caption
    found["models"]["m0"]["importance"]["columns"][0].update(low=0.1, high=0.3)
    (figure,) = figures(found, "importance", "m0")
    assert [(row.low, row.high) for row in figure.chart.rows] == [(0.1, 0.3), (None, None)]
    assert "95% interval" in figure.caption


def answer(dataset, key, model="m0"):
    return blocks(dataset, key, model, Paragraph)[0].content


@pytest.mark.parametrize(
    ("top", "second", "said"),
    [
        ((0.2, 0.1, 0.3), 0.099, "“age” worsens F1 most, by 0.200 (0.100 to 0.300)."),
        ((0.2, 0.1, 0.3), 0.1, "(0.100 to 0.300); “height” is close."),
        ((0.2, 0.001, 0.3), 0, "by 0.200 (0.001 to 0.300)."),
        ((0.2, 0, 0.3), 0.1, "(0.000 to 0.300), which may be chance."),
        ((0.2, None, None), 0.199, "by 0.200."),
        ((0.2, None, None), 0.2, "by 0.200; “height” is close."),
        ((0, None, None), -0.1, "Shuffling any one column leaves F1 no worse."),
    ],
)
def test_a_card_names_the_costliest_column_and_how_sure_that_is(top, second, said):
    dataset = factory.dataset(text="height")
    columns = dataset["models"]["m0"]["importance"]["columns"]
    columns[0].update(zip(("loss", "low", "high"), top, strict=True))
    columns[1]["loss"] = second
    assert answer(dataset, "importance").endswith(said)


@pytest.mark.parametrize(
    ("of_forest", "of_tree", "said"),
    [
        ((0.3, 0.1), (0.1, 0.2), "“age” costs most, and then “height”."),
        ((0.3, 0.1), (0.1, 0.4), "“height” costs most, and then “age”."),
        ((0.3, 0.1), (0.1, 0.3), "“age” or “height” costs most."),
        ((0.3, 0.1), (0.1, -0.1), "“age” costs most."),
        ((0.1, 0), (-0.1, 0), "any one column leaves the score no worse."),
    ],
)
def test_the_study_names_the_columns_that_cost_most_on_average(of_forest, of_tree, said):
    dataset = factory.dataset(text="height")
    for model, losses in {"m0": of_forest, "m1": of_tree}.items():
        for column, loss in zip(
            dataset["models"][model]["importance"]["columns"], losses, strict=True
        ):
            column["loss"] = loss
    assert answer(dataset, "importance", None) == f"On average over the models, shuffling {said}"


@pytest.mark.parametrize(("low", "doubted"), [(0.01, False), (-0.01, True)])
def test_the_most_important_term_is_read_out_and_doubted_if_it_may_be_nil(low, doubted):
    dataset = factory.explained(factory.dataset(classes=()))
    dataset["models"]["m0"]["importance"] = factory.importance(["north", "income"], 0.9)
    with_one_fit(dataset)[2].update(estimate=0.5, low=low, high=0.9)
    said = answer(dataset, "coefficients")
    assert "“(missing)” for “north”, against “north”, changes the prediction by 0.50 (" in said
    assert ("Its direction is not established." in said) == doubted


@pytest.mark.parametrize(("weight", "said"), [("balanced", True), ("None", False), (None, False)])
def test_classes_are_said_to_be_weighted_only_if_they_are(weight, said):
    dataset = factory.explained(factory.dataset())
    dataset["models"]["m0"]["pipeline"][0]["params"] = {"class_weight": weight}
    assert ("classes were weighted" in pages_of(dataset)["d/m0.html"]) == said


def with_swings(*swings):
    dataset = factory.explained(factory.dataset())
    dataset["models"]["m0"]["dependence"]["columns"] = [
        {
            "column": f"x{i}",
            "numbers": [1, 2, 3],
            "responses": [
                {
                    "label": "yes",
                    "mean": [0.2, 0.2, 0.2 + swing],
                    "least": [0.1] * 3,
                    "most": [0.9] * 3,
                }
            ],
        }
        for i, swing in enumerate(swings)
    ]
    return dataset


def test_the_two_columns_that_move_predictions_most_are_drawn_and_the_rest_are_tables():
    dataset = with_swings(0.1, 0.3, 0.5)
    said = "“x2” moves the mean probability of “yes” most: between 0.200 and 0.700."
    assert said in answer(dataset, "dependence")
    keys = [figure.key for figure in figures(dataset, "dependence", "m0")]
    assert keys == ["dependence-on-x2", "dependence-on-x1"]
    assert [table.key for table in blocks(dataset, "dependence", "m0", Table)] == [
        "dependence-on-x0"
    ]


@pytest.mark.parametrize(("swing", "said"), [(0.0004, "barely move"), (0.0006, "0.200 and 0.201")])
def test_a_column_moves_predictions_only_between_numbers_that_print_apart(swing, said):
    assert said in answer(with_swings(swing), "dependence")


def test_a_dependence_in_billions_has_three_figures():
    dataset = with_swings(0.1)
    (response,) = dataset["models"]["m0"]["dependence"]["columns"][0]["responses"]
    means = [2_081_444_797.8, 3e9, 5_123_456_789.1]
    response.update(mean=means, least=means, most=means)
    assert "between 2,080,000,000 and 5,120,000,000." in answer(dataset, "dependence")
